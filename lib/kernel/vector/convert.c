/* Changes of type and byte order: plain loops, which the compiler vectorises for each target. */
#include "kernel/vector/vector.h"

#define SAME(bits) (bits)

#define WIDEN_LOOP(value_type, bits_type, order)                        \
    for (size_t i = 0; i < n; i++) {                                    \
        bits_type bits;                                                 \
        value_type value;                                               \
        memcpy(&bits, (const char *)in + i * sizeof bits, sizeof bits); \
        bits = order(bits);                                             \
        memcpy(&value, &bits, sizeof value);                            \
        out[i] = (double)value;                                         \
    }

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
    static void (*const loops[][4])(double *, const void *, size_t, bool) = {
        [HSLAB_INT] = {from_i8, from_i16, from_i32, from_i64},
        [HSLAB_UINT] = {from_u8, from_u16, from_u32, from_u64},
        [HSLAB_FLOAT] = {NULL, NULL, from_f32, from_f64},
    };
    loops[type.kind][__builtin_ctzl(type.size)](out, in, n, swapped);
}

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

/* Run a statement for each byte k of each value i, with width a constant for the usual sizes. */
#define BYTE_LOOP(constant, statement)                 \
    for (size_t i = 0, width = (constant); i < n; i++) \
        for (size_t k = 0; k < width; k++)             \
            (statement);                               \
    break
#define FOR_EACH_BYTE(statement)    \
    switch (size) {                 \
    case 2:                         \
        BYTE_LOOP(2, statement);    \
    case 4:                         \
        BYTE_LOOP(4, statement);    \
    case 8:                         \
        BYTE_LOOP(8, statement);    \
    default:                        \
        BYTE_LOOP(size, statement); \
    }

#define SHUFFLED 256 /* values at a time: the compiler can see that these planes do not overlap */

static inline void split_bytes(char (*restrict planes)[SHUFFLED], const char *restrict values,
                               size_t n, size_t size)
{
    FOR_EACH_BYTE(planes[k][i] = values[i * width + k])
}

void KERNEL(shuffle)(char *planes, size_t stride, const char *values, size_t n, size_t size)
{
    char split[8][SHUFFLED];
    for (size_t done = 0; done < n; done += SHUFFLED) {
        const size_t count = hslab_min(n - done, SHUFFLED);
        split_bytes(split, values + done * size, count, size);
        for (size_t k = 0; k < size; k++)
            memcpy(planes + k * stride + done, split[k], count);
    }
}

void KERNEL(unshuffle)(char *restrict values, const char *restrict planes, size_t n, size_t size)
{
    FOR_EACH_BYTE(values[i * width + k] = planes[k * n + i])
}
