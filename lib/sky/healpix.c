#include "sky/healpix.h"

#include <math.h>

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

static struct face_pixel locate(size_t nside, int order, size_t pair, size_t side, size_t j)
{
    if (pair + 1 < nside)
        return locate_in_cap(nside, pair, side, j);
    return locate_in_belt(nside, order, pair, side, j);
}

size_t hslab_nested_index(size_t nside, size_t pair, size_t side, size_t j)
{
    const int order = __builtin_ctzl(nside);
    const struct face_pixel pixel = locate(nside, order, pair, side, j);
    return (pixel.face << 2 * order) + spread_bits(pixel.x) + 2 * spread_bits(pixel.y);
}

/* The inverse of locate(). */
static struct hslab_ring_place place_on_ring(size_t nside, struct face_pixel pixel)
{
    /* x and y rise towards the north-east and north-west from the face's southern corner. */
    const size_t row = pixel.face / FACES_IN_ROW;
    const size_t ring = (row + 2) * nside - pixel.x - pixel.y - 1; /* as the paper counts */
    const size_t from_pole = hslab_min(ring, 4 * nside - ring);
    const size_t quarter = hslab_min(from_pole, nside); /* of the ring's pixels */

    /* Longitudes are in half pixels here. A whole turn is added, to keep them from going below 0.
     */
    const size_t eighths = 2 * (pixel.face % FACES_IN_ROW) + (row == 1 ? 0 : 1);
    const size_t longitude = (eighths + 8) * quarter + pixel.x - pixel.y;
    size_t j = longitude / 2;
    if (j >= 4 * quarter)
        j -= 4 * quarter;
    return (struct hslab_ring_place){.ring = ring - 1, .j = j};
}

struct hslab_ring_place hslab_parent_pixel(size_t nside, const struct hslab_sky_ring *ring,
                                           size_t j, size_t lower_nside)
{
    const int order = __builtin_ctzl(nside);
    const int steps = order - __builtin_ctzl(lower_nside);
    struct face_pixel pixel = locate(nside, order, ring->pair, ring->side, j);
    pixel.x >>= steps;
    pixel.y >>= steps;
    return place_on_ring(lower_nside, pixel);
}

struct hslab_sky_ring hslab_sky_ring(size_t nside, size_t number)
{
    const size_t side = number < 2 * nside ? 0 : 1;
    const size_t pair = side == 0 ? number : hslab_ring_count(nside) - 1 - number;
    const struct hslab_ring_pair both = hslab_ring_pair(nside, pair);
    return (struct hslab_sky_ring){
        .number = number,
        .pair = pair,
        .side = side,
        .first = both.first[side],
        .pixels = both.pixels,
        .shift = both.shifted ? 0.5 : 0,
        .z = side == 0 ? both.z : -both.z,
        .radius = sqrt(both.sin_squared),
    };
}

/* The number of the ring that has a pixel of the northern cap. Ring k starts at 2 k (k + 1). */
static size_t ring_in_cap(size_t pixel)
{
    return ((size_t)sqrt((double)(2 * pixel + 1)) - 1) / 2;
}

struct hslab_sky_ring hslab_ring_of_pixel(size_t nside, size_t pixel)
{
    const size_t in_cap = 2 * nside * (nside - 1);
    const size_t from_end = hslab_pixel_count(nside) - 1 - pixel;
    if (pixel < in_cap)
        return hslab_sky_ring(nside, ring_in_cap(pixel));
    if (from_end < in_cap)
        return hslab_sky_ring(nside, hslab_ring_count(nside) - 1 - ring_in_cap(from_end));
    return hslab_sky_ring(nside, nside - 1 + (pixel - in_cap) / (4 * nside));
}

/* The extra precision makes the rings at 30 degrees lie exactly there. */
double hslab_ring_latitude(const struct hslab_sky_ring *ring)
{
    const long double z = ring->z;
    const long double radians = fabsl(z) < 0.75L ? asinl(z) : atan2l(z, ring->radius);
    return (double)(radians * 180 / M_PIl);
}

/* As in locate_in_belt(), this counts the rising and the falling edges to the west of the point. */
size_t hslab_pixel_at(size_t nside, double z, double turns)
{
    const double n = (double)nside;
    const double quarters = 4 * turns;
    if (fabs(z) <= 2.0 / 3) {
        const size_t rising = (size_t)(n * (quarters + 0.5 - 0.75 * z));
        const size_t falling = (size_t)(n * (quarters + 0.5 + 0.75 * z));
        const struct hslab_sky_ring ring = hslab_sky_ring(nside, 2 * nside - 1 + rising - falling);
        const size_t half_pixels = rising + falling + 1 + 2 * ring.pixels - nside;
        return ring.first + half_pixels / 2 % ring.pixels;
    }

    const double along = quarters - floor(quarters);
    const double from_pole = n * sqrt(3 * (1 - fabs(z)));
    const size_t pair = (size_t)(along * from_pole) + (size_t)((1 - along) * from_pole);
    const struct hslab_ring_pair both = hslab_ring_pair(nside, pair);
    return both.first[z > 0 ? 0 : 1] + (size_t)(turns * (double)both.pixels) % both.pixels;
}
