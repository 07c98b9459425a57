#include "format/fits/cells.h"

#include <stdio.h>

#include "base/number.h"
#include "kernel/kernel.h"
#include "kernel/move.h"

#define LONGEST_DIGITS 100 /* of a number in an ASCII table */

/* Whether a column's numbers have to be computed, as doubles, from those that are stored. */
static bool is_scaled(const struct hslab_fits_column *stored)
{
    if (stored->coding != HSLAB_FITS_NUMBERS && stored->coding != HSLAB_FITS_DIGITS)
        return false;
    if (hslab_fits_flips_sign(stored))
        return false;
    return stored->scale != 1 || stored->zero != 0;
}

void hslab_fits_choose_type(struct hslab_column *column, const struct hslab_fits_column *stored)
{
    struct hslab_meaning *meaning = &column->meaning;
    column->type = is_scaled(stored) ? HSLAB_F64 : stored->type;
    if (stored->coding == HSLAB_FITS_LOGICALS || stored->coding == HSLAB_FITS_BITS)
        meaning->logical = HSLAB_BOOL;

    if (column->type.kind == HSLAB_FLOAT) {
        meaning->has_missing = true; /* FITS says that NaN is an undefined value */
        return;
    }
    if (stored->coding == HSLAB_FITS_DIGITS) {
        meaning->has_missing = true;
        meaning->missing_integer = hslab_usual_missing_integer(column->type);
        return;
    }

    uint64_t null = (uint64_t)stored->null;
    if (hslab_fits_flips_sign(stored)) {
        column->type.kind = stored->type.kind == HSLAB_INT ? HSLAB_UINT : HSLAB_INT;
        null ^= (uint64_t)1 << (8 * column->type.size - 1);
    }
    meaning->has_missing = stored->has_null;
    if (stored->has_null)
        meaning->missing_integer = hslab_load_integer(column->type, &null);
}

/*
 * Find the axes of a cell, from the fastest to the slowest: those of TDIM, as in (3,2), or else one
 * axis for all its values. extents has room for HSLAB_MAX_RANK.
 */
static enum hslab_status find_axes(const struct hslab_fits_column *stored, size_t *extents,
                                   size_t *count, struct hslab_error *err)
{
    const struct hslab_keyword key = hslab_fits_numbered("TDIM", stored->index);
    const struct hslab_keyword value = hslab_fits_value(&stored->fits->header, key.text);
    struct hslab_keyword list = {0};
    size_t length = 0;
    for (const char *c = value.text; *c; c++) {
        if (!strchr("( )", *c))
            list.text[length++] = *c;
    }

    /* The two parts of a complex number come first. */
    const size_t parts = stored->coding == HSLAB_FITS_COMPLEX ? 2 : 1;
    *count = 0;
    if (parts > 1)
        extents[(*count)++] = parts;
    if (length == 0) {
        if (stored->repeat > parts || stored->coding == HSLAB_FITS_TEXT)
            extents[(*count)++] = stored->repeat / parts;
        return HSLAB_OK;
    }

    size_t given;
    const size_t room = HSLAB_MAX_RANK - 1 - *count;
    if (hslab_parse_shape(key.text, list.text, room, extents + *count, &given, err))
        return hslab_fits_bad_keyword(stored->fits, key.text, err);
    *count += given;

    size_t values = 1;
    for (size_t axis = 0; axis < *count; axis++)
        values = hslab_saturating_product(values, extents[axis]);
    if (values > stored->repeat)
        return hslab_fits_bad_keyword(stored->fits, key.text, err);
    return HSLAB_OK;
}

enum hslab_status hslab_fits_describe_cells(struct hslab_column *column,
                                            const struct hslab_fits_column *stored,
                                            struct hslab_error *err)
{
    *column = hslab_column(NULL, stored->type, 1);
    if (stored->repeat == 0 || stored->coding == HSLAB_FITS_VARYING) {
        column->unreadable = stored->repeat == 0 ? "has no values" : "has arrays of varying length";
        return HSLAB_OK;
    }
    hslab_fits_choose_type(column, stored);
    if (stored->unit.text[0] != '\0')
        column->meaning.unit = stored->unit.text;

    size_t extents[HSLAB_MAX_RANK];
    size_t count;
    if (find_axes(stored, extents, &count, err))
        return HSLAB_FAILED;
    size_t fastest = 0;
    if (stored->coding == HSLAB_FITS_TEXT)
        column->type.size = extents[fastest++];
    while (count > fastest) {
        const size_t extent = extents[--count];
        column->shape[column->rank++] = extent;
        column->components *= extent;
    }
    return HSLAB_OK;
}

static void read_scaled(const struct hslab_fits_column *stored, size_t components, size_t first,
                        size_t n, double *out)
{
    if (components == stored->repeat) {
        hslab_fits_read(stored, first * components, n * components, out);
        return;
    }
    for (size_t i = 0; i < n; i++)
        hslab_fits_read(stored, (first + i) * stored->repeat, components, out + i * components);
}

