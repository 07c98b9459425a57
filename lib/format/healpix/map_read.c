#include "format/healpix/map_read.h"

#include <math.h>

#include "kernel/kernel.h"
#include "pipe/paged.h"

/* Relative. It covers a trip through float32, and the few digits of a header. */
#define BAD_TOLERANCE 1e-5

#define INDEX_BATCH 1024 /* pixel numbers that are converted at a time */

/* The state of a struct hslab_map. */
struct fits_map {
    struct hslab_stored_map stored;

    /* For a partial component, by pixel: 1 + its row, or 0 if it has none. Otherwise NULL. */
    const uint32_t **rows;
};

/*
 * Read up to INDEX_BATCH pixels of a ring, from pixel j on, that do not lie together in the file.
 * Those that it lacks become NaN.
 */
static void read_scattered(const struct fits_map *map, size_t component,
                           const struct hslab_sky_ring *ring, size_t j, size_t n, double *out)
{
    const uint32_t *rows = map->rows[component];
    size_t places[INDEX_BATCH];
    size_t offsets[INDEX_BATCH];
    size_t found = 0;
    for (size_t i = 0; i < n; i++) {
        size_t pixel = ring->first + j + i;
        if (map->stored.nested)
            pixel = hslab_nested_index(map->stored.nside, ring->pair, ring->side, j + i);
        out[i] = NAN;
        if (rows && rows[pixel] == 0)
            continue;
        places[found] = rows ? rows[pixel] - 1 : pixel;
        offsets[found++] = i;
    }
    if (found == 0)
        return;

    double values[INDEX_BATCH];
    hslab_fits_read_places(map->stored.components[component].values, places, found, values);
    for (size_t i = 0; i < found; i++)
        out[offsets[i]] = values[i];
}

/* Whether any value from low to high is within tolerance of a marker, which may be NaN. */
static bool comes_near(double low, double high, double marker, double tolerance)
{
    return low - marker <= tolerance && marker - high <= tolerance;
}

/* A quick test that most stretches of most maps pass. */
static bool surely_good(const double *values, size_t n, double bad, double tolerance)
{
    double low = INFINITY;
    double high = -INFINITY;
    const bool has_nan = hslab_kernels->extremes(&low, &high, values, n);
    if (has_nan || isinf(low) || isinf(high))
        return false;
    return !comes_near(low, high, HSLAB_UNSEEN, -HSLAB_UNSEEN * BAD_TOLERANCE) &&
           !comes_near(low, high, bad, tolerance);
}

/* Put NaN in place of bad values, and give U its sign. */
static void interpret(const struct hslab_stored_component *stored, size_t n, double *values)
{
    const double sign = stored->negated ? -1 : 1;
    const double bad = stored->bad;
    const bool is_exact = hslab_is_integer(stored->values->type) && stored->values->scale == 1;
    const double tolerance = is_exact ? 0 : fabs(bad) * BAD_TOLERANCE;
    if (!stored->negated && surely_good(values, n, bad, tolerance))
        return;
    for (size_t i = 0; i < n; i++) {
        const double value = values[i];
        const bool is_bad = !isfinite(value) ||
                            fabs(value - HSLAB_UNSEEN) <= -HSLAB_UNSEEN * BAD_TOLERANCE ||
                            fabs(value - bad) <= tolerance;
        values[i] = is_bad ? NAN : sign * value;
    }
}

void hslab_map_read_pixels(const struct hslab_map *map, size_t component, size_t first, size_t n,
                           double *out)
{
    const struct fits_map *state = map->state;
    const struct hslab_stored_component *stored = &state->stored.components[component];
    if (state->stored.nested || stored->pixels) {
        for (size_t done = 0; done < n;) {
            const struct hslab_sky_ring ring = hslab_ring_of_pixel(map->nside, first + done);
            const size_t j = first + done - ring.first;
            const size_t count = hslab_min(hslab_min(n - done, ring.pixels - j), INDEX_BATCH);
            read_scattered(state, component, &ring, j, count, out + done);
            done += count;
        }
    } else {
        hslab_fits_read(stored->values, first, n, out);
    }
    interpret(stored, n, out);
}

static void read_ring(const struct hslab_map *map, size_t component, size_t pair, size_t side,
                      double *out)
{
    const struct hslab_ring_pair ring = hslab_ring_pair(map->nside, pair);
    hslab_map_read_pixels(map, component, ring.first[side], ring.pixels, out);
}

/* Find the row of each pixel of a partial component. */
static enum hslab_status index_pixels(struct fits_map *map, size_t component, size_t memory,
                                      struct hslab_error *err)
{
    const struct hslab_fits *fits = map->stored.fits;
    const struct hslab_fits_column *index = map->stored.components[component].pixels;
    const size_t pixels = hslab_pixel_count(map->stored.nside);
    struct hslab_paged room;
    if (hslab_paged_create(fits->pool, &room, pixels * sizeof(uint32_t), memory, err))
        return HSLAB_FAILED;
    uint32_t *rows = room.data;
    if (!room.in_file) /* a new file holds zeros already */
        memset(rows, 0, room.bytes);

    double batch[INDEX_BATCH];
    for (size_t row = 0; row < index->length; row++) {
        if (row % INDEX_BATCH == 0)
            hslab_fits_read(index, row, hslab_min(index->length - row, INDEX_BATCH), batch);
        const double pixel = batch[row % INDEX_BATCH];
        const bool exists = pixel >= 0 && pixel < (double)pixels && pixel == floor(pixel);
        if (!exists || rows[(size_t)pixel] > 0)
            return hslab_fail(
                err, "%s: pixel %.15g is listed twice, or is not among the %zu of nside %zu",
                fits->name, pixel, pixels, map->stored.nside);
        rows[(size_t)pixel] = (uint32_t)(row + 1);
    }
    map->rows[component] = rows;
    return HSLAB_OK;
}

enum hslab_status hslab_map_load(struct hslab_map *map, const struct hslab_stored_map *stored,
                                 size_t memory, struct hslab_error *err)
{
    struct hslab_fits *fits = stored->fits;
    struct fits_map *state;
    if (HSLAB_NEW(fits->pool, state, 1, err) || hslab_fits_load(fits, memory, err))
        return HSLAB_FAILED;
    state->stored = *stored;
    struct hslab_map_label *labels;
    if (HSLAB_NEW(fits->pool, labels, stored->component_count, err) ||
        HSLAB_NEW(fits->pool, state->rows, stored->component_count, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < stored->component_count; c++) {
        labels[c].name = stored->components[c].name;
        labels[c].unit = hslab_known_unit(stored->components[c].values);
        const struct hslab_fits_column *pixels = stored->components[c].pixels;
        if (c > 0 && pixels == stored->components[c - 1].pixels)
            state->rows[c] = state->rows[c - 1];
        else if (pixels && index_pixels(state, c, memory, err))
            return HSLAB_FAILED;
    }

    *map = (struct hslab_map){
        .name = fits->name,
        .nside = stored->nside,
        .components = stored->component_count,
        .coordinates = stored->coordinates,
        .labels = labels,
        .says_polarised = stored->says_polarised,
        .read_ring = read_ring,
        .state = state,
    };
    return HSLAB_OK;
}
