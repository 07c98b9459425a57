/*
 * The file of --list: a text table with a row for each map. It has the column map and, optionally,
 * name, mask and beam. An empty cell, or "-", gives no value.
 */
#pragma once

#include "pipe/manifest.h"

/* Add the listed files to a manifest's sources. Relative names are looked for beside the list
 * first. */
HSLAB_NODISCARD enum hslab_status hslab_read_map_list(struct hslab_pool *pool,
                                                      struct hslab_manifest *manifest,
                                                      const char *name, struct hslab_error *err);
