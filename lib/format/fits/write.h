/*
 * Writing FITS binary tables from many ranks. CFITSIO has one writer, so, as with HDF5, headers are
 * laid down first and ranks write their own rows. Every rank makes the same declarations.
 */
#pragma once

#include "par/shared_file.h"
#include "pipe/output.h"

struct hslab_fits_writer {
    struct hslab_output *out;
    struct hslab_fits_table *tables; /* the primary header, then the tables */
    size_t count;
    struct hslab_shared_file *file;
};

/* Whether the output's name asks for FITS. */
bool hslab_wants_fits(const struct hslab_output *out);

HSLAB_NODISCARD enum hslab_status hslab_fits_begin(struct hslab_fits_writer *writer,
                                                   struct hslab_output *out, enum hslab_kind kind,
                                                   struct hslab_error *err);

/* Declare a table of float64 columns, the first being int64 if indexed. Tables count from 0. */
HSLAB_NODISCARD enum hslab_status hslab_fits_table(struct hslab_fits_writer *writer,
                                                   const char *const *names, size_t columns,
                                                   bool indexed, size_t rows,
                                                   struct hslab_error *err);

/* Add a keyword to the latest header. Text is cut to fit, and what is not ASCII becomes '?'. */
HSLAB_NODISCARD enum hslab_status hslab_fits_text(struct hslab_fits_writer *writer, const char *key,
                                                  const char *text, struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_fits_count(struct hslab_fits_writer *writer,
                                                   const char *key, size_t value,
                                                   struct hslab_error *err);

/* End the declarations, on whose success the ranks have agreed. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fits_fill(struct hslab_fits_writer *writer,
                                                  struct hslab_error *err);

/* Write n rows, whose values this reverses in place. */
HSLAB_NODISCARD enum hslab_status hslab_fits_write(struct hslab_fits_writer *writer, size_t table,
                                                   size_t first, size_t n, void *rows,
                                                   struct hslab_error *err);

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fits_close(struct hslab_fits_writer *writer,
                                                   struct hslab_error *err);
