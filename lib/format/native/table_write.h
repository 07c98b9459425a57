/* The writer of tables: an HDF5 file with a dataset for each column. See hslab-formats(5). */
#pragma once

#include "pipe/result.h"
#include "table/table.h"

/* Have main write the chosen columns of the rows that pass the table's filter. */
struct hslab_result hslab_table_result(struct hslab_table *table);
