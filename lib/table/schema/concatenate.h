/*
 * Several tables as one, with the rows of each part after those of the last. A column gets the
 * widest type that it has in any part, and the values of the other parts are converted as they are
 * read. Parts with no rows are ignored, since their types are often guesses.
 *
 * The joined table starts with only its pool and name. The array of parts has to last as long.
 */
#pragma once

#include "table/table.h"

/*
 * Join one or more parts, matching their columns by name. The first part with rows gives the order
 * of the columns, and each part with rows is left with its own chosen in that order. A column of
 * integers in one part and of floats in another becomes float64, unless strict refuses that.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_concatenate(struct hslab_table *table,
                                                          struct hslab_table *const *parts,
                                                          size_t count, bool strict,
                                                          struct hslab_error *err);

/*
 * The same for a caller that has matched the columns itself: the table already has its columns, and
 * chosen column c of every part has the same components and kind of type as the table's column c.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_concatenate_matched(struct hslab_table *table,
                                                                  struct hslab_table *const *parts,
                                                                  size_t count,
                                                                  struct hslab_error *err);
