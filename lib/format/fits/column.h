/*
 * The columns of a FITS table, as its header describes them. Their values are read straight from
 * memory, once hslab_fits_load() has been called, so any thread can read them.
 */
#pragma once

#include "format/fits/fits.h"

/* How a column's values are stored. */
enum hslab_fits_coding {
    HSLAB_FITS_NUMBERS,  /* big-endian */
    HSLAB_FITS_COMPLEX,  /* the same, in pairs */
    HSLAB_FITS_LOGICALS, /* the letter T for true */
    HSLAB_FITS_BITS,
    HSLAB_FITS_TEXT,
    HSLAB_FITS_DIGITS, /* a number as text, in an ASCII table */
    HSLAB_FITS_VARYING /* where to find an array, whose length differs from row to row */
};

struct hslab_fits_column {
    const struct hslab_fits *fits;
    size_t index;
    struct hslab_keyword name, unit; /* as written; empty if there is none */
    enum hslab_fits_coding coding;
    struct hslab_type type; /* of one number as it is stored, or as its digits are parsed */
    size_t repeat;          /* numbers, logicals, bits or characters in each row */
    size_t length;          /* those in all rows */
    size_t decimals;        /* of digits that have no decimal point */

    size_t offset;    /* of the first row's values, in the file's contents */
    size_t bytes;     /* that it takes in each row */
    size_t row_bytes; /* from one row to the next */

    double scale, zero; /* a stored number stands for itself times scale, plus zero */

    /* What marks a missing value: an integer as it is stored or, in an ASCII table, a text. */
    bool has_null;
    int64_t null;
    struct hslab_keyword null_text;
};

/* Describe the fits->columns columns of the current table, in the file's pool. */
HSLAB_NODISCARD enum hslab_status hslab_fits_columns(const struct hslab_fits *fits,
                                                     struct hslab_fits_column **columns,
                                                     struct hslab_error *err);

/*
 * FITS has unsigned bytes and signed wider integers, and stores the other types by adding half
 * their range. Returns whether a column is of one of those other types.
 */
bool hslab_fits_flips_sign(const struct hslab_fits_column *column);

/* The bytes that a column has in one row. */
static inline const char *hslab_fits_cell(const struct hslab_fits_column *column, size_t row)
{
    return column->fits->contents + column->offset + row * column->row_bytes;
}

/* Fail unless hslab_fits_read() can read a column. */
HSLAB_NODISCARD enum hslab_status hslab_fits_need_numbers(const struct hslab_fits_column *column,
                                                          struct hslab_error *err);

/*
 * Take a binary column of numbers or logicals as one list, however many are in a row, and convert
 * its values [first, first + n) to doubles. Missing ones become NaN.
 */
void hslab_fits_read(const struct hslab_fits_column *column, size_t first, size_t n, double *out);

/* The same for the values at n places in that list. */
void hslab_fits_read_places(const struct hslab_fits_column *column, const size_t *places, size_t n,
                            double *out);
