/*
 * What the simplest terms of an expression stand for, besides columns. Each function that returns a
 * node adds it to the table's graph, and returns NULL on failure.
 */
#pragma once

#include "table/expr/node.h"

/* The number that was typed from start to end, and which strtod() reads as real. */
struct hslab_node *hslab_term_number(struct hslab_table *table, const char *start, const char *end,
                                     double real, struct hslab_error *err);

/* Whether a name is that of a constant that every expression knows, such as pi or true. */
bool hslab_is_builtin(const char *name);
struct hslab_node *hslab_term_builtin(struct hslab_table *table, const char *name,
                                      struct hslab_error *err);

/* @NAME: a number from the header or the parameters of the table's files. */
struct hslab_node *hslab_term_constant(struct hslab_table *table, const char *name,
                                       struct hslab_error *err);

/* cgs(FIELD): a column's values in physical cgs units. */
struct hslab_node *hslab_term_cgs(struct hslab_table *table, const struct hslab_column *column,
                                  struct hslab_error *err);
