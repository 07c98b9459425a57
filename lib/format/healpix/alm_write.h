/* Writing coefficients as HEALPix's FITS tables, which format/healpix/alm.h describes. */
#pragma once

#include "pipe/output.h"
#include "sky/sets.h"

/* Write an analysed sky that has only one set. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_alm_fits_write(struct hslab_output *out,
                                                       const struct hslab_sky *sky,
                                                       struct hslab_error *err);
