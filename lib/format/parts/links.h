/* Collecting the files that the links and virtual datasets of an input lead to. */
#pragma once

#include "pipe/sources.h"

/* Record the links of a file, which may be about to go, as links of another too. */
HSLAB_NODISCARD enum hslab_status hslab_copy_links(struct hslab_file *to,
                                                   const struct hslab_file *from,
                                                   struct hslab_error *err);

/*
 * List once, in order of name, each file that any rank has recorded as linked from one of the
 * sources. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_gather_links(struct hslab_pool *pool,
                                                     const struct hslab_world *world,
                                                     const struct hslab_source *sources,
                                                     size_t count, struct hslab_names *linked,
                                                     struct hslab_error *err);
