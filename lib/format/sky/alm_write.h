/*
 * The writer of coefficients. It writes HEALPix's FITS if the output's name asks for that, and
 * otherwise hslab's HDF5, which also keeps masks and beams. See hslab-formats(5).
 */
#pragma once

#include "pipe/result.h"
#include "sky/sets.h"

/*
 * Fail if a sky's coefficients cannot be written under a name, which is NULL for a scratch file.
 * The writer checks this too; a tool calls it to refuse before the work is done.
 */
HSLAB_NODISCARD enum hslab_status hslab_alm_check_output(const char *name,
                                                         const struct hslab_sky *sky,
                                                         struct hslab_error *err);

/* The result for an analysed sky. */
struct hslab_result hslab_alm_result(struct hslab_sky *sky);
