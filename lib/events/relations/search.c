#include "events/relations/search.h"

#include <stdio.h>

#include "events/naming.h"
#include "events/relations/names.h"

#define ICETRAY_INDEX "__I3Index__/"

struct search {
    struct hslab_events *events;
    struct hslab_product *holder;
    struct hslab_reading *readings; /* of all the holder's columns */
    size_t reading_count;
};

static enum hslab_status add_pointer(const struct search *search, struct hslab_pointer pointer,
                                     enum hslab_pointer_kind kind, const struct hslab_column *first,
                                     const struct hslab_column *second, struct hslab_error *err)
{
    struct hslab_events *events = search->events;
    pointer.holder = search->holder;
    pointer.kind = kind;
    pointer.columns[0] = *first;
    if (second)
        pointer.columns[1] = *second;
    if (HSLAB_GROW(events->pool, events->pointers, events->pointer_count, err))
        return HSLAB_FAILED;
    events->pointers[events->pointer_count++] = pointer;
    return HSLAB_OK;
}

/* Add the pointer that two of the columns make together, if any do. *found tells. */
static enum hslab_status add_pair(const struct search *search, struct hslab_pointer pointer,
                                  const struct hslab_column *const *columns, bool *found,
                                  struct hslab_error *err)
{
    const struct hslab_column *start = columns[HSLAB_SAYS_START];
    const struct hslab_column *stop = columns[HSLAB_SAYS_STOP];
    const struct hslab_column *last = columns[HSLAB_SAYS_LAST];
    const struct hslab_column *count = columns[HSLAB_SAYS_COUNT];
    if (!start)
        start = columns[HSLAB_SAYS_ROW];
    *found = start && (stop || last || count);
    if (!*found)
        return HSLAB_OK;
    if (stop)
        return add_pointer(search, pointer, HSLAB_STARTS_AND_STOPS, start, stop, err);
    if (last)
        return add_pointer(search, pointer, HSLAB_FIRST_AND_LAST_ROWS, start, last, err);
    return add_pointer(search, pointer, HSLAB_STARTS_AND_COUNTS, start, count, err);
}

/* Whether the holder divides a longer array beside it, as jets/offsets or jets/njet do jets/pt. */
static bool divides_neighbour(const struct search *search, const struct hslab_reading *reading,
                              const struct hslab_product *target)
{
    const struct hslab_product *holder = search->holder;
    if (holder->form.storage != HSLAB_ARRAY || reading->sense == HSLAB_SAYS_ROW ||
        !strchr(holder->name, '/'))
        return false;
    if (target->keys.found > 0 || target->table.rows == holder->table.rows ||
        !hslab_in_same_group(holder, target))
        return false;
    const struct hslab_plain_name group = hslab_group_noun(holder->name);
    return !*reading->stem.text || hslab_stem_is(reading->stem.text, group.text);
}

/* Whether a reading's stem stands for a target, which has a noun, or is empty if that is NULL. */
static bool has_stem(const struct search *search, const struct hslab_reading *reading,
                     const struct hslab_product *target, const char *noun)
{
    const char *stem = reading->stem.text;
    if (!target)
        return !*stem;
    if (hslab_stem_is(stem, noun) || divides_neighbour(search, reading, target))
        return true;
    if (strcmp(stem, "event") == 0 || strcmp(stem, "evt") == 0)
        return hslab_names_an_event_list(target->name);
    return target == search->holder && hslab_stem_is_relative(stem);
}

/* Find, for each sense, a column of single numbers whose stem stands for the target. */
static void collect_columns(const struct search *search, const struct hslab_product *target,
                            const char *noun, const struct hslab_column **columns)
{
    for (size_t r = 0; r < search->reading_count; r++) {
        const struct hslab_reading *reading = &search->readings[r];
        if (reading->column->components == 1 && has_stem(search, reading, target, noun))
            columns[reading->sense] = reading->column;
    }
}

/* Add a column's two components as a start and a stop, or as a start and a count. */
static enum hslab_status add_components(const struct search *search, struct hslab_pointer pointer,
                                        enum hslab_pointer_kind kind,
                                        const struct hslab_column *column, struct hslab_error *err)
{
    const struct hslab_column start = hslab_column_component(column, 0);
    const struct hslab_column second = hslab_column_component(column, 1);
    return add_pointer(search, pointer, kind, &start, &second, err);
}

/* Add the meanings of a column that is called as hit_index is. It may be a vector. */
static enum hslab_status add_single_rows(const struct search *search, struct hslab_product *target,
                                         const struct hslab_reading *reading,
                                         struct hslab_error *err)
{
    /* If the target has such a column too, the numbers may only be labels, as those of sensors. */
    const struct hslab_column *column = reading->column;
    const bool is_label = hslab_table_has(&target->table, column->name) &&
                          !hslab_stem_is_relative(reading->stem.text);
    struct hslab_pointer pointer = {
        .target = target,
        .names_target = !is_label,
        .names_rows = search->holder->keys.found == 0,
    };
    if (add_pointer(search, pointer, HSLAB_SINGLE_ROWS, column, NULL, err))
        return HSLAB_FAILED;
    if (is_label || target == search->holder)
        return HSLAB_OK;

