/*
 * The sharded layout: a main file with the index and with external links, and shards that hold the
 * products, many to many. See hslab-formats(5).
 */
#pragma once

#include "events/events.h"
#include "store/output.h"
#include "table/readers.h"

#define HSLAB_MAX_SHARDS 100000

/* Reads FILE:/PRODUCT, or only its rows for the view's events. */
extern const struct hslab_table_reader hslab_product_reader;

/* Write events as a set of shards files. Their content does not depend on the ranks. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_sharded(struct hslab_output *out,
                                                      struct hslab_events *events, size_t shards,
                                                      struct hslab_error *err);
