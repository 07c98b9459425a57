/*
 * Arrays as meshes of one level, which is cut into blocks of one shape. The formats of arrays
 * (hdf5_arrays.c and binary_arrays.c) find the datasets, and this makes them the fields of a mesh.
 */
#pragma once

#include "mesh/mesh.h"
#include "pipe/manifest.h"
#include "table/hdf5/groups.h"

/* The datasets that are to be the fields of a mesh. */
struct hslab_array_set {
    struct hslab_dataset_list list; /* in the mesh's pool, since the mesh keeps it */
    bool fortran_order;             /* the datasets' axes are the array's in reverse */

    /* The files that hslab wrote as arrays, whose attributes give the domain. */
    struct hslab_file **geometry_files;
    size_t geometry_file_count;
};

bool hslab_arrays_have_same_shape(const struct hslab_dataset *a, const struct hslab_dataset *b);

/*
 * Fill in a mesh from at least one dataset. They must all hold numbers and have the same shape.
 * This applies the view's --index, --block, --domain and --periodic.
 */
HSLAB_NODISCARD enum hslab_status hslab_arrays_as_mesh(struct hslab_mesh *mesh,
                                                       const struct hslab_array_set *arrays,
                                                       const struct hslab_view *view,
                                                       struct hslab_error *err);
