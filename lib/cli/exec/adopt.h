/*
 * Making another program's HDF5 file the output, as it stands. It gains only the attribute that
 * every output has, with its history, so nothing that hslab cannot read is lost.
 */
#pragma once

#include "pipe/result.h"

struct hslab_adoption {
    const char *path;
    enum hslab_kind kind;
    const char *format;  /* its reader's name */
    const char *written; /* the format that its attribute is to give */
};

/*
 * Set *possible if the file at adoption->path can be adopted, and then fill in the rest. It cannot
 * if it is not HDF5, has other names, or needs files beside it. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_adoption_examine(struct hslab_pool *pool,
                                                         const struct hslab_world *world,
                                                         struct hslab_adoption *adoption,
                                                         bool *possible, struct hslab_error *err);

/* Have main move the file into the output's place. The two are in one file system. */
struct hslab_result hslab_adoption_result(struct hslab_adoption *adoption);
