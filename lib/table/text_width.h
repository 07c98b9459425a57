/*
 * A column of text has one width, which for HDF5's strings of variable length is found by reading
 * them all. So a table that has just been opened leaves such columns unmeasured. One rank measures
 * those that the job may use, and the others take their widths from it.
 */
#pragma once

#include "pipe/view.h"
#include "table/table.h"

/*
 * Measure the columns whose names occur in a view or in its naming_line, and mark the others as
 * unreadable. If view is NULL, or has no such line, measure all.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_measure_text(struct hslab_table *table,
                                                           const struct hslab_view *view,
                                                           struct hslab_error *err);

/* For a table that has been opened again: take the widths that were measured the first time. */
void hslab_table_copy_text_widths(struct hslab_table *table, const struct hslab_table *measured);
