/*
 * The points are indexed, as many at a time as fit in memory, and each rank passes its share of the
 * particles through the index. So particles are never held or moved, and the hits come in order of
 * row: a counting sort by point is all that they need. The first pass counts them, and keeps them
 * if they fit. The second puts them in place, and searches again where they did not fit.
 */
#include "particle/near/within.h"

#include "par/threads.h"
#include "particle/near/share_out.h"
#include "particle/near/spheres.h"
#include "table/points/lanes.h"

#define FEWEST_POINTS ((size_t)1024)   /* that are indexed together */
#define MOST_POINTS ((size_t)1 << 24)  /* likewise */
#define KEPT_PER_ROW ((size_t)16)      /* the most hits that are kept, for each particle */
#define LEAST_RESIDENT (4 * HSLAB_MIB) /* of rows in a scratch file, before they are given back */
#define PREFETCH_ROWS 8                /* a cache line */

/* The hits of one lane of particles. */
struct lane_hits {
    size_t *counts;         /* by point; in the second pass, where its next row goes */
    struct hslab_hit *kept; /* whose positions are rows, counted from the lane's first */
    size_t kept_count, capacity;
    bool overflowed;
    size_t placed; /* since the pages of the rows were last given back */
};

/* The search around one group of points. */
struct pass {
    struct hslab_pool *pool;
    struct hslab_search *search;
    struct hslab_range points;
    struct hslab_spheres index;
    struct hslab_lanes lanes;
    struct lane_hits *hits; /* by lane */
    size_t *starts;         /* by point: where its rows on this rank start; then their end */
    struct hslab_paged rows;
    hslab_hit_taker *take;
};

/* What a taker of hits is given. */
struct taking {
    const struct pass *pass;
    size_t lane;
    size_t first; /* the row of position 0 */
};

static void count_hits(void *context, const struct hslab_hit *hits, size_t n)
{
    const struct taking *taking = context;
    struct lane_hits *lane = &taking->pass->hits[taking->lane];
    size_t *counts = lane->counts;
    for (size_t i = 0; i < n; i++)
        counts[hits[i].sphere]++;

    if (lane->overflowed || n > lane->capacity - lane->kept_count) {
        lane->overflowed = true;
        return;
    }
    const size_t skipped = taking->first - taking->pass->lanes.items[taking->lane].rows.begin;
    struct hslab_hit *kept = lane->kept + lane->kept_count;
    for (size_t i = 0; i < n; i++)
        kept[i] = (struct hslab_hit){hits[i].sphere, hits[i].position + (uint32_t)skipped};
    lane->kept_count += n;
}

static void place_hits(void *context, const struct hslab_hit *hits, size_t n)
{
    const struct taking *taking = context;
    const struct pass *pass = taking->pass;
    struct lane_hits *lane = &pass->hits[taking->lane];
    size_t *next = lane->counts;
    size_t *rows = pass->rows.data;
    const size_t first = taking->first;
    for (size_t i = 0; i < n; i++) {
        size_t *row = rows + next[hits[i].sphere]++;
        *row = first + hits[i].position;
        __builtin_prefetch(row + PREFETCH_ROWS, 1);
    }

    lane->placed += n;
    const size_t most_bytes = hslab_max(pass->search->memory / 8, LEAST_RESIDENT);
    if (lane->placed * sizeof *rows * pass->lanes.count > most_bytes) {
        hslab_paged_drop(&pass->rows);
        lane->placed = 0;
    }
}

/* The visitor of both passes. */
static enum hslab_status search_batch(void *context, const struct hslab_lane_batch *batch,
                                      struct hslab_error *err)
{
    (void)err;
    const struct pass *pass = context;
    const struct hslab_search *search = pass->search;
    struct taking taking = {.pass = pass, .lane = batch->lane, .first = batch->first};
    hslab_space_wrap(search->particles.table, &search->space, batch->points, batch->count);
    hslab_spheres_find(&pass->index, (double *)batch->points, batch->count, pass->take, &taking);
    return HSLAB_OK;
}

static enum hslab_status search_lanes(struct pass *pass, hslab_hit_taker *take,
                                      const char *activity, struct hslab_error *err)
{
    const size_t length = hslab_lane_length(&pass->lanes);
    size_t done = 0;
    pass->take = take;
    while (done < length) {
        if (hslab_lanes_step(&pass->lanes, &done, search_batch, pass, err))
            return HSLAB_FAILED;
        hslab_report_progress(pass->search->world, activity, done, length);
    }
    return HSLAB_OK;
}

static enum hslab_status index_points(struct pass *pass, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_search *search = pass->search;
    const size_t n = pass->points.end - pass->points.begin;
    struct hslab_centre *centres;
    if (HSLAB_BULK(&local, centres, n, err) ||
        hslab_read_centres(search, pass->points, centres, err))
        return HSLAB_FAILED;
    const size_t memory = hslab_max(search->memory / 4, FEWEST_POINTS * HSLAB_SPHERE_BYTES);
    return hslab_spheres_index(pass->pool, &pass->index, &search->space, centres, n, memory, err);
}

static enum hslab_status start_lanes(struct pass *pass, struct hslab_error *err)
{
    const struct hslab_search *search = pass->search;
    const struct hslab_range rows = hslab_table_share(search->world, search->particles.table);
    const size_t point_count = pass->points.end - pass->points.begin;
    const size_t most_lanes = search->memory / 8 / (point_count * sizeof(size_t));
    const size_t count =
        hslab_lane_count(rows.end - rows.begin, hslab_min(search->threads, most_lanes));
    if (hslab_lanes_start(pass->pool, &pass->lanes, &search->particles, NULL, rows, count, err) ||
        HSLAB_NEW(pass->pool, pass->hits, count, err))
        return HSLAB_FAILED;

