/*
 * Ranks own slabs of cells along the longest axis, and get copies of the points just beyond. Points
 * near a lower periodic wall are copied beyond the upper one, so nothing after this wraps. A
 * point's copies then join the groups that different ranks, or different walls, found.
 */
#include "particle/groups/fof.h"

#include "par/splitters.h"
#include "particle/groups/friends.h"
#include "table/positions.h"

/* A rank has several slabs, so that each stays in the cache. */
#define SLAB_POINTS ((size_t)1 << 17)
#define FEWEST_PLANES 32 /* in such a slab, on average; two more are copied to it */

struct search {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_positions positions;
    struct hslab_range mine;
    struct hslab_cell_grid grid;
    size_t axes[3]; /* the table's, from the longest */
    double period[3];
    struct hslab_blocks slabs;

    /* This rank's own rows that have a position, and then copies of them. */
    struct hslab_point *points;
    uint32_t *destinations;
    size_t own, count, room;
};

static enum hslab_status choose_link(struct search *s, const struct hslab_bounds *box,
                                     const struct hslab_label_params *params,
                                     struct hslab_error *err)
{
    const struct hslab_table *table = s->positions.table;
    const size_t d = s->positions.dimensions;
    double volume = 1 / (double)hslab_max(table->rows, 1);
    for (size_t a = 0; a < d; a++)
        volume *= box->high[a] - box->low[a];
    s->grid.link = params->link * (!params->relative ? 1
                                   : d == 3          ? cbrt(volume)
                                   : d == 2          ? sqrt(volume)
                                                     : volume);
    if (!(params->link > 0 && params->link < 1e150))
        return hslab_misuse(err, "%s needs a number above 0, not %g",
                            params->relative ? "--fof" : "--link", params->link);
    if (table->rows < 2)
        s->grid.link = 1e-3 * (box->high[0] > box->low[0] ? box->high[0] - box->low[0] : 1);
    if (!(s->grid.link > 1e-150 && s->grid.link < 1e150))
        return hslab_fail(
            err, "%s: its points fill no volume to take a linking length from; give --link",
            table->name);
    for (size_t a = 0; a < d; a++)
        if (table->period[a] > 0 && s->grid.link >= table->period[a] / 2)
            return hslab_fail(err, "%s: a linking length of %g is half its box, %g, or more",
                              table->name, s->grid.link, table->period[a]);
    return HSLAB_OK;
}

static enum hslab_status make_grid(struct search *s, const struct hslab_bounds *box,
                                   struct hslab_error *err)
{
    const size_t d = s->positions.dimensions;
    size_t longest = 0;
    for (size_t a = 1; a < 3; a++)
        longest = box->high[a] - box->low[a] > box->high[longest] - box->low[longest] ? a : longest;
    s->grid.scale = sqrt((double)d) / (0.999 * s->grid.link); /* with room for rounding */
    for (size_t k = 0; k < 3; k++) {
        const size_t a = s->axes[k] = (longest + k) % 3;
        const double cells = (box->high[a] - box->low[a]) * s->grid.scale + 4;
        if (!(cells < HSLAB_MOST_CELLS))
            return hslab_fail(err,
                              "%s: its points span %g, which is too many linking lengths of %g",
                              s->positions.table->name, box->high[a] - box->low[a], s->grid.link);
        s->grid.low[k] = box->low[a];
        s->grid.cells[k] = (uint64_t)cells;
        s->period[k] = a < d ? s->positions.table->period[a] : 0;
    }
    return HSLAB_OK;
}

static inline enum hslab_status add_point(struct search *s, struct hslab_point point,
                                          struct hslab_error *err)
{
    if (s->count == s->room) {
        const struct hslab_point *old = s->points;
        s->room *= 2;
        if (HSLAB_BULK(s->pool, s->points, s->room, err))
            return HSLAB_FAILED;
        memcpy(s->points, old, s->count * sizeof *old);
    }
    s->points[s->count++] = point;
    return HSLAB_OK;
}

