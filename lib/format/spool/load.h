/*
 * Making events of a spool, so that the layouts can write them as they do those of files.
 *
 * The logs are copied into one scratch file that every rank can read. There each product has its
 * extents and then its columns, with the rows in order of generator, whichever writer logged them
 * and whenever they came. That file is the one source of the events.
 */
#pragma once

#include "events/index/index.h"
#include "format/spool/spool.h"

/*
 * Index a finished spool, whose logs are released. name is for messages. It is an error if two
 * generators have made rows of one product for the same event. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_index_spool(struct hslab_pool *pool,
                                                    struct hslab_event_index *index,
                                                    struct hslab_spool *spool, const char *name,
                                                    const char *key_list, size_t memory,
                                                    struct hslab_error *err);