    const size_t length = hslab_lane_length(&pass->lanes);
    const size_t allowed = search->memory / 8 / count / sizeof(struct hslab_hit);
    for (size_t l = 0; l < count; l++) {
        struct lane_hits *lane = &pass->hits[l];
        lane->capacity = length <= UINT32_MAX ? hslab_min(allowed, KEPT_PER_ROW * length) : 0;
        if (HSLAB_NEW(pass->pool, lane->counts, point_count, err) ||
            HSLAB_BULK(pass->pool, lane->kept, lane->capacity, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set pass->starts, and turn each lane's counts into the places where its rows start. */
static enum hslab_status lay_out_rows(struct pass *pass, struct hslab_error *err)
{
    const size_t point_count = pass->points.end - pass->points.begin;
    if (HSLAB_BULK(pass->pool, pass->starts, point_count + 1, err))
        return HSLAB_FAILED;
    size_t total = 0;
    for (size_t p = 0; p < point_count; p++) {
        pass->starts[p] = total;
        for (size_t l = 0; l < pass->lanes.count; l++) {
            const size_t count = pass->hits[l].counts[p];
            pass->hits[l].counts[p] = total;
            total += count;
        }
    }
    pass->starts[point_count] = total;
    return HSLAB_OK;
}

/* A task: place the hits that a lane has kept, if it has kept them all. */
static enum hslab_status place_kept(void *context, size_t l, size_t thread, struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct pass *pass = context;
    const struct lane_hits *lane = &pass->hits[l];
    struct taking taking = {.pass = pass, .lane = l, .first = pass->lanes.items[l].rows.begin};
    if (lane->overflowed)
        return HSLAB_OK;
    for (size_t done = 0; done < lane->kept_count; done += HSLAB_BATCH)
        place_hits(&taking, lane->kept + done, hslab_min(lane->kept_count - done, HSLAB_BATCH));
    return HSLAB_OK;
}

/* The second pass, which fills in pass->rows. */
static enum hslab_status place_rows(struct pass *pass, struct hslab_error *err)
{
    struct hslab_lanes *lanes = &pass->lanes;
    bool any_overflowed = false;
    for (size_t l = 0; l < lanes->count; l++) {
        lanes->items[l].closed = !pass->hits[l].overflowed;
        any_overflowed |= pass->hits[l].overflowed;
    }
    if (hslab_parallel_for(lanes->count, lanes->count, place_kept, pass, err))
        return HSLAB_FAILED;
    if (any_overflowed && search_lanes(pass, place_hits, "listing", err))
        return HSLAB_FAILED;
    hslab_paged_drop(&pass->rows);
    return HSLAB_OK;
}

/* With one rank, the rows are placed straight into a new run. */
static enum hslab_status keep_rows(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                   struct pass *pass, struct hslab_error *err)
{
    const size_t point_count = pass->points.end - pass->points.begin;
    const struct hslab_range places = {pairs->total, pairs->total + pass->starts[point_count]};
    if (hslab_pairs_add_run(pool, pairs, places, pass->points, err))
        return HSLAB_FAILED;
    pairs->total = places.end;

    const struct hslab_pair_run *run = &pairs->runs[pairs->run_count - 1];
    size_t *starts = run->starts.data;
    for (size_t p = 0; p <= point_count; p++)
        starts[p] = places.begin + pass->starts[p];
    hslab_paged_drop(&run->starts);
    pass->rows = run->rows;
    return place_rows(pass, err);
}

/* With several, they are placed among this rank's own, and then shared out. Collective. */
static enum hslab_status send_rows(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                   struct pass *pass, struct hslab_error *err)
{
    const struct hslab_search *search = pass->search;
    const size_t bytes = pass->starts[pass->points.end - pass->points.begin] * sizeof(size_t);
    const enum hslab_status status =
        hslab_paged_create(pass->pool, &pass->rows, bytes, search->memory / 8, err) ||
        place_rows(pass, err);
    if (hslab_agree(search->world, status, err))
        return HSLAB_FAILED;
    return hslab_share_out_pairs(pool, pairs, search, pass->points, pass->starts, &pass->rows, err);
}

/* Collective. */
static enum hslab_status search_around(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                       struct hslab_search *search, struct hslab_range points,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct pass pass = {.pool = &local, .search = search, .points = points};
    enum hslab_status status = index_points(&pass, err) || start_lanes(&pass, err);
    if (status == HSLAB_OK)
        status = search_lanes(&pass, count_hits, "searching", err) || lay_out_rows(&pass, err);
    if (hslab_agree(search->world, status, err))
        return HSLAB_FAILED;
    if (search->world->size == 1)
        return keep_rows(pool, pairs, &pass, err);
    return send_rows(pool, pairs, &pass, err);
}

enum hslab_status hslab_find_within(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                    struct hslab_search *search, struct hslab_error *err)
{
    const size_t point_count = search->points.table->rows;
    const size_t fitting = search->memory / 4 / HSLAB_SPHERE_BYTES;
    const size_t step = hslab_min(hslab_max(fitting, FEWEST_POINTS), MOST_POINTS);
    for (size_t first = 0; first < point_count; first += step) {
        const struct hslab_range points = {first, hslab_min(first + step, point_count)};
        if (search_around(pool, pairs, search, points, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
