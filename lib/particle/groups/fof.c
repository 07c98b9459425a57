/*
 * Space is cut into small cells (see friends.h), and the planes of cells across the longest axis
 * are gathered into slabs of about equal numbers of points. Each slab goes to one rank, which
 * searches it alone.
 *
 * Two kinds of copy make that enough. A point near a lower periodic wall is copied beyond the upper
 * one, so that no later step has to wrap. And a slab gets copies of the points just beyond its end.
 * A point and its copies have the same row, which in the end joins the groups that were found in
 * different slabs or at different walls.
 */
#include "particle/groups/fof.h"

#include "par/blocks/routing.h"
#include "par/splitters.h"
#include "particle/groups/friends.h"
#include "table/positions.h"

/* A rank has several slabs of about this many points, so that each stays in the cache. */
#define SLAB_POINTS ((size_t)1 << 17)
/* Unless they would be thinner than this on average, for then too many points would be copied. */
#define FEWEST_PLANES 32

/* The square of a linking length between these neither overflows nor underflows. */
#define SHORTEST_LINK 1e-150
#define LONGEST_LINK 1e150

/* Cells are this much smaller than they could be, which allows for rounding. */
#define CELL_SHRINKAGE 0.999
/* Cells beyond the box, for rounding and for the copies past a periodic wall. */
#define EXTRA_CELLS 4

struct search {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_positions positions;
    struct hslab_range rows; /* this rank's */

    /* The search has its own order of axes, which starts with the longest. */
    size_t axes[3];   /* the table's axis for each of the search's */
    double period[3]; /* along the search's axes, or 0 */
    struct hslab_cell_grid grid;
    struct hslab_blocks slabs;

    /* First those of this rank's rows that have a finite position, and then their copies. */
    struct hslab_point *points;
    uint32_t *destinations; /* the slab of each */
    size_t original_count;
    size_t count;
    size_t capacity;
};

static double mean_spacing(const struct hslab_positions *positions, const struct hslab_bounds *box)
{
    double volume = 1 / (double)hslab_max(positions->table->rows, 1); /* for each point */
    for (size_t axis = 0; axis < positions->dimensions; axis++)
        volume *= box->high[axis] - box->low[axis];
    if (positions->dimensions == 3)
        return cbrt(volume);
    if (positions->dimensions == 2)
        return sqrt(volume);
    return volume;
}

static enum hslab_status choose_link(struct search *search, const struct hslab_bounds *box,
                                     const struct hslab_fof_params *params, struct hslab_error *err)
{
    const struct hslab_table *table = search->positions.table;
    if (!(params->link > 0 && params->link < LONGEST_LINK))
        return hslab_misuse(err, "%s needs a number above 0, not %g",
                            params->relative ? "--fof" : "--link", params->link);

    double link = params->link;
    if (params->relative)
        link *= mean_spacing(&search->positions, box);
    if (table->rows < 2) {
        /* There is no pair, so any length that passes the checks will do. */
        const double width = box->high[0] - box->low[0];
        link = 1e-3 * (width > 0 ? width : 1);
    }

    if (!(link > SHORTEST_LINK && link < LONGEST_LINK))
        return hslab_fail(
            err, "%s: its points fill no volume to take a linking length from; give --link",
            table->name);
    for (size_t axis = 0; axis < search->positions.dimensions; axis++) {
        if (table->period[axis] > 0 && link >= table->period[axis] / 2)
            return hslab_fail(err, "%s: a linking length of %g is half its box, %g, or more",
                              table->name, link, table->period[axis]);
    }
    search->grid.link = link;
    return HSLAB_OK;
}

/* Choose the order of the axes, and cells whose diagonal is just under the linking length. */
static enum hslab_status make_grid(struct search *search, const struct hslab_bounds *box,
                                   struct hslab_error *err)
{
    const struct hslab_table *table = search->positions.table;
    const size_t dimensions = search->positions.dimensions;
    struct hslab_cell_grid *grid = &search->grid;
    size_t longest = 0;
    for (size_t axis = 1; axis < 3; axis++) {
        if (box->high[axis] - box->low[axis] > box->high[longest] - box->low[longest])
            longest = axis;
    }

    grid->scale = sqrt((double)dimensions) / (CELL_SHRINKAGE * grid->link);
    for (size_t k = 0; k < 3; k++) {
        const size_t axis = (longest + k) % 3;
        const double length = box->high[axis] - box->low[axis];
        const double cells = length * grid->scale + EXTRA_CELLS;
        if (!(cells < HSLAB_MOST_CELLS))
            return hslab_fail(err,
                              "%s: its points span %g, which is too many linking lengths of %g",
                              table->name, length, grid->link);
        search->axes[k] = axis;
        search->period[k] = axis < dimensions ? table->period[axis] : 0;
        grid->low[k] = box->low[axis];
        grid->cells[k] = (uint64_t)cells;
    }
    return HSLAB_OK;
}

