/* Describing all the operands of an array. Each is examined by one rank, which tells the others. */
#pragma once

#include "format/format.h"
#include "format/netcdf/variables.h"

/*
 * Give a description of each of a manifest's sources, with the variables that its view chooses.
 * They are checked against the format of the whole, for a tool that reads some kinds of data.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_survey_arrays(struct hslab_pool *pool,
                                                      struct hslab_variables **files,
                                                      const struct hslab_world *world,
                                                      const struct hslab_manifest *manifest,
                                                      const struct hslab_format *format,
                                                      unsigned kinds, struct hslab_error *err);
