/* Private to trace.c: moving particles through the blocks that one rank has loaded, in threads. */
#pragma once

#include "mesh/sample/sample.h"
#include "particle/trace.h"

/* A point in the middle of a step. */
struct hslab_particle {
    struct hslab_vertex start; /* where the step began */
    size_t stage;              /* the next one to take, from 0 */
    double velocity_sum[3];    /* of the stages so far, with weights 1, 2, 2 and 1 */
    double place[3];           /* where the next stage samples, as hslab_mesh_place() gives it */
    size_t block;              /* of that place */
};

struct hslab_flow {
    struct hslab_trace_params params;
    struct hslab_mesh *mesh;
    struct hslab_lookup **lookups; /* by block: a lookup for each field, or NULL if not loaded */
    size_t threads;
};

/* Append a vertex to a list, which grows in pool. */
HSLAB_NODISCARD enum hslab_status hslab_add_vertex(struct hslab_pool *pool,
                                                   struct hslab_vertices *list,
                                                   const struct hslab_vertex *vertex,
                                                   struct hslab_error *err);

/*
 * Move each of n particles until it stops, as its start.stop then tells, or needs a block that is
 * not loaded. Unless passed is NULL, append to it the vertices that they leave behind, in any
 * order.
 */
HSLAB_NODISCARD enum hslab_status hslab_follow(struct hslab_pool *pool,
                                               struct hslab_vertices *passed,
                                               const struct hslab_flow *flow,
                                               struct hslab_particle *particles, size_t n,
                                               struct hslab_error *err);
