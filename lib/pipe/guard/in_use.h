/*
 * How hslab clean tells the files of a running job from those of a dead one, on any node.
 *
 * A job holds a lock on the file, which ends with the process however that ends. But a cluster's
 * file system may have no locks, or be mounted so that each node sees only its own. There the job
 * also holds a lease: it keeps the file's time of last access a few minutes in the future.
 */
#pragma once

#include "base/pool.h"

/*
 * Show that a file is in use, under whatever name it gets, until pool is released. One rank is
 * enough. Only a lack of memory is an error: a file that cannot be marked is spared by its age.
 */
HSLAB_NODISCARD enum hslab_status hslab_mark_in_use(struct hslab_pool *pool, const char *path,
                                                    struct hslab_error *err);

bool hslab_is_in_use(const char *path);
