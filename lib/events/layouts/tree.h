/*
 * What the writer and the reader of the tree layout share. A tree has nested groups for run,
 * subrun, event and module. Each extent of a product is a dataset of its own there, with a record
 * for each row.
 */
#pragma once

#include "events/keys.h"
#include "io/hdf5/paths.h"

/* The path of the dataset with a product's rows for a key, in pool. Returns NULL on failure. */
HSLAB_NODISCARD const char *hslab_tree_path(struct hslab_pool *pool,
                                            const struct hslab_event_key *key, const char *product,
                                            struct hslab_error *err);
