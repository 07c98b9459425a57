/* What a view adds to a table whose rows have positions. A mesh's table has these already. */
#pragma once

#include "pipe/view.h"
#include "table/table.h"

/*
 * Add the derived column radius, if the table has positions and no such column, and no step defines
 * one. Call it before each step of the view, since a step can define the positions or use radius.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_offer_radius(struct hslab_table *table,
                                                           const struct hslab_view *view,
                                                           struct hslab_error *err);

/*
 * Call this after the last step. It offers radius once more, gives roles to the columns that the
 * user has named for them, and records how many rows there are before the filter; see
 * points/uncut.h.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_finish_points(struct hslab_table *table,
                                                            const struct hslab_view *view,
                                                            struct hslab_error *err);
