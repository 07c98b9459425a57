/* What killed jobs leave behind: unfinished outputs, and scratch files that no stage consumed. */
#pragma once

#include "base/names.h"

/*
 * Append to paths the leftovers in a directory that have not changed for the given time. A file
 * counts only if its name or content shows that hslab made it, no running job uses it, and no
 * manifest in that directory or the current one names it. Companions come before their main
 * file, which is the order in which to pass them to hslab_remove().
 */
HSLAB_NODISCARD enum hslab_status hslab_find_leftovers(struct hslab_pool *pool,
                                                       struct hslab_names *paths,
                                                       const char *directory, double seconds,
                                                       struct hslab_error *err);
