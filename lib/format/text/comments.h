/* The numbers that the comments above a text table give, such as "#a = 0.5". */
#pragma once

#include "format/lines/layout.h"
#include "table/table.h"

/*
 * Add a constant for each "NAME = NUMBER" or "NAME: NUMBER" in the comments above the first row.
 * A catalogue of Rockstar's also gets its periodic box.
 */
HSLAB_NODISCARD enum hslab_status hslab_read_comment_constants(
    struct hslab_table *table, const struct hslab_text_layout *layout, struct hslab_error *err);
