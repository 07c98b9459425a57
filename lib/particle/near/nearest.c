/*
 * Each rank takes a share of the points, some at a time. A point is first routed to the block that
 * it lies in, which answers with its own nearest particles. Then it goes to each other block whose
 * box is no farther than the last of those.
 */
#include "particle/near/nearest.h"

#include <stdlib.h>

#include "par/threads.h"
#include "particle/near/regions.h"

#define MOST_CANDIDATES ((size_t)1 << 20) /* for this rank's points of one round */
#define TASK_POINTS ((size_t)64)

struct question {
    double x[3];
    double limit; /* the squared distance beyond which no particle is wanted */
};

struct finder {
    struct hslab_pool *pool;
    struct hslab_search *search;
    struct hslab_regions regions;
    size_t k;

    /* This rank's points of the current round. Those that can find nothing are left out. */
    size_t most_points;
    size_t point_count;
    struct hslab_centre *centres;
    struct hslab_candidate *heaps; /* k for each */
    size_t *rows;                  /* where their pairs go, k for each */

    /* The questions about them, with room for one from each point to each block. */
    size_t question_count;
    struct question *questions;
    uint32_t *destinations;
    uint32_t *askers; /* by question: its point */
    struct hslab_buffer replies;

    /* The questions that have come to this rank, and k candidates for each. */
    size_t arrival_count;
    struct hslab_buffer arrivals, answers;
};

static struct hslab_range items_of_task(size_t task, size_t count)
{
    return (struct hslab_range){task * TASK_POINTS, hslab_min((task + 1) * TASK_POINTS, count)};
}

/* A task. */
static enum hslab_status answer_some(void *context, size_t task, size_t thread,
                                     struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct finder *finder = context;
    const struct question *questions = finder->arrivals.data;
    const struct hslab_range mine = items_of_task(task, finder->arrival_count);
    for (size_t q = mine.begin; q < mine.end; q++) {
        struct hslab_candidate *heap =
            (struct hslab_candidate *)finder->answers.data + q * finder->k;
        for (size_t i = 0; i < finder->k; i++)
            heap[i] =
                (struct hslab_candidate){.square = questions[q].limit, .row = HSLAB_NO_PARTICLE};
        hslab_tree_search(&finder->regions.tree, questions[q].x, heap, finder->k);
    }
    return HSLAB_OK;
}

static enum hslab_status answer_arrivals(struct finder *finder, struct hslab_error *err)
{
    const struct hslab_search *search = finder->search;
    struct hslab_routing *routing = finder->regions.routing;
    const size_t block = search->world->rank;
    const size_t n = hslab_routing_arrivals(routing, block);
    finder->arrival_count = n;
    if (hslab_reserve(finder->pool, &finder->arrivals, n * sizeof(struct question), err) ||
        hslab_reserve(finder->pool, &finder->answers, n * finder->k * sizeof *finder->heaps, err))
        return HSLAB_FAILED;

    hslab_routing_take(routing, block, finder->arrivals.data);
    if (hslab_parallel_for(search->threads, hslab_ceil_div(n, TASK_POINTS), answer_some, finder,
                           err))
        return HSLAB_FAILED;
    hslab_routing_answer(routing, block, finder->answers.data);
    return HSLAB_OK;
}

/* Send the questions, and bring back a heap for each. Collective. */
static enum hslab_status ask(struct finder *finder, struct hslab_candidate *replies,
                             struct hslab_error *err)
{
    struct hslab_routing *routing = finder->regions.routing;
    if (hslab_routing_plan(routing, finder->destinations, finder->question_count, err))
        return HSLAB_FAILED;
    if (hslab_routing_send(routing, finder->questions, sizeof *finder->questions, err))
        return HSLAB_FAILED;
    if (hslab_routing_expect(routing, finder->k * sizeof *replies, err))
        return HSLAB_FAILED;
    if (hslab_agree(finder->search->world, answer_arrivals(finder, err), err))
        return HSLAB_FAILED;
    hslab_routing_reply(routing, replies, NULL);
    return HSLAB_OK;
}

static void add_question(struct finder *finder, size_t point, uint32_t block, double limit)
{
    const size_t q = finder->question_count++;
    memcpy(finder->questions[q].x, finder->centres[point].x, sizeof finder->questions[q].x);
    finder->questions[q].limit = limit;
    finder->destinations[q] = block;
    finder->askers[q] = (uint32_t)point;
}

/* Collective. */
static enum hslab_status ask_own_blocks(struct finder *finder, struct hslab_error *err)
{
    finder->question_count = 0;
    for (size_t p = 0; p < finder->point_count; p++)
        add_question(finder, p, hslab_region_of(&finder->regions, finder->centres[p].x), INFINITY);
    return ask(finder, finder->heaps, err);
}

/* Collective. */
static enum hslab_status ask_other_blocks(struct finder *finder, struct hslab_error *err)
{
    const struct hslab_regions *regions = &finder->regions;
    const size_t k = finder->k;
    finder->question_count = 0;
    for (size_t p = 0; p < finder->point_count; p++) {
        const double *x = finder->centres[p].x;
        const uint32_t own_block = hslab_region_of(regions, x);
        const double limit = finder->heaps[p * k].square;
        for (uint32_t block = 0; block < regions->blocks.count; block++) {
            const struct hslab_bounds *box = &regions->boxes[block];
            if (block == own_block || box->low[0] > box->high[0])
                continue;
            if (hslab_squared_gap(&finder->search->space, box, x) <= limit)
                add_question(finder, p, block, limit);
        }
    }

