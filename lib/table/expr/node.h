/*
 * The inside of expressions. A table's expressions form one graph, so a defined field that others
 * use is computed once for each batch. Values are doubles, except that integers which could exceed
 * 2^53 are wide: they have 128 bits.
 */
#pragma once

#include "kernel/kernel.h"
#include "table/table.h"

/* These continue enum hslab_operator. */
enum {
    HSLAB_MODULO = HSLAB_PRODUCT_ERROR + 1,
    HSLAB_FLOOR_DIVIDE,
    HSLAB_BIT_AND,
    HSLAB_BIT_OR,
    HSLAB_CALL,    /* of a function of doubles */
    HSLAB_CONVERT, /* to or from wide */
    HSLAB_ORDER,   /* -1, 0, 1 or NaN, for values that are not both doubles */
    HSLAB_CONSTANT_NODE,
    HSLAB_COLUMN_NODE
};

struct hslab_function {
    const char *name;
    size_t arity;
    enum { HSLAB_GIVES_REAL, HSLAB_KEEPS_INTEGERS, HSLAB_ROUNDS, HSLAB_COMPARES, HSLAB_TESTS } kind;
    int code;
    double (*unary)(double), (*binary)(double, double);
};

struct hslab_node {
    int code;
    const struct hslab_function *function;
    struct hslab_node *in[3];
    struct hslab_column column;
    double real;       /* a constant's value */
    __int128_t whole;  /* the same, if it is wide */
    const char *text;  /* or if it is text */
    size_t text_bytes; /* 0 for numbers */

    bool integer, wide, truth, masked;
    double low, high; /* between which an integer lies */

    size_t batch;       /* for which it has values */
    const void *values; /* in buffer or rows */
    void *buffer;
    struct hslab_rows rows;
};

struct hslab_graph {
    size_t nodes, batch;
};

/* Operators go by their symbols, unary minus by "neg". Ends with a NULL name. */
extern const struct hslab_function hslab_functions[];

/* Each of these is NULL on failure, and so is the result of an argument that is NULL. */
struct hslab_node *hslab_node_real(struct hslab_table *table, double value,
                                   struct hslab_error *err);
struct hslab_node *hslab_node_integer(struct hslab_table *table, __int128_t value,
                                      struct hslab_error *err);
struct hslab_node *hslab_node_text(struct hslab_table *table, const char *text,
                                   struct hslab_error *err);
struct hslab_node *hslab_node_column(struct hslab_table *table, const struct hslab_column *column,
                                     struct hslab_error *err);
struct hslab_node *hslab_node_apply(struct hslab_table *table, const char *function,
                                    struct hslab_node *a, struct hslab_node *b,
                                    struct hslab_node *c, struct hslab_error *err);

/* The same number as a double. */
struct hslab_node *hslab_node_narrow(struct hslab_table *table, struct hslab_node *node,
                                     struct hslab_error *err);
