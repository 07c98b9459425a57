/* The nodes of expressions keep their latest values, so each thread needs nodes of its own. */
#pragma once

#include "table/table.h"

/* Copy a table into pool, with its lists of columns and all its expressions, but not its reader. */
HSLAB_NODISCARD enum hslab_status hslab_table_copy_for_thread(struct hslab_pool *pool,
                                                              struct hslab_table *copy,
                                                              const struct hslab_table *table,
                                                              struct hslab_error *err);
