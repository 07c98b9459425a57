/*
 * Writing FITS binary tables from many ranks, which CFITSIO cannot do.
 *
 * As with HDF5, the contents are declared first, by the same calls on every rank: begin, then each
 * table followed by its keywords. hslab_fits_fill() lays out the file and writes the headers. Then
 * each rank writes its own rows, and all close the file.
 */
#pragma once

#include "par/shared_file.h"
#include "pipe/output.h"

/* The members are private. */
struct hslab_fits_writer {
    struct hslab_output *out;
    struct hslab_fits_unit *units; /* the primary header, then each table */
    size_t unit_count;
    struct hslab_shared_file *file;
};

/* Whether the name of an output asks for FITS. It is NULL for a scratch file, which does not. */
bool hslab_wants_fits(const char *name);

/* Start a file with its primary header, which has the output's history. */
HSLAB_NODISCARD enum hslab_status hslab_fits_begin(struct hslab_fits_writer *writer,
                                                   struct hslab_output *out, enum hslab_kind kind,
                                                   struct hslab_error *err);

/* A table with one 8-byte value in each cell. */
struct hslab_fits_table {
    const char *const *names; /* by column */
    size_t columns, rows;
    bool indexed; /* the first column is int64; all others are float64 */
};

/* Declare a table. Tables are numbered from 0, in the order declared. */
HSLAB_NODISCARD enum hslab_status hslab_fits_add_table(struct hslab_fits_writer *writer,
                                                       const struct hslab_fits_table *table,
                                                       struct hslab_error *err);

/* Add a keyword to the latest header. Text is cut to fit, and what is not ASCII becomes '?'. */
HSLAB_NODISCARD enum hslab_status hslab_fits_text(struct hslab_fits_writer *writer, const char *key,
                                                  const char *text, struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_fits_count(struct hslab_fits_writer *writer,
                                                   const char *key, size_t value,
                                                   struct hslab_error *err);

/* End the declarations, on whose success the ranks have agreed, and start writing. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fits_fill(struct hslab_fits_writer *writer,
                                                  struct hslab_error *err);

/* Write rows [first, first + n) of a table. The bytes of their values are swapped in place. */
HSLAB_NODISCARD enum hslab_status hslab_fits_write(struct hslab_fits_writer *writer, size_t table,
                                                   size_t first, size_t n, void *rows,
                                                   struct hslab_error *err);

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fits_close(struct hslab_fits_writer *writer,
                                                   struct hslab_error *err);
