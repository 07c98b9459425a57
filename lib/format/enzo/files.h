/* An Enzo output, named by its parameter file: finding a grid's datasets in the data files. */
#pragma once

#include "format/enzo/index.h"
#include "format/format.h"

struct hslab_enzo {
    struct hslab_mesh *mesh;
    struct hslab_enzo_index index;
    struct hslab_enzo_file **files; /* by block; NULL if it has neither fields nor particles */
};

bool hslab_is_enzo(const struct hslab_evidence *evidence);

/* Fill in the geometry and blocks of enzo->mesh, and list the manifest's dependencies. */
HSLAB_NODISCARD enum hslab_status hslab_enzo_open(struct hslab_enzo *enzo,
                                                  struct hslab_manifest *manifest,
                                                  struct hslab_error *err);

/* The names of the datasets of a block that has a file. */
HSLAB_NODISCARD enum hslab_status hslab_enzo_members(struct hslab_enzo *enzo, size_t block,
                                                     struct hslab_names *names,
                                                     struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_enzo_dataset(struct hslab_enzo *enzo, size_t block,
                                                     const char *name,
                                                     struct hslab_dataset **dataset,
                                                     struct hslab_error *err);

/* Whether a dataset of this name is about particles, even if it has the shape of a field. */
bool hslab_enzo_names_particles(const char *name);
