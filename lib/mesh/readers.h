/* The file formats of meshes. */
#pragma once

#include "mesh/mesh.h"
#include "store/sources.h"

struct hslab_mesh_reader {
    struct hslab_format format;

    /* Fill in a mesh that has its pool and name, and list the manifest's dependencies. */
    enum hslab_status (*open)(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                              struct hslab_error *err);
};

extern const struct hslab_mesh_reader hslab_raw_reader, hslab_array_reader, hslab_blocks_reader,
    hslab_enzo_reader;

/* Make a mesh of C-order datasets of one shape, as the given fields, cut as --block says. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_from_arrays(struct hslab_mesh *mesh,
                                                         struct hslab_dataset **datasets,
                                                         size_t count, const char *block,
                                                         struct hslab_error *err);

/* Take the domain and periodicity from the attributes that hslab gives a file's root. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh,
                                                           struct hslab_file *file,
                                                           struct hslab_error *err);
