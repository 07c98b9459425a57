/*
 * Following points along a mesh's velocity field, by fourth-order Runge-Kutta.
 *
 * Each of a step's four stages takes the velocity from the finest block at the stage's own point,
 * so a path does not depend on blocks or ranks. The blocks are shared among the ranks. A particle
 * goes on for as long as its rank has the blocks that it needs loaded, and is then sent to the
 * owner of the next one. Such rounds repeat until every particle has stopped.
 *
 * In a jet, a few blocks have nearly all the particles. A round that would overload a rank sorts
 * the particles by block instead, and gives each rank an equal stretch, whoever owns the blocks.
 */
#pragma once

#include "mesh/mesh.h"
#include "par/collective.h"
#include "table/positions.h"

/* Why a path ends. */
enum hslab_stop {
    HSLAB_STOP_MOVING,      /* it does not end at this vertex */
    HSLAB_STOP_DONE,        /* all its steps have been taken */
    HSLAB_STOP_OUTSIDE,     /* it has left the mesh, or the selected part */
    HSLAB_STOP_NO_POSITION, /* its position is not finite */
    HSLAB_STOP_NO_VELOCITY  /* the velocity is not finite */
};

/* Where a point is after some whole steps. It is sent between ranks, so it has no padding. */
struct hslab_vertex {
    size_t row; /* of the point in its table */
    size_t step;
    size_t stop; /* an enum hslab_stop */
    double x[3];
};

struct hslab_vertices {
    struct hslab_vertex *items;
    size_t count;
};

struct hslab_trace_params {
    /*
     * The numbers of the mesh's fields: a velocity for each axis, and then perhaps a mask that is 0
     * where points have to stop.
     */
    size_t fields[4];
    size_t field_count;

    double dt;
    size_t steps;
    size_t memory; /* the most bytes of blocks that a rank keeps loaded */
};

struct hslab_tracer;

/* Get ready to trace the rows of the positions' table, which has no filter. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_tracer_create(
    struct hslab_pool *pool, struct hslab_tracer **created, const struct hslab_world *world,
    struct hslab_mesh *mesh, struct hslab_positions *positions,
    const struct hslab_trace_params *params, struct hslab_error *err);

/*
 * Trace some of this rank's share of the rows, and give their vertices, in pool and in no
 * particular order: those of every step if paths is true, and otherwise the last. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_trace(struct hslab_pool *pool,
                                              struct hslab_vertices *vertices,
                                              struct hslab_tracer *tracer, struct hslab_range rows,
                                              bool paths, struct hslab_error *err);
