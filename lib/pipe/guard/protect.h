/*
 * What an output must not replace: a file that this stage or an earlier one has read, or data that
 * another program wrote. Only rank 0 checks, so the ranks have to agree afterwards.
 */
#pragma once

#include "pipe/guard/file_set.h"
#include "pipe/manifest.h"

/* Set name and pool, and zero the rest. */
struct hslab_guard {
    struct hslab_pool *pool;
    const char *name;             /* of the output, for messages */
    struct hslab_stamps replaced; /* the file that the output replaces, and its companions */
    struct hslab_file_set read;   /* every file that has been protected, for the next stage */
};

/* Record that the output will replace the existing file at path. */
HSLAB_NODISCARD enum hslab_status hslab_guard_replaces(struct hslab_guard *guard, const char *path,
                                                       struct hslab_error *err);

/* Protect the files that the stages before a manifest have read, and those that it was read from.
 */
HSLAB_NODISCARD enum hslab_status hslab_protect_earlier(struct hslab_guard *guard,
                                                        const struct hslab_manifest *manifest,
                                                        struct hslab_error *err);

/* Protect those, and the files of the manifest's own data, which have these stamps. */
HSLAB_NODISCARD enum hslab_status hslab_protect_input(struct hslab_guard *guard,
                                                      const struct hslab_manifest *manifest,
                                                      const struct hslab_stamps *stamps,
                                                      struct hslab_error *err);

/* Protect one file that has been stamped. */
HSLAB_NODISCARD enum hslab_status hslab_protect_stamped(struct hslab_guard *guard,
                                                        const struct hslab_stamped_name *input,
                                                        struct hslab_error *err);

/* Record in a manifest that its data is text from a pipe, which does not tell what it was made of.
 */
HSLAB_NODISCARD enum hslab_status hslab_note_piped_text(struct hslab_pool *pool,
                                                        struct hslab_manifest *manifest,
                                                        struct hslab_error *err);

/* Fail if a stage has read such text, and the output would replace what may be its source. */
HSLAB_NODISCARD enum hslab_status hslab_protect_unknown(const struct hslab_guard *guard,
                                                        struct hslab_error *err);

/* Fail if the file at path is HDF5, NetCDF or FITS, and not hslab's. Messages call it name. */
HSLAB_NODISCARD enum hslab_status hslab_protect_foreign(const char *path, const char *name,
                                                        struct hslab_error *err);
