/*
 * A point's pairs from one rank follow those from the lower ranks, so a scan gives each pair its
 * place. Each rank is a block, and in each round every block gets a window of its places.
 */
#include "particle/near/share_out.h"

#include "par/blocks.h"

#define FEWEST_PAIRS ((size_t)1024) /* in a window */
#define MOST_PAIRS ((size_t)1 << 20)

/* Places here are counted from the first pair of these points. */
struct merge {
    struct hslab_blocks ranks;
    size_t point_count;
    const size_t *own_starts; /* by point: its first among this rank's rows; then their end */
    const size_t *own_rows;
    size_t *starts; /* by point: its first place; then the number of places */
    size_t *before; /* by point: how many pairs the lower ranks have */
    size_t window;  /* the most places that a rank gets in a round */
};

struct placed_row {
    size_t place; /* counted from the first of the rank that it is sent to */
    size_t row;
};

/* Collective. */
static enum hslab_status find_places(struct hslab_pool *pool, struct merge *merge,
                                     const struct hslab_world *world, struct hslab_error *err)
{
    const size_t n = merge->point_count;
    const enum hslab_status status =
        HSLAB_NEW(pool, merge->starts, n + 1, err) || HSLAB_NEW(pool, merge->before, n, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    for (size_t p = 0; p < n; p++)
        merge->before[p] = merge->own_starts[p + 1] - merge->own_starts[p];
    hslab_exclusive_scan(world, merge->before, n);
    memcpy(merge->starts, merge->own_starts, (n + 1) * sizeof *merge->starts);
    hslab_all_reduce(world, merge->starts, n + 1, HSLAB_SUM);
    return hslab_blocks_create(pool, &merge->ranks, world, 1, err);
}

static size_t point_at(const struct merge *merge, size_t place)
{
    return hslab_find_interval(merge->starts, merge->point_count, place);
}

/* How many of this rank's rows come before a place. */
static size_t rows_before(const struct merge *merge, size_t place)
{
    const size_t p = point_at(merge, place);
    const size_t own_first = merge->starts[p] + merge->before[p];
    const size_t passed = place > own_first ? place - own_first : 0;
    return hslab_min(merge->own_starts[p] + passed, merge->own_starts[p + 1]);
}

static struct hslab_range places_of(const struct merge *merge, size_t rank)
{
    return hslab_share(merge->starts[merge->point_count], rank, merge->ranks.count);
}

/* Make the message, if any, with this rank's rows for the window that follows skipped places. */
static enum hslab_status pack_window(struct hslab_pool *pool, struct hslab_messages *out,
                                     const struct merge *merge, size_t rank, size_t skipped,
                                     struct hslab_error *err)
{
    const struct hslab_range places = places_of(merge, rank);
    const size_t begin = hslab_min(places.begin + skipped, places.end);
    const size_t first = rows_before(merge, begin);
    const size_t count = rows_before(merge, hslab_min(begin + merge->window, places.end)) - first;
    if (count == 0)
        return HSLAB_OK;

    struct placed_row *items;
    if (HSLAB_BULK(pool, items, count, err))
        return HSLAB_FAILED;
    size_t p = point_at(merge, begin);
    for (size_t own = first; own < first + count; own++) {
        while (own >= merge->own_starts[p + 1])
            p++;
        const size_t place = merge->starts[p] + merge->before[p] + (own - merge->own_starts[p]);
        items[own - first] = (struct placed_row){place - places.begin, merge->own_rows[own]};
    }

    const struct hslab_message message = {
        .source = merge->ranks.local.begin,
        .destination = rank,
        .array = {.data = items, .count = count, .type = HSLAB_RAW(sizeof *items)},
    };
    return hslab_messages_add(pool, out, message, err);
}

/* Collective. */
static enum hslab_status exchange_windows(const struct merge *merge, size_t skipped, size_t *rows,
                                          struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_messages out = {0};
    enum hslab_status status = HSLAB_OK;
    for (size_t rank = 0; rank < merge->ranks.count && status == HSLAB_OK; rank++)
        status = pack_window(&local, &out, merge, rank, skipped, err);
    if (hslab_agree(merge->ranks.world, status, err))
        return HSLAB_FAILED;

    struct hslab_messages in;
    if (hslab_exchange(&local, &merge->ranks, out, &in, err))
        return HSLAB_FAILED;
    for (size_t m = 0; m < in.count; m++) {
        const struct placed_row *items = in.items[m].array.data;
        for (size_t i = 0; i < in.items[m].array.count; i++)
            rows[items[i].place] = items[i].row;
    }
    return HSLAB_OK;
}

/* Add this rank's run, with its starts but as yet no rows. */
static enum hslab_status add_own_run(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                     const struct merge *merge, size_t first_point,
                                     struct hslab_error *err)
{
    const struct hslab_range own = places_of(merge, merge->ranks.local.begin);
    const size_t first = point_at(merge, own.begin);
    const size_t end = own.end > own.begin ? point_at(merge, own.end - 1) + 1 : first;
    const struct hslab_range places = {pairs->total + own.begin, pairs->total + own.end};
    const struct hslab_range points = {first_point + first, first_point + end};
    if (hslab_pairs_add_run(pool, pairs, places, points, err))
        return HSLAB_FAILED;

    const struct hslab_pair_run *run = &pairs->runs[pairs->run_count - 1];
    size_t *starts = run->starts.data;
    for (size_t p = first; p <= end; p++)
        starts[p - first] = pairs->total + merge->starts[p];
    hslab_paged_drop(&run->starts);
    return HSLAB_OK;
}

enum hslab_status hslab_share_out_pairs(struct hslab_pool *pool, struct hslab_near_pairs *pairs,
                                        const struct hslab_search *search,
                                        struct hslab_range points, const size_t *starts,
                                        const struct hslab_paged *rows, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = search->world;

    /* At worst, one rank fills every window, and holds each item twice while it is sent. */
    const size_t fitting = search->memory / 16 / (world->size * sizeof(struct placed_row));
    struct merge merge = {
        .point_count = points.end - points.begin,
        .own_starts = starts,
        .own_rows = rows->data,
        .window = hslab_min(hslab_max(fitting, FEWEST_PAIRS), MOST_PAIRS),
    };
    if (find_places(&local, &merge, world, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, add_own_run(pool, pairs, &merge, points.begin, err), err))
        return HSLAB_FAILED;
    pairs->total += merge.starts[merge.point_count];

    const struct hslab_pair_run *run = &pairs->runs[pairs->run_count - 1];
    const size_t longest = places_of(&merge, 0).end;
    for (size_t skipped = 0; skipped < longest; skipped += merge.window) {
        if (exchange_windows(&merge, skipped, run->rows.data, err))
            return HSLAB_FAILED;
        hslab_paged_drop(rows);
        hslab_paged_drop(&run->rows);
    }
    return HSLAB_OK;
}
