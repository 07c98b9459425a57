#include "sky/analysis/prepare.h"

#include <math.h>

#include "base/random.h"

static enum hslab_status check_mask(const struct hslab_map *mask, const struct hslab_set *set,
                                    struct hslab_error *err)
{
    if (mask->nside != set->nside)
        return hslab_fail(err, "the mask %s has nside %zu, but %s has nside %zu", mask->name,
                          mask->nside, set->file, set->nside);
    if (mask->coordinates && set->coordinates && mask->coordinates != set->coordinates)
        return hslab_fail(err, "the mask %s has coordinates %c, but %s has %c", mask->name,
                          mask->coordinates, set->file, set->coordinates);
    return HSLAB_OK;
}

enum hslab_status hslab_find_masks(struct hslab_open_masks *open,
                                   const struct hslab_mask_file **masks,
                                   const struct hslab_sky *sky, const struct hslab_set *set,
                                   struct hslab_error *err)
{
    for (enum hslab_sky_part part = HSLAB_T; part < HSLAB_PARTS; part++) {
        const char *name = set->mask_files[part];
        masks[part] = NULL;
        if (!name || !hslab_has_part(set->components, part))
            continue;

        const size_t place = HSLAB_INDEX_OF(name, open->items, open->count);
        struct hslab_mask_file *mask = &open->items[place];
        if (place == open->count) {
            if (sky->reader->open_mask(open->pool, mask, name, open->memory, err))
                return HSLAB_FAILED;
            open->count++;
        }
        if (check_mask(&mask->map, set, err))
            return HSLAB_FAILED;
        masks[part] = mask;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_prepare(struct hslab_open_masks *open, struct hslab_prepared *prepared,
                                const struct hslab_sky *sky, const struct hslab_set *set,
                                struct hslab_error *err)
{
    *prepared = (struct hslab_prepared){0};
    struct hslab_map *map = &prepared->map;
    if (sky->reader->open_map(open->pool, map, set, open->memory, err))
        return HSLAB_FAILED;
    if (map->nside != set->nside || map->components != set->components)
        return hslab_fail(err, "%s: changed while it was being read", set->file);
    return hslab_find_masks(open, prepared->masks, sky, set, err) ||
           HSLAB_NEW(open->pool, prepared->coverage, 2 * map->nside, err);
}

/* Read the values and the mask file's weights as they are. The coverage is not set. */
static struct hslab_ring_values read_ring(const struct hslab_prepared *prepared,
                                          const struct hslab_ring *ring, enum hslab_sky_part part,
                                          size_t side)
{
    const struct hslab_map *map = &prepared->map;
    const size_t n = ring->geometry.pixels;
    const size_t components = part == HSLAB_T ? 1 : 2;
    const size_t first_component = part == HSLAB_T ? 0 : map->components - 2;
    const struct hslab_mask_file *mask = prepared->masks[part];

    /* With one component, both values are the same array, so one loop serves both parts. */
    const struct hslab_ring_values read = {
        .components = components,
        .values = {ring->scratch + n, ring->scratch + components * n},
        .weights = ring->scratch,
    };
    if (mask)
        mask->map.read_ring(&mask->map, part, ring->pair, side, read.weights);
    for (size_t c = 0; c < components; c++)
        map->read_ring(map, first_component + c, ring->pair, side, read.values[c]);
    return read;
}

/* Set the effective mask and the coverage of what has been read, and clear its bad pixels. */
static void find_weights(struct hslab_ring_values *read, bool has_mask,
                         const struct hslab_ring *ring, size_t side)
{
    double *weights = read->weights;
    double *first = read->values[0];
    double *last = read->values[1];
    struct hslab_coverage coverage = {0};
    for (size_t j = 0; j < ring->geometry.pixels; j++) {
        double weight = 1;
        if (has_mask)
            weight = isnan(weights[j]) ? 0 : weights[j];
        if (isunordered(first[j], last[j])) { /* either is NaN */
            if (weight != 0)
                coverage.holes += hslab_random(0, ring->geometry.first[side] + j);
            weight = 0;
            first[j] = 0;
            last[j] = 0;
        }
        if (weight != 0)
            coverage.used++;
        weights[j] = weight;
    }
    read->coverage = coverage;
}

struct hslab_ring_values hslab_prepared_read(const struct hslab_prepared *prepared,
                                             const struct hslab_ring *ring,
                                             enum hslab_sky_part part, size_t side)
{
    struct hslab_ring_values read = read_ring(prepared, ring, part, side);
    find_weights(&read, prepared->masks[part] != NULL, ring, side);
    return read;
}

static bool has_nan(const double *values, size_t n)
{
    double low = 0;
    double high = 0;
    return hslab_kernels->extremes(&low, &high, values, n);
}

static bool removes_anything(const struct hslab_prepared *prepared)
{
    for (size_t t = 0; t < HSLAB_DIPOLE_TERMS; t++) {
        if (prepared->removed[t] != 0)
            return true;
    }
    return false;
}

static void subtract_dipole(const double *removed, const struct hslab_ring *ring, size_t side,
                            double *values)
{
    const double radius = sqrt(ring->geometry.sin_squared);
    for (size_t j = 0; j < ring->geometry.pixels; j++) {
        double terms[HSLAB_DIPOLE_TERMS];
        hslab_dipole_terms(terms, ring, side, j, radius);
        values[j] -=
            removed[0] + removed[1] * terms[1] + removed[2] * terms[2] + removed[3] * terms[3];
    }
}

/*
 * Store values as one side of a component, times their weights unless those are NULL.
 * The transform takes the northern ring as real parts, and the southern as imaginary parts.
 */
static void store_side(const struct hslab_ring *ring, size_t component, size_t side,
                       const double *weights, const double *values)
{
    const size_t n = ring->geometry.pixels;
    if (ring->geometry.rings == 1) /* the equator has no southern ring */
        memset(ring->pixels[component], 0, n * sizeof(struct hslab_complex));

    double *out = (double *)ring->pixels[component] + side;
    if (weights) {
        for (size_t j = 0; j < n; j++)
            out[2 * j] = weights[j] * values[j];
    } else {
#pragma GCC unroll 4
        for (size_t j = 0; j < n; j++)
            out[2 * j] = values[j];
    }
}

/* Put one part of the map in ring->pixels, from index first on, and note its coverage. */
static void store_part(const struct hslab_prepared *prepared, enum hslab_sky_part part,
                       struct hslab_ring *ring, size_t first)
{
    const size_t n = ring->geometry.pixels;
    const bool has_mask = prepared->masks[part] != NULL;
    struct hslab_coverage coverage = {0};
    for (size_t side = 0; side < ring->geometry.rings; side++) {
        struct hslab_ring_values read = read_ring(prepared, ring, part, side);
        if (has_mask || has_nan(read.values[0], read.components * n)) {
            find_weights(&read, has_mask, ring, side);
        } else {
            read.weights = NULL; /* they are all 1 */
            read.coverage.used = n;
        }
        coverage.used += read.coverage.used;
        coverage.holes += read.coverage.holes;

        if (part == HSLAB_T && removes_anything(prepared))
            subtract_dipole(prepared->removed, ring, side, read.values[0]);
        for (size_t c = 0; c < read.components; c++)
            store_side(ring, first + c, side, read.weights, read.values[c]);
    }
    prepared->coverage[ring->pair][part] = coverage;
}

void hslab_prepared_pixels(const struct hslab_prepared *prepared, struct hslab_ring *ring,
                           size_t first)
{
    const size_t components = prepared->map.components;
    if (hslab_has_part(components, HSLAB_T))
        store_part(prepared, HSLAB_T, ring, first);
    if (hslab_has_part(components, HSLAB_P))
        store_part(prepared, HSLAB_P, ring, first + components - 2);
}

void hslab_prepared_mask(const struct hslab_prepared *prepared, enum hslab_sky_part part,
                         struct hslab_ring *ring, size_t index)
{
    for (size_t side = 0; side < ring->geometry.rings; side++) {
        const struct hslab_ring_values read = hslab_prepared_read(prepared, ring, part, side);
        store_side(ring, index, side, NULL, read.weights);
    }
}
