/*
 * Arrays as meshes of one level, which is cut into blocks of one shape. The formats of arrays
 * (hdf5_arrays.c and binary_arrays.c) find the datasets, and this makes them the fields of a mesh.
 */
#pragma once

#include "io/cut.h"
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
 * This applies the view's --index, --sel, --block, --domain and --periodic.
 */
HSLAB_NODISCARD enum hslab_status hslab_arrays_as_mesh(struct hslab_mesh *mesh,
                                                       const struct hslab_array_set *arrays,
                                                       const struct hslab_view *view,
                                                       struct hslab_error *err);

/* The two steps of that for a reader that makes the fields itself, between them. */

struct hslab_array_shape {
    size_t rank;
    size_t cells[HSLAB_MAX_RANK];
    struct hslab_cut cuts[HSLAB_MAX_RANK]; /* what the mesh takes from each axis */
};

/* Give a mesh its dimensions, cells and domain. This does not use the list of datasets. */
HSLAB_NODISCARD enum hslab_status hslab_array_start_mesh(struct hslab_mesh *mesh,
                                                         const struct hslab_array_set *arrays,
                                                         const struct hslab_array_shape *shape,
                                                         const struct hslab_view *view,
                                                         struct hslab_error *err);

/* Cut it into blocks, which are read from a dataset for each field. The list has to last. */
HSLAB_NODISCARD enum hslab_status hslab_array_cut_blocks(struct hslab_mesh *mesh,
                                                         struct hslab_dataset **datasets,
                                                         const struct hslab_view *view,
                                                         struct hslab_error *err);
