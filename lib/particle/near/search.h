/* What the searches of near are given, and the pairs of a point and a row that they find. */
#pragma once

#include "par/collective.h"
#include "particle/near/space.h"
#include "pipe/paged.h"

struct hslab_search {
    const struct hslab_world *world;
    struct hslab_space space;
    struct hslab_positions particles;
    struct hslab_positions points; /* any rank can read any row of their table */
    struct hslab_column radii;     /* of the points; it has no name if they all have radius */
    double radius;
    size_t threads;
    size_t memory;
};

/* The columns that are added to a particle's own. The last is there only if the points have radii.
 */
enum {
    HSLAB_PAIR_POINT,
    HSLAB_PAIR_RADIUS,
    HSLAB_PAIR_OFFSET,
    HSLAB_PAIR_REACH,
    HSLAB_PAIR_COLUMNS
};

/* A point, and how far it reaches. */
struct hslab_centre {
    double x[3];   /* within the box */
    double radius; /* NaN if the point has no finite position or no radius, and so finds nothing */
};

/* Read some rows of the points. */
HSLAB_NODISCARD enum hslab_status hslab_read_centres(struct hslab_search *search,
                                                     struct hslab_range rows,
                                                     struct hslab_centre *centres,
                                                     struct hslab_error *err);

/* Some consecutive pairs that a rank holds. A place is the number of a pair among them all. */
struct hslab_pair_run {
    struct hslab_range places;
    struct hslab_range points; /* that those pairs belong to */
    struct hslab_paged starts; /* of size_t: the first place of each of the points, then the end */
    struct hslab_paged rows;   /* of size_t: the particle of each of the pairs */
};

/* The pairs, in order of point and then of row. Every rank has the same number of runs. */
struct hslab_near_pairs {
    size_t total;
    struct hslab_pair_run *runs;
    size_t run_count;
    size_t memory_left; /* for further runs; those that do not fit go into scratch files */
};

/* Append a run, with room for its starts and rows. */
HSLAB_NODISCARD enum hslab_status hslab_pairs_add_run(struct hslab_pool *pool,
                                                      struct hslab_near_pairs *pairs,
                                                      struct hslab_range places,
                                                      struct hslab_range points,
                                                      struct hslab_error *err);
