/*
 * A cell's position along a space-filling curve, in 1 to 3 dimensions. Cells that are close on the
 * curve are close in space. A cell is given as one index for each dimension.
 */
#pragma once

#include "base/size.h"

/* How many bits each of a cell's indices may have. */
static inline int hslab_curve_bits(size_t dimensions)
{
    if (dimensions == 3)
        return 21;
    if (dimensions == 2)
        return 31;
    return 52;
}

/* Morton's curve interleaves the bits of the indices, with those of x highest. */
uint64_t hslab_morton(const uint64_t *cell, size_t dimensions);

/* On Hilbert's curve, consecutive cells always share a face. */
uint64_t hslab_hilbert(const uint64_t *cell, size_t dimensions);
