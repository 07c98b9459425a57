#include "table/reduce/stats.h"

#include "table/hold.h"
#include "table/ordered/select.h"
#include "table/read/team.h"
#include "table/reduce/tally.h"

/* The context is the tallies of all the threads. */
static enum hslab_status add_batch(void *context, const struct hslab_scan *scan, size_t thread,
                                   struct hslab_error *err)
{
    struct hslab_tallies *by_thread = context;
    return hslab_tallies_add(&by_thread[thread], scan, NULL, err);
}

static enum hslab_status tally_in_threads(const struct hslab_world *world,
                                          struct hslab_table *table, struct hslab_tallies *tallies,
                                          struct hslab_range mine, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t threads = hslab_team_size(world, mine.end - mine.begin);
    struct hslab_column *columns;
    size_t count;
    struct hslab_team *team;
    struct hslab_tallies *by_thread;
    if (hslab_tallies_inputs(&local, &columns, &count, tallies, NULL, err) ||
        hslab_team_start(&local, &team, table, columns, count, threads, err) ||
        HSLAB_NEW(&local, by_thread, threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < threads; thread++) {
        struct hslab_pool *own = hslab_subpool(&local, err);
        if (!own || hslab_tallies_start(own, &by_thread[thread], hslab_team_table(team, thread),
                                        tallies->aggregates, err))
            return HSLAB_FAILED;
    }

    const size_t batch_rows = hslab_batch_rows(hslab_tallies_row_bytes(tallies));
    struct hslab_range left = mine;
    while (left.begin < left.end) {
        if (hslab_team_step(team, &left, batch_rows, add_batch, by_thread, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "reading", left.begin - mine.begin, mine.end - mine.begin);
    }

    for (size_t thread = 0; thread < threads; thread++)
        if (hslab_tallies_merge(tallies, NULL, &by_thread[thread], 1, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Add this rank's share of the rows to group 0. */
static enum hslab_status tally_share(const struct hslab_world *world, struct hslab_table *table,
                                     struct hslab_tallies *tallies, struct hslab_error *err)
{
    const struct hslab_range mine = hslab_table_share(world, table);
    const bool only_count = tallies->count == 1;
    if (only_count && !table->filter) {
        hslab_tally_words(&tallies->items[0], HSLAB_TALLY_ROWS)[0] = mine.end - mine.begin;
        return HSLAB_OK; /* there is nothing to read */
    }
    return tally_in_threads(world, table, tallies, mine, err);
}

enum hslab_status hslab_table_stats(const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_aggregates *aggregates,
                                    struct hslab_value *values, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_table_hold(world, table, err))
        return HSLAB_FAILED;
    struct hslab_tallies tallies;
    const enum hslab_status status =
        hslab_tallies_start(&local, &tallies, table, aggregates, err) ||
        tally_share(world, table, &tallies, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (hslab_tallies_reduce(&tallies, world, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < aggregates->count; a++)
        values[a] = hslab_tallies_value(&tallies, a, 0);
    return hslab_select_quantiles(world, table, aggregates, values, err);
}
