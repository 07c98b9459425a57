/*
 * Space is cut into boxes of about equal numbers of points; see cuts.h. Each box goes to one rank,
 * where one thread searches it alone; see friends.h.
 *
 * Two kinds of copy make that enough. A point near a lower periodic wall is copied beyond the upper
 * one, so that no later step has to wrap. And a box gets copies of the points of later boxes that
 * are near it. A point and its copies have the same row, which in the end joins the groups that
 * were found in different boxes or at different walls.
 *
 * If memory is short, the positions are read in several passes, each for some of the boxes.
 */
#include "particle/groups/fof.h"

#include "base/random.h"
#include "par/blocks/routing.h"
#include "par/threads.h"
#include "particle/groups/cuts.h"
#include "particle/groups/friends.h"
#include "table/points/lanes.h"

/* A rank has several boxes of about this many points, so that each stays in the cache. */
#define BOX_POINTS ((size_t)1 << 17)
#define FEWEST_BOX_POINTS ((size_t)1 << 12)
/* Unless that makes more boxes than this, since every rank has the samples of them all. */
#define USUAL_MOST_BOXES 1024
#define SAMPLES_PER_BOX 128
#define FEWEST_SAMPLES_PER_BOX 32

/* The bytes of memory that are allowed for each point of a pass, and for each point of a box. */
#define PASS_BYTES 160
#define BOX_BYTES 1024
#define MOST_PASSES 32 /* each reads all the positions again */

#define REACH_MARGIN 1.000001           /* for the rounding of distances */
#define THREAD_POINTS ((size_t)1 << 14) /* the fewest that are worth a thread */

struct search {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_positions positions;
    struct hslab_range rows; /* this rank's */
    size_t threads;
    size_t memory;
    double link;
    double period[3]; /* 0 along an axis that is unused or does not wrap */
    double low[3];    /* of the box, along an axis that wraps; points are measured from there */

    /* Box b is searched in pass b % pass_count, as block b / pass_count. */
    struct hslab_cuts cuts;
    size_t pass_count;
    struct hslab_blocks blocks;

    bool *no_position;    /* by row of this rank */
    uint64_t (*edges)[2]; /* the row of each copy so far, and the lowest that it was joined to */
    size_t edge_count;
};

struct point_list {
    struct hslab_point *points;
    uint32_t *blocks;
    size_t count;
    size_t capacity;
};

/* What one lane of this rank's rows sends in a pass. */
struct lane {
    struct hslab_pool *pool;
    const uint32_t *blocks; /* by box: its block, or NOT_IN_PASS */
    uint32_t *near;         /* room for a list of boxes */
    struct point_list originals, copies;
    size_t first; /* its place among all that the rank sends: the originals, and then the copies */
};

struct pass {
    struct hslab_pool *pool;
    const struct search *search;
    size_t number;
    struct lane *lanes; /* one for each thread */
    size_t sent;        /* by all the lanes */
    struct hslab_routing *routing;
    struct hslab_buffer *rooms; /* by thread: the points of a block, and their answers */
    uint64_t *lowest;           /* the answer to each point that was sent */
    uint64_t *parents;          /* the forest's */
};

#define NOT_IN_PASS UINT32_MAX

/* Choose the number of passes, and the blocks of each. Collective. */
static enum hslab_status plan_passes(struct search *search, size_t memory, struct hslab_error *err)
{
    const struct hslab_world *world = search->world;
    hslab_all_reduce(world, &memory, 1, HSLAB_MIN);
    const size_t share = hslab_ceil_div(search->positions.table->rows, world->size);
    const size_t pass_points = hslab_max(memory / PASS_BYTES, FEWEST_BOX_POINTS);
    search->pass_count = hslab_min(hslab_ceil_div(share, pass_points), MOST_PASSES);

    const size_t box_points =
        hslab_min(hslab_max(memory / BOX_BYTES, FEWEST_BOX_POINTS), BOX_POINTS);
    const size_t wanted = hslab_max(share / search->pass_count / box_points + 1, search->threads);
    const size_t most = hslab_ceil_div(USUAL_MOST_BOXES, world->size * search->pass_count);
    return hslab_blocks_create(search->pool, &search->blocks, world, hslab_min(wanted, most), err);
}

