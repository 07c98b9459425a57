#include "sky/analysis/removal.h"

#include <math.h>

#include "kernel/exact.h"
#include "sky/solve.h"

#define TERMS HSLAB_DIPOLE_TERMS

/* The sums in the normal equations: the rows of their matrix, and then their right-hand side. */
#define MOMENTS (TERMS * (TERMS + 1))

/* Of the values fitted on a pair of rings. */
struct extremes {
    bool has_values;
    double low, high;
};

/* What this rank has measured. */
struct fit {
    const struct hslab_prepared *prepared;
    size_t pairs;              /* of rings */
    double *moments;           /* by moment, then pair; 0 for the pairs of other ranks */
    struct extremes *extremes; /* by pair */
};

/* Sum the moments over one pair of rings. This is called on any thread. */
static void measure_rings(void *context, struct hslab_ring *ring)
{
    struct fit *fit = context;
    const double radius = sqrt(ring->geometry.sin_squared);
    double sums[TERMS + 1][TERMS] = {0};
    double low = INFINITY;
    double high = -INFINITY;

    for (size_t side = 0; side < ring->geometry.rings; side++) {
        const struct hslab_ring_values read =
            hslab_prepared_read(fit->prepared, ring, HSLAB_T, side);
        for (size_t j = 0; j < ring->geometry.pixels; j++) {
            if (read.weights[j] == 0)
                continue;
            const double value = read.values[0][j];
            low = value < low ? value : low;
            high = value > high ? value : high;

            /* With the value as a fifth term, the last row of sums is the right-hand side. */
            double terms[TERMS + 1];
            hslab_dipole_terms(terms, ring, side, j, radius);
            terms[TERMS] = value;
            for (size_t a = 0; a <= TERMS; a++) {
                for (size_t b = 0; b < TERMS; b++)
                    sums[a][b] += terms[a] * terms[b];
            }
        }
    }

    for (size_t k = 0; k < MOMENTS; k++)
        fit->moments[k * fit->pairs + ring->pair] = sums[k / TERMS][k % TERMS];
    fit->extremes[ring->pair] =
        (struct extremes){.has_values = low <= high, .low = low, .high = high};
}

/* The bits of a number, with both zeros alike. */
static uint64_t bits_of(double value)
{
    const double without_minus_zero = value + 0.0;
    uint64_t bits;
    memcpy(&bits, &without_minus_zero, sizeof bits);
    return bits;
}

/* Whether all the values fitted, on every rank, are equal. If so, *value is theirs. Collective. */
static bool is_constant(const struct fit *fit, const struct hslab_world *gang, double *value)
{
    /* One maximum finds both the highest bit pattern and the complement of the lowest. */
    uint64_t extremes[2] = {0};
    for (size_t pair = 0; pair < fit->pairs; pair++) {
        if (!fit->extremes[pair].has_values)
            continue;
        const uint64_t low = bits_of(fit->extremes[pair].low);
        const uint64_t high = bits_of(fit->extremes[pair].high);
        extremes[0] = hslab_max(extremes[0], hslab_max(low, high));
        extremes[1] = hslab_max(extremes[1], ~hslab_min(low, high));
    }
    hslab_all_reduce(gang, extremes, 2, HSLAB_MAX);
    memcpy(value, &extremes[0], sizeof *value);
    return extremes[0] == ~extremes[1];
}

/* Solve the normal equations for the first count terms. */
static enum hslab_status solve_fit(struct hslab_prepared *prepared, struct hslab_sum *sums,
                                   size_t count, struct hslab_error *err)
{
    double matrix[TERMS * TERMS];
    size_t pivots[TERMS];
    for (size_t a = 0; a < count; a++) {
        for (size_t b = 0; b < count; b++)
            matrix[a * count + b] = hslab_sum_value(&sums[a * TERMS + b]);
        prepared->removed[a] = hslab_sum_value(&sums[TERMS * TERMS + a]);
    }

    if (!hslab_factorise(matrix, pivots, count))
        return hslab_fail(err, "%s: too little of it is unmasked to fit a dipole",
                          prepared->map.name);
    hslab_solve(matrix, pivots, count, prepared->removed);
    return HSLAB_OK;
}

enum hslab_status hslab_fit_removal(struct hslab_prepared *prepared, enum hslab_removal removal,
                                    struct hslab_transform *transform,
                                    const struct hslab_world *gang, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (!hslab_removes_anything(removal) || !hslab_has_part(prepared->map.components, HSLAB_T))
        return HSLAB_OK;

    struct fit fit = {.prepared = prepared, .pairs = 2 * prepared->map.nside};
    const enum hslab_status status = HSLAB_NEW(&local, fit.moments, MOMENTS * fit.pairs, err) ||
                                     HSLAB_NEW(&local, fit.extremes, fit.pairs, err);
    if (hslab_agree(gang, status, err))
        return HSLAB_FAILED;
    hslab_visit_rings(transform, measure_rings, &fit);

    /* A constant is removed exactly, where a fit would leave its rounding error behind. */
    if (is_constant(&fit, gang, &prepared->removed[0]))
        return HSLAB_OK;

    struct hslab_sum sums[MOMENTS] = {0};
    for (size_t k = 0; k < MOMENTS; k++)
        hslab_sum_add(&sums[k], fit.moments + k * fit.pairs, fit.pairs);
    hslab_all_reduce(gang, sums, MOMENTS * HSLAB_SUM_WORDS, HSLAB_SUM);

    const double pixels = hslab_sum_value(&sums[0]);
    if (pixels == 0)
        return HSLAB_OK; /* the empty mask is reported when masks are identified */
    return solve_fit(prepared, sums, removal == HSLAB_REMOVE_DIPOLE ? TERMS : 1, err);
}
