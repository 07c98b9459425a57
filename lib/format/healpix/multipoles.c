#include "format/healpix/multipoles.h"

#include <math.h>
#include <strings.h>

#include "format/fits/fits.h"
#include "format/fits/recognise.h"
#include "format/text/text.h"
#include "sky/healpix.h"

/* CFITSIO reads the values, since such tables are small and are often ASCII tables. */
static enum hslab_status read_fits(struct hslab_pool *pool, struct hslab_multipoles *table,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_fits *fits;
    if (hslab_fits_open(&local, &fits, table->name, err))
        return HSLAB_FAILED;

    int status = 0;
    int type;
    LONGLONG values_in_row = 1;
    fits_get_coltypell(fits->handle, 1, &type, &values_in_row, NULL, &status);
    table->length = fits->rows * (size_t)values_in_row;
    table->count = hslab_min(fits->columns, HSLAB_MULTIPOLE_COLUMNS);

    for (size_t c = 0; c < table->count; c++) {
        if (HSLAB_NEW(pool, table->columns[c], table->length, err))
            return HSLAB_FAILED;
        fits_read_col(fits->handle, TDOUBLE, (int)c + 1, 1, 1, (LONGLONG)table->length, NULL,
                      table->columns[c], NULL, &status);
    }
    return hslab_fits_check(table->name, status, err);
}

/* Copy every row of chosen column c of a text table. */
static enum hslab_status read_column(struct hslab_table *text, size_t c, double *out,
                                     struct hslab_error *err)
{
    struct hslab_rows rows = {.pool = text->pool};
    if (hslab_table_need_number(text, &text->chosen[c], err) ||
        hslab_table_read_doubles(text, &text->chosen[c], 0, text->rows, &rows, err))
        return HSLAB_FAILED;
    memcpy(out, rows.values, text->rows * sizeof *out);
    return HSLAB_OK;
}

static bool is_named_l(const struct hslab_column *column)
{
    return strcasecmp(column->name, "l") == 0 || strcasecmp(column->name, "ell") == 0;
}

/* Choose a column that is named l, and then the others, except for columns of remarks. */
static enum hslab_status choose_columns(struct hslab_table *text, struct hslab_error *err)
{
    for (size_t c = 0; c < text->column_count; c++) {
        const struct hslab_column *column = &text->columns[c];
        if (is_named_l(column) && hslab_table_include(text, column, err))
            return HSLAB_FAILED;
    }

    for (size_t c = 0; c < text->column_count; c++) {
        /* Text in the first two columns, or among numbers, is an error that reading reports. */
        const struct hslab_column *column = &text->columns[c];
        const bool is_remarks = c > 1 && column->type.kind == HSLAB_STRING && !column->suspect;
        if (!is_remarks && hslab_table_include(text, column, err))
            return HSLAB_FAILED;
    }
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

/* Find whether the first chosen column is l, and the l of the first row. */
static enum hslab_status find_l(struct hslab_table *text, bool *has_l, size_t *first_l,
                                struct hslab_error *err)
{
    double *l; /* padded with zeros, so that it always has two values */
    if (HSLAB_NEW(text->pool, l, text->rows + 2, err) || read_column(text, 0, l, err))
        return HSLAB_FAILED;

    *first_l = 0;
    *has_l = is_named_l(&text->chosen[0]) || (text->chosen_count > 1 && starts_like_l(l[0], l[1]));
    if (!*has_l)
        return HSLAB_OK;

    const bool start_in_range = l[0] >= 0 && l[0] <= HSLAB_MAX_L;
    for (size_t row = 0; row < text->rows; row++) {
        if (!start_in_range || l[row] != floor(l[0]) + (double)row)
            return hslab_fail(err, "%s: l must rise in steps of 1, but row %zu has %g", text->name,
                              row + 1, l[row]);
    }
    *first_l = (size_t)l[0];
    return HSLAB_OK;
}

static enum hslab_status read_text(struct hslab_pool *pool, struct hslab_multipoles *table,
                                   struct hslab_file *file, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table text = {.pool = &local, .name = file->name};
    bool has_l;
    size_t first_l;
    if (hslab_text_open_file(&text, file, err) || choose_columns(&text, err) ||
        find_l(&text, &has_l, &first_l, err))
        return HSLAB_FAILED;

    const size_t first_column = has_l ? 1 : 0;
    table->length = first_l + text.rows;
    table->count = hslab_min(text.chosen_count - first_column, HSLAB_MULTIPOLE_COLUMNS);
    for (size_t c = 0; c < table->count; c++) {
        if (HSLAB_NEW(pool, table->columns[c], table->length, err) ||
            read_column(&text, first_column + c, table->columns[c] + first_l, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_multipoles_read(struct hslab_pool *pool, struct hslab_multipoles *table,
                                        const char *name, struct hslab_error *err)
{
    *table = (struct hslab_multipoles){.name = name};
    struct hslab_file *file;
    if (hslab_file_open(pool, &file, name, err))
        return HSLAB_FAILED;
    const enum hslab_status status =
        hslab_file_is_fits(file) ? read_fits(pool, table, err) : read_text(pool, table, file, err);
    if (status)
        return HSLAB_FAILED;

    if (table->count == 0 || table->length == 0)
        return hslab_fail(err, "%s: has no values", name);
    for (size_t c = 0; c < table->count; c++) {
        for (size_t l = 0; l < table->length; l++) {
            if (!isfinite(table->columns[c][l]))
                return hslab_fail(err, "%s: has no finite value for l = %zu", name, l);
        }
    }
    return HSLAB_OK;
}
