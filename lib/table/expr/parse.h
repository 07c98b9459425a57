/* The syntax of expressions. */
#pragma once

#include "table/table.h"

/* Add the nodes of a whole text to a table's graph, and return the top one. NULL on failure. */
HSLAB_NODISCARD struct hslab_node *hslab_parse_expression(struct hslab_table *table,
                                                          const char *text,
                                                          struct hslab_error *err);

/* Return the NAME of NAME=EXPRESSION, in pool, and point *expression past the =. NULL on failure.
 */
HSLAB_NODISCARD const char *hslab_parse_definition(struct hslab_pool *pool, const char *text,
                                                   const char **expression,
                                                   struct hslab_error *err);

/* Whether a text is no more than the name of a readable column or component. If so, set *column. */
bool hslab_parse_lone_column(struct hslab_table *table, const char *text,
                             struct hslab_column *column);
