/* The two ends of a pipe: reading a manifest from standard input, and printing one. */
#pragma once

#include "par/world.h"
#include "pipe/manifest.h"

/* Whether standard input starts as a manifest does. It stays there to be read. Collective. */
bool hslab_pipe_has_manifest(const struct hslab_world *world);

/*
 * Read the manifest on standard input. If it came from another stage and keep is false, the scratch
 * files that it hands over are deleted when the job ends. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_pipe_receive(struct hslab_pool *pool,
                                                     struct hslab_manifest *manifest,
                                                     const struct hslab_world *world, bool keep,
                                                     struct hslab_error *err);

/*
 * Print rank 0's manifest, after which its scratch files are the next stage's to delete, or are
 * kept for good if it is printed into a file. If it is too long for a pipe, a pointer to a file
 * with its text is printed. That file is saved, if the user has had the manifest saved, and a new
 * scratch file if saved is NULL. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_pipe_send(struct hslab_pool *pool,
                                                  const struct hslab_world *world,
                                                  struct hslab_manifest *manifest,
                                                  const char *saved, struct hslab_error *err);

/* Flush standard output, and report whatever has gone wrong with it. */
HSLAB_NODISCARD enum hslab_status hslab_flush(struct hslab_error *err);
