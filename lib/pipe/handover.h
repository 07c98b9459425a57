/* Taking over a manifest from a file or from the stage before, and saving one. */
#pragma once

#include "pipe/output.h"

/*
 * Give every rank the manifest whose text rank 0 has received. One that was too long for a pipe is
 * replaced by the full text that it points to. If rank 0's owns_scratch is true, the scratch files
 * that the manifest hands over are deleted when the job ends. Otherwise they stay, and its scratch
 * flag is cleared. Only rank 0 looks at files. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_manifest_take_over(struct hslab_pool *pool,
                                                           const struct hslab_world *world,
                                                           struct hslab_manifest *manifest,
                                                           const char *text, bool owns_scratch,
                                                           struct hslab_error *err);

/* Fail, with advice, if the named file is a scratch file that is no longer there. */
HSLAB_NODISCARD enum hslab_status hslab_check_not_consumed(const char *name,
                                                           struct hslab_error *err);

/* Read a saved manifest. The files that it names are never deleted. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_load(struct hslab_pool *pool,
                                                      struct hslab_manifest *manifest,
                                                      const struct hslab_file *file,
                                                      struct hslab_error *err);

/*
 * Make the file called *name outlast every later stage and hslab clean, if it is scratch. One that
 * is this job's to delete gets a new name, and stays on the list until hslab_keep_scratch().
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_keep_for_good(struct hslab_pool *pool,
                                                      const struct hslab_world *world,
                                                      const char **name, struct hslab_error *err);

/* Do that for the sources of a manifest that is about to be saved. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_keep_data(struct hslab_pool *pool,
                                                           const struct hslab_world *world,
                                                           struct hslab_manifest *manifest,
                                                           struct hslab_error *err);

/* Write a manifest as the whole of an output, and commit the output. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_save(struct hslab_output *out,
                                                      const struct hslab_manifest *manifest,
                                                      struct hslab_error *err);
