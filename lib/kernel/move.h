/* Moving rows of any width by index. Pointers need no alignment. */
#pragma once

#include "base/size.h"

/* out[i] = in[index[i]] */
void hslab_gather(void *out, const void *in, const uint32_t *index, size_t n, size_t width);

/* out[next[bin[i]]++] = in[i]: one pass of a counting sort. */
void hslab_deal(void *out, const void *in, const uint32_t *bin, size_t *next, size_t n,
                size_t width);

/* out[i] = in[next[bin[i]]++], which undoes hslab_deal(). */
void hslab_collect(void *out, const void *in, const uint32_t *bin, size_t *next, size_t n,
                   size_t width);

/* Copy n rows between arrays whose rows lie the given numbers of bytes apart. */
void hslab_copy_strided(void *out, size_t out_stride, const void *in, size_t in_stride, size_t n,
                        size_t width);