/* The point of a row, from its coordinates as they were read. */
static inline struct hslab_point make_point(const struct search *search, const double *x,
                                            size_t row)
{
    struct hslab_point point = {.row = row};
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++) {
        if (axis < search->positions.dimensions)
            point.x[axis] = hslab_wrapped(x[axis] - search->low[axis], search->period[axis]);
    }
    return point;
}

/* Take a point at random from each interval of so many rows, where that is a row of this rank. */
static enum hslab_status take_samples(struct hslab_pool *pool, struct hslab_span *taken,
                                      struct search *search, size_t length, struct hslab_error *err)
{
    const struct hslab_range rows = search->rows;
    double(*samples)[3];
    if (HSLAB_NEW(pool, samples, (rows.end - rows.begin) / length + 2, err))
        return HSLAB_FAILED;

    size_t count = 0;
    for (size_t interval = rows.begin / length; interval * length < rows.end; interval++) {
        const size_t row = interval * length + hslab_random(0, interval) % length;
        if (row < rows.begin || row >= rows.end)
            continue;
        double x[3];
        if (hslab_positions_read(&search->positions, row, 1, x, err))
            return HSLAB_FAILED;
        const struct hslab_point point = make_point(search, x, row);
        if (hslab_is_finite_point(point.x, 3))
            memcpy(samples[count++], point.x, sizeof point.x);
    }
    *taken = (struct hslab_span){.data = samples, .bytes = count * sizeof *samples};
    return HSLAB_OK;
}

/* Choose the boxes from a sample of all the points. Collective. */
static enum hslab_status cut_space(struct search *search, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t boxes = search->blocks.count * search->pass_count;
    const size_t usual = hslab_min(boxes, USUAL_MOST_BOXES) * SAMPLES_PER_BOX;
    const size_t wanted = boxes == 1 ? 1 : hslab_max(usual, boxes * FEWEST_SAMPLES_PER_BOX);
    const size_t length = hslab_max(search->positions.table->rows / wanted, 1);

    struct hslab_span mine = {0};
    if (hslab_agree(search->world, take_samples(&local, &mine, search, length, err), err))
        return HSLAB_FAILED;
    struct hslab_span all;
    if (hslab_all_gather(&local, search->world, mine, &all, err))
        return HSLAB_FAILED;

    const enum hslab_status status =
        hslab_cut_space(search->pool, &search->cuts, all.data, all.bytes / sizeof(double[3]), boxes,
                        search->link * REACH_MARGIN, err);
    return hslab_agree(search->world, status, err);
}

static enum hslab_status enlarge_list(struct hslab_pool *pool, struct point_list *list,
                                      size_t capacity, struct hslab_error *err)
{
    const struct point_list old = *list;
    if (HSLAB_BULK(pool, list->points, capacity, err) ||
        HSLAB_BULK(pool, list->blocks, capacity, err))
        return HSLAB_FAILED;
    list->capacity = capacity;
    if (old.count > 0) {
        memcpy(list->points, old.points, old.count * sizeof *old.points);
        memcpy(list->blocks, old.blocks, old.count * sizeof *old.blocks);
    }
    return HSLAB_OK;
}

/* List a point for a box, if that is searched in this pass. */
static inline enum hslab_status send_to_box(struct lane *lane, struct point_list *list,
                                            const struct hslab_point *point, uint32_t box,
                                            struct hslab_error *err)
{
    if (lane->blocks[box] == NOT_IN_PASS)
        return HSLAB_OK;
    if (list->count == list->capacity &&
        enlarge_list(lane->pool, list, 2 * list->count + HSLAB_LANE_BATCH, err))
        return HSLAB_FAILED;
    list->points[list->count] = *point;
    list->blocks[list->count++] = lane->blocks[box];
    return HSLAB_OK;
}

