/*
 * Copying rows from one array to another, in a different order or layout. A row is width bytes of
 * any type, and needs no alignment. Each comment gives the statement that is run for every i < n.
 */
#pragma once

#include "base/size.h"

/* out[i] = in[index[i]] */
void hslab_gather(void *out, const void *in, const uint32_t *index, size_t n, size_t width);

/*
 * out[next[bin[i]]++] = in[i], which is one pass of a counting sort. next[b] is the place in out
 * for the next row of bin b.
 */
void hslab_deal(void *out, const void *in, const uint32_t *bin, size_t *next, size_t n,
                size_t width);

/* out[i] = in[next[bin[i]]++], which undoes hslab_deal() if next starts the same. */
void hslab_gather_from_bins(void *out, const void *in, const uint32_t *bin, size_t *next, size_t n,
                            size_t width);

/* out[i] = in[i], where the rows of each array start its stride, in bytes, apart. */
void hslab_copy_strided(void *out, size_t out_stride, const void *in, size_t in_stride, size_t n,
                        size_t width);