static enum hslab_status load_points(struct search *s, bool *lost, struct hslab_error *err)
{
    const size_t d = s->positions.dimensions;
    double batch[3 * HSLAB_BATCH];
    s->room = 2 * (s->mine.end - s->mine.begin); /* for the rows and the usual share of copies */
    if (HSLAB_BULK(s->pool, s->points, s->room, err))
        return HSLAB_FAILED;
    for (size_t first = s->mine.begin; first < s->mine.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(s->mine.end - first, HSLAB_BATCH);
        if (hslab_positions_read(&s->positions, first, n, batch, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            struct hslab_point *point = &s->points[s->count];
            point->row = first + i;
#pragma GCC unroll 3
            for (size_t k = 0; k < 3; k++)
                point->x[k] =
                    s->axes[k] < d ? hslab_wrapped(batch[i * d + s->axes[k]], s->period[k]) : 0;
            const bool finite = hslab_is_finite_point(point->x, 3);
            lost[first + i - s->mine.begin] = !finite;
            s->count += finite;
        }
    }
    s->own = s->count;
    for (size_t i = 0; i < s->own; i++) {
        unsigned near = 0; /* a bit for each wall */
        for (unsigned k = 0; k < 3; k++)
            near |= (unsigned)(s->period[k] > 0 && s->points[i].x[k] <= s->grid.link) << k;
        for (unsigned walls = near; walls; walls = (walls - 1) & near) {
            struct hslab_point image = s->points[i];
            for (unsigned k = 0; k < 3; k++)
                image.x[k] += walls >> k & 1 ? s->period[k] : 0;
            if (add_point(s, image, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* A slab's first plane is a splitter, so it needs copies from the two planes after its last. */
static enum hslab_status address(struct search *s, const struct hslab_splitters *splitters,
                                 const struct hslab_keys *planes, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    uint32_t *homes, *more = NULL;
    if (HSLAB_BULK(&local, homes, planes->n, err))
        return HSLAB_FAILED;
    hslab_splitters_classify(splitters, planes, homes);
    for (size_t i = 0; i < planes->n; i++)
        for (uint32_t slab = homes[i];
             slab && planes->words[0][i] < splitters->leading[slab - 1] + 2;) {
            while (--slab && splitters->leading[slab - 1] == splitters->leading[slab])
                continue; /* past those with no planes */
            if (HSLAB_GROW(&local, more, s->count - planes->n, err) ||
                add_point(s, s->points[i], err))
                return HSLAB_FAILED;
            more[s->count - planes->n - 1] = slab;
        }
    if (HSLAB_BULK(s->pool, s->destinations, s->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < s->count; i++)
        s->destinations[i] = i < planes->n ? homes[i] : more[i - planes->n];
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status divide(struct search *s, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t wanted =
        hslab_min(s->positions.table->rows / SLAB_POINTS, s->grid.cells[0] / FEWEST_PLANES);
    uint64_t *planes = NULL;
    if (hslab_blocks_create(s->pool, &s->slabs, s->world, wanted / s->world->size + 1, err) ||
        hslab_agree(s->world, HSLAB_BULK(&local, planes, s->count, err), err))
        return HSLAB_FAILED;
    struct hslab_splitters splitters = {&local, s->count, s->slabs.count, 1};
    struct hslab_keys keys = {(const uint64_t *[]){planes}, 1, s->count, s->count,
                              HSLAB_TIES_TOGETHER};
    for (size_t i = 0; i < s->count; i++)
        planes[i] = hslab_cell_of(&s->grid, s->points[i].x, 0);
    keys.first_row = hslab_rank_range(s->world, s->count, &splitters.rows).begin;
    return hslab_agree(s->world, hslab_splitters_sample(&splitters, &keys, err), err) ||
           hslab_splitters_choose(&splitters, s->world, err) ||
           hslab_agree(s->world, address(s, &splitters, &keys, err), err);
}

static enum hslab_status search_slabs(const struct search *s, struct hslab_routing *routing,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_point *points;
    uint64_t *lowest;
    if (HSLAB_BULK(&local, points, hslab_routing_most_arrivals(routing), err) ||
        HSLAB_BULK(&local, lowest, hslab_routing_most_arrivals(routing), err))
        return HSLAB_FAILED;
    for (size_t slab = s->slabs.local.begin; slab < s->slabs.local.end; slab++) {
        hslab_routing_take(routing, slab, points);
        if (hslab_find_friends(&s->grid, points, hslab_routing_arrivals(routing, slab), lowest,
                               err))
            return HSLAB_FAILED;
        hslab_routing_answer(routing, slab, lowest);
        hslab_report_progress(s->world, "linking", slab - s->slabs.local.begin,
                              hslab_blocks_held(&s->slabs));
    }
    return HSLAB_OK;
}

enum hslab_status hslab_join_friends(struct hslab_pool *pool, struct hslab_forest *forest,
                                     bool **lost, struct hslab_table *table,
                                     const struct hslab_label_params *params,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->nodes.world;
    struct search s = {&local, world, .mine = forest->nodes.local};
    struct hslab_routing *routing;
    struct hslab_bounds box;
    uint64_t *lowest = NULL, (*edges)[2] = NULL;
    if (hslab_agree(world, hslab_positions_find(&s.positions, table, params->position, 0, err),
                    err) ||
        hslab_positions_bounds(world, &s.positions, true, &box, err) ||
        hslab_agree(world,
                    choose_link(&s, &box, params, err) || make_grid(&s, &box, err) ||
                        HSLAB_NEW(pool, *lost, s.mine.end - s.mine.begin, err) ||
                        load_points(&s, *lost, err),
                    err) ||
        divide(&s, err) || hslab_routing_create(&local, &routing, &s.slabs, err) ||
        hslab_routing_plan(routing, s.destinations, s.count, err) ||
        hslab_routing_send(routing, s.points, sizeof *s.points, err) ||
        hslab_routing_expect(routing, sizeof *lowest, err) ||
        hslab_agree(world,
                    search_slabs(&s, routing, err) || HSLAB_BULK(&local, lowest, s.count, err) ||
                        HSLAB_BULK(&local, edges, s.count - s.own, err),
                    err))
        return HSLAB_FAILED;
    hslab_routing_reply(routing, lowest, NULL);
    for (size_t i = 0; i < s.own; i++)
        forest->parents[s.points[i].row - s.mine.begin] = lowest[i];
    for (size_t i = s.own; i < s.count; i++) {
        edges[i - s.own][0] = s.points[i].row;
        edges[i - s.own][1] = lowest[i];
    }
    return hslab_forest_join(forest, edges, s.count - s.own, err);
}
