/*
 * The sort keys of a column's values. They are those of kernel/radix.h, except that missing values
 * come last, as NaN does, in whichever direction the others go.
 */
#pragma once

#include "table/table.h"

/* Write one word of the keys of n consecutive values. */
void hslab_column_keys(uint64_t *keys, size_t word, const struct hslab_column *column,
                       bool descending, const void *values, size_t n);

/* Turn the consecutive words of one ascending key back into a value. */
void hslab_column_key_value(void *value, const uint64_t *key, const struct hslab_column *column);
