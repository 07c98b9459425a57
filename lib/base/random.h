/*
 * Counter-based random numbers. A draw depends on its stream and index alone, so ranks can make any
 * part of a data set and get the same values.
 */
#pragma once

#include <math.h>
#include <stdint.h>

/* Draw number index of a stream, by SplitMix64's finaliser. A draw can name a further stream. */
static inline uint64_t hslab_random(uint64_t stream, uint64_t index)
{
    uint64_t z = stream + (index + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

/* In [0, 1). */
static inline double hslab_random_uniform(uint64_t stream, uint64_t index)
{
    return (double)(hslab_random(stream, index) >> 11) * 0x1p-53;
}

/* Of mean 0 and variance 1, by Box and Muller's transform. */
static inline double hslab_random_normal(uint64_t stream, uint64_t index)
{
    return sqrt(-2 * log(1 - hslab_random_uniform(stream, 2 * index))) *
           cos(2 * M_PI * hslab_random_uniform(stream, 2 * index + 1));
}
