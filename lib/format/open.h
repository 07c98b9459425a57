/* Opening any input: recognising its format, calling that format's reader, applying the view. */
#pragma once

#include "format/format.h"

struct hslab_input {
    struct hslab_manifest manifest; /* with its sources open */
    struct hslab_mesh *mesh;        /* NULL unless the input is a mesh */
    struct hslab_table *table;      /* its rows; NULL for sky data and for whole sets of events */
};

/*
 * Open the files in input->manifest, which have to hold one of the kinds of data, and record their
 * kind, format and stamps in it. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_input_open(struct hslab_pool *pool,
                                                   const struct hslab_world *world,
                                                   struct hslab_input *input, unsigned kinds,
                                                   struct hslab_error *err);
