/*
 * Writing tables as a user's event file, in the way of NOvA: a group for each table, a dataset for
 * each column, and no index. hslab's own layouts are written by events/layouts/write.h.
 */
#pragma once

#include "events/generate.h"
#include "pipe/result.h"

/* Every rank must be able to read every row. *products must last until the result is written. */
struct hslab_result hslab_product_tables_result(struct hslab_product_tables *products);