/* List a point for its own box, and a copy for every earlier box that may hold a friend of it. */
static inline enum hslab_status place_point(const struct search *search, struct lane *lane,
                                            struct point_list *list,
                                            const struct hslab_point *point,
                                            struct hslab_error *err)
{
    bool is_near;
    if (send_to_box(lane, list, point, hslab_box_of_point(&search->cuts, point->x, &is_near), err))
        return HSLAB_FAILED;
    const size_t count =
        is_near ? hslab_earlier_boxes_near(&search->cuts, point->x, lane->near) : 0;
    for (size_t i = 0; i < count; i++) {
        if (send_to_box(lane, &lane->copies, point, lane->near[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Copy a point near lower periodic walls beyond the upper ones. A corner makes seven copies. */
static inline enum hslab_status copy_across_walls(const struct search *search, struct lane *lane,
                                                  const struct hslab_point *point,
                                                  struct hslab_error *err)
{
    unsigned near_walls = 0; /* a bit for each axis */
    for (unsigned axis = 0; axis < 3; axis++) {
        if (point->x[axis] <= search->cuts.reach && search->period[axis] > 0)
            near_walls |= 1U << axis;
    }

    /* Go through every subset of those walls but the empty one. */
    for (unsigned walls = near_walls; walls != 0; walls = (walls - 1) & near_walls) {
        struct hslab_point image = *point;
        for (unsigned axis = 0; axis < 3; axis++) {
            if (walls & (1U << axis))
                image.x[axis] += search->period[axis];
        }
        if (place_point(search, lane, &lane->copies, &image, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status start_pass(struct pass *pass, struct hslab_error *err)
{
    const struct search *search = pass->search;
    const size_t boxes = search->blocks.count * search->pass_count;
    uint32_t *blocks;
    if (HSLAB_NEW(pass->pool, blocks, boxes, err) ||
        HSLAB_NEW(pass->pool, pass->lanes, search->threads, err))
        return HSLAB_FAILED;
    for (size_t box = 0; box < boxes; box++) {
        const bool searched = box % search->pass_count == pass->number;
        blocks[box] = searched ? (uint32_t)(box / search->pass_count) : NOT_IN_PASS;
    }

    const size_t rows = hslab_ceil_div(search->rows.end - search->rows.begin, search->threads);
    const size_t likely = rows / search->pass_count;
    for (size_t l = 0; l < search->threads; l++) {
        struct lane *lane = &pass->lanes[l];
        lane->blocks = blocks;
        lane->pool = hslab_subpool(pass->pool, err);
        if (!lane->pool || HSLAB_NEW(lane->pool, lane->near, boxes, err) ||
            enlarge_list(lane->pool, &lane->originals, hslab_min(likely + likely / 4, rows), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A visitor: list the points that belong to a pass, and mark the rows with no finite position. */
static enum hslab_status list_batch(void *context, const struct hslab_lane_batch *batch,
                                    struct hslab_error *err)
{
    const struct pass *pass = context;
    const struct search *search = pass->search;
    struct lane lane = pass->lanes[batch->lane]; /* a copy, as lanes may share a cache line */
    for (size_t i = 0; i < batch->count; i++) {
        const struct hslab_point point = make_point(search, batch->points[i], batch->first + i);
        if (!hslab_is_finite_point(point.x, 3))
            search->no_position[point.row - search->rows.begin] = true;
        else if (place_point(search, &lane, &lane.originals, &point, err) ||
                 copy_across_walls(search, &lane, &point, err))
            return HSLAB_FAILED;
    }
    pass->lanes[batch->lane] = lane;
    return HSLAB_OK;
}

static enum hslab_status list_points(struct pass *pass, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct search *search = pass->search;
    struct hslab_lanes lanes;
    if (hslab_lanes_start(&local, &lanes, &search->positions, NULL, search->rows, search->threads,
                          err) ||
        hslab_lanes_visit(&lanes, list_batch, pass, err))
        return HSLAB_FAILED;

    for (size_t l = 0; l < search->threads; l++) {
        struct lane *lane = &pass->lanes[l];
        lane->first = pass->sent;
        pass->sent += lane->originals.count + lane->copies.count;
    }
    return HSLAB_OK;
}

/* Send the points of a pass to their blocks. Collective. */
static enum hslab_status send_points(struct pass *pass, struct hslab_error *err)
{
    const struct search *search = pass->search;
    uint32_t *blocks;
    if (hslab_agree(search->world, HSLAB_BULK(pass->pool, blocks, pass->sent, err), err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < search->threads; l++) {
        const struct lane *lane = &pass->lanes[l];
        uint32_t *of_copies = blocks + lane->first + lane->originals.count;
        memcpy(blocks + lane->first, lane->originals.blocks,
               lane->originals.count * sizeof *blocks);
        if (lane->copies.count > 0)
            memcpy(of_copies, lane->copies.blocks, lane->copies.count * sizeof *blocks);
    }

    if (hslab_routing_create(pass->pool, &pass->routing, &search->blocks, err))
        return HSLAB_FAILED;
    if (hslab_routing_plan(pass->routing, blocks, pass->sent, err))
        return HSLAB_FAILED;
    if (hslab_routing_start(pass->routing, sizeof(struct hslab_point), err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < search->threads; l++) {
        const struct lane *lane = &pass->lanes[l];
        const size_t originals = lane->originals.count;
        hslab_routing_add(pass->routing, lane->originals.points, lane->first, originals);
        hslab_routing_add(pass->routing, lane->copies.points, lane->first + originals,
                          lane->copies.count);
    }
    hslab_routing_finish(pass->routing);
    return hslab_routing_expect(pass->routing, sizeof(uint64_t), err);
}

/* A task: search a local block, and answer each point with the lowest row of its group there. */
static enum hslab_status search_block(void *context, size_t i, size_t thread,
                                      struct hslab_error *err)
{
    const struct pass *pass = context;
    const struct search *search = pass->search;
    const size_t block = search->blocks.local.begin + i;
    const size_t n = hslab_routing_arrivals(pass->routing, block);
    struct hslab_point *points = pass->rooms[thread].data;
    uint64_t *lowest = (uint64_t *)(points + n);
    hslab_routing_take(pass->routing, block, points);
    if (hslab_find_friends(points, n, search->positions.dimensions, search->link, lowest, err))
        return HSLAB_FAILED;
    hslab_routing_answer(pass->routing, block, lowest);

    const size_t held = hslab_blocks_held(&search->blocks);
    if (thread == 0)
        hslab_report_progress(search->world, "linking", pass->number * held + i,
                              search->pass_count * held);
    return HSLAB_OK;
}

/* Search as many of this rank's blocks at a time as the memory allows. */
static enum hslab_status search_blocks(struct pass *pass, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct search *search = pass->search;
    const size_t most = hslab_max(hslab_routing_most_arrivals(pass->routing), 1);
    const size_t fitting = hslab_max(search->memory / BOX_BYTES / most, 1);
    const size_t threads = hslab_min(search->threads, fitting);
    const size_t bytes = most * (sizeof(struct hslab_point) + sizeof(uint64_t));
    if (HSLAB_NEW(&local, pass->rooms, threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < threads; thread++) {
        if (hslab_reserve(&local, &pass->rooms[thread], bytes, err))
            return HSLAB_FAILED;
    }
    return hslab_parallel_for(threads, hslab_blocks_held(&search->blocks), search_block, pass, err);
}

/* A task: make the answers to a lane's originals the parents of their rows. */
static enum hslab_status set_parents(void *context, size_t l, size_t thread,
                                     struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct pass *pass = context;
    const struct point_list originals = pass->lanes[l].originals;
    const uint64_t *lowest = pass->lowest + pass->lanes[l].first;
    const size_t first_row = pass->search->rows.begin;
    for (size_t i = 0; i < originals.count; i++)
        pass->parents[originals.points[i].row - first_row] = lowest[i];
    return HSLAB_OK;
}

/* A point's own answer is its row's parent. A copy's answer is a further link of that row. */
static enum hslab_status record_answers(struct search *search, struct pass *pass,
                                        struct hslab_error *err)
{
    for (size_t l = 0; l < search->threads; l++) {
        const struct lane *lane = &pass->lanes[l];
        const uint64_t *lowest = pass->lowest + lane->first + lane->originals.count;
        for (size_t i = 0; i < lane->copies.count; i++) {
            if (HSLAB_GROW(search->pool, search->edges, search->edge_count, err))
                return HSLAB_FAILED;
            uint64_t *edge = search->edges[search->edge_count++];
            edge[0] = lane->copies.points[i].row;
            edge[1] = lowest[i];
        }
    }
    return hslab_parallel_for(search->threads, search->threads, set_parents, pass, err);
}

/* Collective. */
static enum hslab_status run_pass(struct search *search, struct hslab_forest *forest, size_t number,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct pass pass = {
        .pool = &local,
        .search = search,
        .number = number,
        .parents = forest->parents,
    };
    enum hslab_status status = start_pass(&pass, err) || list_points(&pass, err);
    if (hslab_agree(search->world, status, err))
        return HSLAB_FAILED;
    if (send_points(&pass, err))
        return HSLAB_FAILED;

    status = search_blocks(&pass, err) || HSLAB_BULK(&local, pass.lowest, pass.sent, err);
    if (hslab_agree(search->world, status, err))
        return HSLAB_FAILED;
    hslab_routing_reply(pass.routing, pass.lowest, NULL);
    return hslab_agree(search->world, record_answers(search, &pass, err), err);
}

static enum hslab_status start_search(struct hslab_pool *pool, struct search *search,
                                      struct hslab_table *table, const char *position,
                                      struct hslab_error *err)
{
    if (hslab_positions_find(&search->positions, table, position, 0, err))
        return HSLAB_FAILED;
    HSLAB_ASSUME(search->positions.dimensions <= 3);
    for (size_t axis = 0; axis < search->positions.dimensions; axis++) {
        search->period[axis] = table->period[axis];
        search->low[axis] = table->period[axis] > 0 ? table->box_low[axis] : 0;
    }
    return HSLAB_NEW(pool, search->no_position, search->rows.end - search->rows.begin, err);
}

/* A table's only row needs no linking length. It is a group if it has a position. */
static enum hslab_status check_lone_row(struct search *search, struct hslab_error *err)
{
    if (search->rows.begin == search->rows.end)
        return HSLAB_OK;
    double x[3] = {0};
    if (hslab_positions_read(&search->positions, 0, 1, x, err))
        return HSLAB_FAILED;
    search->no_position[0] = !hslab_is_finite_point(x, 3);
    return HSLAB_OK;
}

enum hslab_status hslab_join_friends(struct hslab_pool *pool, struct hslab_forest *forest,
                                     bool **no_position, struct hslab_table *table,
                                     const struct hslab_fof_params *params, size_t memory,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->nodes.world;
    struct search search = {
        .pool = &local,
        .world = world,
        .rows = forest->nodes.local,
        .memory = memory,
        .link = params->link,
    };
    search.threads = hslab_threads_for(world, table->rows / world->size, THREAD_POINTS);
    if (hslab_agree(world, start_search(pool, &search, table, params->position, err), err))
        return HSLAB_FAILED;
    *no_position = search.no_position;
    if (table->rows == 0)
        return HSLAB_OK;
    if (table->rows == 1)
        return hslab_agree(world, check_lone_row(&search, err), err);

    if (hslab_check_link(search.link, world, &search.positions, err))
        return HSLAB_FAILED;
    if (plan_passes(&search, memory, err))
        return HSLAB_FAILED;
    if (cut_space(&search, err))
        return HSLAB_FAILED;

    for (size_t number = 0; number < search.pass_count; number++) {
        if (run_pass(&search, forest, number, err))
            return HSLAB_FAILED;
    }
    return hslab_forest_join(forest, search.edges, search.edge_count, err);
}
