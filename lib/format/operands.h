/* From what a user types to a manifest that is ready to open. */
#pragma once

#include "par/world.h"
#include "pipe/manifest.h"

/*
 * Describe operands as a manifest. Each is FILE, FILE:/PATH, the directory of a simulation's
 * output, a saved manifest, or "-" for text on standard input. view has the options that were given
 * with them. Each operand is looked at by one rank. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_operands(
    struct hslab_pool *pool, const struct hslab_world *world, struct hslab_manifest *manifest,
    struct hslab_names operands, const struct hslab_view *view, struct hslab_error *err);

/* Add one use of a format's option to a view. It replaces any earlier use, or narrows that. */
HSLAB_NODISCARD enum hslab_status hslab_add_format_option(struct hslab_pool *pool,
                                                          struct hslab_view *view, const char *name,
                                                          const char *value,
                                                          struct hslab_error *err);

/*
 * Add the options of one stage of a pipe to the manifest that it has been handed. path is the
 * stage's --path, or NULL. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_manifest_add_stage(struct hslab_pool *pool,
                                                           struct hslab_manifest *manifest,
                                                           const struct hslab_view *stage,
                                                           const char *path,
                                                           struct hslab_error *err);
