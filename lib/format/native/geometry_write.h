/* Storing where a mesh's cells and values are in space. See hslab-formats(5). */
#pragma once

#include "io/hdf5/skeleton.h"
#include "mesh/mesh.h"

/* Declare the root's attributes: the domain, the geometry, and the axes' names and units. */
HSLAB_NODISCARD enum hslab_status hslab_declare_geometry(struct hslab_skeleton *skeleton,
                                                         const struct hslab_mesh *mesh,
                                                         struct hslab_error *err);

/* Declare a dataset for each table of the uneven axes. */
HSLAB_NODISCARD enum hslab_status hslab_declare_faces(struct hslab_skeleton *skeleton,
                                                      const struct hslab_mesh *mesh,
                                                      struct hslab_error *err);

/* On one rank, fill those datasets, of which the first has the number given. */
HSLAB_NODISCARD enum hslab_status hslab_write_faces(struct hslab_skeleton *skeleton,
                                                    const struct hslab_mesh *mesh, size_t dataset,
                                                    struct hslab_error *err);

/* Record on the dataset at path where in a cell a field sits, unless that is the centre. */
HSLAB_NODISCARD enum hslab_status hslab_declare_placement(struct hslab_skeleton *skeleton,
                                                          const char *path,
                                                          const struct hslab_field *field,
                                                          size_t dimensions,
                                                          struct hslab_error *err);
