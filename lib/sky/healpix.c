#include "sky/healpix.h"

/* The sphere has 12 square faces of nside^2 pixels, in three rows of four. */
enum { FACES_IN_ROW = 4, NORTHERN_FACES = 0, EQUATORIAL_FACES = 4, SOUTHERN_FACES = 8 };

/* A pixel, by its face and its coordinates on that face. */
struct face_pixel {
    size_t face, x, y;
};

struct hslab_ring_pair hslab_ring_pair(size_t nside, size_t pair)
{
    const size_t ring = pair + 1; /* as the paper counts */
    struct hslab_ring_pair geometry = {.rings = ring == 2 * nside ? 1 : 2};
    double one_minus_z; /* computed directly, to keep its precision near the pole */

    if (ring < nside) { /* in the polar cap */
        geometry.pixels = 4 * ring;
        geometry.first[0] = 2 * ring * (ring - 1);
        geometry.shifted = true;
        one_minus_z = (double)(ring * ring) / (double)(3 * nside * nside);
        geometry.z = 1 - one_minus_z;
    } else { /* in the equatorial belt */
        geometry.pixels = 4 * nside;
        geometry.first[0] = 2 * nside * (nside - 1) + (ring - nside) * geometry.pixels;
        geometry.shifted = (ring - nside) % 2 == 0;
        one_minus_z = (double)(2 * ring - nside) / (double)(3 * nside);
        geometry.z = (double)(2 * (2 * nside - ring)) / (double)(3 * nside);
    }

    geometry.first[1] = hslab_pixel_count(nside) - geometry.first[0] - geometry.pixels;
    geometry.sin_squared = one_minus_z * (2 - one_minus_z);
    return geometry;
}

/* Move bit i of a 16-bit number to bit 2 i. */
static size_t spread_bits(size_t v)
{
    v = (v | v << 8) & 0x00ff00ff;
    v = (v | v << 4) & 0x0f0f0f0f;
    v = (v | v << 2) & 0x33333333;
    return (v | v << 1) & 0x55555555;
}

/* A ring in a polar cap crosses four faces, along a diagonal of each. */
static struct face_pixel locate_in_cap(size_t nside, size_t pair, size_t side, size_t j)
{
    const size_t diagonal = pair + 1; /* pixels on each face */
    const size_t face = j / diagonal;
    const size_t along = j % diagonal;
    if (side == 0)
        return (struct face_pixel){
            .face = NORTHERN_FACES + face, .x = nside - diagonal + along, .y = nside - 1 - along};
    return (struct face_pixel){
        .face = SOUTHERN_FACES + face, .x = along, .y = diagonal - 1 - along};
}

/*
 * In the equatorial belt, pixel edges form lines that rise towards the east and lines that fall.
 * A pixel is found by counting the lines of each sort to its west. nside is 2^order.
 */
static struct face_pixel locate_in_belt(size_t nside, int order, size_t pair, size_t side, size_t j)
{
    const size_t ring = side == 0 ? pair + 1 : 4 * nside - 1 - pair;
    const size_t depth = ring - nside; /* rings below the northern cap */
    const size_t rising = j + depth / 2;
    const size_t falling = j + nside - (depth + 1) / 2;
    const size_t rising_face = rising >> order;
    const size_t falling_face = falling >> order;

    const size_t last = nside - 1;
    struct face_pixel pixel = {.x = falling & last, .y = last - (rising & last)};
    if (rising_face == falling_face)
        pixel.face = EQUATORIAL_FACES + rising_face % FACES_IN_ROW;
    else if (rising_face < falling_face)
        pixel.face = NORTHERN_FACES + rising_face % FACES_IN_ROW;
    else
        pixel.face = SOUTHERN_FACES + falling_face % FACES_IN_ROW;
    return pixel;
}

size_t hslab_nested_index(size_t nside, size_t pair, size_t side, size_t j)
{
    const int order = __builtin_ctzl(nside);
    const struct face_pixel pixel = pair + 1 < nside ? locate_in_cap(nside, pair, side, j)
                                                     : locate_in_belt(nside, order, pair, side, j);
    return (pixel.face << 2 * order) + spread_bits(pixel.x) + 2 * spread_bits(pixel.y);
}
