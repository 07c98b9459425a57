/* --list: a text table that names maps, each with its own name, mask and beam. */
#pragma once

#include "pipe/manifest.h"

/* Add the listed files to a manifest's sources. Names are looked for beside the list first. */
HSLAB_NODISCARD enum hslab_status hslab_read_map_list(struct hslab_pool *pool,
                                                      struct hslab_manifest *manifest,
                                                      const char *name, struct hslab_error *err);
