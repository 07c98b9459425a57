#include "particle/near/rows.h"

#include "par/threads.h"
#include "particle/near/fetch.h"
#include "table/points/lanes.h"

#define FEWEST_PAIRS ((size_t)1024)    /* in a round */
#define THREAD_PAIRS ((size_t)1 << 15) /* in a round, for each thread, if the memory allows */

struct streamer {
    struct hslab_search *search;
    struct hslab_sink sink;
    size_t most_pairs; /* in a round, which has at most as many points */

    /* The columns to fetch: the chosen ones, and then any others that hold the positions. */
    struct hslab_column *columns;
    size_t column_count, chosen_count;
    struct hslab_column position_columns[3];
    const void *position_values[3];
    size_t position_count;
    struct hslab_fetcher fetcher;

    /* The current round. */
    struct hslab_range places, points;
    const size_t *starts; /* of those points */
    struct hslab_centre *centres;
    char **values; /* by column that is fetched */
    size_t *point_numbers;
    double *radii, *offsets, *reaches;
};

/* Find the place of each column of positions among those to fetch, and add any that has none. */
static enum hslab_status list_columns(struct hslab_pool *pool, struct streamer *streamer,
                                      size_t *places, struct hslab_error *err)
{
    const struct hslab_positions *particles = &streamer->search->particles;
    const struct hslab_table *table = particles->table;
    if (HSLAB_NEW(pool, streamer->columns, streamer->chosen_count + 3, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < streamer->chosen_count; c++)
        streamer->columns[streamer->column_count++] = table->chosen[c];

    streamer->position_count = hslab_position_columns(particles, streamer->position_columns);
    for (size_t p = 0; p < streamer->position_count; p++) {
        const struct hslab_column *column = &streamer->position_columns[p];
        places[p] = HSLAB_INDEX_OF(column->name, streamer->columns, streamer->column_count);
        if (places[p] == streamer->column_count)
            streamer->columns[streamer->column_count++] = *column;
    }
    return HSLAB_OK;
}

static enum hslab_status start_streamer(struct hslab_pool *pool, struct streamer *streamer,
                                        struct hslab_error *err)
{
    const struct hslab_search *search = streamer->search;
    size_t places[3];
    if (list_columns(pool, streamer, places, err))
        return HSLAB_FAILED;

    /* At worst, all the ranks fetch from one, which holds each value twice as it answers. */
    const size_t fetched_bytes =
        hslab_row_bytes(streamer->columns, streamer->column_count) + sizeof(size_t);
    const size_t added_bytes = sizeof(struct hslab_centre) + 6 * sizeof(double);
    const size_t pair_bytes = fetched_bytes * (1 + 2 * search->world->size) + added_bytes;
    const size_t fitting =
        hslab_min(search->memory / 4 / pair_bytes, THREAD_PAIRS * search->threads);
    const size_t most =
        hslab_max(fitting, hslab_min(FEWEST_PAIRS, hslab_batch_rows(fetched_bytes)));
    streamer->most_pairs = most;

    if (HSLAB_NEW(pool, streamer->values, streamer->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < streamer->column_count; c++) {
        if (HSLAB_BULK(pool, streamer->values[c], most * hslab_column_bytes(&streamer->columns[c]),
                       err))
            return HSLAB_FAILED;
    }
    for (size_t p = 0; p < streamer->position_count; p++)
        streamer->position_values[p] = streamer->values[places[p]];

    if (HSLAB_BULK(pool, streamer->centres, most, err) ||
        HSLAB_BULK(pool, streamer->point_numbers, most, err))
        return HSLAB_FAILED;
    return HSLAB_BULK(pool, streamer->radii, most, err) ||
           HSLAB_BULK(pool, streamer->offsets, 3 * most, err) ||
           HSLAB_BULK(pool, streamer->reaches, most, err);
}

/* Make the pairs of a run that follow streamer->places the current round. There may be none. */
static enum hslab_status next_round(struct streamer *streamer, const struct hslab_pair_run *run,
                                    struct hslab_error *err)
{
    const size_t begin = streamer->places.end;
    streamer->places.begin = begin;
    if (begin == run->places.end)
        return HSLAB_OK;

    const size_t *starts = run->starts.data;
    const size_t point_count = run->points.end - run->points.begin;
    const size_t first = hslab_find_interval(starts, point_count, begin);
    const size_t end_of_points = starts[hslab_min(first + streamer->most_pairs, point_count)];
    const size_t end =
        hslab_min(hslab_min(begin + streamer->most_pairs, run->places.end), end_of_points);
    const size_t last = hslab_find_interval(starts, point_count, end - 1);
    streamer->places.end = end;
    streamer->points =
        (struct hslab_range){run->points.begin + first, run->points.begin + last + 1};
    streamer->starts = starts + first;
    return hslab_read_centres(streamer->search, streamer->points, streamer->centres, err);
}

/* A task: work out the added columns of a batch of the round's pairs. */
static enum hslab_status measure_pairs(void *context, size_t batch, size_t thread,
                                       struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct streamer *streamer = context;
    const struct hslab_space space = streamer->search->space;
    const size_t first_place = streamer->places.begin;
    const size_t begin = batch * HSLAB_LANE_BATCH;
    const size_t end = hslab_min(begin + HSLAB_LANE_BATCH, streamer->places.end - first_place);

    double particles[HSLAB_LANE_BATCH][3];
    hslab_widen_points(particles, streamer->position_columns, streamer->position_count,
                       streamer->position_values, (struct hslab_range){begin, end});
    hslab_space_wrap(streamer->search->particles.table, &space, particles, end - begin);

    const size_t point_count = streamer->points.end - streamer->points.begin;
    size_t p = hslab_find_interval(streamer->starts, point_count, first_place + begin);
    for (size_t i = begin; i < end; i++) {
        while (first_place + i >= streamer->starts[p + 1])
            p++;
        const struct hslab_centre *centre = &streamer->centres[p];
        double square = 0;
        for (size_t axis = 0; axis < space.dimensions; axis++) {
            const double offset =
                hslab_offset_along(particles[i - begin][axis], centre->x[axis], space.period[axis]);
            streamer->offsets[i * space.dimensions + axis] = offset;
            square += offset * offset;
        }
        streamer->point_numbers[i] = streamer->points.begin + p;
        streamer->radii[i] = sqrt(square);
        if (streamer->search->radii.name)
            streamer->reaches[i] = centre->radius;
    }
    return HSLAB_OK;
}

static enum hslab_status put_round(struct streamer *streamer, struct hslab_error *err)
{
    const struct hslab_search *search = streamer->search;
    const struct hslab_sink sink = streamer->sink;
    const size_t first = streamer->places.begin;
    const size_t n = streamer->places.end - first;
    if (n == 0)
        return HSLAB_OK;
    if (hslab_parallel_for(search->threads, hslab_ceil_div(n, HSLAB_LANE_BATCH), measure_pairs,
                           streamer, err))
        return HSLAB_FAILED;

    const size_t chosen_count = streamer->chosen_count;
    for (size_t c = 0; c < chosen_count; c++) {
        if (sink.put(sink.context, c, first, n, streamer->values[c], err))
            return HSLAB_FAILED;
    }

    const void *const added[HSLAB_PAIR_COLUMNS] = {
        [HSLAB_PAIR_POINT] = streamer->point_numbers,
        [HSLAB_PAIR_RADIUS] = streamer->radii,
        [HSLAB_PAIR_OFFSET] = streamer->offsets,
        [HSLAB_PAIR_REACH] = streamer->reaches,
    };
    const size_t added_count = search->radii.name ? HSLAB_PAIR_COLUMNS : HSLAB_PAIR_REACH;
    for (size_t c = 0; c < added_count; c++) {
        if (sink.put(sink.context, chosen_count + c, first, n, added[c], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status stream_round(struct streamer *streamer, const struct hslab_pair_run *run,
                                      struct hslab_error *err)
{
    const struct hslab_world *world = streamer->search->world;
    if (hslab_agree(world, next_round(streamer, run, err), err))
        return HSLAB_FAILED;

    const struct hslab_range places = streamer->places;
    const size_t *rows = (const size_t *)run->rows.data + (places.begin - run->places.begin);
    if (hslab_fetcher_ask(&streamer->fetcher, rows, places.end - places.begin, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < streamer->column_count; c++) {
        if (hslab_fetch(&streamer->fetcher, c, streamer->values[c], err))
            return HSLAB_FAILED;
    }
    return hslab_agree(world, put_round(streamer, err), err);
}

enum hslab_status hslab_stream_pairs(struct hslab_search *search,
                                     const struct hslab_near_pairs *pairs, size_t chosen_count,
                                     struct hslab_sink sink, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = search->world;
    struct streamer streamer = {.search = search, .sink = sink, .chosen_count = chosen_count};
    if (hslab_agree(world, start_streamer(&local, &streamer, err), err))
        return HSLAB_FAILED;
    if (hslab_fetcher_start(&local, &streamer.fetcher, world, search->particles.table,
                            streamer.columns, streamer.column_count, search->memory / 4, err))
        return HSLAB_FAILED;

    size_t done = 0;
    for (size_t r = 0; r < pairs->run_count; r++) {
        const struct hslab_pair_run *run = &pairs->runs[r];
        streamer.places.end = run->places.begin;
        while (hslab_on_any_rank(world, streamer.places.end < run->places.end)) {
            if (stream_round(&streamer, run, err))
                return HSLAB_FAILED;
            hslab_paged_drop(&run->starts);
            hslab_paged_drop(&run->rows);
            done += (streamer.places.end - streamer.places.begin) * world->size;
            hslab_report_progress(world, "writing", hslab_min(done, pairs->total), pairs->total);
        }
    }
    return HSLAB_OK;
}
