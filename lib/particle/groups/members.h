/* Reading the members of halos from a labelled table. */
#pragma once

#include "table/positions.h"

/* Columns as the user named them. Each is NULL to take the one that has the role. */
struct hslab_member_names {
    const char *label;
    const char *position;
    const char *velocity;
    const char *mass;
    const char *id;
};

/* The columns that were found. */
struct hslab_member_columns {
    struct hslab_column label;
    struct hslab_positions positions;
    struct hslab_positions velocities; /* all zero if the table has none */
    struct hslab_column mass;          /* with no name if the table has none: each mass is then 1 */
    struct hslab_column id;            /* the rows' numbers if the table has none */
};

struct hslab_member {
    int64_t label;
    uint64_t id; /* its first bytes hold a value of the id column's own type */
    double mass;
    double x[3]; /* 0 along an unused axis */
    double v[3]; /* likewise */
};

struct hslab_members {
    struct hslab_member *items;
    uint64_t *keys; /* one for each, which sorts as its label does */
    size_t count;
};

HSLAB_NODISCARD enum hslab_status hslab_find_member_columns(struct hslab_member_columns *columns,
                                                            struct hslab_table *table,
                                                            const struct hslab_member_names *names,
                                                            struct hslab_error *err);

/* Read, into pool, those of a range of rows whose label is neither -1 nor missing. */
HSLAB_NODISCARD enum hslab_status hslab_read_members(struct hslab_pool *pool,
                                                     struct hslab_members *members,
                                                     struct hslab_member_columns *columns,
                                                     struct hslab_range rows,
                                                     struct hslab_error *err);
