/*
 * Going through the positions of a table in threads. The rows are cut into lanes: consecutive
 * ranges, of which each is visited in order and by one thread at a time. Only the calling thread
 * reads the table, which costs nothing where its values are mapped.
 */
#pragma once

#include "table/positions.h"

#define HSLAB_LANE_BATCH ((size_t)1024)         /* the most rows in one visit */
#define HSLAB_LANE_STEP (64 * HSLAB_LANE_BATCH) /* the most rows of a lane in one step */

/* List the columns that hold some positions, which are one vector or up to 3, and count them. */
size_t hslab_position_columns(const struct hslab_positions *positions,
                              struct hslab_column *columns);

/*
 * Convert up to HSLAB_LANE_BATCH rows of those columns to points, with 0 along an unused axis.
 * values has each column's stored rows, and rows says which of them to take.
 */
void hslab_widen_points(double (*points)[3], const struct hslab_column *columns,
                        size_t column_count, const void *const *values, struct hslab_range rows);

/* Some consecutive rows of a lane. */
struct hslab_lane_batch {
    size_t lane;
    size_t first, count;
    double (*points)[3];   /* as stored, with 0 along an unused axis; a visitor may change them */
    const double *weights; /* NULL if the lanes have no column of weights */
};

/* It runs as a task of hslab_parallel_for(). */
typedef enum hslab_status hslab_lane_visitor(void *context, const struct hslab_lane_batch *batch,
                                             struct hslab_error *err);

struct hslab_lanes {
    size_t count;
    struct hslab_lane {
        struct hslab_range rows;
        bool closed; /* set this to leave the lane out of later visits */

        struct hslab_rows stored[4]; /* private: by column */
    } * items;

    /* Private. The columns are those of the positions, and then perhaps the weights. */
    struct hslab_table *table;
    struct hslab_column columns[4];
    size_t position_columns, column_count;
};

/* How many lanes suit this many rows, if there are so many threads. */
size_t hslab_lane_count(size_t rows, size_t threads);

/* Cut some rows into count lanes. weight may be NULL, or a column with no name. */
HSLAB_NODISCARD enum hslab_status hslab_lanes_start(struct hslab_pool *pool,
                                                    struct hslab_lanes *lanes,
                                                    const struct hslab_positions *positions,
                                                    const struct hslab_column *weight,
                                                    struct hslab_range rows, size_t count,
                                                    struct hslab_error *err);

/*
 * Visit the next few batches of every lane, with a thread for each. *done counts the rows of a lane
 * that have been visited, and starts at 0. The last step brings it to hslab_lane_length().
 */
HSLAB_NODISCARD enum hslab_status hslab_lanes_step(struct hslab_lanes *lanes, size_t *done,
                                                   hslab_lane_visitor *visit, void *context,
                                                   struct hslab_error *err);

/* How many rows the longest lane has. */
static inline size_t hslab_lane_length(const struct hslab_lanes *lanes)
{
    return lanes->items[0].rows.end - lanes->items[0].rows.begin;
}

/* Visit all the rows. */
HSLAB_NODISCARD enum hslab_status hslab_lanes_visit(struct hslab_lanes *lanes,
                                                    hslab_lane_visitor *visit, void *context,
                                                    struct hslab_error *err);
