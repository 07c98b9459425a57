/* The writer of meshes. hslab-formats(5) describes its two layouts, "array" and "blocks". */
#pragma once

#include "mesh/mesh.h"
#include "pipe/result.h"

/*
 * A result that writes the chosen fields of all the blocks of a mesh that an algorithm returned;
 * see mesh/result.h. To write what is selected of an input, pass it through mesh/copy/copy.h first.
 */
struct hslab_result hslab_mesh_result(struct hslab_mesh *mesh);

/* TRANSITIONAL: everything below. */

/*
 * Start out as the mesh's level 0 in C order, with a dataset for each chosen field, ready for
 * writing. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_array_create(struct hslab_output *out,
                                                     const struct hslab_mesh *mesh,
                                                     struct hslab_error *err);

/* Take the domain, periodicity and units from the attributes that hslab gives a file's root. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh,
                                                           struct hslab_file *file,
                                                           struct hslab_error *err);
