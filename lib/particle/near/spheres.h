/*
 * An index of spheres, which finds those that hold a position. It is a grid whose cells each list
 * the spheres that reach into them. A cell with a long list has a finer grid of its own instead,
 * where that shortens the lists.
 */
#pragma once

#include "particle/near/search.h"

/* The least memory that an index has to be allowed for each sphere. */
#define HSLAB_SPHERE_BYTES ((size_t)256)

struct hslab_spheres {
    struct hslab_space space;
    struct hslab_sphere {
        double x[3];
        double limit; /* the greatest squared distance that is inside */
    } * spheres;

    struct hslab_sphere_grid {
        double low[3];
        double scale[3]; /* cells per length */
        size_t sides[3]; /* cells along each axis */
        size_t first_cell;
    } * grids;
    size_t grid_count;

    /* Cell 0 is empty, and stands for the outside of any grid. */
    struct hslab_sphere_cell {
        uint32_t first; /* in entries or, if count is HSLAB_FINER_GRID, in grids */
        uint32_t count;
    } * cells;
    uint32_t *entries; /* the cells' lists; HSLAB_SPARE_ENTRIES more can be read past any list */
};

#define HSLAB_FINER_GRID UINT32_MAX
#define HSLAB_SPARE_ENTRIES ((size_t)8)

/* Index n centres, in about so many bytes. */
HSLAB_NODISCARD enum hslab_status hslab_spheres_index(struct hslab_pool *pool,
                                                      struct hslab_spheres *index,
                                                      const struct hslab_space *space,
                                                      const struct hslab_centre *centres, size_t n,
                                                      size_t memory, struct hslab_error *err);

/* A position that is in a sphere. */
struct hslab_hit {
    uint32_t sphere;
    uint32_t position;
};

typedef void hslab_hit_taker(void *context, const struct hslab_hit *hits, size_t n);

/*
 * Find the spheres around each of up to HSLAB_LANE_BATCH positions in the box. The hits are handed
 * over some at a time, in order of position. Several threads may call this at once.
 */
void hslab_spheres_find(const struct hslab_spheres *index, const double *points, size_t n,
                        hslab_hit_taker *take, void *context);
