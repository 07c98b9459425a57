#include "table/reduce/stats.h"

#include "table/hold.h"
#include "table/ordered/select.h"
#include "table/reduce/tally.h"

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

    const size_t batch_rows = hslab_batch_rows(hslab_tallies_row_bytes(tallies));
    struct hslab_scan scan = {.table = table, .left = mine, .most_rows = batch_rows};
    while (scan.left.begin < scan.left.end) {
        if (hslab_scan_next(&scan, err) || hslab_tallies_add(tallies, &scan, NULL, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "reading", scan.left.begin - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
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