    const size_t bytes = finder->question_count * k * sizeof *finder->heaps;
    const enum hslab_status status = hslab_reserve(finder->pool, &finder->replies, bytes, err);
    if (hslab_agree(finder->search->world, status, err))
        return HSLAB_FAILED;
    struct hslab_candidate *replies = finder->replies.data;
    if (ask(finder, replies, err))
        return HSLAB_FAILED;

    for (size_t q = 0; q < finder->question_count; q++) {
        struct hslab_candidate *heap = finder->heaps + finder->askers[q] * k;
        for (size_t i = 0; i < k; i++)
            hslab_offer_candidate(heap, k, replies[q * k + i]);
    }
    return HSLAB_OK;
}

/* A task: list the rows in some of the heaps, in order. */
static enum hslab_status list_rows(void *context, size_t task, size_t thread,
                                   struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct finder *finder = context;
    const size_t k = finder->k;
    const struct hslab_range mine = items_of_task(task, finder->point_count);
    for (size_t p = mine.begin; p < mine.end; p++) {
        size_t *rows = finder->rows + p * k;
        for (size_t i = 0; i < k; i++)
            rows[i] = finder->heaps[p * k + i].row;
        qsort(rows, k, sizeof *rows, hslab_compare_words);
    }
    return HSLAB_OK;
}

/*
 * Read the next round of the points that are left, and keep those that can find something. Unless
 * starts is NULL, it has the place of the first one's pairs, and is given those of the others.
 */
static enum hslab_status read_round(struct finder *finder, struct hslab_range *left, size_t *starts,
                                    struct hslab_error *err)
{
    const size_t n = hslab_min(left->end - left->begin, finder->most_points);
    const struct hslab_range points = {left->begin, left->begin + n};
    left->begin = points.end;
    if (hslab_read_centres(finder->search, points, finder->centres, err))
        return HSLAB_FAILED;

    finder->point_count = 0;
    for (size_t p = 0; p < n; p++) {
        if (!isnan(finder->centres[p].radius))
            finder->centres[finder->point_count++] = finder->centres[p];
        if (starts)
            starts[p + 1] = starts[0] + finder->point_count * finder->k;
    }
    return HSLAB_OK;
}

/* Allocate what a round needs, and count the pairs of this rank's points. */
static enum hslab_status start_finder(struct finder *finder, struct hslab_range points,
                                      size_t *pair_count, struct hslab_error *err)
{
    /* At worst, every point asks every block, and each answer is held four times on its way. */
    struct hslab_pool *pool = finder->pool;
    const size_t blocks = finder->regions.blocks.count;
    const size_t point_bytes =
        4 * blocks * (finder->k * sizeof *finder->heaps + sizeof(struct question));
    const size_t fitting = finder->search->memory / 4 / point_bytes;
    const size_t most = hslab_max(hslab_min(fitting, MOST_CANDIDATES / finder->k), 1);
    finder->most_points = most;
    if (HSLAB_BULK(pool, finder->centres, most, err) ||
        HSLAB_BULK(pool, finder->heaps, most * finder->k, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(pool, finder->questions, most * blocks, err) ||
        HSLAB_BULK(pool, finder->destinations, most * blocks, err) ||
        HSLAB_BULK(pool, finder->askers, most * blocks, err))
        return HSLAB_FAILED;

    while (points.begin < points.end) {
        if (read_round(finder, &points, NULL, err))
            return HSLAB_FAILED;
        *pair_count += finder->point_count * finder->k;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status fill_run(struct finder *finder, const struct hslab_pair_run *run,
                                  struct hslab_error *err)
{
    const struct hslab_world *world = finder->search->world;
    size_t *all_starts = run->starts.data;
    all_starts[0] = run->places.begin;

    struct hslab_range left = run->points;
    while (hslab_on_any_rank(world, left.begin < left.end)) {
        size_t *starts = all_starts + (left.begin - run->points.begin);
        if (hslab_agree(world, read_round(finder, &left, starts, err), err))
            return HSLAB_FAILED;
        if (ask_own_blocks(finder, err))
            return HSLAB_FAILED;
        if (ask_other_blocks(finder, err))
            return HSLAB_FAILED;

        finder->rows = (size_t *)run->rows.data + (starts[0] - run->places.begin);
        const size_t tasks = hslab_ceil_div(finder->point_count, TASK_POINTS);
        const enum hslab_status status =
            hslab_parallel_for(finder->search->threads, tasks, list_rows, finder, err);
        if (hslab_agree(world, status, err))
            return HSLAB_FAILED;
        hslab_paged_drop(&run->starts);
        hslab_paged_drop(&run->rows);
        hslab_report_progress(world, "searching", left.begin - run->points.begin,
                              run->points.end - run->points.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_find_nearest(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                     struct hslab_search *search, size_t k, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = search->world;
    struct finder finder = {.pool = &local, .search = search};
    if (hslab_regions_create(&local, &finder.regions, search, err))
        return HSLAB_FAILED;
    finder.k = hslab_min(k, finder.regions.particle_count);
    if (finder.k == 0)
        return HSLAB_OK;

    const struct hslab_range points = hslab_my_share(world, search->points.table->rows);
    size_t pair_count = 0;
    if (hslab_agree(world, start_finder(&finder, points, &pair_count, err), err))
        return HSLAB_FAILED;
    const struct hslab_range places = hslab_rank_range(world, pair_count, &pairs->total);
    if (hslab_agree(world, hslab_pairs_add_run(pool, pairs, places, points, err), err))
        return HSLAB_FAILED;
    return fill_run(&finder, &pairs->runs[0], err);
}
