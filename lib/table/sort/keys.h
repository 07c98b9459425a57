/*
 * The sort keys of a column's values. They are those of kernel/radix.h, except that missing values
 * come last, as NaN does, in whichever direction the others go.
 */
#pragma once

#include "table/scan.h"

/* Write one word of the keys of n consecutive values. */
void hslab_column_keys(uint64_t *keys, size_t word, const struct hslab_column *column,
                       bool descending, const void *values, size_t n);

/* Turn the consecutive words of one ascending key back into a value. */
void hslab_column_key_value(void *value, const uint64_t *key, const struct hslab_column *column);

/* The same for one column of a key, given the consecutive words of the whole key. */
void hslab_key_column_value(void *value, const uint64_t *words, const struct hslab_key *key,
                            size_t column);

/* Some of a key's columns, as a key. */
struct hslab_key hslab_key_part(const struct hslab_key *key, struct hslab_range columns);

/*
 * Make the ascending keys of the n rows of a scan's batch. Word w of row i goes to words[w * n +
 * i]. rows is working memory.
 */
HSLAB_NODISCARD enum hslab_status hslab_scan_keys(const struct hslab_scan *scan,
                                                  const struct hslab_key *key,
                                                  struct hslab_rows *rows, uint64_t *words,
                                                  struct hslab_error *err);

/* A number of any type. A long double holds every integer of 64 bits. */
long double hslab_load_number(struct hslab_type type, const void *value);
