/* What the tools share that take one map, or one set of coefficients, and write a map. */
#pragma once

#include "cli/main.h"
#include "format/maps/open.h"

/* Check the output's name, and open the job's input as a sky with just one set. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_job_open_set(struct hslab_job *job, struct hslab_sky *sky,
                                                     struct hslab_error *err);

/* Open a set's map, in half of the job's memory, and note any columns left out. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_job_open_map(struct hslab_job *job, struct hslab_map **map,
                                                     const struct hslab_set *set,
                                                     enum hslab_map_choice choice,
                                                     struct hslab_error *err);
