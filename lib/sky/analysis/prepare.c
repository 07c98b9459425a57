#include "sky/analysis/prepare.h"

#include <math.h>

#include "base/random.h"
#include "kernel/exact.h"
#include "sky/solve.h"

#define TERMS ((size_t)4)

/* The normal equations: a matrix, then its right-hand side. */
#define MOMENTS (TERMS * (TERMS + 1))

static enum hslab_status open_map(struct hslab_pool *pool, struct hslab_map *map, const char *name,
                                  const char *fields, struct hslab_error *err)
{
    struct hslab_fits *fits;
    return hslab_fits_open(pool, &fits, name, err) || hslab_map_open(pool, map, fits, fields, err);
}

enum hslab_status hslab_prepare(struct hslab_pool *pool, struct hslab_prepared *prepared,
                                const struct hslab_set *set, const char *fields,
                                struct hslab_error *err)
{
    const struct hslab_map *map = &prepared->map, *mask = &prepared->mask;
    *prepared = (struct hslab_prepared){0};
    if (open_map(pool, &prepared->map, set->file, fields, err) ||
        (set->mask_file && open_map(pool, &prepared->mask, set->mask_file, NULL, err)))
        return HSLAB_FAILED;
    if (map->nside != set->nside || map->components != set->components)
        return hslab_fail(err, "%s: changed while it was being read", set->file);
    if (mask->nside && mask->nside != map->nside)
        return hslab_fail(err, "the mask %s has nside %zu, but %s has nside %zu", mask->name,
                          mask->nside, map->name, map->nside);
    if (mask->coordinates && map->coordinates && mask->coordinates != map->coordinates)
        return hslab_fail(err, "the mask %s has coordinates %c, but %s has %c", mask->name,
                          mask->coordinates, map->name, map->coordinates);
    return HSLAB_NEW(pool, prepared->coverage, 2 * map->nside, err);
}

/*
 * One ring of one part: its one or two components, and their weights, which are 0 where any is bad.
 */
struct strip {
    double *weights, *values[2];
    size_t count;
};

static struct strip read_strip(const struct hslab_prepared *p, const struct hslab_ring *ring,
                               size_t part, size_t side, struct hslab_coverage *coverage)
{
    const size_t n = ring->geometry.pixels, first = part == HSLAB_T ? 0 : p->map.components - 2;
    const struct strip s = {
        ring->scratch, {ring->scratch + n, ring->scratch + (1 + part) * n}, 1 + part};
    size_t used = 0;
    if (p->mask.nside)
        hslab_map_read(&p->mask, 0, ring->pair, side, s.weights);
    for (size_t c = 0; c < s.count; c++)
        hslab_map_read(&p->map, first + c, ring->pair, side, s.values[c]);
    for (size_t j = 0; j < n; j++) {
        double weight = !p->mask.nside ? 1 : isnan(s.weights[j]) ? 0 : s.weights[j];
        if (isunordered(s.values[0][j], s.values[1][j])) {
            coverage->holes += weight != 0 ? hslab_random(0, ring->geometry.first[side] + j) : 0;
            weight = s.values[0][j] = s.values[1][j] = 0;
        }
        used += weight != 0;
        s.weights[j] = weight;
    }
    coverage->used += used;
    return s;
}

/* 1, x, y and z at a pixel. */
static void terms_at(double *terms, const struct hslab_ring *ring, size_t side, size_t j,
                     double radius)
{
    const struct hslab_complex root = ring->fft->roots[2 * j + ring->geometry.shifted];
    terms[0] = 1;
    terms[1] = radius * root.re;
    terms[2] = -radius * root.im;
    terms[3] = side ? -ring->geometry.z : ring->geometry.z;
}

static void subtract(const double *removed, const struct hslab_ring *ring, size_t side,
                     double *values)
{
    const double radius = sqrt(ring->geometry.sin_squared);
    double terms[TERMS];
    for (size_t j = 0; j < ring->geometry.pixels; j++) {
        terms_at(terms, ring, side, j, radius);
        values[j] -=
            removed[0] + removed[1] * terms[1] + removed[2] * terms[2] + removed[3] * terms[3];
    }
}

/* Put values times weights, or the weights alone, in one side of a ring's pixels. */
static void put(const struct hslab_ring *ring, size_t index, size_t side, const double *weights,
                const double *values)
{
    double *out = (double *)ring->pixels[index] + side;
    if (!side && ring->geometry.rings == 1)
        memset(out, 0, ring->geometry.pixels * sizeof **ring->pixels);
    for (size_t j = 0; j < ring->geometry.pixels; j++)
        out[2 * j] = values ? weights[j] * values[j] : weights[j];
}

