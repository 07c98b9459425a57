/* Second names for columns. */
#pragma once

#include "table/table.h"

/*
 * For a format's reader: add a column that is not shown, with the values and the meaning of one
 * that the table has. The table must already have its read().
 */
HSLAB_NODISCARD enum hslab_status hslab_table_add_alias(struct hslab_table *table,
                                                        const char *alias, const char *name,
                                                        struct hslab_error *err);
