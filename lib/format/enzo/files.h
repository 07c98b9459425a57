/*
 * An Enzo output, which users name by its parameter file. Beside that lie the hierarchy, which
 * lists the grids, and the data files. This finds a grid's datasets in the data files, for the
 * readers of fields (enzo.c) and of particles (particles.c).
 */
#pragma once

#include "format/enzo/index.h"
#include "format/format.h"

/* An open output. Everything in it lives in the mesh's pool. */
struct hslab_enzo {
    struct hslab_mesh *mesh; /* has a block for each grid */
    struct hslab_enzo_index index;
    struct hslab_enzo_file **files; /* by block; NULL if it has neither fields nor particles */

    /* If not NULL, the datasets below are those of the active particles of this type. */
    const char *active_type;
};

/* Whether a file is Enzo's parameter file. */
bool hslab_is_enzo(const struct hslab_evidence *evidence);

/*
 * Fill in the geometry and blocks of enzo->mesh, which the caller has set, and list the manifest's
 * dependencies. No data file is opened yet.
 */
HSLAB_NODISCARD enum hslab_status hslab_enzo_open(struct hslab_enzo *enzo,
                                                  struct hslab_manifest *manifest,
                                                  struct hslab_error *err);

/* List the names of a block's datasets. */
HSLAB_NODISCARD enum hslab_status hslab_enzo_list_datasets(struct hslab_enzo *enzo, size_t block,
                                                           struct hslab_names *names,
                                                           struct hslab_error *err);

/* Open one of a block's datasets. Each call takes more memory, so callers keep the result. */
HSLAB_NODISCARD enum hslab_status hslab_enzo_open_dataset(struct hslab_enzo *enzo, size_t block,
                                                          const char *name,
                                                          struct hslab_dataset **dataset,
                                                          struct hslab_error *err);

/* Whether a dataset of this name is about particles, even if it has the shape of a field. */
bool hslab_enzo_is_particle_name(const char *name);
