#include "format/fits/column.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "kernel/kernel.h"
#include "kernel/move.h"

#define GATHERED 512 /* values taken at a time from a column that has one in each row */

/* The letters of TFORM in a binary table. */
static const struct binary_form {
    char letter;
    enum hslab_fits_coding coding;
    enum hslab_class kind;
    size_t size;
} binary_forms[] = {
    {'B', HSLAB_FITS_NUMBERS, HSLAB_UINT, 1},  {'I', HSLAB_FITS_NUMBERS, HSLAB_INT, 2},
    {'J', HSLAB_FITS_NUMBERS, HSLAB_INT, 4},   {'K', HSLAB_FITS_NUMBERS, HSLAB_INT, 8},
    {'E', HSLAB_FITS_NUMBERS, HSLAB_FLOAT, 4}, {'D', HSLAB_FITS_NUMBERS, HSLAB_FLOAT, 8},
    {'C', HSLAB_FITS_COMPLEX, HSLAB_FLOAT, 4}, {'M', HSLAB_FITS_COMPLEX, HSLAB_FLOAT, 8},
    {'L', HSLAB_FITS_LOGICALS, HSLAB_INT, 1},  {'X', HSLAB_FITS_BITS, HSLAB_INT, 1},
    {'A', HSLAB_FITS_TEXT, HSLAB_STRING, 1},   {'P', HSLAB_FITS_VARYING, HSLAB_INT, 4},
    {'Q', HSLAB_FITS_VARYING, HSLAB_INT, 8},
};

/* Parse the digits at *text, and move past them. Returns otherwise if there are none. */
static size_t take_count(const char **text, size_t otherwise)
{
    if (!isdigit((unsigned char)**text))
        return otherwise;
    char *end;
    const size_t count = strtoull(*text, &end, 10);
    *text = end;
    return count;
}

/* Parse a form such as 1024E. Returns false if it is none. */
static bool parse_binary_form(struct hslab_fits_column *column, const char *text)
{
    column->repeat = take_count(&text, 1);
    for (size_t i = 0; i < HSLAB_LENGTH(binary_forms); i++) {
        const struct binary_form *form = &binary_forms[i];
        if (form->letter != toupper((unsigned char)*text))
            continue;
        column->coding = form->coding;
        column->type = (struct hslab_type){.kind = form->kind, .size = form->size};
        if (form->coding == HSLAB_FITS_COMPLEX || form->coding == HSLAB_FITS_VARYING)
            column->repeat = hslab_saturating_product(column->repeat, 2);
        column->bytes = hslab_saturating_product(column->repeat, form->size);
        if (form->coding == HSLAB_FITS_BITS)
            column->bytes = hslab_ceil_div(column->repeat, 8);
        return true;
    }
    return false;
}

/* Parse a form such as A8, I6 or E15.7. Returns false if it is none. */
static bool parse_ascii_form(struct hslab_fits_column *column, const char *text)
{
    const int letter = toupper((unsigned char)*text);
    if (letter == '\0' || !strchr("AIFED", letter))
        return false;
    text++;
    column->bytes = take_count(&text, 0);
    if (letter == 'A') {
        column->coding = HSLAB_FITS_TEXT;
        column->type = (struct hslab_type){.kind = HSLAB_STRING, .size = 1};
        column->repeat = column->bytes;
        return column->bytes > 0;
    }

    column->coding = HSLAB_FITS_DIGITS;
    column->type = letter == 'I' ? HSLAB_I64 : HSLAB_F64;
    column->repeat = 1;
    if (*text == '.') {
        text++;
        column->decimals = take_count(&text, 0);
    }
    return column->bytes > 0 && column->decimals <= column->bytes;
}

static enum hslab_status refuse_keyword(const struct hslab_fits_column *column, const char *root,
                                        struct hslab_error *err)
{
    const struct hslab_keyword key = hslab_fits_numbered(root, column->index);
    return hslab_fits_bad_keyword(column->fits, key.text, err);
}

/* Set *number from one of a column's keywords, if the header has it. */
static enum hslab_status read_real(const struct hslab_fits_column *column, const char *root,
                                   double *number, struct hslab_error *err)
{
    const struct hslab_keyword value =
        hslab_fits_numbered_value(&column->fits->header, root, column->index);
    if (value.text[0] == '\0')
        return HSLAB_OK;
    if (!hslab_parse_real(value.text, number) || !isfinite(*number))
        return refuse_keyword(column, root, err);
    return HSLAB_OK;
}

bool hslab_fits_flips_sign(const struct hslab_fits_column *column)
{
    if (column->coding != HSLAB_FITS_NUMBERS || !hslab_is_integer(column->type))
        return false;
    const double half_range = ldexp(1, 8 * (int)column->type.size - 1);
    const double zero = column->type.kind == HSLAB_UINT ? -half_range : half_range;
    return column->scale == 1 && column->zero == zero;
}

/* Set a binary column's null from its null_text. */
static enum hslab_status parse_null(struct hslab_fits_column *column, struct hslab_error *err)
{
    const char *text = column->null_text.text;
    bool negative;
    uint64_t magnitude;
    if (!hslab_parse_integer(text, strlen(text), &negative, &magnitude))
        return refuse_keyword(column, "TNULL", err);
    uint64_t bits = negative ? 0 - magnitude : magnitude;

    /*
     * For an unsigned column the standard has TNULL be the value as stored, but astropy takes it
     * for the value itself. A TNULL that is negative, or is the greatest that can be stored, only
     * makes sense by the standard. Any other would then be in the middle of the type's range.
     */
    const uint64_t half_range = (uint64_t)1 << (8 * column->type.size - 1);
    const bool is_unsigned = hslab_fits_flips_sign(column) && column->type.kind == HSLAB_INT;
    if (is_unsigned && !negative && magnitude != half_range - 1)
        bits -= half_range;

