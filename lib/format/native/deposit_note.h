/* The attributes by which a deposited field tells a power spectrum what to undo. */
#pragma once

#include "mesh/mesh.h"

HSLAB_NODISCARD enum hslab_status hslab_write_deposit_note(struct hslab_skeleton *skeleton,
                                                           const char *path,
                                                           const struct hslab_mesh *mesh,
                                                           struct hslab_deposit_note note,
                                                           struct hslab_error *err);

/*
 * A note holds only for the whole grid that it was written on. Without one, the shot noise is NaN.
 */
HSLAB_NODISCARD enum hslab_status hslab_read_deposit_note(const struct hslab_mesh *mesh,
                                                          size_t field,
                                                          struct hslab_deposit_note *note,
                                                          struct hslab_error *err);
