#include "format/fits/encode.h"

#include <inttypes.h>

#include "kernel/kernel.h"

static size_t longest_name(const struct hslab_enumeration *enumeration)
{
    size_t longest = 1;
    for (size_t i = 0; i < enumeration->count; i++)
        longest = hslab_max(longest, strlen(enumeration->names[i]));
    return longest;
}

static struct hslab_fits_encoding integer_encoding(const struct hslab_column *column,
                                                   bool has_missing)
{
    const struct hslab_type type = column->type;
    struct hslab_fits_encoding encoding = {
        .column = column,
        .size = type.size,
        .has_null = has_missing,
        .null = (int64_t)column->meaning.missing_integer,
    };

    /* astropy reads signed bytes as floats, and misreads the TNULL of a column that has a TZERO. */
    const bool needs_zero = type.kind == HSLAB_UINT && type.size > 1;
    if (type.kind == HSLAB_INT && type.size == 1)
        encoding.size = 2;
    else if (needs_zero && !encoding.has_null)
        encoding.zero = (uint64_t)1 << (8 * type.size - 1);
    else if (needs_zero && type.size < sizeof(int64_t))
        encoding.size = 2 * type.size;
    else if (needs_zero)
        encoding.null = INT64_MIN;

    static const char letters[] = {[1] = 'B', [2] = 'I', [4] = 'J', [8] = 'K'};
    encoding.letter = letters[encoding.size];
    return encoding;
}

struct hslab_fits_encoding hslab_fits_encoding(const struct hslab_column *column, bool has_missing)
{
    struct hslab_fits_encoding encoding = {.column = column, .size = column->type.size};
    const enum hslab_logical logical = hslab_logical_type(column->type, &column->meaning);
    if (logical == HSLAB_BOOL && !has_missing) { /* astropy has no missing logical */
        encoding.letter = 'L';
    } else if (logical == HSLAB_ENUM) {
        encoding.letter = 'A';
        encoding.size = longest_name(column->meaning.enumeration);
    } else if (hslab_is_integer(column->type)) {
        encoding = integer_encoding(column, has_missing);
    } else if (column->type.kind == HSLAB_FLOAT) {
        encoding.letter = column->type.size == sizeof(float) ? 'E' : 'D';
    } else {
        encoding.letter = 'A';
    }
    return encoding;
}

/* FITS has no enumerations, so their names are stored. */
static enum hslab_status encode_names(const struct hslab_fits_encoding *encoding, char *out,
                                      const char *values, size_t count, struct hslab_error *err)
{
    const struct hslab_column *column = encoding->column;
    const struct hslab_enumeration *enumeration = column->meaning.enumeration;
    memset(out, 0, count * encoding->size);
    for (size_t i = 0; i < count; i++) {
        const char *value = values + i * column->type.size;
        if (hslab_is_missing(&column->meaning, column->type, value))
            continue;
        const int64_t number = (int64_t)hslab_load_integer(column->type, value);
        size_t k = 0;
        while (k < enumeration->count && enumeration->values[k] != number)
            k++;
        if (k == enumeration->count)
            return hslab_fail(err,
                              "column '%s' has the value %" PRId64
                              ", which its enumeration has no name for; name an HDF5 file",
                              column->name, number);
        memcpy(out + i * encoding->size, enumeration->names[k], strlen(enumeration->names[k]));
    }
    return HSLAB_OK;
}

/* Convert integers to the stored ones, still in this machine's byte order. */
static enum hslab_status convert_integers(const struct hslab_fits_encoding *encoding, char *out,
                                          const char *values, size_t count, struct hslab_error *err)
{
    const struct hslab_column *column = encoding->column;
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = hslab_load_integer(column->type, values + i * column->type.size);
        uint64_t stored = value - encoding->zero;
        if (encoding->has_null && value == column->meaning.missing_integer)
            stored = (uint64_t)encoding->null;
        else if (encoding->has_null && column->type.kind == HSLAB_UINT && value > INT64_MAX)
            return hslab_fail(err,
                              "column '%s' has %" PRIu64 ", which is too large for a FITS column "
                              "with missing values; name an HDF5 file",
                              column->name, value);
        memcpy(out + i * encoding->size, &stored, encoding->size); /* the low bytes come first */
    }
    return HSLAB_OK;
}

enum hslab_status hslab_fits_encode(const struct hslab_fits_encoding *encoding, char *out,
                                    const char *values, size_t count, struct hslab_error *err)
{
    const struct hslab_column *column = encoding->column;
    if (encoding->letter == 'A' && column->type.kind != HSLAB_STRING)
        return encode_names(encoding, out, values, count, err);
    if (encoding->letter == 'L') {
        for (size_t i = 0; i < count; i++)
            out[i] = values[i] ? 'T' : 'F';
        return HSLAB_OK;
    }
    if (encoding->letter == 'A' || encoding->letter == 'B') {
        memcpy(out, values, count * encoding->size);
        return HSLAB_OK;
    }

    if (column->type.kind == HSLAB_UINT || encoding->size != column->type.size) {
        if (convert_integers(encoding, out, values, count, err))
            return HSLAB_FAILED;
        values = out;
    }
    hslab_kernels->swap(out, values, count, encoding->size);
    return HSLAB_OK;
}
