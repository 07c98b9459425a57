/* Opening a table that is in parts: the operands, or the files of a snapshot. */
#pragma once

#include "format/format.h"

/*
 * Fill in a table, which has only its pool and name, by calling a format's open_part() for each
 * part and merging the results. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_open_parts(const struct hslab_world *world,
                                                         struct hslab_table *table,
                                                         struct hslab_manifest *manifest,
                                                         const struct hslab_format *format,
                                                         struct hslab_error *err);
