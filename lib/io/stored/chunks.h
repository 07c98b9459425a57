/* Reading a chunked dataset, a whole chunk at a time, through the cache of cache.h. */
#pragma once

#include "io/stored/stored.h"

/*
 * Set the chunk shape and the reader of a chunked dataset that is open. creation is its creation
 * property list, and home is the mapped file that it is in.
 */
HSLAB_NODISCARD enum hslab_status hslab_chunks_open(struct hslab_pool *pool,
                                                    struct hslab_stored *stored, hid_t creation,
                                                    const struct hslab_file *home,
                                                    struct hslab_error *err);
