/* Printing numbers without loss, and parsing the numbers that users type. */
#pragma once

#include "base/names.h"
#include "base/type.h"

/* The bytes that the text of any number needs, with its NUL. */
#define HSLAB_NUMBER_TEXT 48

/* Text of this many bytes or more may be refused as a number. */
#define HSLAB_LONGEST_NUMBER 1024

/*
 * Write the shortest text that reads back as the same value of a numeric type, and return its
 * length. text has room for HSLAB_NUMBER_TEXT bytes.
 */
size_t hslab_print_number(char *text, struct hslab_type type, const void *value);

/* The same for a float that holds a value of float16, which needs fewer digits. */
size_t hslab_print_half(char *text, float value);

/* The nearest value that float16 has. */
float hslab_round_to_half(double value);

/* Each of the next six returns true only if the whole of text is valid. */

/* Decimal digits, with no sign or space. */
bool hslab_parse_count(const char *text, size_t *value);

/* A decimal number, inf or nan. Fortran's D may mark the exponent. Overflow is refused. */
bool hslab_parse_real(const char *text, double *value);

/* The same for text that needs no NUL, and whose decimal mark is '.' or ','. */
bool hslab_parse_decimal(const char *text, size_t length, char decimal_mark, double *value);

/* Digits that fit in 64 bits, after an optional sign. The text needs no NUL. */
bool hslab_parse_integer(const char *text, size_t length, bool *negative, uint64_t *magnitude);

/* A positive number of bytes, with an optional K, M, G or T for a power of 1024. */
bool hslab_parse_bytes(const char *text, size_t *bytes);

/* A time with the unit s, m, h or d, or a bare 0. */
bool hslab_parse_duration(const char *text, double *seconds);

/*
 * The largest x for which sqrt(x) <= radius, after rounding. Comparing a squared distance with x
 * gives exactly the same answer as comparing the distance with radius, and needs no square root.
 */
double hslab_square_within(double radius);

/*
 * Parse positive counts that are separated by commas or by x, as in 64,32 or 64x32. shape has room
 * for most of them, and *rank is set to their number. option is the name to give in an error.
 */
HSLAB_NODISCARD enum hslab_status hslab_parse_shape(const char *option, const char *text,
                                                    size_t most, size_t *shape, size_t *rank,
                                                    struct hslab_error *err);
