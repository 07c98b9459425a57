/*
 * Each step is a loop of its own over the whole batch, with hardly a branch. So the processor
 * overlaps the cache misses of many positions, and does not stumble over the lengths of the lists.
 */
#include "particle/near/spheres.h"

#include "table/points/lanes.h"

#define MOST_CANDIDATES ((size_t)2048) /* that are tested together */
#define AHEAD ((size_t)16)             /* how many positions early a list is asked of the memory */

/* Pairs of a sphere and a position that have yet to be tested. */
struct candidates {
    uint32_t spheres[MOST_CANDIDATES + HSLAB_SPARE_ENTRIES];
    uint32_t positions[MOST_CANDIDATES + HSLAB_SPARE_ENTRIES];
};

/* The cell of a grid that holds a position, or 0 if it is outside or is not finite. */
static inline size_t cell_of(const struct hslab_sphere_grid *grid, const double *x)
{
    const double u = (x[0] - grid->low[0]) * grid->scale[0];
    const double v = (x[1] - grid->low[1]) * grid->scale[1];
    const double w = (x[2] - grid->low[2]) * grid->scale[2];
    const int64_t rows = (int64_t)grid->sides[1];
    const int64_t columns = (int64_t)grid->sides[2];
    const bool inside = (u >= 0) & (u < (double)(int64_t)grid->sides[0]) & (v >= 0) &
                        (v < (double)rows) & (w >= 0) & (w < (double)columns);
    if (!inside)
        return 0;
    return grid->first_cell + (size_t)(((int64_t)u * rows + (int64_t)v) * columns + (int64_t)w);
}

static void find_lists(const struct hslab_spheres *index, const double *points, size_t n,
                       struct hslab_sphere_cell *lists)
{
    const struct hslab_sphere_grid top = index->grids[0];
    size_t cells[HSLAB_LANE_BATCH];
    for (size_t i = 0; i < n; i++) {
        cells[i] = cell_of(&top, points + 3 * i);
        __builtin_prefetch(&index->cells[cells[i]]);
    }

    for (size_t i = 0; i < n; i++) {
        struct hslab_sphere_cell cell = index->cells[cells[i]];
        while (cell.count == HSLAB_FINER_GRID)
            cell = index->cells[cell_of(&index->grids[cell.first], points + 3 * i)];
        lists[i] = cell;
    }
}

static void test_candidates(const struct hslab_spheres *index, const double *points,
                            const struct candidates *candidates, size_t n, hslab_hit_taker *take,
                            void *context)
{
    const struct hslab_space space = index->space;
    const struct hslab_sphere *spheres = index->spheres;
    bool inside[HSLAB_LENGTH(candidates->spheres)];
    for (size_t c = 0; c < n; c++) {
        const struct hslab_sphere *sphere = &spheres[candidates->spheres[c]];
        const double *x = points + 3 * (size_t)candidates->positions[c];
        inside[c] = hslab_squared_distance(&space, x, sphere->x) <= sphere->limit;
    }

    /* Every candidate is listed, and the next one overwrites it if it is outside. */
    struct hslab_hit hits[HSLAB_LENGTH(candidates->spheres)];
    size_t count = 0;
    for (size_t c = 0; c < n; c++) {
        hits[count] = (struct hslab_hit){candidates->spheres[c], candidates->positions[c]};
        count += inside[c] ? 1 : 0;
    }
    if (count > 0)
        take(context, hits, count);
}

void hslab_spheres_find(const struct hslab_spheres *index, const double *points, size_t n,
                        hslab_hit_taker *take, void *context)
{
    if (index->grid_count == 0)
        return;
    struct hslab_sphere_cell lists[HSLAB_LANE_BATCH];
    find_lists(index, points, n, lists);

    struct candidates candidates;
    size_t count = 0;
    for (uint32_t i = 0; i < n; i++) {
        const uint32_t *coming = index->entries + lists[hslab_min(i + AHEAD, n - 1)].first;
        __builtin_prefetch(coming);
        __builtin_prefetch(coming + HSLAB_SPARE_ENTRIES - 1);

        /* A fixed number of entries is copied at a time, and only those in the list are kept. */
        const uint32_t *entries = index->entries + lists[i].first;
        size_t left = lists[i].count;
        do {
            memcpy(candidates.spheres + count, entries, HSLAB_SPARE_ENTRIES * sizeof *entries);
            for (size_t k = 0; k < HSLAB_SPARE_ENTRIES; k++)
                candidates.positions[count + k] = i;
            const size_t kept = hslab_min(left, HSLAB_SPARE_ENTRIES);
            count += kept;
            entries += kept;
            left -= kept;

            if (count >= MOST_CANDIDATES) {
                test_candidates(index, points, &candidates, count, take, context);
                count = 0;
            }
        } while (left > 0);
    }
    test_candidates(index, points, &candidates, count, take, context);
}
