#include "sky/healpix.h"

struct hslab_ring_pair hslab_ring_pair(size_t nside, size_t pair)
{
    const size_t ring = pair + 1;
    struct hslab_ring_pair p = {.rings = ring == 2 * nside ? 1 : 2};
    double drop; /* 1 - z, which keeps its precision near the pole */
    if (ring < nside) {
        p.pixels = 4 * ring;
        p.first[0] = 2 * ring * (ring - 1);
        p.shifted = true;
        drop = (double)(ring * ring) / (double)(3 * nside * nside);
        p.z = 1 - drop;
    } else {
        p.pixels = 4 * nside;
        p.first[0] = 2 * nside * (nside - 1) + (ring - nside) * p.pixels;
        p.shifted = (ring - nside) % 2 == 0;
        drop = (double)(2 * ring - nside) / (double)(3 * nside);
        p.z = (double)(2 * (2 * nside - ring)) / (double)(3 * nside);
    }
    p.first[1] = hslab_pixel_count(nside) - p.first[0] - p.pixels;
    p.sin_squared = drop * (2 - drop);
    return p;
}

/* Move bit i to bit 2 i. */
static size_t spread(size_t v)
{
    v = (v | v << 8) & 0x00ff00ff;
    v = (v | v << 4) & 0x0f0f0f0f;
    v = (v | v << 2) & 0x33333333;
    return (v | v << 1) & 0x55555555;
}

size_t hslab_nested_index(size_t nside, size_t pair, size_t side, size_t j)
{
    const size_t ring = side ? 4 * nside - 1 - pair : pair + 1, last = nside - 1;
    const int order = __builtin_ctzl(nside);
    size_t face, x, y;
    if (pair + 1 < nside) {
        /* A polar ring crosses four faces, along a diagonal of each. */
        const size_t length = pair + 1, along = j % length;
        face = j / length + 8 * side;
        x = side ? along : nside - length + along;
        y = side ? length - 1 - along : last - along;
    } else {
        /* Count the edge lines that rise and that fall towards the east, west of the pixel. */
        const size_t depth = ring - nside;
        const size_t rising = j + depth / 2, falling = j + nside - (depth + 1) / 2;
        const size_t r = rising >> order, f = falling >> order;
        face = r == f ? 4 + r % 4 : r < f ? r % 4 : 8 + f % 4;
        x = falling & last;
        y = last - (rising & last);
    }
    return (face << 2 * order) + spread(x) + 2 * spread(y);
}
