/* How many rows to work on together, when they may be wide. */
#pragma once

#include "table/table.h"

/* The most bytes in a batch of wide rows, unless one row has more. */
#define HSLAB_BATCH_BYTES (2 * HSLAB_MIB)

/* HSLAB_BATCH, or fewer if each row has so many bytes that they would take too much memory. */
static inline size_t hslab_batch_rows(size_t row_bytes)
{
    const size_t fitting = HSLAB_BATCH_BYTES / hslab_max(row_bytes, 1);
    return hslab_min(hslab_max(fitting, 1), HSLAB_BATCH);
}
