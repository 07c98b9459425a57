/*
 * Grouping rows within one process: giving each row the number of its group, tallying the groups,
 * and showing them as a table. group.h does that across ranks, and for more keys than memory holds.
 */
#pragma once

#include "table/reduce/bins.h"
#include "table/reduce/tally.h"
#include "table/sort/keyset.h"

struct hslab_group_params {
    const char *by;   /* comma-separated columns, which make up the key */
    const char *bins; /* comma-separated LO:HI:N[:log] for each of them, or NULL */
    struct hslab_aggregates aggregates;
};

struct hslab_grouping {
    struct hslab_pool *pool;
    struct hslab_aggregates aggregates;
    struct hslab_key key;

    /*
     * The bins of each of the key's columns, or NULL. With bins, the groups are all combinations of
     * them, with the last column fastest, and then one more group for the rows that are in no bin.
     */
    struct hslab_bins *bins;
    struct hslab_keyset distinct; /* without bins: the keys, whose numbers are the groups */
    struct hslab_tallies tallies;

    /*
     * The key's columns, and then the aggregates. Row r shows the group r - result.own.begin. With
     * bins its number of rows is known from the start; otherwise the caller sets it.
     */
    struct hslab_table result;

    /* Private: working memory for a batch. */
    struct hslab_rows rows;
    uint32_t *groups;
    uint32_t *column_bins;
    uint64_t *key_words;
};

/* Start a grouping, in pool, with no rows. Only the table's columns are looked at. */
HSLAB_NODISCARD enum hslab_status hslab_grouping_start(struct hslab_pool *pool,
                                                       struct hslab_grouping **started,
                                                       const struct hslab_table *table,
                                                       const struct hslab_group_params *params,
                                                       struct hslab_error *err);

/*
 * Tally those of a range of rows that pass the table's filter, but stop early once there are more
 * than most_keys distinct keys. The world is only for reporting progress.
 */
HSLAB_NODISCARD enum hslab_status hslab_grouping_add(struct hslab_grouping *grouping,
                                                     const struct hslab_world *world,
                                                     struct hslab_table *table,
                                                     struct hslab_range rows, size_t most_keys,
                                                     struct hslab_error *err);
