/*
 * Counter-based random numbers. A draw depends on its stream and index alone, so ranks can make any
 * part of a data set and get the same values.
 */
#pragma once

#include <math.h>
#include <stdint.h>

/*
 * The index-th draw of a stream: 64 random bits, by SplitMix64, whose constants these are. Any
 * number names a stream, so a draw can serve as the name of a further stream.
 */
static inline uint64_t hslab_random(uint64_t stream, uint64_t index)
{
    uint64_t z = stream + (index + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* A uniform draw in [0, 1), from the top 53 bits. */
static inline double hslab_random_uniform(uint64_t stream, uint64_t index)
{
    return (double)(hslab_random(stream, index) >> 11) * 0x1p-53;
}

/* A normal draw of mean 0 and variance 1, by Box and Muller's transform. */
static inline double hslab_random_normal(uint64_t stream, uint64_t index)
{
    const double radius = sqrt(-2 * log(1 - hslab_random_uniform(stream, 2 * index)));
    const double angle = 2 * M_PI * hslab_random_uniform(stream, 2 * index + 1);
    return radius * cos(angle);
}
