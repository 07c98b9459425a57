/* The pipe contract: receiving a manifest, printing one, and who deletes scratch files. */
#pragma once

#include "pipe/output.h"

/*
 * Read the manifest on standard input. If it came through a pipe and keep is false, the scratch
 * files that it hands over are doomed; otherwise its scratch flag is cleared. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_pipe_receive(struct hslab_pool *pool,
                                                     struct hslab_manifest *manifest,
                                                     const struct hslab_world *world, bool keep,
                                                     struct hslab_error *err);

/* Read a saved manifest, which hands over nothing. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_load(struct hslab_pool *pool,
                                                      struct hslab_manifest *manifest,
                                                      const struct hslab_file *file,
                                                      struct hslab_error *err);

/* Make out a saved copy of manifest. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_manifest_save(struct hslab_output *out,
                                                      const struct hslab_manifest *manifest,
                                                      struct hslab_error *err);

/*
 * Print rank 0's manifest, after which its scratch files are the next stage's to delete. One that
 * is too long for a pipe is replaced by a pointer to saved or, if that is NULL, to a scratch copy.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_pipe_send(struct hslab_pool *pool,
                                                  const struct hslab_world *world,
                                                  struct hslab_manifest *manifest,
                                                  const char *saved, struct hslab_error *err);

/* Flush standard output, and report whatever has gone wrong with it. */
HSLAB_NODISCARD enum hslab_status hslab_flush(struct hslab_error *err);
