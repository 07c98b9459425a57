/*
 * Writing FITS binary tables from many ranks.
 *
 * As with HDF5, the contents are declared first, by the same calls on every rank: begin, then each
 * table followed by its keywords. hslab_fits_fill() lays out the file and writes the headers. Then
 * each rank writes its own rows, and all close the file.
 */
#pragma once

#include "format/fits/header.h"
#include "par/shared_file.h"
#include "pipe/output.h"

/* The members are private. */
struct hslab_fits_writer {
    struct hslab_output *out;
    struct hslab_fits_part *parts; /* the primary header, then each table */
    size_t part_count;
    struct hslab_shared_file *file;
};

/*
 * Start a file with its primary header. From its fifth card on that has any scratch name and the
 * output's history, by which a file is known to be hslab's.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_begin(struct hslab_fits_writer *writer,
                                                   struct hslab_output *out, enum hslab_kind kind,
                                                   struct hslab_error *err);

/* Declare a table, whose columns need keywords. Tables are numbered from 0, as they are declared.
 */
HSLAB_NODISCARD enum hslab_status hslab_fits_start_table(struct hslab_fits_writer *writer,
                                                         size_t columns, size_t row_bytes,
                                                         size_t rows, struct hslab_error *err);

/* A table with one 8-byte value in each cell. */
struct hslab_fits_table {
    const char *const *names; /* by column */
    size_t columns, rows;
    bool indexed; /* the first column is int64; all others are float64 */
};

/* Declare such a table, with its columns. */
HSLAB_NODISCARD enum hslab_status hslab_fits_add_table(struct hslab_fits_writer *writer,
                                                       const struct hslab_fits_table *table,
                                                       struct hslab_error *err);

/* Add a keyword to the latest header. Text is cut to fit, and what is not ASCII becomes '?'. */
HSLAB_NODISCARD enum hslab_status hslab_fits_text(struct hslab_fits_writer *writer, const char *key,
                                                  const char *text, struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_fits_count(struct hslab_fits_writer *writer,
                                                   const char *key, size_t value,
                                                   struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_fits_logical(struct hslab_fits_writer *writer,
                                                     const char *key, bool value,
                                                     struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_fits_integer(struct hslab_fits_writer *writer,
                                                     const char *key, int64_t value,
                                                     struct hslab_error *err);

/* The same for a number whose key may be any name. One that no card can hold is left out. */
HSLAB_NODISCARD enum hslab_status hslab_fits_real(struct hslab_fits_writer *writer, const char *key,
                                                  double value, struct hslab_error *err);

/* Add a keyword of a column, counting from 0. */
HSLAB_NODISCARD enum hslab_status hslab_fits_column_text(struct hslab_fits_writer *writer,
                                                         const char *root, size_t column,
                                                         const char *text, struct hslab_error *err);

/* Add a column's unit, unless that is NULL or no card can hold it. */
HSLAB_NODISCARD enum hslab_status hslab_fits_unit(struct hslab_fits_writer *writer, size_t column,
                                                  const char *unit, struct hslab_error *err);

/* Whether a card can hold a text as it is. */
bool hslab_fits_holds_text(const char *text);

/* End the declarations, on whose success the ranks have agreed, and start writing. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fits_fill(struct hslab_fits_writer *writer,
                                                  struct hslab_error *err);

/* Write rows [first, first + n) of a table, given as the bytes to store. */
HSLAB_NODISCARD enum hslab_status hslab_fits_put(struct hslab_fits_writer *writer, size_t table,
                                                 size_t first, size_t n, const void *rows,
                                                 struct hslab_error *err);

/* Turn rows of 8-byte values into the bytes to store. */
void hslab_fits_swap(void *rows, size_t bytes);

/* Swap such rows in place, and write them. */
HSLAB_NODISCARD enum hslab_status hslab_fits_write(struct hslab_fits_writer *writer, size_t table,
                                                   size_t first, size_t n, void *rows,
                                                   struct hslab_error *err);

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_fits_close(struct hslab_fits_writer *writer,
                                                   struct hslab_error *err);
