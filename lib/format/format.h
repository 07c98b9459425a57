/* The file formats of meshes. */
#pragma once

#include "mesh/mesh.h"
#include "table/groups.h"

struct hslab_mesh_reader {
    struct hslab_format format;

    /* Fill in a mesh that has its pool and name, and list the manifest's dependencies. */
    enum hslab_status (*open)(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                              struct hslab_error *err);
};

/* An array's reader applies the view's --index, --block, --domain and --periodic itself. */
extern const struct hslab_mesh_reader hslab_raw_reader, hslab_npy_reader, hslab_array_reader,
    hslab_blocks_reader, hslab_enzo_reader, hslab_amrex_reader;

extern const struct hslab_table_reader hslab_enzo_particles_reader;

/* Take the domain, periodicity and units from the attributes that hslab gives a file's root. */
HSLAB_NODISCARD enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh,
                                                           struct hslab_file *file,
                                                           struct hslab_error *err);
