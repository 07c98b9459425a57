/*
 * Resampling a zone of consecutive ring pairs onto fewer of them.
 *
 * Along a meridian, every P_lm with l up to top is a sum of waves whose frequencies are at most
 * top. When top is 2 nside, HEALPix has about twice as many rings as such waves need. So the values
 * on some pairs of a zone, its nodes, give those on the others by an interpolation that is the same
 * for every l and m. Synthesis computes phases on the nodes only, and interpolates. Analysis is the
 * adjoint: it first shares out the phases of the other pairs among the nodes.
 *
 * The error is about that of the recurrence itself. A zone needs only its own rings, so the sphere
 * can still be taken a band at a time.
 */
#pragma once

#include "base/pool.h"

/* Longer zones have a smaller share of nodes, but their interpolation costs more. */
#define HSLAB_ZONE_PAIRS ((size_t)256)

struct hslab_zone {
    size_t nodes; /* a multiple of HSLAB_LANES, or 0 if the zone is not resampled */

    /* Its pairs, counted from its first: the nodes in ascending order, and then the others. */
    size_t pairs[HSLAB_ZONE_PAIRS];
    double z_squared[HSLAB_ZONE_PAIRS]; /* in the same order */

    /* Private. The weights of the interpolation, by other pair and node, and their transpose. */
    double *by_other, *by_node;
};

/*
 * Choose the nodes of a zone, given z^2 on each of its pairs, or leave it with none if resampling
 * would not save time. No other thread may be using pool.
 */
HSLAB_NODISCARD enum hslab_status hslab_zone_create(struct hslab_pool *pool,
                                                    struct hslab_zone *zone,
                                                    const double *z_squared, size_t top,
                                                    struct hslab_error *err);

/* Add the rows of the other pairs to those of the nodes. phases has rows as in zone->pairs. */
void hslab_zone_to_nodes(const struct hslab_zone *zone, double *phases, size_t columns);

/* The adjoint: add what the rows of the nodes give to those of the other pairs. */
void hslab_zone_from_nodes(const struct hslab_zone *zone, double *phases, size_t columns);
