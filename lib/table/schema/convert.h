/* Converting the values of one part of a table to the type that merge_column.h chose for them. */
#pragma once

#include "table/table.h"

/* Whether values of one column are values of the other as they are. */
bool hslab_same_encoding(const struct hslab_column *to, const struct hslab_column *from);

/*
 * Convert n rows. out and in may be the same array. Returns false if an integer would change: if it
 * is negative and the new type unsigned, if float64 would round it, or if it would come to stand
 * for a missing one. *lost is then that integer, as hslab_load_integer() gives it.
 */
bool hslab_convert_rows(void *out, const struct hslab_column *to, const void *in,
                        const struct hslab_column *from, size_t n, uint64_t *lost);
