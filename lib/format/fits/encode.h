/*
 * How a table's column is stored in a FITS binary table. Each type is stored in a way that astropy
 * and the standard agree on, and is widened where there is no such way.
 */
#pragma once

#include "table/table.h"

struct hslab_fits_encoding {
    const struct hslab_column *column;
    char letter;   /* of TFORM */
    size_t size;   /* of one stored value */
    uint64_t zero; /* TZERO, which is subtracted from an unsigned integer; or 0 */
    bool has_null;
    int64_t null; /* TNULL */
};

/* has_missing is that of the column's meaning, or false if it is known that no value is missing. */
struct hslab_fits_encoding hslab_fits_encoding(const struct hslab_column *column, bool has_missing);

/* Convert count values of the column to their stored bytes. */
HSLAB_NODISCARD enum hslab_status hslab_fits_encode(const struct hslab_fits_encoding *encoding,
                                                    char *out, const char *values, size_t count,
                                                    struct hslab_error *err);
