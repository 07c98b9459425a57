/*
 * The nodes of expressions. All of a table's expressions form one graph, so a defined column that
 * several others use is computed once for each batch of rows.
 *
 * Numbers are held as doubles. The exception is an integer that could reach 2^53, which a double
 * would round: it is called wide, and held in 128 bits. A missing value is NaN among doubles, and
 * HSLAB_WIDE_MISSING among wide integers.
 */
#pragma once

#include "table/expr/function.h"
#include "table/table.h"

/* No wide integer comes near this, since arithmetic fails long before. */
#define HSLAB_WIDE_MISSING ((__int128_t)((__uint128_t)1 << 127))

/* From here up, a double does not hold every integer. */
#define HSLAB_FIRST_INEXACT 0x1p53

struct hslab_node {
    int code; /* what it does; see function.h */
    const struct hslab_function *function;
    struct hslab_node *in[HSLAB_MOST_ARGUMENTS]; /* its arguments, then NULLs */
    struct hslab_column column;                  /* what a column node reads */

    /*
     * The value of a constant: as a double, as an integer if it is one, or as text. A real number
     * that was typed with more digits than a double has, as 9007199254740993.0, has whole too.
     */
    double real;
    __int128_t whole;
    const char *text;

    /* The type of its values. */
    size_t text_bytes; /* the size of each if they are text, and otherwise 0 */
    bool integer;      /* they are integers, whether or not they are wide */
    bool wide;         /* they are held as __int128_t */
    bool truth;        /* they are the 0 and 1 of a condition */
    bool masked;       /* some of them may be missing */
    bool in_cgs;       /* they are what cgs() gives */
    double low, high;  /* bounds on them, if they are integers */

    /* The state of evaluation. */
    size_t batch;           /* the graph's number for the batch that values belongs to */
    const void *values;     /* points into buffer or rows */
    void *buffer;           /* room for HSLAB_BATCH values */
    struct hslab_rows rows; /* what a column node has read */
};

struct hslab_graph {
    size_t nodes;        /* how many there are */
    size_t batch;        /* counts the batches that have been evaluated */
    size_t longest_text; /* the bytes of a value in the widest column of text that a node reads */
};

static inline bool hslab_is_constant_number(const struct hslab_node *node)
{
    return node->code == HSLAB_CONSTANT_NODE && !node->text;
}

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

/* A copy of a node that the caller has filled in. */
struct hslab_node *hslab_node_add(struct hslab_table *table, struct hslab_node node,
                                  struct hslab_error *err);

/* The same integer, held as a wide one. */
struct hslab_node *hslab_node_as_wide(struct hslab_table *table, struct hslab_node *node,
                                      struct hslab_error *err);

/* The same number, held as a double. Fails for text. */
struct hslab_node *hslab_node_as_double(struct hslab_table *table, struct hslab_node *node,
                                        struct hslab_error *err);

/* Fail if a node's values are text. */
HSLAB_NODISCARD enum hslab_status hslab_node_need_number(const struct hslab_table *table,
                                                         const struct hslab_node *node,
                                                         struct hslab_error *err);
