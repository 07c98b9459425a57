/* Reading the spectra of a theory, such as CAMB, CLASS, HEALPix and healpy write them. */
#pragma once

#include "base/pool.h"
#include "sky/theory.h"

/*
 * Read C_l from FILE or FILE:/PATH. The columns are found by name or, if none is named for a
 * spectrum, are TT, EE, BB and TE in that order. They hold D_l if dl is true or their names say so,
 * or if TT is plainly the CMB's D_l. A file that only hints at D_l is refused. The unit
 * comes from the columns, the size of the CMB's TT or the comments.
 */
HSLAB_NODISCARD enum hslab_status hslab_read_theory(struct hslab_pool *pool,
                                                    struct hslab_theory *theory, const char *name,
                                                    bool dl, struct hslab_error *err);
