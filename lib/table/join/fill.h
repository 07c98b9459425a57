/* What the added columns of a left join hold in the rows that match nothing. */
#pragma once

#include "table/table.h"

/*
 * Point *value at one row of a column, in pool, with each component set to the value that text
 * spells, or missing if text is NULL. If the column cannot hold that value, it is changed into one
 * that can; schema/convert.h then converts its own values.
 */
HSLAB_NODISCARD enum hslab_status hslab_fill_value(struct hslab_pool *pool,
                                                   struct hslab_column *column, const char *text,
                                                   void **value, struct hslab_error *err);
