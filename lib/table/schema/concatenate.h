/*
 * The one merge: several tables as one, with the rows of each part after those of the last.
 *
 * Columns are matched by name, and each gets a type that has the values of all the parts; see
 * merge_column.h. Whatever the parts disagree on, be it a column, a constant or the box, is marked
 * with a conflict that names two of them, and is an error only if it is used. Parts with no rows
 * are ignored, since their types are often guesses.
 */
#pragma once

#include "table/table.h"

/*
 * Fill in a table, which has only its pool and name, from one or more parts. The array of parts has
 * to last as long as the table. Each part with rows is left with its own columns chosen, in the
 * table's order; where it lacks one, the name is NULL.
 *
 * If strict is true, a column must have one kind of type, and a conflict in any is an error at
 * once.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_concatenate(struct hslab_table *table,
                                                          struct hslab_table *const *parts,
                                                          size_t count, bool strict,
                                                          struct hslab_error *err);
