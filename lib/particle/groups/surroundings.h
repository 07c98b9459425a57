/* Reading what hslab_near() has written: the members around each point, and how far it searched. */
#pragma once

#include "table/table.h"

struct hslab_point_surroundings {
    struct hslab_table *table;
    struct hslab_column point, radius;
    struct hslab_column mass;  /* with no name if each mass is 1 */
    struct hslab_column reach; /* each point's search radius; with no name if there is none */
    double common_reach;       /* or else that of them all, or 0 if it is not known */
    double greatest_reach;     /* beyond which a sphere overlaps its own periodic image */
    size_t point_count;        /* with those that have no members, or 0 if it is not known */
    size_t dimensions;
    bool is_cut; /* rows have been left out since the search, so space may only look empty */
};

/*
 * mass is a column, "1", or NULL for the masses if there are any. prefix may be NULL. Apply the
 * table's filter first.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_surroundings(
    struct hslab_point_surroundings *surroundings, struct hslab_table *table, const char *mass,
    const char *prefix, struct hslab_error *err);

/* The consecutive rows of one point. */
struct hslab_point_rows {
    int64_t point;
    struct hslab_range rows;
};

/* Goes through the points. To start, set surroundings, end and read.pool, and zero the rest. */
struct hslab_point_cursor {
    const struct hslab_point_surroundings *surroundings;
    size_t end; /* the first row that has not been gone through */

    struct hslab_rows read;
    struct hslab_range held; /* private: the rows that are in read */
};

/*
 * Give the rows from cursor->end on that have the same point, or as many as lie before limit. Fails
 * if a lower point follows them.
 */
HSLAB_NODISCARD enum hslab_status hslab_next_point(struct hslab_point_cursor *cursor, size_t limit,
                                                   struct hslab_point_rows *found,
                                                   struct hslab_error *err);
