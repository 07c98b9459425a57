/* What both ways of joining start from: the keys, the columns to add, and the result's columns. */
#pragma once

#include "table/join/keys.h"

/* Which rows a join gives, in the order of the choices of --how. */
enum hslab_join_kind {
    HSLAB_INNER_JOIN, /* one for each pair of rows that match */
    HSLAB_LEFT_JOIN,  /* those, and one for each left row that matches none */
    HSLAB_SEMI_JOIN,  /* the left rows that match some */
    HSLAB_ANTI_JOIN   /* the left rows that match none */
};

struct hslab_join_params {
    const char *keys; /* comma-separated items, each NAME or LEFT=RIGHT */
    enum hslab_join_kind kind;
    const char *fields; /* the right columns to add, or NULL for those chosen that are not keys */
    const char *prefix; /* of their names, or NULL */
    const char *fill;   /* VALUE or NAME=VALUE,... for unmatched rows, or NULL for missing ones */
};

struct hslab_join_plan {
    enum hslab_join_kind kind;
    struct hslab_table *left, *right;
    struct hslab_join_keys keys;

    /* The right rows, with just the columns to add, in the types that the result has them in. */
    struct hslab_table *added;
    void **fills; /* for a left join: one row of each of those columns */

    /* The left's chosen columns, and then the added ones. It has no rows or stream yet. */
    struct hslab_table *result;
};

/* Make a plan in pool, for two tables that have no filter and are not streamed. */
HSLAB_NODISCARD enum hslab_status hslab_join_plan(
    struct hslab_pool *pool, struct hslab_join_plan **plan, struct hslab_table *left,
    struct hslab_table *right, const struct hslab_join_params *params, struct hslab_error *err);

/* Whether a join adds the right table's columns, and so has a row for each match. */
static inline bool hslab_join_adds_columns(enum hslab_join_kind kind)
{
    return kind == HSLAB_INNER_JOIN || kind == HSLAB_LEFT_JOIN;
}

/* How many rows of the result come from a left row that has some number of matches. */
static inline size_t hslab_join_rows(enum hslab_join_kind kind, size_t matches)
{
    if (matches == 0)
        return kind == HSLAB_LEFT_JOIN || kind == HSLAB_ANTI_JOIN ? 1 : 0;
    if (hslab_join_adds_columns(kind))
        return matches;
    return kind == HSLAB_SEMI_JOIN ? 1 : 0;
}
