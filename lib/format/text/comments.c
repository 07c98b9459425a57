#include "format/text/comments.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/number.h"

#define MOST_WORDS 3 /* in a name; more make a sentence */

/* Join the words of a name with underscores, in place. Returns false if it is no name. */
static bool make_name(char *name)
{
    size_t words = 1;
    for (char *at = name; *at; at++) {
        if (*at == ' ') {
            *at = '_';
            words++;
        } else if (!isalnum((unsigned char)*at) && *at != '_') {
            return false;
        }
    }
    return isalpha((unsigned char)name[0]) && words <= MOST_WORDS;
}

static const char *usual_name(const char *name)
{
    static const char *const usual[] = {"time", "redshift", "box_size"};
    if (strcasecmp(name, "full_box_size") == 0)
        return "box_size";
    for (size_t i = 0; i < HSLAB_LENGTH(usual); i++)
        if (strcasecmp(name, usual[i]) == 0)
            return usual[i];
    return name;
}

static enum hslab_status add_constant(struct hslab_table *table, const char *name, double value,
                                      struct hslab_error *err)
{
    struct hslab_facts *facts = &table->facts;
    const size_t i = HSLAB_INDEX_OF(name, facts->constants, facts->constant_count);
    if (i == facts->constant_count)
        return hslab_add_constant(table->pool, facts, name, value, err);
    if (facts->constants[i].value == value)
        return HSLAB_OK;
    return HSLAB_FORMAT(table->pool, facts->constants[i].conflict, err,
                        "%s: its comments give more than one value for %s", table->name, name);
}

/* Read a statement such as "Box size: 100 Mpc/h", in which one word may follow the number. */
static enum hslab_status read_statement(struct hslab_table *table, char *text,
                                        struct hslab_error *err)
{
    char *sign = strpbrk(text, "=:");
    if (!sign)
        return HSLAB_OK;
    *sign = '\0';
    char *name = hslab_trim(text);
    char *number = hslab_trim(sign + 1);
    const size_t length = strcspn(number, " \t");
    const char *unit = hslab_trim(number + length);

    double value;
    if (!make_name(name) || !hslab_parse_decimal(number, length, '.', &value) || isnan(value))
        return HSLAB_OK;
    if (strpbrk(unit, " \t") || (*unit != '\0' && !isalpha((unsigned char)*unit)))
        return HSLAB_OK;
    return add_constant(table, usual_name(name), value, err);
}

/* Derive the time and the redshift from Rockstar's scale factor a, which Gadget calls the time. */
static enum hslab_status add_time_of_halos(struct hslab_table *table, struct hslab_error *err)
{
    const struct hslab_constant *found = hslab_find_constant(&table->facts, "a");
    if (!found || found->conflict || found->value <= 0)
        return HSLAB_OK;
    const double a = found->value;
    return hslab_add_constant(table->pool, &table->facts, "time", a, err) ||
           hslab_add_constant(table->pool, &table->facts, "redshift", 1 / a - 1, err);
}

/* The halos of a simulation are in its periodic box, as the particles of its snapshots are. */
static enum hslab_status add_box_of_halos(struct hslab_table *table, struct hslab_error *err)
{
    const struct hslab_constant *side = hslab_find_constant(&table->facts, "box_size");
    if (!side || !isfinite(side->value) || side->value <= 0)
        return HSLAB_OK;
    table->box_conflict = side->conflict;
    for (size_t axis = 0; axis < 3; axis++)
        table->period[axis] = side->value;

    const struct hslab_inference inference = {
        .name = "box",
        .value = "periodic, as it is a catalogue of halos with a box size",
        .option = "box-size",
    };
    return hslab_add_inference(table->pool, &table->facts, inference, err);
}

enum hslab_status hslab_read_comment_constants(struct hslab_table *table,
                                               const struct hslab_text_layout *layout,
                                               struct hslab_error *err)
{
    struct hslab_scanner scanner = layout->top;
    bool from_rockstar = false;
    bool from_trees = false; /* Consistent Trees, which links Rockstar's halos */
    while (scanner.at < scanner.end) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        const char *begin = scanner.at;
        const size_t length = (size_t)(hslab_skip_line(&scanner) - begin);
        if (length == 0 || *begin != scanner.comment)
            continue;
        char *rest =
            hslab_cell_string(&local, (struct hslab_text_cell){begin + 1, length - 1}, err);
        if (!rest)
            return HSLAB_FAILED;
        if (hslab_starts_with(rest, "Rockstar Version"))
            from_rockstar = true;
        if (hslab_starts_with(rest, "Consistent Trees Version"))
            from_trees = true;
        while (rest)
            if (read_statement(table, strsep(&rest, ";"), err))
                return HSLAB_FAILED;
    }

    if (from_rockstar && add_time_of_halos(table, err))
        return HSLAB_FAILED;
    if (from_rockstar || from_trees)
        return add_box_of_halos(table, err);
    return HSLAB_OK;
}
