/*
 * Finding the tables in a FITS file, which may be gzipped. The file is a series of parts, each a
 * header and its data. They are numbered from 0. Part 0 is never a table, and the others are called
 * extensions. column.h reads a table's values.
 */
#pragma once

#include "format/fits/header.h"
#include "io/file.h"

/* An open file, which has a current table. */
struct hslab_fits {
    struct hslab_pool *pool;
    const char *name;     /* for messages: FILE, or FILE:/PATH */
    bool chosen;          /* whether a path chose the table */
    const char *contents; /* of the file, as far as the current table, after hslab_fits_load() */
    struct hslab_fits_header primary;

    /* Of the current table. */
    size_t number;
    struct hslab_fits_header header;
    bool is_ascii;
    size_t rows, row_bytes, columns;
    size_t data_offset; /* in the contents */

    /* Private. */
    const struct hslab_file *file;
    struct hslab_gzip *gzip; /* or NULL if the file is not gzipped */
    size_t next_offset;      /* of the header that follows the current table */
};

/* Whether a mapped file starts as FITS does, perhaps after inflating. */
bool hslab_file_is_fits(const struct hslab_file *file);

/*
 * Open a mapped file at the table that path names: /N by its number, or /NAME by its EXTNAME in any
 * case. If path is NULL, that is the first table. Only headers are read. The file stays open as
 * long as pool lasts.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_open(struct hslab_pool *pool, struct hslab_fits **fits,
                                                  const struct hslab_file *file, const char *path,
                                                  struct hslab_error *err);

/* The same for FILE or FILE:/PATH, as a user gives it. */
HSLAB_NODISCARD enum hslab_status hslab_fits_open_named(struct hslab_pool *pool,
                                                        struct hslab_fits **fits, const char *name,
                                                        struct hslab_error *err);

/* Move on to the next table, skipping images. If there is none, *found is false and it stays. */
HSLAB_NODISCARD enum hslab_status hslab_fits_next(struct hslab_fits *fits, bool *found,
                                                  struct hslab_error *err);

/*
 * Make the values of the current table, and of those before it, readable. A gzipped file is
 * inflated: into a scratch file if it takes more than memory. Call this once, after the last move.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_load(struct hslab_fits *fits, size_t memory,
                                                  struct hslab_error *err);

/* A value in upper case, from the current table's header or, failing that, from the primary one. */
struct hslab_keyword hslab_fits_keyword(const struct hslab_fits *fits, const char *key);

/* The number of the current table and any name, as in "1 (EVENTS)". NULL on failure. */
HSLAB_NODISCARD const char *hslab_fits_extension_name(struct hslab_pool *pool,
                                                      const struct hslab_fits *fits,
                                                      struct hslab_error *err);

/* Fail because a keyword of the current header is absent or makes no sense. */
HSLAB_NODISCARD enum hslab_status hslab_fits_bad_keyword(const struct hslab_fits *fits,
                                                         const char *key, struct hslab_error *err);
