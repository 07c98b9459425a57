/* Narrowing a table to some ranges of its rows. */
#pragma once

#include "table/table.h"

/*
 * Make a table consist of count ranges of its rows, in the order given. ranges has to last as long
 * as the table.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_slice(struct hslab_table *table,
                                                    const struct hslab_range *ranges, size_t count,
                                                    struct hslab_error *err);
