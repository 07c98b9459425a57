/* Reading scattered rows of a column, whose numbers mostly rise or mostly fall. */
#pragma once

#include "table/table.h"

/* In a list of rows, one that is not to be read. */
#define HSLAB_NO_ROW SIZE_MAX

/*
 * Copy row picks[i] of a column to place i of out, for each of n rows. The places of HSLAB_NO_ROW
 * are left as they are. Neighbours in the list that lie within a batch of each other are fetched
 * together, with the rows between them. rows is working memory.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_read_picked(struct hslab_table *table,
                                                          const struct hslab_column *column,
                                                          const size_t *picks, size_t n, void *out,
                                                          struct hslab_rows *rows,
                                                          struct hslab_error *err);
