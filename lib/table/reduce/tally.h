/*
 * Aggregates for groups of rows, in one pass. All that is kept is counts, extremes and exact sums,
 * which merge without rounding, so results do not depend on how the rows were divided.
 */
#pragma once

#include "kernel/exact.h"
#include "par/sort.h"
#include "table/reduce/aggregate.h"
#include "table/scan.h"

enum { HSLAB_TALLY_ROWS, HSLAB_TALLY_LOW, HSLAB_TALLY_HIGH, HSLAB_TALLY_WORDS };
enum {
    HSLAB_TALLY_SUM,
    HSLAB_TALLY_WEIGHT,
    HSLAB_TALLY_FIRST,
    HSLAB_TALLY_SECOND,
    HSLAB_TALLY_SUMS
};

/* What is known of one column in each group. Whatever no aggregate needs has no pool. */
struct hslab_tally {
    struct hslab_column column;

    /* A uint64 for each group. Extremes are sort keys; the low one is inverted, to start at 0. */
    struct hslab_buffer words[HSLAB_TALLY_WORDS];

    /* FIRST and SECOND are the moments for a deviation, whose products are exact too. */
    struct hslab_sums sums[HSLAB_TALLY_SUMS];
};

struct hslab_tallies {
    struct hslab_pool *pool;
    const struct hslab_aggregates *aggregates;
    struct hslab_tally *items; /* the first has no column, and counts rows */
    size_t count, groups;
    size_t *of_aggregate;
    struct hslab_column weight;
    struct hslab_tally_work *work;
};

HSLAB_NODISCARD enum hslab_status hslab_tallies_start(struct hslab_pool *pool,
                                                      struct hslab_tallies *tallies,
                                                      const struct hslab_table *table,
                                                      const struct hslab_aggregates *aggregates,
                                                      struct hslab_error *err);

/* Have room for at least this many groups. */
HSLAB_NODISCARD enum hslab_status hslab_tallies_reserve(struct hslab_tallies *tallies,
                                                        size_t groups, struct hslab_error *err);

/* Add a scan's batch, each row to the group that groups names or, if that is NULL, to group 0. */
HSLAB_NODISCARD enum hslab_status hslab_tallies_add(struct hslab_tallies *tallies,
                                                    const struct hslab_scan *scan,
                                                    const uint32_t *groups,
                                                    struct hslab_error *err);

/* Merge the ranks' tallies, which have the same groups, and give all the result. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_tallies_reduce(struct hslab_tallies *tallies,
                                                       const struct hslab_world *world,
                                                       struct hslab_error *err);

/*
 * Send the groups through a sort, and merge the one that comes to this rank in place i into group
 * targets[i], of count. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_tallies_regroup(struct hslab_tallies *tallies,
                                                        struct hslab_sort *sort,
                                                        const uint32_t *targets, size_t count,
                                                        struct hslab_error *err);

/* An aggregate's value. whole holds it too if integer is true. */
struct hslab_value {
    bool integer;
    __int128_t whole;
    double real;
};

/* The type that has an aggregate's values, if no group is empty and no sum too large. */
struct hslab_type hslab_tallies_type(const struct hslab_tallies *tallies, size_t aggregate);

struct hslab_value hslab_tallies_value(const struct hslab_tallies *tallies, size_t aggregate,
                                       size_t group);

static inline uint64_t *hslab_tally_words(const struct hslab_tally *tally, size_t which)
{
    return tally->words[which].data;
}

/* Give every rank the aggregates of a whole table, in values. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_table_stats(const struct hslab_world *world,
                                                    struct hslab_table *table,
                                                    const struct hslab_aggregates *aggregates,
                                                    struct hslab_value *values,
                                                    struct hslab_error *err);
