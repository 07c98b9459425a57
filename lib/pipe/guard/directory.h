/* Listing a directory, and waiting until its entries are on the disk. */
#pragma once

#include "base/names.h"

/* The directory that a path is in, which is "." for a plain name. NULL on failure. */
HSLAB_NODISCARD const char *hslab_directory_of(struct hslab_pool *pool, const char *path,
                                               struct hslab_error *err);

/* Append the path of every entry whose name starts with prefix, which may be empty. */
HSLAB_NODISCARD enum hslab_status hslab_directory_list(struct hslab_pool *pool,
                                                       struct hslab_names *paths,
                                                       const char *directory, const char *prefix,
                                                       struct hslab_error *err);

/* Wait until a file, or the entries of a directory, are on the disk, where that can be asked. */
HSLAB_NODISCARD enum hslab_status hslab_sync_path(const char *path, struct hslab_error *err);
