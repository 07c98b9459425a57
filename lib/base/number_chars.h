/* The C++ library's conversions between numbers and text, for C. Use them through number.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Each of these writes the shortest text that reads back as the value, with no NUL, and returns its
 * end. It has to fit before limit. fixed asks for 123.4 rather than 1.234e+02.
 */
char *hslab_double_to_chars(char *text, char *limit, double value, bool fixed);
char *hslab_float_to_chars(char *text, char *limit, float value, bool fixed);
char *hslab_uint64_to_chars(char *text, char *limit, uint64_t value);

/*
 * Each of these parses the number that text starts with, and returns its end, or NULL if there is
 * no number or it is out of range. A plus sign is not accepted.
 */
const char *hslab_double_from_chars(const char *text, const char *limit, double *value);
const char *hslab_uint64_from_chars(const char *text, const char *limit, uint64_t *value);

#ifdef __cplusplus
}
#endif
