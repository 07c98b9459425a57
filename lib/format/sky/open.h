/* Opening the input of the sky tools: HEALPix's maps and coefficients, and hslab's coefficients. */
#pragma once

#include "pipe/manifest.h"
#include "sky/sets.h"

/*
 * Describe every set in a manifest's sources, reading as little as their formats allow. Each source
 * is examined by one rank, and is opened again only by the ranks that need its data. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_sky_open_together(struct hslab_pool *pool,
                                                          const struct hslab_world *world,
                                                          struct hslab_sky *sky,
                                                          const struct hslab_manifest *manifest,
                                                          struct hslab_error *err);

/* The same on one rank alone. */
HSLAB_NODISCARD enum hslab_status hslab_sky_open(struct hslab_pool *pool, struct hslab_sky *sky,
                                                 const struct hslab_manifest *manifest,
                                                 struct hslab_error *err);
