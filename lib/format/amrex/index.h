/* The index of an AMReX plotfile: the text files that say what it holds, and where. */
#pragma once

#include "mesh/mesh.h"
#include "pipe/manifest.h"

/* Where a block's FAB starts. */
struct hslab_amrex_address {
    size_t file;   /* the data file's number among the manifest's dependencies */
    size_t offset; /* in bytes */
};

/* What the index says that has no place in struct hslab_mesh. */
struct hslab_amrex_index {
    size_t field_count;                    /* in every FAB; tools may add more fields to the mesh */
    struct hslab_amrex_address *addresses; /* by block */

    /* By level, AMReX's index of the domain's first cell. In the mesh, its index is 0. */
    int64_t origins[HSLAB_MAX_LEVELS][3];
};

/*
 * Read the Header and the index of each level. Fills in the mesh's domain, levels, blocks and
 * fields, and appends the names of all the other files to dependencies. The fields are given the
 * type float64, since only a FAB tells their precision. Memory comes from the mesh's pool.
 */
HSLAB_NODISCARD enum hslab_status hslab_amrex_read_index(struct hslab_mesh *mesh,
                                                         struct hslab_amrex_index *index,
                                                         struct hslab_names *dependencies,
                                                         const struct hslab_file *header,
                                                         struct hslab_error *err);
