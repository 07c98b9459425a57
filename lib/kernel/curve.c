#include "kernel/curve.h"

/* Move bit k to bit 2k, or to bit 3k, by halving the groups of bits that move together. */
static uint64_t spread_by_two(uint64_t x)
{
    x = (x | x << 16) & 0x0000ffff0000ffffU;
    x = (x | x << 8) & 0x00ff00ff00ff00ffU;
    x = (x | x << 4) & 0x0f0f0f0f0f0f0f0fU;
    x = (x | x << 2) & 0x3333333333333333U;
    return (x | x << 1) & 0x5555555555555555U;
}

static uint64_t spread_by_three(uint64_t x)
{
    x = (x | x << 32) & 0x001f00000000ffffU;
    x = (x | x << 16) & 0x001f0000ff0000ffU;
    x = (x | x << 8) & 0x100f00f00f00f00fU;
    x = (x | x << 4) & 0x10c30c30c30c30c3U;
    return (x | x << 2) & 0x1249249249249249U;
}

uint64_t hslab_morton(const uint64_t *cell, size_t dimensions)
{
    if (dimensions == 3)
        return spread_by_three(cell[0]) << 2 | spread_by_three(cell[1]) << 1 |
               spread_by_three(cell[2]);
    return dimensions == 2 ? spread_by_two(cell[0]) << 1 | spread_by_two(cell[1]) : cell[0];
}

/*
 * Skilling's method (2004): from the top bit down, undo each subcube's reflection or exchange of
 * axes. The interleaved bits are then the place's Gray code.
 */
uint64_t hslab_hilbert(const uint64_t *cell, size_t dimensions)
{
    uint64_t turned[3] = {cell[0], dimensions > 1 ? cell[1] : 0, dimensions > 2 ? cell[2] : 0};
    if (dimensions == 1)
        return cell[0];
    for (int bit = hslab_curve_bits(dimensions) - 1; bit > 0; bit--)
        for (size_t axis = 0; axis < 3 && axis < dimensions; axis++) {
            const uint64_t lower = ((uint64_t)1 << bit) - 1, reflects = -(turned[axis] >> bit & 1);
            const uint64_t differences = (turned[0] ^ turned[axis]) & lower & ~reflects;
            turned[axis] ^= differences;
            turned[0] ^= differences | (lower & reflects);
        }
    uint64_t place = hslab_morton(turned, dimensions);
    for (int shift = 1; shift < 64; shift *= 2)
        place ^= place >> shift;
    return place;
}
