#include "format/fits/table.h"

#include <math.h>

#include "base/number.h"
#include "format/fits/cells.h"

/* A gzipped table that is larger is inflated into a scratch file. Many may be open at once. */
#define MOST_INFLATED_IN_MEMORY HSLAB_MIB

struct reader {
    struct hslab_fits *fits;
    struct hslab_fits_column *stored;
    struct hslab_column *columns; /* as they were described, whatever becomes of the table's */
};

static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    const struct reader *reader = table->reader;
    if (!reader->fits->contents && hslab_fits_load(reader->fits, MOST_INFLATED_IN_MEMORY, err))
        return HSLAB_FAILED;
    return hslab_fits_read_cells(&reader->columns[index], &reader->stored[index], first, n, buffer,
                                 err);
}

/* The value of a numbered keyword, or 0 if it is absent or is no finite number. */
static double number_or_zero(const struct hslab_fits *fits, const char *root, size_t index)
{
    const struct hslab_keyword value = hslab_fits_numbered_value(&fits->header, root, index);
    double number;
    return hslab_parse_real(value.text, &number) && isfinite(number) ? number : 0;
}

/* Read what hslab records of a column beyond the standard. */
static enum hslab_status read_own_keywords(struct hslab_meaning *meaning,
                                           const struct hslab_fits *fits, size_t index,
                                           struct hslab_error *err)
{
    const struct hslab_keyword name = hslab_fits_numbered_value(&fits->header, "TROLE", index);
    for (enum hslab_role role = HSLAB_POSITION; role <= HSLAB_ID; role++) {
        if (strcmp(name.text, hslab_role_name(role)) == 0)
            meaning->role = role;
    }
    const double axis = number_or_zero(fits, "TAXIS", index);
    if (axis == 1 || axis == 2)
        meaning->role_axis = (size_t)axis;
    meaning->to_cgs = number_or_zero(fits, "TCGS", index);

    const struct hslab_keyword quantity = hslab_fits_numbered_value(&fits->header, "TQTY", index);
    if (quantity.text[0] == '\0')
        return HSLAB_OK;
    return HSLAB_FORMAT(fits->pool, meaning->quantity, err, "%s", quantity.text);
}

/* A column with no name, or with that of an earlier one, is told apart by its number. */
static enum hslab_status name_column(struct hslab_table *table, struct hslab_column *column,
                                     const struct hslab_fits_column *stored,
                                     struct hslab_error *err)
{
    const size_t number = stored->index + 1;
    column->name = stored->name.text;
    if (column->name[0] == '\0' &&
        HSLAB_FORMAT(table->pool, column->name, err, "column%zu", number))
        return HSLAB_FAILED;
    while (hslab_table_has(table, column->name)) {
        if (HSLAB_FORMAT(table->pool, column->name, err, "%s_%zu", column->name, number))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add a header's numbers to the constants, unless they are there already. */
static enum hslab_status add_constants(struct hslab_pool *pool, struct hslab_facts *facts,
                                       const struct hslab_fits_header *header,
                                       struct hslab_error *err)
{
    for (size_t i = 0; i < header->count; i++) {
        const struct hslab_card card = hslab_fits_card(header, i);
        const char *name = card.key.text;
        double value;
        if (name[0] == '\0' || card.quoted || !hslab_parse_real(card.value.text, &value))
            continue;
        if (hslab_fits_is_structural(name))
            continue;

        if (strcmp(name, "TIME") == 0)
            name = "time";
        if (strcmp(name, "REDSHIFT") == 0)
            name = "redshift";
        if (hslab_add_constant(pool, facts, name, value, err) ||
            hslab_add_constant(pool, facts, card.key.text, value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_add_constants(struct hslab_pool *pool, struct hslab_facts *facts,
                                           const struct hslab_fits *fits, struct hslab_error *err)
{
    return add_constants(pool, facts, &fits->header, err) ||
           add_constants(pool, facts, &fits->primary, err);
}

static enum hslab_status add_facts(struct hslab_table *table, const struct hslab_fits *fits,
                                   struct hslab_error *err)
{
    for (size_t axis = 0; axis < HSLAB_LENGTH(table->period); axis++) {
        table->box_low[axis] = number_or_zero(fits, "HSLLOW", axis);
        table->period[axis] = fmax(number_or_zero(fits, "HSLWRAP", axis), 0);
    }
    if (hslab_fits_add_constants(table->pool, &table->facts, fits, err))
        return HSLAB_FAILED;
    if (fits->chosen)
        return HSLAB_OK;

    const struct hslab_inference extension = {
        .name = "extension",
        .value = hslab_fits_extension_name(table->pool, fits, err),
        .option = "path",
    };
    if (!extension.value)
        return HSLAB_FAILED;
    return hslab_add_inference(table->pool, &table->facts, extension, err);
}

enum hslab_status hslab_fits_as_table(struct hslab_table *table, struct hslab_fits *fits,
                                      struct hslab_error *err)
{
    struct reader *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err) ||
        HSLAB_NEW(table->pool, reader->columns, fits->columns, err) ||
        hslab_fits_columns(fits, &reader->stored, err))
        return HSLAB_FAILED;
    reader->fits = fits;
    table->rows = fits->rows;
    table->read = read_rows;
    table->reader = reader;

    for (size_t c = 0; c < fits->columns; c++) {
        struct hslab_column *column = &reader->columns[c];
        if (hslab_fits_describe_cells(column, &reader->stored[c], err) ||
            name_column(table, column, &reader->stored[c], err))
            return HSLAB_FAILED;
        if (read_own_keywords(&column->meaning, fits, c, err) ||
            hslab_table_add(table, *column, err))
            return HSLAB_FAILED;
    }
    return add_facts(table, fits, err);
}
