/*
 * The file of --list: a text table with a row for each map. It has the column map and, optionally,
 * name, group, fields, mask, mask_pol and beam. An empty cell, or "-", gives no value.
 */
#pragma once

#include "par/world.h"
#include "pipe/manifest.h"

/*
 * Add the listed files to a manifest's sources. Relative names are looked for beside the list
 * first, each by one rank. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_add_map_list(struct hslab_pool *pool,
                                                     const struct hslab_world *world,
                                                     struct hslab_manifest *manifest,
                                                     const char *name, struct hslab_error *err);

/* Append the masks and beams that a list has given the sources. A beam may be a number. */
HSLAB_NODISCARD enum hslab_status hslab_list_masks_and_beams(struct hslab_pool *pool,
                                                             struct hslab_names *names,
                                                             const struct hslab_manifest *manifest,
                                                             struct hslab_error *err);
