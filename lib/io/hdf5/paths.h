/* The names and paths of objects in HDF5 files. Each function returns NULL on failure. */
#pragma once

#include "base/names.h"

/*
 * HDF5 gives a slash, and a name that is a lone dot, a meaning. They are stored as %2F and %2E. A
 * percent sign that would read as the start of %2F, %2E or %25 is stored as %25.
 */
HSLAB_NODISCARD const char *hslab_h5_escape(struct hslab_pool *pool, const char *name,
                                            struct hslab_error *err);
HSLAB_NODISCARD const char *hslab_h5_unescape(struct hslab_pool *pool, const char *name,
                                              struct hslab_error *err);

/* group/name, with one slash between. */
HSLAB_NODISCARD const char *hslab_h5_join(struct hslab_pool *pool, const char *group,
                                          const char *name, struct hslab_error *err);

/* group/name, with the name escaped. */
HSLAB_NODISCARD const char *hslab_h5_member_path(struct hslab_pool *pool, const char *group,
                                                 const char *name, struct hslab_error *err);
