/*
 * The attributes of a merge: of the root, of each product and of each column. It has every
 * attribute that any source has. Where the sources differ, the attribute lists their values, in
 * order of their lowest events; so it does for a total, such as n_events, even if they are equal.
 * Units that differ are refused.
 */
#pragma once

#include "events/index/index.h"

/* Set index->attributes, and those of each product's rows, whose tables have been opened. */
HSLAB_NODISCARD enum hslab_status hslab_merge_event_attributes(struct hslab_event_index *index,
                                                               struct hslab_error *err);

/* If a list has PyTables' attribute for the length of a table, set it. */
HSLAB_NODISCARD enum hslab_status hslab_set_row_count_attribute(struct hslab_pool *pool,
                                                                struct hslab_attributes *list,
                                                                size_t rows,
                                                                struct hslab_error *err);
