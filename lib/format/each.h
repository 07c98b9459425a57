/* Several operands as one table, for formats whose reader opens one file at a time. */
#pragma once

#include "format/format.h"

/*
 * Call open for each of a manifest's sources by itself, and concatenate the tables. Columns are
 * matched by name and widened as needed; see table/concatenate.h.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_open_each(struct hslab_table *table,
                                                        struct hslab_manifest *manifest,
                                                        hslab_table_opener *open,
                                                        struct hslab_error *err);
