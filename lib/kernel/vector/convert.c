/* Changes of type and byte order: plain loops, which the compiler vectorises for each target. */
#include "kernel/vector/vector.h"

/* Stands in for a byte swap where none is needed. */
#define SAME(bits) (bits)

/*
 * Convert in[0..n) to out[0..n). Each value is read as the unsigned bits_type of the same size, so
 * that order() can swap its bytes, and only then taken as a value_type.
 */
#define WIDEN_LOOP(value_type, bits_type, order)                        \
    for (size_t i = 0; i < n; i++) {                                    \
        bits_type bits;                                                 \
        value_type value;                                               \
        memcpy(&bits, (const char *)in + i * sizeof bits, sizeof bits); \
        bits = order(bits);                                             \
        memcpy(&value, &bits, sizeof value);                            \
        out[i] = (double)value;                                         \
    }

/* Define the function that converts one type to doubles, from either byte order. */
#define DEFINE_WIDEN(name, value_type, bits_type, reverse)                                  \
    static void name(double *restrict out, const void *restrict in, size_t n, bool swapped) \
    {                                                                                       \
        if (swapped) {                                                                      \
            WIDEN_LOOP(value_type, bits_type, reverse)                                      \
            return;                                                                         \
        }                                                                                   \
        WIDEN_LOOP(value_type, bits_type, SAME)                                             \
    }

DEFINE_WIDEN(from_i8, int8_t, uint8_t, SAME)
DEFINE_WIDEN(from_i16, int16_t, uint16_t, __builtin_bswap16)
DEFINE_WIDEN(from_i32, int32_t, uint32_t, __builtin_bswap32)
DEFINE_WIDEN(from_i64, int64_t, uint64_t, __builtin_bswap64)
DEFINE_WIDEN(from_u8, uint8_t, uint8_t, SAME)
DEFINE_WIDEN(from_u16, uint16_t, uint16_t, __builtin_bswap16)
DEFINE_WIDEN(from_u32, uint32_t, uint32_t, __builtin_bswap32)
DEFINE_WIDEN(from_u64, uint64_t, uint64_t, __builtin_bswap64)
DEFINE_WIDEN(from_f32, float, uint32_t, __builtin_bswap32)
DEFINE_WIDEN(from_f64, double, uint64_t, __builtin_bswap64)

void KERNEL(widen)(double *out, const void *in, size_t n, struct hslab_type type, bool swapped)
{
    /* By class, and then by size: 1, 2, 4 and 8 bytes. */
    static void (*const loops[][4])(double *, const void *, size_t, bool) = {
        [HSLAB_INT] = {from_i8, from_i16, from_i32, from_i64},
        [HSLAB_UINT] = {from_u8, from_u16, from_u32, from_u64},
        [HSLAB_FLOAT] = {NULL, NULL, from_f32, from_f64},
    };
    const int log2_size = __builtin_ctzl(type.size);
    loops[type.kind][log2_size](out, in, n, swapped);
}

/* Copy in[0..n) to out[0..n), reversing the bytes of each value. */
#define SWAP_LOOP(bits_type, reverse)                                   \
    for (size_t i = 0; i < n; i++) {                                    \
        bits_type bits;                                                 \
        memcpy(&bits, (const char *)in + i * sizeof bits, sizeof bits); \
        bits = reverse(bits);                                           \
        memcpy((char *)out + i * sizeof bits, &bits, sizeof bits);      \
    }

void KERNEL(swap)(void *out, const void *in, size_t n, size_t size)
{
    if (size == 2) {
        SWAP_LOOP(uint16_t, __builtin_bswap16)
    } else if (size == 4) {
        SWAP_LOOP(uint32_t, __builtin_bswap32)
    } else {
        SWAP_LOOP(uint64_t, __builtin_bswap64)
    }
}

/*
 * shuffle() goes through a local array, this many values at a time, because the compiler can see
 * that the planes of that array do not overlap. It cannot see that of the caller's planes.
 */
#define SHUFFLE_BATCH 256

INLINE void split_loop(char (*planes)[SHUFFLE_BATCH], const char *values, size_t n, size_t size)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < size; k++)
            planes[k][i] = values[i * size + k];
    }
}

/* The loop is vectorised only where the size is a constant, so the usual sizes get their own. */
static inline void split_bytes(char (*restrict planes)[SHUFFLE_BATCH], const char *restrict values,
                               size_t n, size_t size)
{
    if (size == 2)
        split_loop(planes, values, n, 2);
    else if (size == 4)
        split_loop(planes, values, n, 4);
    else if (size == 8)
        split_loop(planes, values, n, 8);
    else
        split_loop(planes, values, n, size);
}

void KERNEL(shuffle)(char *planes, size_t stride, const char *values, size_t n, size_t size)
{
    char split[sizeof(uint64_t)][SHUFFLE_BATCH];
    for (size_t done = 0; done < n; done += SHUFFLE_BATCH) {
        const size_t count = hslab_min(n - done, SHUFFLE_BATCH);
        split_bytes(split, values + done * size, count, size);
        for (size_t k = 0; k < size; k++)
            memcpy(planes + k * stride + done, split[k], count);
    }
}

INLINE void join_loop(char *values, const char *planes, size_t n, size_t size)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < size; k++)
            values[i * size + k] = planes[k * n + i];
    }
}

void KERNEL(unshuffle)(char *restrict values, const char *restrict planes, size_t n, size_t size)
{
    if (size == 2)
        join_loop(values, planes, n, 2);
    else if (size == 4)
        join_loop(values, planes, n, 4);
    else if (size == 8)
        join_loop(values, planes, n, 8);
    else
        join_loop(values, planes, n, size);
}
