/*
 * Reading FITS tables. CFITSIO parses the headers. The values in binary tables are read straight
 * from memory, so that any thread can read them.
 */
#pragma once

#include <fitsio.h>

#include "io/file.h"

/* An open file, which has a current table. */
struct hslab_fits {
    const char *name;
    void *data; /* the whole file, mapped or, if it was gzipped, inflated */
    size_t size;
    fitsfile *handle;
    size_t rows, columns; /* of the current table */
};

/* Open a file at its first table. It stays open as long as pool lasts. */
HSLAB_NODISCARD enum hslab_status hslab_fits_open(struct hslab_pool *pool, struct hslab_fits **fits,
                                                  const char *name, struct hslab_error *err);

/* Move on to the next table, skipping images. *found is false if there is none. */
HSLAB_NODISCARD enum hslab_status hslab_fits_next(struct hslab_fits *fits, bool *found,
                                                  struct hslab_error *err);

/* If a status of CFITSIO is not 0, fail with CFITSIO's description of it. */
HSLAB_NODISCARD enum hslab_status hslab_fits_check(const char *name, int status,
                                                   struct hslab_error *err);

/* The value of a keyword: trimmed, in upper case, and empty if the keyword is absent. */
struct hslab_keyword {
    char text[FLEN_VALUE];
};

/* A keyword of the current table's header. */
struct hslab_keyword hslab_fits_keyword(const struct hslab_fits *fits, const char *key);

/* A keyword of one column: TTYPE with column 0 gives TTYPE1. */
struct hslab_keyword hslab_fits_column_keyword(const struct hslab_fits *fits, const char *root,
                                               size_t column);

/* A numeric column of a binary table, as one list of values. A row may hold several of them. */
struct hslab_fits_column {
    const char *data; /* the first value, which is big-endian */
    size_t length;    /* values in all */
    size_t repeat;    /* values in each row */
    size_t row_bytes; /* from one row of the table to the next */
    struct hslab_type type;
    double scale, zero; /* a stored value stands for itself times scale, plus zero */
    double null;        /* the stored value that marks a missing one, or NaN if none does */
};

/* Describe a column of the current table, counting from 0. It can be read while the file is open.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_column(const struct hslab_fits *fits, size_t index,
                                                    struct hslab_fits_column *column,
                                                    struct hslab_error *err);

/* Convert values [first, first + n) of a column to doubles. Missing ones become NaN. */
void hslab_fits_read(const struct hslab_fits_column *column, size_t first, size_t n, double *out);