/* Read this rank's points, wrapped into the box, and mark the rows that have no finite position. */
static enum hslab_status load_points(struct search *search, bool *no_position,
                                     struct hslab_error *err)
{
    const size_t dimensions = search->positions.dimensions;
    const struct hslab_range rows = search->rows;
    search->capacity = 2 * (rows.end - rows.begin); /* usually enough for the copies too */
    if (HSLAB_BULK(search->pool, search->points, search->capacity, err))
        return HSLAB_FAILED;

    double batch[3 * HSLAB_BATCH];
    for (size_t first = rows.begin; first < rows.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(rows.end - first, HSLAB_BATCH);
        if (hslab_positions_read(&search->positions, first, n, batch, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            const double *x = batch + i * dimensions;
            struct hslab_point *point = &search->points[search->count];
            point->row = first + i;
#pragma GCC unroll 3
            for (size_t k = 0; k < 3; k++) {
                const size_t axis = search->axes[k];
                point->x[k] = axis < dimensions ? hslab_wrapped(x[axis], search->period[k]) : 0;
            }
            const bool finite = hslab_is_finite_point(point->x, 3);
            no_position[first + i - rows.begin] = !finite;
            if (finite)
                search->count++;
        }
    }
    search->original_count = search->count;
    return HSLAB_OK;
}

static inline enum hslab_status add_copy(struct search *search, struct hslab_point point,
                                         struct hslab_error *err)
{
    if (search->count == search->capacity) {
        const struct hslab_point *old = search->points;
        search->capacity *= 2;
        if (HSLAB_BULK(search->pool, search->points, search->capacity, err))
            return HSLAB_FAILED;
        memcpy(search->points, old, search->count * sizeof *old);
    }
    search->points[search->count++] = point;
    return HSLAB_OK;
}

/* Copy the points near lower periodic walls beyond the upper ones. A corner makes seven copies. */
static enum hslab_status copy_across_walls(struct search *search, struct hslab_error *err)
{
    for (size_t i = 0; i < search->original_count; i++) {
        unsigned near_walls = 0; /* a bit for each axis */
        for (unsigned k = 0; k < 3; k++) {
            if (search->points[i].x[k] <= search->grid.link && search->period[k] > 0)
                near_walls |= 1U << k;
        }

        /* Go through every subset of those walls but the empty one. */
        for (unsigned walls = near_walls; walls != 0; walls = (walls - 1) & near_walls) {
            struct hslab_point image = search->points[i];
            for (unsigned k = 0; k < 3; k++) {
                if (walls & (1U << k))
                    image.x[k] += search->period[k];
            }
            if (add_copy(search, image, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* The nearest slab before another that has planes, or else slab 0. */
static uint32_t previous_slab(const uint64_t *ends, uint32_t slab)
{
    slab--;
    while (slab > 0 && ends[slab - 1] == ends[slab])
        slab--;
    return slab;
}

/*
 * Give each point its slab, and copy it to every earlier slab that may hold a friend of it. planes
 * has the plane of each point so far.
 */
static enum hslab_status assign_slabs(struct search *search,
                                      const struct hslab_splitters *splitters,
                                      const struct hslab_keys *planes, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = planes->n;
    uint32_t *slabs;
    if (HSLAB_BULK(&local, slabs, n, err))
        return HSLAB_FAILED;
    hslab_splitters_classify(splitters, planes, slabs);

    const uint64_t *ends = splitters->leading; /* by slab: the first plane after it */
    uint32_t *copy_slabs = NULL;
    for (size_t i = 0; i < n; i++) {
        const uint64_t plane = planes->words[0][i];
        uint32_t slab = slabs[i];
        while (slab > 0 && plane < ends[slab - 1] + HSLAB_FRIEND_REACH) {
            slab = previous_slab(ends, slab);
            const size_t copy = search->count - n;
            if (HSLAB_GROW(&local, copy_slabs, copy, err) ||
                add_copy(search, search->points[i], err))
                return HSLAB_FAILED;
            copy_slabs[copy] = slab;
        }
    }

    if (HSLAB_BULK(search->pool, search->destinations, search->count, err))
        return HSLAB_FAILED;
    memcpy(search->destinations, slabs, n * sizeof *slabs);
    if (copy_slabs)
        memcpy(search->destinations + n, copy_slabs, (search->count - n) * sizeof *copy_slabs);
    return HSLAB_OK;
}

/* Choose the slabs from a sample of the points' planes, and the slab of each point. Collective. */
static enum hslab_status divide_into_slabs(struct search *search, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = search->world;
    const size_t wanted = hslab_min(search->positions.table->rows / SLAB_POINTS,
                                    search->grid.cells[0] / FEWEST_PLANES);
    if (hslab_blocks_create(search->pool, &search->slabs, world, wanted / world->size + 1, err))
        return HSLAB_FAILED;

    uint64_t *planes;
    enum hslab_status status = HSLAB_BULK(&local, planes, search->count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < search->count; i++)
        planes[i] = hslab_cell_of(&search->grid, search->points[i].x, 0);

    size_t total;
    const struct hslab_range mine = hslab_rank_range(world, search->count, &total);
    const uint64_t *const words[] = {planes};
    const struct hslab_keys keys = {
        .words = words,
        .word_count = 1,
        .first_row = mine.begin,
        .n = search->count,
        .ties = HSLAB_TIES_TOGETHER,
    };
    struct hslab_splitters splitters = {
        .pool = &local,
        .rows = total,
        .buckets = search->slabs.count,
        .word_count = 1,
    };
    status = hslab_splitters_sample(&splitters, &keys, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_splitters_choose(&splitters, world, err))
        return HSLAB_FAILED;

    status = assign_slabs(search, &splitters, &keys, err);
    return hslab_agree(world, status, err);
}

/* Search this rank's slabs, and answer each point with the lowest row of its group there. */
static enum hslab_status search_slabs(const struct search *search, struct hslab_routing *routing,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t most = hslab_routing_most_arrivals(routing);
    struct hslab_point *points;
    uint64_t *lowest;
    if (HSLAB_BULK(&local, points, most, err) || HSLAB_BULK(&local, lowest, most, err))
        return HSLAB_FAILED;

    const struct hslab_range slabs = search->slabs.local;
    for (size_t slab = slabs.begin; slab < slabs.end; slab++) {
        const size_t n = hslab_routing_arrivals(routing, slab);
        hslab_routing_take(routing, slab, points);
        if (hslab_find_friends(&search->grid, points, n, lowest, err))
            return HSLAB_FAILED;
        hslab_routing_answer(routing, slab, lowest);
        hslab_report_progress(search->world, "linking", slab - slabs.begin,
                              slabs.end - slabs.begin);
    }
    return HSLAB_OK;
}

/* Send the points to their slabs, and join the groups that are found there. Collective. */
static enum hslab_status link_points(const struct search *search, struct hslab_forest *forest,
                                     struct hslab_error *err)
{
    struct hslab_pool *pool = search->pool;
    struct hslab_routing *routing;
    if (hslab_routing_create(pool, &routing, &search->slabs, err))
        return HSLAB_FAILED;
    if (hslab_routing_plan(routing, search->destinations, search->count, err))
        return HSLAB_FAILED;
    if (hslab_routing_send(routing, search->points, sizeof *search->points, err))
        return HSLAB_FAILED;
    if (hslab_routing_expect(routing, sizeof(uint64_t), err))
        return HSLAB_FAILED;

    const size_t originals = search->original_count;
    const size_t copies = search->count - originals;
    uint64_t *lowest = NULL;
    uint64_t(*edges)[2] = NULL;
    const enum hslab_status status = search_slabs(search, routing, err) ||
                                     HSLAB_BULK(pool, lowest, search->count, err) ||
                                     HSLAB_BULK(pool, edges, copies, err);
    if (hslab_agree(search->world, status, err))
        return HSLAB_FAILED;
    hslab_routing_reply(routing, lowest, NULL);

    /* A point's own answer is its row's parent. A copy's answer is a further link of that row. */
    for (size_t i = 0; i < originals; i++)
        forest->parents[search->points[i].row - search->rows.begin] = lowest[i];
    for (size_t i = 0; i < copies; i++) {
        edges[i][0] = search->points[originals + i].row;
        edges[i][1] = lowest[originals + i];
    }
    return hslab_forest_join(forest, edges, copies, err);
}

enum hslab_status hslab_join_friends(struct hslab_pool *pool, struct hslab_forest *forest,
                                     bool **no_position, struct hslab_table *table,
                                     const struct hslab_fof_params *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->nodes.world;
    struct search search = {.pool = &local, .world = world, .rows = forest->nodes.local};
    enum hslab_status status =
        hslab_positions_find(&search.positions, table, params->position, 0, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    struct hslab_bounds box;
    if (hslab_positions_bounds(world, &search.positions, true, &box, err))
        return HSLAB_FAILED;

    status = choose_link(&search, &box, params, err) || make_grid(&search, &box, err);
    if (status == HSLAB_OK)
        status = HSLAB_NEW(pool, *no_position, hslab_blocks_held(&forest->nodes), err) ||
                 load_points(&search, *no_position, err) || copy_across_walls(&search, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (divide_into_slabs(&search, err))
        return HSLAB_FAILED;
    return link_points(&search, forest, err);
}