    pointer.base = 1;
    return add_pointer(search, pointer, HSLAB_SINGLE_ROWS, column, NULL, err);
}

/* Add the columns that need no second one, such as hit_index, leading_hit_row and hit_range. */
static enum hslab_status add_whole_columns(const struct search *search,
                                           struct hslab_product *target, const char *noun,
                                           struct hslab_error *err)
{
    for (size_t r = 0; r < search->reading_count; r++) {
        const struct hslab_reading *reading = &search->readings[r];
        if (reading->sense != HSLAB_SAYS_ROW && reading->sense != HSLAB_SAYS_RANGE)
            continue;
        if (!has_stem(search, reading, target, noun) &&
            !hslab_stem_ends_in(reading->stem.text, noun))
            continue;
        if (reading->sense == HSLAB_SAYS_ROW && add_single_rows(search, target, reading, err))
            return HSLAB_FAILED;
        if (reading->column->components != 2)
            continue;

        const struct hslab_pointer range = {.target = target, .names_target = true};
        if (add_components(search, range, HSLAB_STARTS_AND_STOPS, reading->column, err) ||
            add_components(search, range, HSLAB_STARTS_AND_COUNTS, reading->column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add a pair that names its target, and then the same pair as Fortran and Julia would count it. */
static enum hslab_status add_named_pair(const struct search *search, struct hslab_product *target,
                                        const struct hslab_column *const *columns, bool *found,
                                        struct hslab_error *err)
{
    struct hslab_pointer pointer = {.target = target, .names_target = true};
    if (add_pair(search, pointer, columns, found, err))
        return HSLAB_FAILED;
    if (!*found)
        return HSLAB_OK;

    pointer = search->events->pointers[search->events->pointer_count - 1];
    pointer.base = 1;
    const bool has_count = pointer.kind == HSLAB_STARTS_AND_COUNTS;
    return add_pointer(search, pointer, has_count ? pointer.kind : HSLAB_FIRST_AND_LAST_ROWS,
                       &pointer.columns[0], &pointer.columns[1], err);
}

/* Whether several files have a table, and all with as many rows, as they would a geometry. */
static bool has_fixed_length(const struct hslab_product *product)
{
    for (size_t i = 1; i < product->part_count; i++)
        if (product->parts[i].table->rows != product->parts[0].table->rows)
            return false;
    return product->part_count > 1;
}

/* Add the pointers of the columns that are named after a target. */
static enum hslab_status add_named(const struct search *search, struct hslab_product *target,
                                   struct hslab_error *err)
{
    const struct hslab_plain_name noun = hslab_product_noun(target->name);
    const struct hslab_column *columns[HSLAB_SENSES] = {0};
    collect_columns(search, target, noun.text, columns);
    struct hslab_pointer pointer = {.target = target};
    bool has_pair;
    if (add_named_pair(search, target, columns, &has_pair, err))
        return HSLAB_FAILED;

    /* The meanings of a column that is alone. NEXT's is certain. */
    static const enum hslab_pointer_kind kinds[] = {
        [HSLAB_SAYS_START] = HSLAB_STARTS,   [HSLAB_SAYS_STOP] = HSLAB_ENDS,
        [HSLAB_SAYS_LAST] = HSLAB_LAST_ROWS, [HSLAB_SAYS_COUNT] = HSLAB_COUNTS,
        [HSLAB_SAYS_ROW] = HSLAB_STARTS,
    };
    for (enum hslab_sense sense = 0; sense < HSLAB_LENGTH(kinds); sense++) {
        const struct hslab_column *column = columns[sense];
        if (!column)
            continue;
        /* A hit's sensor_index does not start a range, even if it happens to rise. */
        if (sense == HSLAB_SAYS_ROW && has_fixed_length(target) &&
            !hslab_names_an_event_list(search->holder->name))
            continue;
        pointer.certain = sense == HSLAB_SAYS_LAST && target->keys.found == 0 &&
                          hslab_in_same_group(search->holder, target) &&
                          search->holder->table.records;
        if (!has_pair && add_pointer(search, pointer, kinds[sense], column, NULL, err))
            return HSLAB_FAILED;
        pointer.certain = false;
        const bool may_be_one_row = sense == HSLAB_SAYS_START || sense == HSLAB_SAYS_LAST;
        if (may_be_one_row && add_pointer(search, pointer, HSLAB_SINGLE_ROWS, column, NULL, err))
            return HSLAB_FAILED;
    }
    return add_whole_columns(search, target, noun.text, err);
}

/* The product whose name is the first length characters of a text and then an ending, or NULL. */
static struct hslab_product *find_product(struct hslab_events *events, const char *text,
                                          size_t length, const char *ending)
{
    char name[2 * HSLAB_LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s%s", (int)length, text, ending);
    struct hslab_product *product = hslab_events_find(events, name);
    return product && product->table.column_count > 0 ? product : NULL;
}

/* The product of which the holder is the index, to judge by its name, or NULL. */
static struct hslab_product *find_indexed_product(const struct search *search, bool *certain)
{
    const char *name = search->holder->name;
    *certain = true;
    if (hslab_starts_with(name, ICETRAY_INDEX))
        return find_product(search->events, "", 0, name + strlen(ICETRAY_INDEX));
    if (hslab_ends_with(name, "/_indices"))
        return find_product(search->events, name, strlen(name) - strlen("/_indices"), "");

    *certain = false;
    if (!hslab_ends_with(name, "_indices") && !hslab_ends_with(name, "_index"))
        return NULL;
    return find_product(search->events, name, (size_t)(strrchr(name, '_') - name), "");
}

/* In an index, two numbers are a start and a count or a stop, whatever they are called. */
static enum hslab_status add_two_numbers(const struct search *search, struct hslab_pointer pointer,
                                         struct hslab_error *err)
{
    const struct hslab_table *table = &search->holder->table;
    struct hslab_column pair[2];
    size_t count = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        const struct hslab_column *column = &table->columns[c];
        if (!hslab_is_integer(column->type) || count + column->components > 2)
            return HSLAB_OK;
        for (size_t k = 0; k < column->components; k++)
            pair[count++] = hslab_column_component(column, k);
    }
    if (count < 2)
        return HSLAB_OK;

    if (add_pointer(search, pointer, HSLAB_STARTS_AND_COUNTS, &pair[0], &pair[1], err))
        return HSLAB_FAILED;
    if (pointer.certain)
        return HSLAB_OK;
    return add_pointer(search, pointer, HSLAB_STARTS_AND_STOPS, &pair[0], &pair[1], err);
}

/* Add the pointers of columns such as start and stop, which do not name their target. */
static enum hslab_status add_unnamed(const struct search *search, struct hslab_error *err)
{
    struct hslab_events *events = search->events;
    const struct hslab_column *columns[HSLAB_SENSES] = {0};
    collect_columns(search, NULL, NULL, columns);
    struct hslab_pointer pointer = {0};
    pointer.target = find_indexed_product(search, &pointer.certain);
    pointer.zeros_mean_none = hslab_starts_with(search->holder->name, ICETRAY_INDEX);
    bool found = true;
    if (!pointer.target) {
        pointer.certain = false;
        for (size_t p = 0; p < events->product_count && found; p++) {
            pointer.target = &events->products[p];
            const bool may_be = pointer.target != search->holder && pointer.target->table.rows > 0;
            if (may_be && add_pair(search, pointer, columns, &found, err))
                return HSLAB_FAILED;
        }
        return HSLAB_OK;
    }

    if (add_pair(search, pointer, columns, &found, err))
        return HSLAB_FAILED;
    return found ? HSLAB_OK : add_two_numbers(search, pointer, err);
}

/* LEGEND's ragged arrays can nest: their values may be a ragged array in turn. */
static enum hslab_status add_cumulative_lengths(const struct search *search,
                                                struct hslab_error *err)
{
    const char *name = search->holder->name;
    const size_t length = (size_t)(hslab_base_name(name) - name);
    const struct hslab_column *column = &search->holder->table.columns[0];
    struct hslab_pointer pointer = {.certain = true};
    pointer.target = find_product(search->events, name, length, "flattened_data");
    if (!pointer.target)
        pointer.target =
            find_product(search->events, name, length, "flattened_data/cumulative_length");
    if (!pointer.target || !hslab_is_integer(column->type) || column->components != 1)
        return HSLAB_OK;
    return add_pointer(search, pointer, HSLAB_ENDS, column, NULL, err);
}

static bool is_key(const struct hslab_product *product, size_t c)
{
    for (size_t k = 0; k < product->keys.count; k++)
        if (product->keys.present[k] && product->keys.columns[k].index == c)
            return true;
    return false;
}

static enum hslab_status search_product(struct hslab_events *events, struct hslab_product *holder,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct search search = {.events = events, .holder = holder};
    if (strcmp(hslab_base_name(holder->name), "cumulative_length") == 0)
        return add_cumulative_lengths(&search, err);

    const struct hslab_table *table = &holder->table;
    if (HSLAB_NEW(&local, search.readings, HSLAB_MOST_READINGS * table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++)
        if (!is_key(holder, c))
            search.reading_count +=
                hslab_read_name(&table->columns[c], search.readings + search.reading_count);
    if (add_unnamed(&search, err))
        return HSLAB_FAILED;

    /* Namesakes in the holder's own group come first. */
    for (int pass = 0; pass < 2 && search.reading_count > 0; pass++) {
        for (size_t p = 0; p < events->product_count; p++) {
            struct hslab_product *target = &events->products[p];
            if (target->table.rows == 0 || hslab_in_same_group(holder, target) != (pass == 0))
                continue;
            if (add_named(&search, target, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_find_pointers(struct hslab_events *events, struct hslab_error *err)
{
    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *holder = &events->products[p];
        if (holder->table.rows == 0 || holder->form.storage == HSLAB_SCALAR)
            continue;
        if (search_product(events, holder, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
