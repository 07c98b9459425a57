/* The steps of diffusion, on the devices of the tiles. */
#pragma once

#include "mesh/diffusion/tiles.h"

/* Copy the tiles to their devices, take all the steps there, and copy them back. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_diffuse_on_devices(const struct hslab_tiles *tiles,
                                                           double alpha, size_t steps,
                                                           struct hslab_error *err);
