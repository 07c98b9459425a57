/*
 * An output appears under its name only once it is complete. It is written as a temporary file in
 * the same directory, and committing renames that. Until then its files are on the list of those to
 * delete (see scratch.h), so that neither a failure nor a signal leaves them behind.
 */
#pragma once

#include "io/hdf5/skeleton.h"
#include "pipe/file_type.h"
#include "pipe/guard/protect.h"

struct hslab_output {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    bool sync;                       /* wait until the data is on the disk before committing */
    bool force;                      /* it may replace data that hslab did not write */
    const char *name;                /* as the user gave it, or a new scratch file's */
    enum hslab_file_type type;       /* what that name asks for */
    const char *path;                /* name, with any symbolic link followed */
    const char *temporary;           /* the file beside path that is written and renamed */
    const char *companions;          /* a directory of further files beside path, or NULL */
    struct hslab_skeleton *skeleton; /* after hslab_output_begin(), else NULL */
    struct hslab_manifest manifest;  /* for the next stage; complete after committing */
    struct hslab_guard guard;        /* for rank 0 to protect the inputs with */
};

/*
 * Start an output with the given name or, if that is NULL, with a new scratch name. This makes the
 * empty temporary file, and so shows at once whether the output can be written. sync is set if it
 * will replace a file, since a crash could otherwise lose both. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_output_create(struct hslab_pool *pool,
                                                      struct hslab_output **out,
                                                      const struct hslab_world *world,
                                                      const char *name, struct hslab_error *err);

/* Make the directory out->companions, before hslab_output_begin(). Collective. */
HSLAB_NODISCARD enum hslab_status hslab_output_add_companions(struct hslab_output *out,
                                                              struct hslab_error *err);

/* The manifest that the output is to carry, in the attribute "hslab" of its root. */
HSLAB_NODISCARD enum hslab_status hslab_output_manifest_text(const struct hslab_output *out,
                                                             const char **text,
                                                             enum hslab_kind kind,
                                                             const char *format,
                                                             struct hslab_error *err);

/* Start out->skeleton: an HDF5 file that carries its manifest. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_output_begin(struct hslab_output *out, enum hslab_kind kind,
                                                     const char *format, struct hslab_error *err);

/* For an output that is not HDF5: write rank 0's bytes as the whole file. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_output_put(struct hslab_output *out, const void *data,
                                                   size_t bytes, struct hslab_error *err);

/*
 * Close the file and rename it, and remove the companions of any file that it replaces. On failure,
 * the path holds the older file or the whole new one. A scratch file stays on the list of files to
 * delete until its manifest has been handed on. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_output_commit(struct hslab_output *out,
                                                      struct hslab_error *err);
