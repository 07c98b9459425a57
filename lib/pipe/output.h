/*
 * An output that appears under its name only once it is complete. Until then its files are doomed
 * (see scratch.h), so whoever ends the process removes them after a failure.
 */
#pragma once

#include "io/hdf5/skeleton.h"
#include "pipe/manifest.h"

struct hslab_output {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    bool sync;
    const char *name;       /* as the user gave it, or a new scratch file's */
    const char *path;       /* the same, with a symbolic link followed */
    const char *temporary;  /* an empty file beside it, to be renamed */
    const char *companions; /* a directory beside it, or NULL */
    struct hslab_skeleton *skeleton;
    struct hslab_manifest manifest; /* to print, once committed */
};

/*
 * Claim a name, or make a scratch name if it is NULL, and check that it can be written. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_output_create(struct hslab_pool *pool,
                                                      struct hslab_output **out,
                                                      const struct hslab_world *world,
                                                      const char *name, struct hslab_error *err);

/* Fail if the output would replace a file that input uses. */
HSLAB_NODISCARD enum hslab_status hslab_output_protect(const struct hslab_output *out,
                                                       const struct hslab_manifest *input,
                                                       struct hslab_error *err);

/* The same for one more file, whose name may be NULL. */
HSLAB_NODISCARD enum hslab_status hslab_output_protect_file(const struct hslab_output *out,
                                                            const char *name,
                                                            struct hslab_error *err);

/* Make out->companions, before hslab_output_begin(). Collective. */
HSLAB_NODISCARD enum hslab_status hslab_output_add_companions(struct hslab_output *out,
                                                              struct hslab_error *err);

/* Start out->skeleton: an HDF5 file that carries its manifest. */
HSLAB_NODISCARD enum hslab_status hslab_output_begin(struct hslab_output *out, enum hslab_kind kind,
                                                     const char *format, struct hslab_error *err);

/* Instead of HDF5, have rank 0's bytes be the whole file. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_output_put(struct hslab_output *out, const void *data,
                                                   size_t bytes, struct hslab_error *err);

/*
 * Close and rename, and remove the companions of what was replaced. On failure, whatever was at the
 * path is untouched. A scratch file stays doomed until its manifest has been handed on. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_output_commit(struct hslab_output *out,
                                                      struct hslab_error *err);
