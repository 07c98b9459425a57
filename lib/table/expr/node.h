/*
 * The nodes of expressions. All of a table's expressions form one graph, so a defined column that
 * several others use is computed once for each batch of rows.
 *
 * Numbers are held as doubles. The exception is an integer that could reach 2^53, which a double
 * would round: it is called wide, and held in 128 bits.
 */
#pragma once

#include "table/expr/function.h"
#include "table/table.h"

struct hslab_node {
    int code; /* what it does; see function.h */
    const struct hslab_function *function;
    struct hslab_node *in[HSLAB_MOST_ARGUMENTS]; /* its arguments, then NULLs */
    struct hslab_column column;                  /* what a column node reads */

    /* The value of a constant: as a double, as an integer if it is one, or as text. */
    double real;
    __int128_t whole;
    const char *text;

    /* The type of its values. */
    size_t text_bytes; /* the size of each if they are text, and otherwise 0 */
    bool integer;      /* they are integers, whether or not they are wide */
    bool wide;         /* they are held as __int128_t */
    bool truth;        /* they are the 0 and 1 of a condition */
    bool masked;       /* they come from a column in which NaN stands for a missing value */
    double low, high;  /* bounds on them, if they are integers */

    /* The state of evaluation. */
    size_t batch;           /* the graph's number for the batch that values belongs to */
    const void *values;     /* points into buffer or rows */
    void *buffer;           /* room for HSLAB_BATCH values */
    struct hslab_rows rows; /* what a column node has read */
};

struct hslab_graph {
    size_t nodes; /* how many there are */
    size_t batch; /* counts the batches that have been evaluated */
};

/*
 * The functions that return a node add it to the table's graph. They return NULL on failure, and
 * also if they are given NULL for a node that they need, so a caller can check once after several.
 */

struct hslab_node *hslab_node_real(struct hslab_table *table, double value,
                                   struct hslab_error *err);
struct hslab_node *hslab_node_integer(struct hslab_table *table, __int128_t value,
                                      struct hslab_error *err);
struct hslab_node *hslab_node_text(struct hslab_table *table, const char *text,
                                   struct hslab_error *err);
struct hslab_node *hslab_node_column(struct hslab_table *table, const struct hslab_column *column,
                                     struct hslab_error *err);

/* Apply the function with a name. The arguments beyond its arity are NULL. */
struct hslab_node *hslab_node_apply(struct hslab_table *table, const char *name,
                                    struct hslab_node *a, struct hslab_node *b,
                                    struct hslab_node *c, struct hslab_error *err);

/* The same number, held as a double. Fails for text. */
struct hslab_node *hslab_node_as_double(struct hslab_table *table, struct hslab_node *node,
                                        struct hslab_error *err);

/* Fail if a node's values are text. */
HSLAB_NODISCARD enum hslab_status hslab_node_need_number(const struct hslab_table *table,
                                                         const struct hslab_node *node,
                                                         struct hslab_error *err);
