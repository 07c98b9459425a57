#include "kernel/curve.h"

/* Move each bit k to bit 2k. Each step halves the groups of bits that move together. */
static uint64_t spread_by_two(uint64_t x)
{
    x = (x | x << 16) & 0x0000ffff0000ffffU;
    x = (x | x << 8) & 0x00ff00ff00ff00ffU;
    x = (x | x << 4) & 0x0f0f0f0f0f0f0f0fU;
    x = (x | x << 2) & 0x3333333333333333U;
    return (x | x << 1) & 0x5555555555555555U;
}

/* Move each bit k to bit 3k, in the same way. */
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
    if (dimensions == 2)
        return spread_by_two(cell[0]) << 1 | spread_by_two(cell[1]);
    return cell[0];
}

/*
 * Skilling's method (2004): from the top bit down, undo each subcube's reflection or exchange of
 * axes. The interleaved bits are then the place's Gray code.
 */
uint64_t hslab_hilbert(const uint64_t *cell, size_t dimensions)
{
    if (dimensions == 1)
        return cell[0];

    uint64_t turned[3] = {cell[0], cell[1], dimensions > 2 ? cell[2] : 0};
    for (int bit = hslab_curve_bits(dimensions) - 1; bit > 0; bit--) {
        const uint64_t lower_bits = ((uint64_t)1 << bit) - 1;
        for (size_t axis = 0; axis < 3 && axis < dimensions; axis++) {
            /*
             * If this axis has the bit set, invert the lower bits of axis 0. Otherwise exchange the
             * lower bits of the two axes. The bit is unpredictable, so a mask replaces the branch.
             */
            const uint64_t if_set = -((turned[axis] >> bit) & 1);
            const uint64_t to_exchange = (turned[0] ^ turned[axis]) & lower_bits & ~if_set;
            turned[axis] ^= to_exchange;
            turned[0] ^= to_exchange | (lower_bits & if_set);
        }
    }

    /* Decode the Gray code: each bit becomes the parity of itself and all the higher bits. */
    uint64_t place = hslab_morton(turned, dimensions);
    for (int shift = 1; shift < 64; shift *= 2)
        place ^= place >> shift;
    return place;
}
