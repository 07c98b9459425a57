/* Taking over a manifest from a file or from the stage before, and saving one. */
#pragma once

#include "pipe/output.h"

/*
 * Finish reading a manifest that has just been parsed. One that was too long for a pipe is replaced
 * by the full text that it points to. If owns_scratch is true, the scratch files that the manifest
 * hands over are deleted when the job ends. Otherwise they stay, and its scratch flag is cleared.
 */
HSLAB_NODISCARD enum hslab_status hslab_manifest_take_over(struct hslab_pool *pool,
                                                           struct hslab_manifest *manifest,
                                                           bool owns_scratch,
                                                           struct hslab_error *err);

/* Read a saved manifest. The files that it names are never deleted. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_load(struct hslab_pool *pool,
                                                      struct hslab_manifest *manifest,
                                                      const struct hslab_file *file,
                                                      struct hslab_error *err);

/* Write a manifest as the whole of an output, and commit the output. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_save(struct hslab_output *out,
                                                      const struct hslab_manifest *manifest,
                                                      struct hslab_error *err);
