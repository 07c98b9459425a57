/* FITS tables. CFITSIO reads the headers; bulk data is read straight from memory, by any thread. */
#pragma once

#include <fitsio.h>

#include "io/file.h"

struct hslab_fits {
    const char *name;
    void *data; /* the whole file, mapped or, if it was gzipped, inflated */
    size_t size;
    fitsfile *handle;
    size_t rows, columns; /* of the current table */
};

/* Open a file at its first table. */
HSLAB_NODISCARD enum hslab_status hslab_fits_open(struct hslab_pool *pool, struct hslab_fits **fits,
                                                  const char *name, struct hslab_error *err);

/* Move on to the next table, if there is one. */
HSLAB_NODISCARD enum hslab_status hslab_fits_next(struct hslab_fits *fits, bool *found,
                                                  struct hslab_error *err);

/* Fail with CFITSIO's words for a status other than 0. */
HSLAB_NODISCARD enum hslab_status hslab_fits_check(const char *name, int status,
                                                   struct hslab_error *err);

struct hslab_keyword {
    char text[FLEN_VALUE];
};

/* A keyword of the current header, trimmed and in upper case; empty if it is absent. */
struct hslab_keyword hslab_fits_keyword(const struct hslab_fits *fits, const char *key);

/* The same for a keyword of a column, such as TTYPE. Columns count from 0. */
struct hslab_keyword hslab_fits_column_keyword(const struct hslab_fits *fits, const char *root,
                                               size_t column);

/* A column of a binary table, whose rows' values follow one another. */
struct hslab_fits_column {
    const char *data;
    size_t length, repeat, row_bytes;
    struct hslab_type type;
    double scale, zero, null; /* null is NaN if no value stands for none */
};

HSLAB_NODISCARD enum hslab_status hslab_fits_column(const struct hslab_fits *fits, size_t index,
                                                    struct hslab_fits_column *column,
                                                    struct hslab_error *err);

void hslab_fits_read(const struct hslab_fits_column *column, size_t first, size_t n, double *out);
