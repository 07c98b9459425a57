/* Numbers as text. */
#pragma once

#include "base/names.h"
#include "base/type.h"

/* Room for any number and its NUL. */
#define HSLAB_NUMBER_TEXT 48

/*
 * Write the shortest text that reads back to the same value of a numeric type; return its length.
 */
size_t hslab_print_number(char *text, struct hslab_type type, const void *value);

/* Each of the next four accepts the whole of text or returns false. */

/* Digits alone. */
bool hslab_parse_count(const char *text, size_t *value);

/* A decimal number, with Fortran's D exponent too, or inf or nan. Refuses overflow. */
bool hslab_parse_real(const char *text, double *value);

/* A positive number of bytes, with an optional K, M, G or T for a power of 1024. */
bool hslab_parse_bytes(const char *text, size_t *bytes);

/* A time with the unit s, m, h or d, or a bare 0. */
bool hslab_parse_duration(const char *text, double *seconds);

/*
 * The largest number whose rounded root is within a radius: comparing squares then agrees with it.
 */
double hslab_square_within(double radius);

/* Parse up to most positive counts, separated by commas or by x. */
HSLAB_NODISCARD enum hslab_status hslab_parse_shape(const char *option, const char *text,
                                                    size_t most, size_t *shape, size_t *rank,
                                                    struct hslab_error *err);
