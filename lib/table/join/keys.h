/*
 * The keys of a join. Each is a column of the left table and one of the right, whose types may
 * differ. A value becomes one or more 64-bit words, which are the same on both sides if and only if
 * the values are equal. Some values can equal none: those that are missing or NaN, and those that
 * the other side's type cannot hold.
 */
#pragma once

#include "table/table.h"

enum hslab_side { HSLAB_LEFT, HSLAB_RIGHT, HSLAB_SIDES };

struct hslab_key_pair {
    struct hslab_column columns[HSLAB_SIDES];
    enum { HSLAB_AS_INTEGERS, HSLAB_AS_FLOATS, HSLAB_AS_TEXT, HSLAB_NEVER_EQUAL } comparison;
    size_t words;
    bool can_equal_none[HSLAB_SIDES];
};

struct hslab_join_keys {
    struct hslab_key_pair *pairs;
    size_t count;
    size_t words; /* of all the pairs together */
};

/* Find the pairs in a comma-separated list, whose items are NAME or LEFT=RIGHT. */
HSLAB_NODISCARD enum hslab_status hslab_join_keys_find(struct hslab_pool *pool,
                                                       struct hslab_join_keys *keys,
                                                       const struct hslab_table *left,
                                                       const struct hslab_table *right,
                                                       const char *list, struct hslab_error *err);

/* The bytes that one side's columns take in a row. */
size_t hslab_join_keys_bytes(const struct hslab_join_keys *keys, enum hslab_side side);

/*
 * Write one word of each of n values of one side's column. The word of a value that equals none
 * means nothing. Any thread may call.
 */
void hslab_key_pair_words(const struct hslab_key_pair *pair, enum hslab_side side, size_t word,
                          const void *values, size_t n, uint64_t *out);

/* Some rows of one side's key columns, as they have been read. */
struct hslab_key_values {
    const struct hslab_join_keys *keys;
    enum hslab_side side;
    struct hslab_rows *rows; /* for each pair */
};

HSLAB_NODISCARD enum hslab_status hslab_key_values_start(struct hslab_pool *pool,
                                                         struct hslab_key_values *values,
                                                         const struct hslab_join_keys *keys,
                                                         enum hslab_side side,
                                                         struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_key_values_read(struct hslab_key_values *values,
                                                        struct hslab_table *table, size_t first,
                                                        size_t n, struct hslab_error *err);

/* Set marks[i] to whether the row at offset + i, among those read, equals none. Any thread. */
void hslab_key_values_mark(const struct hslab_key_values *values, size_t offset, size_t n,
                           bool *marks);

/* Put word w of the row at offset + i in words[w * n + i]. Any thread may call. */
void hslab_key_values_words(const struct hslab_key_values *values, size_t offset, size_t n,
                            uint64_t *words);
