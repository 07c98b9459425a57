/* Getting the two sides of a comparison into a form that can be compared exactly. */
#pragma once

#include "table/expr/node.h"

/* Replace the two arguments of a comparison by nodes that compare in the same way as doubles. */
HSLAB_NODISCARD enum hslab_status hslab_prepare_comparison(struct hslab_table *table,
                                                           struct hslab_node **sides,
                                                           struct hslab_error *err);
