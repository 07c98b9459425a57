/*
 * Finding the one description that fits a column in all the parts of a table. Apart from which
 * files a conflict names, the outcome does not depend on the order of the parts.
 */
#pragma once

#include "table/table.h"

/* A column as one part has it. */
struct hslab_part_column {
    const char *part; /* its name, for messages */
    const struct hslab_column *column;
};

/*
 * Set *merged from one or more parts' columns. If they cannot be joined without loss, that is no
 * error, but sets merged->conflict.
 *
 * Integers beside floats become float64, and signed beside unsigned ones a type that has the range
 * of both, unless strict makes these conflicts. Where no type has, convert.h checks each value.
 */
HSLAB_NODISCARD enum hslab_status hslab_merge_column(struct hslab_pool *pool,
                                                     struct hslab_column *merged,
                                                     const struct hslab_part_column *parts,
                                                     size_t count, bool strict,
                                                     struct hslab_error *err);
