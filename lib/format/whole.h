/*
 * Running a reader that every rank runs on all the sources, as for a mesh. Rank 0 goes first, and
 * sends the others the text files that it needed, so that a simulation's index is read only once.
 */
#pragma once

#include "format/format.h"

/* Call the format's open_mesh() for mesh or, if that is NULL, its open_table(). Collective. */
HSLAB_NODISCARD enum hslab_status hslab_open_whole(
    const struct hslab_world *world, struct hslab_mesh *mesh, struct hslab_table *table,
    struct hslab_manifest *manifest, const struct hslab_format *format, struct hslab_error *err);
