/*
 * Grouping rows within one process: giving each row the number of its group, tallying the groups,
 * and showing them as a table. group.h does that across ranks, and for more keys than memory holds.
 */
#pragma once

#include "table/binning/binning.h"
#include "table/reduce/tally.h"
#include "table/sort/keyset.h"

/* What all the groupings of one job have in common. */
struct hslab_grouping_plan {
    const char *by;                      /* comma-separated columns, which make up the key */
    const struct hslab_binning *binning; /* or NULL */
    struct hslab_aggregates aggregates;
};

/* What a job gives. */
struct hslab_grouped {
    struct hslab_table *table;
    size_t outside; /* how many rows are in no bin */
};

struct hslab_grouping {
    struct hslab_pool *pool;
    struct hslab_grouping_plan plan;
    struct hslab_key key;
    struct hslab_tallies tallies;

    /*
     * Without bins, a group's number is that of its key in distinct. With bins it is that of its
     * combination of bins, unless the grouping is sparse. Then distinct has the combinations that
     * have rows, in order, and the group after those stays empty and stands for all the others.
     */
    struct hslab_keyset distinct;
    bool sparse;

    /*
     * The key's columns, and then the aggregates. With bins there is a row for each combination.
     * Otherwise the caller sets the number of rows, and row r shows the group r - result.own.begin.
     */
    struct hslab_table result;

    /* Private. */
    size_t key_columns;   /* of the result */
    size_t *aggregate_of; /* for each later column: its aggregate, or its first component's */

    /* Private: working memory for a batch. */
    struct hslab_rows rows;
    uint32_t *groups;
    uint64_t *key_words;
};

/*
 * Start a grouping, in pool, with no rows and with room for one group. Only the table's columns and
 * facts are looked at.
 */
HSLAB_NODISCARD enum hslab_status hslab_grouping_start(struct hslab_pool *pool,
                                                       struct hslab_grouping **started,
                                                       const struct hslab_table *table,
                                                       const struct hslab_grouping_plan *plan,
                                                       struct hslab_error *err);

/* The most rows that a batch may have. */
size_t hslab_grouping_batch_rows(const struct hslab_grouping *grouping);

/* Tally a scan's batch. */
HSLAB_NODISCARD enum hslab_status hslab_grouping_add_batch(struct hslab_grouping *grouping,
                                                           const struct hslab_scan *scan,
                                                           struct hslab_error *err);

/* Tally those of a range of rows that pass the table's filter. */
HSLAB_NODISCARD enum hslab_status hslab_grouping_add(struct hslab_grouping *grouping,
                                                     struct hslab_table *table,
                                                     struct hslab_range rows,
                                                     struct hslab_error *err);

/* Add the groups of another grouping with the same plan. Neither may be sparse. */
HSLAB_NODISCARD enum hslab_status hslab_grouping_merge(struct hslab_grouping *grouping,
                                                       const struct hslab_grouping *other,
                                                       struct hslab_error *err);

/* Make the columns that a grouping reads the only chosen ones of its table. */
HSLAB_NODISCARD enum hslab_status hslab_grouping_choose_inputs(
    const struct hslab_grouping *grouping, struct hslab_table *table, struct hslab_error *err);

/* Copy n rows of one of the result's columns, from first on, into a buffer. */
HSLAB_NODISCARD enum hslab_status hslab_grouping_read(const struct hslab_grouping *grouping,
                                                      size_t index, size_t first, size_t n,
                                                      void *buffer, struct hslab_error *err);
