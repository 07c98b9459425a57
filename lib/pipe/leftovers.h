/* What killed jobs leave behind: unfinished outputs, and scratch files that no stage consumed. */
#pragma once

#include "base/names.h"

/*
 * List those in a directory that have not changed for some seconds, in an order in which
 * hslab_remove() can take them. A file counts only if it shows that hslab made it.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_leftovers(struct hslab_pool *pool,
                                                       struct hslab_names *paths,
                                                       const char *directory, double seconds,
                                                       struct hslab_error *err);
