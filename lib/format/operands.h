/* From what a user types to a manifest that is ready to open. Nothing here is collective. */
#pragma once

#include "pipe/manifest.h"

/*
 * Describe operands as a manifest. Each is FILE, FILE:/PATH, the directory of a simulation's
 * output, or a saved manifest. view has the options that were given with them.
 */
HSLAB_NODISCARD enum hslab_status hslab_manifest_from_operands(struct hslab_pool *pool,
                                                               struct hslab_manifest *manifest,
                                                               struct hslab_names operands,
                                                               const struct hslab_view *view,
                                                               struct hslab_error *err);

/*
 * Add the options of one stage of a pipe to the manifest that it has been handed. path is the
 * stage's --path, or NULL.
 */
HSLAB_NODISCARD enum hslab_status hslab_manifest_add_stage(struct hslab_pool *pool,
                                                           struct hslab_manifest *manifest,
                                                           const struct hslab_view *stage,
                                                           const char *path,
                                                           struct hslab_error *err);
