/* The particles that are near some points, with a row for each pair of a point and a particle. */
#pragma once

#include "particle/near/search.h"

/* Constants of the result, which tell a later tool what its rows cannot. */
#define HSLAB_SEARCH_POINTS "search_points"         /* how many points there were */
#define HSLAB_SEARCH_PAIRS "search_pairs"           /* how many rows it had, before any cut */
#define HSLAB_SEARCH_RADIUS "search_radius"         /* if all had the same, and otherwise 0 */
#define HSLAB_SEARCH_DIMENSIONS "search_dimensions" /* of the positions */
#define HSLAB_MASSES_LEFT_OUT "masses_left_out"     /* 1 if -f left the masses out */

struct hslab_near_params {
    const char *radius;          /* a length, or a column of the points; NULL if nearest is set */
    size_t nearest;              /* how many particles each point takes, or 0 */
    const char *points_position; /* the points' columns, as hslab_positions_find() takes them */
    const char *prefix;          /* for the added columns, or NULL */
    bool bare;                   /* leave out the particles' own columns */
    bool needs_masses;           /* the rows are not alike, even if the table has no masses */
};

/* What decides the columns and constants of the result, besides the particles. */
struct hslab_near_layout {
    const char *prefix;
    bool bare, needs_masses;
    size_t point_count;
    bool has_radii; /* each point has its own */
    double radius;  /* that of all the points, or 0 */
};

struct hslab_near {
    struct hslab_table
        table; /* the result: a streamed table, whose columns hslab-near(1) defines */
    struct hslab_near_layout layout;
    struct hslab_search search;
    struct hslab_near_pairs pairs;
};

/* Find the pairs. Any rank has to be able to read any row of points. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_near(struct hslab_pool *pool, struct hslab_near **result,
                                             const struct hslab_world *world,
                                             struct hslab_table *table, struct hslab_table *points,
                                             const struct hslab_near_params *params, size_t memory,
                                             struct hslab_error *err);

/* Give a table, which has only its pool and name, the result's columns, box and facts. */
HSLAB_NODISCARD enum hslab_status hslab_describe_pairs(struct hslab_table *result,
                                                       const struct hslab_positions *particles,
                                                       const struct hslab_near_layout *layout,
                                                       struct hslab_error *err);
