/* A cell's place along a space-filling curve, in 1 to 3 dimensions. */
#pragma once

#include "base/size.h"

/* The bits of each of a cell's indices. */
static inline int hslab_curve_bits(size_t dimensions)
{
    return dimensions == 3 ? 21 : dimensions == 2 ? 31 : 52;
}

/* The indices' bits interleaved, those of x highest. */
uint64_t hslab_morton(const uint64_t *cell, size_t dimensions);

/* Consecutive cells share a face. */
uint64_t hslab_hilbert(const uint64_t *cell, size_t dimensions);
