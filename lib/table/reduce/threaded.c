#include "table/reduce/threaded.h"

#include "par/threads.h"
#include "table/read/team.h"

struct crew {
    struct hslab_grouping_limits limits;
    struct hslab_grouping **groupings; /* by thread; the first is the caller's */
    size_t distance;                   /* between the threads that are being merged */
};

static enum hslab_status start_groupings(struct hslab_pool *pool, struct crew *crew,
                                         const struct hslab_team *team, struct hslab_error *err)
{
    const struct hslab_grouping_plan *plan = &crew->groupings[0]->plan;
    for (size_t thread = 1; thread < crew->limits.threads; thread++) {
        struct hslab_pool *own = hslab_subpool(pool, err);
        if (!own || hslab_grouping_start(own, &crew->groupings[thread],
                                         hslab_team_table(team, thread), plan, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A task: give a grouping its part of the memory, and room for all the bins. */
static enum hslab_status prepare(void *context, size_t item, size_t thread, struct hslab_error *err)
{
    (void)thread;
    const struct crew *crew = context;
    struct hslab_grouping *grouping = crew->groupings[item];
    const struct hslab_binning *binning = grouping->plan.binning;
    grouping->tallies.allowance->bytes_left = crew->limits.tally_bytes / crew->limits.threads;
    return binning ? hslab_tallies_reserve(&grouping->tallies, binning->count + 1, err) : HSLAB_OK;
}

static enum hslab_status add_batch(void *context, const struct hslab_scan *scan, size_t thread,
                                   struct hslab_error *err)
{
    const struct crew *crew = context;
    struct hslab_grouping *grouping = crew->groupings[thread];
    if (hslab_grouping_add_batch(grouping, scan, err))
        return HSLAB_FAILED;
    if (grouping->distinct.count <= crew->limits.keys)
        return HSLAB_OK;
    grouping->tallies.allowance->exceeded = true;
    return hslab_fail(err, "the keys need more than --memory");
}

/* A task: merge one pair of groupings, of which the first takes over the other's memory. */
static enum hslab_status merge_pair(void *context, size_t pair, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    const struct crew *crew = context;
    const size_t first = 2 * pair * crew->distance;
    const size_t second = first + crew->distance;
    if (second >= crew->limits.threads)
        return HSLAB_OK;

    struct hslab_grouping *into = crew->groupings[first];
    struct hslab_grouping *other = crew->groupings[second];
    const size_t merged = hslab_min(crew->distance, crew->limits.threads - second);
    into->tallies.allowance->bytes_left += crew->limits.tally_bytes / crew->limits.threads * merged;
    if (hslab_grouping_merge(into, other, err))
        return HSLAB_FAILED;
    crew->groupings[second] = NULL;
    hslab_pool_release(other->pool);
    return HSLAB_OK;
}

static enum hslab_status tally_and_merge(struct crew *crew, struct hslab_team *team,
                                         const struct hslab_world *world, struct hslab_range rows,
                                         struct hslab_error *err)
{
    const size_t threads = crew->limits.threads;
    if (hslab_parallel_for(threads, threads, prepare, crew, err))
        return HSLAB_FAILED;

    const size_t batch_rows = hslab_grouping_batch_rows(crew->groupings[0]);
    struct hslab_range left = rows;
    while (left.begin < left.end) {
        if (hslab_team_step(team, &left, batch_rows, add_batch, crew, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "grouping", left.begin - rows.begin, rows.end - rows.begin);
    }

    for (crew->distance = 1; crew->distance < threads; crew->distance *= 2) {
        const size_t pairs = hslab_ceil_div(threads, 2 * crew->distance);
        if (hslab_parallel_for(threads, pairs, merge_pair, crew, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_grouping_add_share(struct hslab_grouping *grouping,
                                           const struct hslab_world *world,
                                           struct hslab_table *table,
                                           struct hslab_grouping_limits limits,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct crew crew = {.limits = limits};
    crew.groupings = hslab_alloc(&local, limits.threads, sizeof(struct hslab_grouping *), err);
    if (!crew.groupings)
        return HSLAB_FAILED;
    crew.groupings[0] = grouping;

    struct hslab_column *columns;
    size_t count;
    struct hslab_team *team;
    if (hslab_tallies_inputs(&local, &columns, &count, &grouping->tallies, &grouping->key, err) ||
        hslab_team_start(&local, &team, table, columns, count, limits.threads, err) ||
        start_groupings(&local, &crew, team, err))
        return HSLAB_FAILED;

    const enum hslab_status status =
        tally_and_merge(&crew, team, world, hslab_table_share(world, table), err);
    for (size_t thread = 1; thread < limits.threads; thread++) {
        if (crew.groupings[thread] && crew.groupings[thread]->tallies.allowance->exceeded)
            grouping->tallies.allowance->exceeded = true;
    }
    return status;
}
