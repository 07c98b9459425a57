/* The steps of diffusion, on a rank's threads. */
#pragma once

#include "mesh/diffusion/tiles.h"

/* Collective. */
HSLAB_NODISCARD enum hslab_status hslab_diffuse_on_host(struct hslab_tiles *tiles, double alpha,
                                                        size_t steps, struct hslab_error *err);
