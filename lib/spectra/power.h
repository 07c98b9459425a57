/* Power spectra of periodic grids. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/output.h"

/* Write P(k) of every pair of the chosen fields' density contrasts. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_power_spectra(struct hslab_output *out,
                                                      struct hslab_mesh *mesh, size_t memory,
                                                      struct hslab_error *err);
