/* IEEE float16 values, which C11 lacks. In memory they are held as float32. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#define HSLAB_HALF_SIGN 0x8000U
#define HSLAB_HALF_INFINITY 0x7c00U
#define HSLAB_HALF_NAN 0x7e00U

static inline float hslab_half_to_float(uint16_t half)
{
    const uint32_t magnitude = half & ~HSLAB_HALF_SIGN;
    float value;
    if (magnitude >= HSLAB_HALF_INFINITY) {
        value = magnitude == HSLAB_HALF_INFINITY ? INFINITY : NAN;
    } else {
        /* Move the bits to where float32 has them, and make up for its other exponent bias. */
        const uint32_t bits = magnitude << 13;
        memcpy(&value, &bits, sizeof value);
        value *= 0x1p112F;
    }
    return half & HSLAB_HALF_SIGN ? -value : value;
}

/* The reverse. It is exact for a value that float16 has, and cuts any other short. */
static inline uint16_t hslab_float_to_half(float value)
{
    const uint32_t sign = signbit(value) ? HSLAB_HALF_SIGN : 0;
    if (isnan(value))
        return (uint16_t)(sign | HSLAB_HALF_NAN);
    if (fabsf(value) >= 0x1p16F)
        return (uint16_t)(sign | HSLAB_HALF_INFINITY);

    const float scaled = fabsf(value) * 0x1p-112F;
    uint32_t bits;
    memcpy(&bits, &scaled, sizeof bits);
    return (uint16_t)(sign | bits >> 13);
}
