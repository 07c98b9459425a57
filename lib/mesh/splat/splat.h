/*
 * Images that are made by painting each row of a table as a spot: those of particles, and those of
 * a mesh's cells along a tilted line of sight. A pixel is the sum of its shares of the spots, per
 * area, or the mean of their values by share and weight.
 */
#pragma once

#include "mesh/mesh.h"
#include "mesh/splat/subject.h"

/* A field of the image. */
struct hslab_splat_field {
    const char *name;
    struct hslab_column column; /* it has no name if each row counts as 1 */
    struct hslab_meaning meaning;
};

/*
 * Return an array with some float64 fields, for a subject whose camera has its pixels. Its blocks
 * have owners. A field is painted when it is prepared, so the arguments must last until then.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_splat(struct hslab_pool *pool, struct hslab_mesh **result,
                                              const struct hslab_world *world,
                                              struct hslab_subject *subject,
                                              const struct hslab_splat_field *fields, size_t count,
                                              struct hslab_error *err);
