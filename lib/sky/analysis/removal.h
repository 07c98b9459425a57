/*
 * Fitting a monopole, or a monopole and a dipole, to a map's I: by least squares, with equal
 * weights, on the pixels that are neither bad nor masked. Each pair of rings is summed by one
 * thread and those sums are added exactly, so the fit depends on neither ranks nor threads.
 */
#pragma once

#include "sky/analysis/params.h"
#include "sky/analysis/prepare.h"

/* Set prepared->removed. The transform only shares out the rings. Collective over the gang. */
HSLAB_NODISCARD enum hslab_status hslab_fit_removal(struct hslab_prepared *prepared,
                                                    enum hslab_removal removal,
                                                    struct hslab_transform *transform,
                                                    const struct hslab_world *gang,
                                                    struct hslab_error *err);