void hslab_prepared_pixels(const struct hslab_prepared *prepared, struct hslab_ring *ring,
                           size_t first)
{
    const double *removed = prepared->removed;
    for (size_t part = 0; part < HSLAB_PARTS; part++) {
        struct hslab_coverage coverage = {0};
        if (!hslab_has_part(prepared->map.components, part))
            continue;
        for (size_t side = 0; side < ring->geometry.rings; side++) {
            const struct strip strip = read_strip(prepared, ring, part, side, &coverage);
            if (part == HSLAB_T &&
                (removed[0] != 0 || removed[1] != 0 || removed[2] != 0 || removed[3] != 0))
                subtract(removed, ring, side, strip.values[0]);
            for (size_t c = 0; c < strip.count; c++)
                put(ring, first + c, side, strip.weights, strip.values[c]);
        }
        prepared->coverage[ring->pair][part] = coverage;
        first += 1 + part;
    }
}

void hslab_prepared_mask(const struct hslab_prepared *prepared, size_t part,
                         struct hslab_ring *ring, size_t index)
{
    for (size_t side = 0; side < ring->geometry.rings; side++)
        put(ring, index, side,
            read_strip(prepared, ring, part, side, &(struct hslab_coverage){0}).weights, NULL);
}

struct fit {
    const struct hslab_prepared *prepared;
    size_t terms, pairs;
    double low, high; /* of the values fitted */
    double *moments;  /* by moment, then pair */
};

static void measure(void *context, struct hslab_ring *ring)
{
    struct fit *fit = context;
    const double radius = sqrt(ring->geometry.sin_squared);
    double sums[TERMS + 1][TERMS] = {0}, terms[TERMS + 1], low = INFINITY, high = -INFINITY;
    for (size_t side = 0; side < ring->geometry.rings; side++) {
        const struct strip strip =
            read_strip(fit->prepared, ring, HSLAB_T, side, &(struct hslab_coverage){0});
        for (size_t j = 0; j < ring->geometry.pixels; j++) {
            if (strip.weights[j] == 0)
                continue;
            terms_at(terms, ring, side, j, radius);
            terms[TERMS] = strip.values[0][j];
            low = terms[TERMS] < low ? terms[TERMS] : low;
            high = terms[TERMS] > high ? terms[TERMS] : high;
            for (size_t a = 0; a <= TERMS; a++)
                for (size_t b = 0; b < TERMS; b++)
                    sums[a][b] += terms[a] * terms[b];
        }
    }
    for (size_t k = 0; k < MOMENTS; k++)
        fit->moments[k * fit->pairs + ring->pair] = sums[k / TERMS][k % TERMS];
#pragma omp critical
    {
        fit->low = fmin(fit->low, low);
        fit->high = fmax(fit->high, high);
    }
}

/* Whether every value fitted, on any rank, is the same, and which. Collective. */
static bool is_constant(const struct fit *fit, const struct hslab_world *gang, double *value)
{
    uint64_t extremes[2] = {0}; /* the highest bit pattern, and the complement of the lowest */
    if (fit->low <= fit->high) {
        uint64_t bits[2];
        memcpy(bits, (double[]){fit->low + 0.0, fit->high + 0.0}, sizeof bits);
        extremes[0] = hslab_max(bits[0], bits[1]);
        extremes[1] = ~hslab_min(bits[0], bits[1]);
    }
    hslab_all_reduce(gang, extremes, 2, HSLAB_MAX);
    memcpy(value, extremes, sizeof *value);
    return extremes[0] == ~extremes[1];
}

enum hslab_status hslab_fit_removal(struct hslab_prepared *prepared, enum hslab_removal removal,
                                    struct hslab_transform *transform,
                                    const struct hslab_world *gang, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct fit fit = {prepared, removal == HSLAB_REMOVE_DIPOLE ? TERMS : 1, 2 * prepared->map.nside,
                      INFINITY, -INFINITY};
    struct hslab_sum sums[MOMENTS] = {0};
    double matrix[TERMS * TERMS];
    size_t pivots[TERMS];
    if (removal == HSLAB_REMOVE_NOTHING || !hslab_has_part(prepared->map.components, HSLAB_T))
        return HSLAB_OK;
    if (hslab_agree(gang, HSLAB_NEW(&local, fit.moments, MOMENTS * fit.pairs, err), err))
        return HSLAB_FAILED;
    hslab_visit_rings(transform, measure, &fit);
    if (is_constant(&fit, gang, &prepared->removed[0]))
        return HSLAB_OK; /* a fit would leave its rounding error behind */
    for (size_t k = 0; k < MOMENTS; k++)
        hslab_sum_add(&sums[k], fit.moments + k * fit.pairs, fit.pairs);
    hslab_all_reduce(gang, sums, MOMENTS * HSLAB_SUM_WORDS, HSLAB_SUM);
    if (hslab_sum_value(&sums[0]) == 0)
        return HSLAB_OK; /* an empty mask, which the caller reports */
    for (size_t a = 0; a < fit.terms; a++) {
        for (size_t b = 0; b < fit.terms; b++)
            matrix[a * fit.terms + b] = hslab_sum_value(&sums[a * TERMS + b]);
        prepared->removed[a] = hslab_sum_value(&sums[TERMS * TERMS + a]);
    }
    if (!hslab_factorise(matrix, pivots, fit.terms))
        return hslab_fail(err, "%s: too little of it is unmasked to fit a dipole",
                          prepared->map.name);
    hslab_solve(matrix, pivots, fit.terms, prepared->removed);
    return HSLAB_OK;
}
