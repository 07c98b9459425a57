/* Synthetic meshes. The view gives their --shape, --block, --domain and --periodic. */
#pragma once

#include "pipe/output.h"

/* Write an array whose field value is uniform in [0, 1). Collective. */
HSLAB_NODISCARD enum hslab_status hslab_generate_array(struct hslab_output *out,
                                                       const char *shape_text,
                                                       const struct hslab_view *view, uint64_t seed,
                                                       struct hslab_error *err);

/*
 * Write levels that each refine the middle half of the one before, over the unit cube by default.
 * Density is 1 / (0.01 + r^2) about the domain's centre, and Linear is 1 + x + 2 y + 3 z.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_generate_amr(struct hslab_output *out,
                                                     const char *shape_text,
                                                     const struct hslab_view *view, size_t levels,
                                                     struct hslab_error *err);
