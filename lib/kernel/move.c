#include "kernel/move.h"

#include <string.h>

#include "base/inline.h"

/* How many bytes ahead of a bin's next row to prefetch: one cache line. */
#define PREFETCH_AHEAD 64

#define FEWEST_DOUBLED 64 /* fewer copies of a row are made one by one */

/*
 * Call loop(arguments..., width), with width as a constant if it is one of the usual ones. Each
 * loop is inlined, so the memcpy() of a row then becomes a few moves instead of a call.
 */
#define CALL_WITH_CONSTANT_WIDTH(width, loop, ...) \
    do {                                           \
        switch (width) {                           \
        case 1:                                    \
            loop(__VA_ARGS__, 1);                  \
            break;                                 \
        case 2:                                    \
            loop(__VA_ARGS__, 2);                  \
            break;                                 \
        case 4:                                    \
            loop(__VA_ARGS__, 4);                  \
            break;                                 \
        case 8:                                    \
            loop(__VA_ARGS__, 8);                  \
            break;                                 \
        case 12:                                   \
            loop(__VA_ARGS__, 12);                 \
            break;                                 \
        case 16:                                   \
            loop(__VA_ARGS__, 16);                 \
            break;                                 \
        case 24:                                   \
            loop(__VA_ARGS__, 24);                 \
            break;                                 \
        case 32:                                   \
            loop(__VA_ARGS__, 32);                 \
            break;                                 \
        default:                                   \
            loop(__VA_ARGS__, width);              \
        }                                          \
    } while (0)

INLINE void gather_loop(char *out, const char *in, const uint32_t *index, size_t n, size_t width)
{
    for (size_t i = 0; i < n; i++)
        memcpy(out + i * width, in + index[i] * width, width);
}

void hslab_gather(void *out, const void *in, const uint32_t *index, size_t n, size_t width)
{
    CALL_WITH_CONSTANT_WIDTH(width, gather_loop, out, in, index, n);
}

INLINE void scatter_to_bins_loop(char *out, const char *in, const uint32_t *bin, size_t *next,
                                 size_t n, size_t width)
{
    for (size_t i = 0; i < n; i++) {
        const size_t place = next[bin[i]]++;
        char *row = out + place * width;
        memcpy(row, in + i * width, width);
        /* There are more bins than the processor can follow, so it needs telling what comes next.
         */
        __builtin_prefetch(row + PREFETCH_AHEAD, 1);
    }
}

void hslab_deal(void *out, const void *in, const uint32_t *bin, size_t *next, size_t n,
                size_t width)
{
    CALL_WITH_CONSTANT_WIDTH(width, scatter_to_bins_loop, out, in, bin, next, n);
}

INLINE void gather_from_bins_loop(char *out, const char *in, const uint32_t *bin, size_t *next,
                                  size_t n, size_t width)
{
    for (size_t i = 0; i < n; i++) {
        const size_t place = next[bin[i]]++;
        memcpy(out + i * width, in + place * width, width);
    }
}

void hslab_gather_from_bins(void *out, const void *in, const uint32_t *bin, size_t *next, size_t n,
                            size_t width)
{
    CALL_WITH_CONSTANT_WIDTH(width, gather_from_bins_loop, out, in, bin, next, n);
}

INLINE void copy_strided_loop(char *out, size_t out_stride, const char *in, size_t in_stride,
                              size_t n, size_t width)
{
    for (size_t i = 0; i < n; i++)
        memcpy(out + i * out_stride, in + i * in_stride, width);
}

/* Fill an array of at least one row with copies of a row, by doubling what has been filled. */
static void repeat_row(char *out, const void *row, size_t n, size_t width)
{
    memcpy(out, row, width);
    for (size_t done = 1; done < n; done *= 2)
        memcpy(out + done * width, out, hslab_min(done, n - done) * width);
}

void hslab_copy_strided(void *out, size_t out_stride, const void *in, size_t in_stride, size_t n,
                        size_t width)
{
    if (in_stride == 0 && out_stride == width && n >= FEWEST_DOUBLED) {
        repeat_row(out, in, n, width);
        return;
    }
    CALL_WITH_CONSTANT_WIDTH(width, copy_strided_loop, out, out_stride, in, in_stride, n);
}
