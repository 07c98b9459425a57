/* The writer of maps. A map is always written as FITS, in RING order, as healpy reads it. */
#pragma once

#include "pipe/result.h"
#include "sky/map.h"

/*
 * Fail if a map cannot be written under a name, which is NULL for a scratch file. The writer checks
 * this too; a tool calls it to refuse before the work is done.
 */
HSLAB_NODISCARD enum hslab_status hslab_map_check_output(const char *name, struct hslab_error *err);

/* The result for a streamed map. */
struct hslab_result hslab_map_result(struct hslab_map *map);
