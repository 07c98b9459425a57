/*
 * The Legendre step of a spherical harmonic transform, for one m and many maps at once. Here P_l is
 * the normalised associated Legendre function of degree l and that order m.
 *
 * The usual recurrence takes a step for each l. Ishioka's (2018) recurrence in z^2 takes half as
 * many. It gives functions p_k, for k = 0, 1 ..., such that P_(m+2k+1) is a multiple of z p_k, and
 * P_(m+2k) is a combination of p_k and p_(k-1). So analysis sums the phases times p_k over the
 * rings, and only at the end turns those sums into coefficients. Synthesis first turns the
 * coefficients into terms, which are the factors of the p_k.
 *
 * A run of the recurrence fills a tile with p_k for a few k on a block of rings. The transform is
 * then a matrix product of that tile with the phases of all the maps. Phases, sums and terms all
 * have four columns for each component: the real and imaginary parts of what is even about the
 * equator, and then those of what is odd. The phases of the odd part include its factor z.
 */
#pragma once

#include "base/pool.h"
#include "kernel/kernel.h"
#include "sky/transform/zone.h"

#define HSLAB_COLUMNS_PER_COMPONENT ((size_t)4)

/* The tables that all threads share. */
struct hslab_legendre {
    size_t top;     /* the highest l */
    size_t pairs;   /* of rings */
    size_t *last_m; /* by pair: for any higher m, every P_l is negligible on its rings */

    /* Private. */
    double *z_squared;             /* by pair */
    double *norms;                 /* by m: p_0 is norm * sin(theta)^m */
    struct hslab_sine_power *fine; /* sin(theta)^i for small i, by i and pair */
    struct hslab_sine_power
        *coarse;              /* the powers at longer intervals; a product of two gives any */
    struct hslab_zone *zones; /* by pair / HSLAB_ZONE_PAIRS */
};

HSLAB_NODISCARD enum hslab_status hslab_legendre_create(struct hslab_pool *pool,
                                                        struct hslab_legendre *legendre,
                                                        size_t nside, size_t top, size_t mmax,
                                                        struct hslab_error *err);

/* Have the transforms resample the zones where that saves time; see zone.h. */
HSLAB_NODISCARD enum hslab_status hslab_legendre_resample(struct hslab_pool *pool,
                                                          struct hslab_legendre *legendre,
                                                          size_t threads, struct hslab_error *err);

/* How many rows of sums or terms an m has: one for each k, and some for padding. */
static inline size_t hslab_legendre_rows(size_t top, size_t m)
{
    return hslab_round_up((top - m) / 2 + 1, HSLAB_LANES);
}

/* One thread's working space, for one m at a time. */
struct hslab_order {
    const struct hslab_legendre *legendre;
    size_t m;
    double *e; /* by l - m: z P_l = e(l+1) P_(l+1) + e(l) P_(l-1) */

    /* Private. */
    double *a, *b; /* by k: p_(k+1) = (a z^2 + b) p_k - p_(k-1) */
    double *alpha; /* by k: P_(m+2k+1) = alpha z p_k */
    double *tile;  /* p_k, by step of the recurrence and pair */
    double *state; /* the arrays of a struct hslab_recurrence */
    double *block; /* the phases of a block, by pair and column */
};

HSLAB_NODISCARD enum hslab_status hslab_order_create(struct hslab_pool *pool,
                                                     struct hslab_order *order,
                                                     const struct hslab_legendre *legendre,
                                                     size_t most_columns, struct hslab_error *err);

/* Compute the coefficients of the recurrence for an m, on which the calls below then work. */
void hslab_order_select(struct hslab_order *order, size_t m);

/*
 * The phases of one m on a range of pairs, which starts with a zone. The columns of pair p start at
 * by_pair[p - pairs.begin] + offset. They exist only if m is at most that pair's last_m.
 */
struct hslab_phases {
    struct hslab_range pairs;
    double *const *by_pair;
    size_t offset, columns;
};

/* For each k, add the sum over the pairs of the phases times p_k to row k of sums. */
void hslab_order_analyse(struct hslab_order *order, double *sums,
                         const struct hslab_phases *phases);

/* The adjoint: set each pair's phases to the sum over k of p_k times row k of terms. */
void hslab_order_synthesise(struct hslab_order *order, const struct hslab_phases *phases,
                            const double *terms);

/*
 * Turn one component's sums into its coefficients for l from m to top, which go in degrees[l - m].
 * sums points to the component's first column, and a row has the given number of columns.
 */
void hslab_order_to_degrees(const struct hslab_order *order, struct hslab_complex *degrees,
                            const double *sums, size_t columns);

/*
 * The adjoint: turn one component's coefficients into its terms. degrees must be padded with zeros
 * to a length of 2 * hslab_legendre_rows() + 1.
 */
void hslab_order_from_degrees(const struct hslab_order *order, double *terms, size_t columns,
                              const struct hslab_complex *degrees);
