#include "format/healpix/multipoles.h"

#include <ctype.h>
#include <math.h>

#include "format/fits/table.h"
#include "format/healpix/words.h"
#include "format/text/text.h"
#include "io/operand.h"
#include "sky/healpix.h"

#define LONGEST_PREAMBLE (64 * HSLAB_KIB)

/* Copy the lines of a text file that come before the first one to start with a digit. */
static enum hslab_status copy_preamble(struct hslab_pool *pool, char **preamble,
                                       const struct hslab_file *file, struct hslab_error *err)
{
    const size_t most = hslab_min(file->size, LONGEST_PREAMBLE);
    bool starts_line = true;
    size_t length = 0;
    for (; length < most; length++) {
        const char c = file->data[length];
        if (starts_line && isdigit((unsigned char)c))
            break;
        starts_line = c == '\n' || c == '\r' || (starts_line && isblank((unsigned char)c));
    }

    if (HSLAB_NEW(pool, *preamble, length + 1, err))
        return HSLAB_FAILED;
    memcpy(*preamble, file->data, length);
    return HSLAB_OK;
}

static enum hslab_status open_table(struct hslab_table *table, char **preamble,
                                    struct hslab_error *err)
{
    const char *name;
    const char *path;
    struct hslab_file *file;
    if (hslab_split_operand(table->pool, table->name, &name, &path, err) ||
        hslab_file_open(table->pool, &file, name, err))
        return HSLAB_FAILED;
    if (!path && !hslab_file_is_fits(file))
        return hslab_text_open_file(table, file, err) ||
               copy_preamble(table->pool, preamble, file, err);

    struct hslab_fits *fits;
    return HSLAB_NEW(table->pool, *preamble, 1, err) ||
           hslab_fits_open(table->pool, &fits, file, path, err) ||
           hslab_fits_as_table(table, fits, err);
}

/* How many l a table has. In FITS, each row may have a run of them. */
static size_t stored_length(const struct hslab_table *table)
{
    return table->rows * table->columns[0].components;
}

/* Point *values at all the values of a column. */
static enum hslab_status read_column(struct hslab_table *table, const struct hslab_column *column,
                                     const double **values, struct hslab_error *err)
{
    if (column->untyped)
        return hslab_fail(err, "%s: its column '%s' is empty", table->name, column->name);
    const struct hslab_column one = hslab_column_component(column, 0);
    if (hslab_table_need_number(table, &one, err))
        return HSLAB_FAILED;
    if (column->components != table->columns[0].components)
        return hslab_fail(err, "%s: its columns differ in length", table->name);

    struct hslab_rows rows = {.pool = table->pool};
    if (hslab_table_read_doubles(table, column, 0, table->rows, &rows, err))
        return HSLAB_FAILED;
    *values = rows.values;
    return HSLAB_OK;
}

/* Whether a column that starts with these two values is meant as l, though not named so. */
static bool starts_like_l(double first, double second)
{
    if (first == 0)
        return second == 1;
    const bool whole = first == floor(first) && second == floor(second);
    return whole && first > 0 && second > first;
}

/* Set *place to the column of l, or to the number of columns if there is none. */
static enum hslab_status find_l(struct hslab_table *table, size_t *place, struct hslab_error *err)
{
    for (*place = 0; *place < table->column_count; (*place)++) {
        if (hslab_name_spells(table->columns[*place].name, "L|ELL|ELLS|MULTIPOLE"))
            return HSLAB_OK;
    }

    const struct hslab_column *first = &table->columns[0];
    const bool says_otherwise =
        hslab_name_spells_with(first->name, "TT|T|TEMPERATURE|EE|BB|CL|DL|BL|BEAM", "CL|DL|BL");
    if (says_otherwise || table->column_count == 1 || stored_length(table) < 2)
        return HSLAB_OK;
    const double *values;
    if (read_column(table, first, &values, err))
        return HSLAB_FAILED;
    if (starts_like_l(values[0], values[1]))
        *place = 0;
    return HSLAB_OK;
}

/* Set file->first_l from the column of l. */
static enum hslab_status read_l(struct hslab_multipole_file *file, size_t place,
                                struct hslab_error *err)
{
    struct hslab_table *table = &file->table;
    const double *l;
    if (read_column(table, &table->columns[place], &l, err))
        return HSLAB_FAILED;

    const bool start_in_range = l[0] >= 0 && l[0] <= HSLAB_MAX_L;
    for (size_t row = 0; row < stored_length(table); row++) {
        if (!start_in_range || l[row] != floor(l[0]) + (double)row)
            return hslab_fail(err, "%s: l must rise in steps of 1, but row %zu has %g", table->name,
                              row + 1, l[row]);
    }
    file->first_l = (size_t)l[0];
    return HSLAB_OK;
}

/* Whether column c is the index that pandas and R write before a table's own columns. */
static bool numbers_rows(const struct hslab_table *table, size_t c, size_t l_place)
{
    const struct hslab_column *column = &table->columns[c];
    if (c > 0 || l_place == table->column_count)
        return false;
    return hslab_is_unnamed(column) || hslab_name_spells(column->name, "INDEX|ROW|UNNAMED");
}

enum hslab_status hslab_multipoles_open(struct hslab_pool *pool, struct hslab_multipole_file *file,
                                        const char *name, struct hslab_error *err)
{
    *file = (struct hslab_multipole_file){.table = {.pool = pool, .name = name}};
    struct hslab_table *table = &file->table;
    if (open_table(table, &file->preamble, err))
        return HSLAB_FAILED;
    if (table->column_count == 0 || table->rows == 0)
        return hslab_fail(err, "%s: has no values", name);

    size_t l_place;
    if (find_l(table, &l_place, err) || HSLAB_NEW(pool, file->columns, table->column_count, err))
        return HSLAB_FAILED;
    if (l_place < table->column_count && read_l(file, l_place, err))
        return HSLAB_FAILED;
    file->length = file->first_l + stored_length(table);

    for (size_t c = 0; c < table->column_count; c++) {
        /* Text in the first two columns, or among numbers, is an error that reading reports. */
        const struct hslab_column *column = &table->columns[c];
        const bool is_text = column->type.kind == HSLAB_STRING && !column->untyped;
        const bool has_remarks = c > 1 && is_text && !column->suspect;
        const bool is_blank = column->untyped && hslab_is_unnamed(column);
        if (c != l_place && !has_remarks && !is_blank && !numbers_rows(table, c, l_place))
            file->columns[file->count++] = *column;
    }
    if (file->count == 0)
        return hslab_fail(err, "%s: has no values", name);
    return HSLAB_OK;
}

bool hslab_is_unnamed(const struct hslab_column *column)
{
    return hslab_name_spells(column->name, "COLUMN|COL|F");
}

bool hslab_names_an_error(const char *name)
{
    /* In a map, though, delta is an overdensity. */
    return hslab_name_is_auxiliary(name) || hslab_name_has_word(name, "DELTA");
}

enum hslab_status hslab_multipoles_read(struct hslab_pool *pool, double **values,
                                        struct hslab_multipole_file *file, size_t c,
                                        struct hslab_error *err)
{
    const double *stored;
    if (read_column(&file->table, &file->columns[c], &stored, err) ||
        HSLAB_NEW(pool, *values, file->length, err))
        return HSLAB_FAILED;
    for (size_t l = file->first_l; l < file->length; l++) {
        (*values)[l] = stored[l - file->first_l];
        if (!isfinite((*values)[l]))
            return hslab_fail(err, "%s: has no finite value for l = %zu", file->table.name, l);
    }
    return HSLAB_OK;
}