    column->null = (int64_t)bits;
    column->has_null = hslab_load_integer(column->type, &bits) == bits; /* else nothing equals it */
    return HSLAB_OK;
}

/* Fill in a column that has its file and index. In a binary table it starts at byte place. */
static enum hslab_status describe_column(struct hslab_fits_column *column, size_t place,
                                         struct hslab_error *err)
{
    const struct hslab_fits *fits = column->fits;
    const struct hslab_fits_header *header = &fits->header;
    const struct hslab_keyword form = hslab_fits_numbered_value(header, "TFORM", column->index);
    const bool parsed =
        fits->is_ascii ? parse_ascii_form(column, form.text) : parse_binary_form(column, form.text);
    if (!parsed)
        return refuse_keyword(column, "TFORM", err);

    if (fits->is_ascii) {
        const struct hslab_keyword key = hslab_fits_numbered("TBCOL", column->index);
        if (!hslab_fits_count_of(header, key.text, &place) || place == 0)
            return hslab_fits_bad_keyword(fits, key.text, err);
        place--;
    }
    if (hslab_saturating_sum(place, column->bytes) > fits->row_bytes)
        return hslab_fits_bad_keyword(fits, "NAXIS1", err);
    column->offset = fits->data_offset + place;
    column->row_bytes = fits->row_bytes;
    column->length = fits->rows * column->repeat;

    column->name = hslab_fits_numbered_value(header, "TTYPE", column->index);
    column->unit = hslab_fits_numbered_value(header, "TUNIT", column->index);
    column->null_text = hslab_fits_numbered_value(header, "TNULL", column->index);
    if (read_real(column, "TSCAL", &column->scale, err) ||
        read_real(column, "TZERO", &column->zero, err))
        return HSLAB_FAILED;

    const bool has_integers =
        column->coding == HSLAB_FITS_NUMBERS && hslab_is_integer(column->type);
    if (has_integers && column->null_text.text[0] != '\0')
        return parse_null(column, err);
    return HSLAB_OK;
}

enum hslab_status hslab_fits_columns(const struct hslab_fits *fits,
                                     struct hslab_fits_column **columns, struct hslab_error *err)
{
    if (HSLAB_NEW(fits->pool, *columns, fits->columns, err))
        return HSLAB_FAILED;
    size_t place = 0;
    for (size_t c = 0; c < fits->columns; c++) {
        struct hslab_fits_column *column = &(*columns)[c];
        *column = (struct hslab_fits_column){.fits = fits, .index = c, .scale = 1};
        if (describe_column(column, place, err))
            return HSLAB_FAILED;
        place += column->bytes;
    }

    if (fits->columns == 0)
        return hslab_fits_bad_keyword(fits, "TFIELDS", err);
    if (!fits->is_ascii && place != fits->row_bytes)
        return hslab_fits_bad_keyword(fits, "NAXIS1", err);
    return HSLAB_OK;
}

enum hslab_status hslab_fits_need_numbers(const struct hslab_fits_column *column,
                                          struct hslab_error *err)
{
    const bool readable =
        column->coding == HSLAB_FITS_NUMBERS || column->coding == HSLAB_FITS_LOGICALS;
    if (!readable || column->repeat == 0)
        return hslab_fail(err, "%s: column %zu (%s) does not hold binary numbers",
                          column->fits->name, column->index + 1, column->name.text);
    return HSLAB_OK;
}

/* Turn values as they were stored into what they stand for. */
static void interpret(const struct hslab_fits_column *column, double *values, size_t n)
{
    if (column->coding == HSLAB_FITS_LOGICALS) {
        for (size_t i = 0; i < n; i++)
            values[i] = values[i] == 'T' ? 1 : 0;
        return;
    }

    if (column->scale == 1 && column->zero == 0 && !column->has_null)
        return;
    const double null = column->has_null ? (double)column->null : NAN;
    for (size_t i = 0; i < n; i++)
        values[i] = values[i] == null ? NAN : values[i] * column->scale + column->zero;
}

void hslab_fits_read_places(const struct hslab_fits_column *column, const size_t *places, size_t n,
                            double *out)
{
    const size_t size = column->type.size;
    const bool big_endian = true;
    uint64_t gathered[GATHERED];
    for (size_t done = 0; done < n; done += GATHERED) {
        const size_t count = hslab_min(n - done, GATHERED);
        for (size_t i = 0; i < count; i++) {
            const size_t place = places[done + i];
            const char *cell = hslab_fits_cell(column, place / column->repeat);
            memcpy((char *)gathered + i * size, cell + place % column->repeat * size, size);
        }
        hslab_kernels->widen(out + done, gathered, count, column->type, big_endian);
    }
    interpret(column, out, n);
}

void hslab_fits_read(const struct hslab_fits_column *column, size_t first, size_t n, double *out)
{
    const size_t size = column->type.size;
    const bool big_endian = true;
    uint64_t gathered[GATHERED];

    /* Convert a run of adjacent values at a time: the rest of a row, or values from many rows. */
    size_t done = 0;
    while (done < n) {
        const size_t row = (first + done) / column->repeat;
        const size_t within = (first + done) % column->repeat;
        const void *values = hslab_fits_cell(column, row) + within * size;
        size_t count;
        if (column->repeat == 1) {
            count = hslab_min(n - done, GATHERED);
            hslab_copy_strided(gathered, size, values, column->row_bytes, count, size);
            values = gathered;
        } else {
            count = hslab_min(n - done, column->repeat - within);
        }
        hslab_kernels->widen(out + done, values, count, column->type, big_endian);
        done += count;
    }
    interpret(column, out, n);
}
