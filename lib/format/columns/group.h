/*
 * An HDF5 group, or a list of records, as a table with its meaning.
 *
 * The columns are the group's datasets, and those in its subgroups that have as many rows, which
 * are named by their paths. A scalar that is a number becomes a constant. Whatever else the group
 * holds is listed among the table's inferences, as left out.
 */
#pragma once

#include "format/cf.h"
#include "table/table.h"

#define HSLAB_LEFT_OUT "left out" /* the name of those inferences */

/*
 * Fill in a table, which has only its pool and name. A group with no datasets of its own gives no
 * columns, unless hslab wrote it. The path of the origin has to last as long as the table.
 */
HSLAB_NODISCARD enum hslab_status hslab_open_group(struct hslab_table *table,
                                                   struct hslab_origin origin,
                                                   enum hslab_convention convention,
                                                   struct hslab_error *err);
