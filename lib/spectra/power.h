/*
 * Power spectra P(k) of periodic grids. Each chosen column of a mesh is a set, and is taken as a
 * density contrast: its value over its mean, less 1. A deposited field has its window undone (see
 * particle/deposit/window.h), and is interlaced with its shifted partner if that is chosen too.
 */
#pragma once

#include "particle/deposit/window.h"

#define HSLAB_MOST_ORDER 16 /* of a multipole */

struct hslab_power_params {
    bool raw; /* take the fields themselves, and not their contrasts */
    enum hslab_window window;
    const char *bins;       /* of k, as hslab_bins_parse() takes them; NULL for the usual ones */
    const char *multipoles; /* a list of even orders, or NULL */
    unsigned axis;          /* their line of sight */
};

/* The spectra of every pair of sets. Every rank has all of it. */
struct hslab_power {
    size_t set_count;
    const char **names; /* by set */

    size_t bin_count; /* of the usual bins, only those that have modes are kept */
    double *k;        /* by bin: the mean wavenumber of its modes, in radians per length */
    int64_t *modes;   /* by bin: how many independent modes it has */

    size_t pair_count;
    int64_t *first, *second; /* by pair: its two sets, with first <= second */
    double *shot_noise;      /* by pair, or NaN if unknown; it has not been subtracted */
    double *power;           /* by pair, and then by bin */

    size_t order_count;
    const size_t *orders; /* of the multipoles */
    double *multipoles;   /* by order, pair and bin */
};

/*
 * Return the spectra of a mesh of one level. The mesh may be the result of hslab_deposit(), after
 * hslab_mesh_open_result(); each thread then holds one of its slabs at a time. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_measure_power(struct hslab_pool *pool,
                                                      struct hslab_power **result,
                                                      const struct hslab_world *world,
                                                      struct hslab_mesh *mesh,
                                                      const struct hslab_power_params *params,
                                                      size_t memory, struct hslab_error *err);
