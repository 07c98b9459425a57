#include "kernel/move.h"

#include <string.h>

/*
 * Run a statement for each i < n with bytes a constant for the usual widths, so copies are inlined.
 */
#define LOOP(constant, statement)        \
    for (size_t i = 0; i < n; i++) {     \
        const size_t bytes = (constant); \
        statement;                       \
    }                                    \
    break
#define FOR_EACH_ROW(statement) \
    switch (width) {            \
    case 1:                     \
        LOOP(1, statement);     \
    case 2:                     \
        LOOP(2, statement);     \
    case 4:                     \
        LOOP(4, statement);     \
    case 8:                     \
        LOOP(8, statement);     \
    case 12:                    \
        LOOP(12, statement);    \
    case 16:                    \
        LOOP(16, statement);    \
    case 24:                    \
        LOOP(24, statement);    \
    case 32:                    \
        LOOP(32, statement);    \
    default:                    \
        LOOP(width, statement); \
    }

/* Too many bins for the hardware to follow: ask for each one's next cache line ahead of need. */
#define AHEAD 64

void hslab_gather(void *out, const void *in, const uint32_t *index, size_t n, size_t width)
{
    FOR_EACH_ROW(memcpy((char *)out + i * bytes, (const char *)in + index[i] * bytes, bytes))
}

static inline void put(char *place, const char *row, size_t bytes)
{
    memcpy(place, row, bytes);
    __builtin_prefetch(place + AHEAD, 1);
}

void hslab_deal(void *out, const void *in, const uint32_t *bin, size_t *next, size_t n,
                size_t width)
{
    FOR_EACH_ROW(put((char *)out + next[bin[i]]++ * bytes, (const char *)in + i * bytes, bytes))
}

void hslab_gather_from_bins(void *out, const void *in, const uint32_t *bin, size_t *next, size_t n,
                            size_t width)
{
    FOR_EACH_ROW(memcpy((char *)out + i * bytes, (const char *)in + next[bin[i]]++ * bytes, bytes))
}

void hslab_copy_strided(void *out, size_t out_stride, const void *in, size_t in_stride, size_t n,
                        size_t width)
{
    FOR_EACH_ROW(memcpy((char *)out + i * out_stride, (const char *)in + i * in_stride, bytes))
}