static void read_bits(const struct hslab_fits_column *stored, size_t components, size_t first,
                      size_t n, int8_t *out)
{
    for (size_t i = 0; i < n; i++) {
        const uint8_t *cell = (const uint8_t *)hslab_fits_cell(stored, first + i);
        for (size_t bit = 0; bit < components; bit++)
            out[i * components + bit] = (int8_t)((cell[bit / 8] >> (7 - bit % 8)) & 1);
    }
}

/* An undefined logical is false, as astropy has it. */
static void decode_logicals(int8_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] == 'T' ? 1 : 0;
}

/* A text ends at its first NUL, and its trailing spaces do not count. */
static void decode_texts(char *texts, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        char *text = texts + i * size;
        size_t length = strnlen(text, size);
        while (length > 0 && text[length - 1] == ' ')
            length--;
        memset(text + length, 0, size - length);
    }
}

static void decode_numbers(const struct hslab_fits_column *stored, uint8_t *values, size_t count)
{
    const size_t size = stored->type.size;
    if (size > 1)
        hslab_kernels->swap(values, values, count, size);
    if (!hslab_fits_flips_sign(stored))
        return;
    for (size_t i = 0; i < count; i++)
        values[i * size + size - 1] ^= 0x80;
}

/*
 * Parse a real number as Fortran does. Its exponent may have a sign and no letter, and if it has no
 * decimal point, then its last few digits are decimals.
 */
static bool parse_fortran_real(const char *text, size_t decimals, double *value)
{
    const size_t sign = text[0] == '+' || text[0] == '-' ? 1 : 0;
    const size_t digits = strspn(text + sign, "0123456789.");
    const size_t length = sign + digits;
    const bool has_point = memchr(text, '.', length) != NULL;
    const char *rest = text + length;
    const bool lacks_letter = *rest == '+' || *rest == '-';
    if (digits == 0 || (has_point && !lacks_letter))
        return hslab_parse_real(text, value);

    double exponent = 0;
    if (*rest != '\0') {
        if (!lacks_letter && !strchr("EDed", *rest))
            return false;
        if (!hslab_parse_real(lacks_letter ? rest : rest + 1, &exponent))
            return false;
    }
    if (!has_point)
        exponent -= (double)decimals;
    char plain[2 * LONGEST_DIGITS];
    snprintf(plain, sizeof plain, "%.*se%g", (int)length, text, exponent);
    return hslab_parse_real(plain, value);
}

static bool parse_integer(const char *text, int64_t *value)
{
    bool negative;
    uint64_t magnitude;
    if (!hslab_parse_integer(text, strlen(text), &negative, &magnitude) || magnitude > INT64_MAX)
        return false;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

/* Read one number of an ASCII table. One that is blank is missing. */
static enum hslab_status read_digits(const struct hslab_column *column,
                                     const struct hslab_fits_column *stored, size_t row, void *out,
                                     struct hslab_error *err)
{
    const char *cell = hslab_fits_cell(stored, row);
    size_t length = stored->bytes;
    while (length > 0 && *cell == ' ') {
        cell++;
        length--;
    }
    char copy[LONGEST_DIGITS + 1] = "";
    memcpy(copy, cell, hslab_min(length, LONGEST_DIGITS));
    const char *text = hslab_trim(copy);
    if (text[0] == '\0' || strcmp(text, stored->null_text.text) == 0) {
        hslab_store_missing(&column->meaning, column->type, out);
        return HSLAB_OK;
    }

    const bool is_real = column->type.kind == HSLAB_FLOAT;
    const bool valid =
        is_real ? parse_fortran_real(text, stored->decimals, out) : parse_integer(text, out);
    if (!valid || strlen(text) == LONGEST_DIGITS)
        return hslab_fail(err, "%s: row %zu: column '%s' has '%s', which is not a number",
                          stored->fits->name, row + 1, column->name, text);
    if (is_scaled(stored)) {
        double *value = out;
        *value = *value * stored->scale + stored->zero;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_read_cells(const struct hslab_column *column,
                                        const struct hslab_fits_column *stored, size_t first,
                                        size_t n, void *out, struct hslab_error *err)
{
    const size_t bytes = hslab_column_bytes(column);
    if (stored->coding == HSLAB_FITS_DIGITS) {
        for (size_t i = 0; i < n; i++) {
            if (read_digits(column, stored, first + i, (char *)out + i * bytes, err))
                return HSLAB_FAILED;
        }
        return HSLAB_OK;
    }
    if (stored->coding == HSLAB_FITS_BITS) {
        read_bits(stored, column->components, first, n, out);
        return HSLAB_OK;
    }
    if (is_scaled(stored)) {
        read_scaled(stored, column->components, first, n, out);
        return HSLAB_OK;
    }

    const size_t count = n * column->components;
    hslab_copy_strided(out, bytes, hslab_fits_cell(stored, first), stored->row_bytes, n, bytes);
    if (stored->coding == HSLAB_FITS_LOGICALS)
        decode_logicals(out, count);
    else if (stored->coding == HSLAB_FITS_TEXT)
        decode_texts(out, count, column->type.size);
    else
        decode_numbers(stored, out, count);
    return HSLAB_OK;
}
