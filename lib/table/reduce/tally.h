/*
 * Computing aggregates for numbered groups of rows, in one pass. A tally is what has to be kept of
 * one column meanwhile: counts, extremes and exact sums. Those merge without rounding, so the
 * results do not depend on how the rows were divided among batches or ranks.
 *
 * tally.c sets tallies up, tally_add.c and tally_moments.c add rows to them, tally_merge.c merges
 * those of threads and ranks, and tally_value.c gives the aggregates.
 */
#pragma once

#include "kernel/sums.h"
#include "par/sort.h"
#include "table/reduce/aggregate.h"
#include "table/scan.h"

/*
 * The parts of a tally that are a uint64 for each group. Extremes are kept as sort keys (see
 * kernel/radix.h), and the lowest with its bits inverted, so that both start at 0 and only rise.
 */
enum {
    HSLAB_TALLY_ROWS, /* how many rows have a value */
    HSLAB_TALLY_LOW,
    HSLAB_TALLY_HIGH,
    HSLAB_TALLY_WORDS
};

/* The parts that are an exact sum for each group, of values x with weights w that default to 1. */
enum {
    HSLAB_TALLY_SUM,      /* of x */
    HSLAB_TALLY_WEIGHT,   /* of w, if there are weights */
    HSLAB_TALLY_WEIGHTED, /* of w x with each product rounded, for a mean with weights */
    HSLAB_TALLY_FIRST,    /* of w x with exact products, for a deviation with weights */
    HSLAB_TALLY_SECOND,   /* of w x^2 with exact products, for any deviation */
    HSLAB_TALLY_SUMS
};

/* What is known of one column in each group. Only the parts that some aggregate needs are kept. */
struct hslab_tally {
    struct hslab_column column;
    bool has_words[HSLAB_TALLY_WORDS];
    bool has_sums[HSLAB_TALLY_SUMS];
    struct hslab_buffer words[HSLAB_TALLY_WORDS];
    struct hslab_sums sums[HSLAB_TALLY_SUMS];
};

struct hslab_tallies {
    struct hslab_pool *pool;
    const struct hslab_aggregates *aggregates;
    struct hslab_column weight; /* with no name if there is none */

    /* The first tally has no column, and counts rows. Each other is of a different column. */
    struct hslab_tally *items;
    size_t count;
    size_t *of_aggregate; /* the tally that each aggregate comes from */

    size_t group_capacity;

    /*
     * What the parts may still grow by; at first there is no limit. How wide a sum is depends on
     * the values, so any call that adds rows or groups can exceed it. That call fails, and the
     * tallies are then of no use.
     */
    struct hslab_allowance *allowance;

    struct hslab_tally_work *work; /* private to tally_add.c */
};

/* One of a tally's parts, such as HSLAB_TALLY_ROWS, by group. It is NULL if it is not kept. */
static inline uint64_t *hslab_tally_words(const struct hslab_tally *tally, size_t part)
{
    return tally->words[part].data;
}

/* How many rows have been added to a group. */
static inline size_t hslab_tallies_rows(const struct hslab_tallies *tallies, size_t group)
{
    return hslab_tally_words(&tallies->items[0], HSLAB_TALLY_ROWS)[group];
}

/* Start empty tallies, with room for one group. The aggregates have to last as long as they do. */
HSLAB_NODISCARD enum hslab_status hslab_tallies_start(struct hslab_pool *pool,
                                                      struct hslab_tallies *tallies,
                                                      const struct hslab_table *table,
                                                      const struct hslab_aggregates *aggregates,
                                                      struct hslab_error *err);

/* Make room for at least this many groups. New groups are empty. */
HSLAB_NODISCARD enum hslab_status hslab_tallies_reserve(struct hslab_tallies *tallies,
                                                        size_t groups, struct hslab_error *err);

/* The most bytes that a group can ever take, whatever its values. */
size_t hslab_tallies_most_bytes(const struct hslab_tallies *tallies);

/* About the bytes that a row takes while a batch is added, which limit the rows of a batch. */
size_t hslab_tallies_row_bytes(const struct hslab_tallies *tallies);

/* List the columns of a key, which may be NULL, and those that tallies read. Some may repeat. */
HSLAB_NODISCARD enum hslab_status hslab_tallies_inputs(struct hslab_pool *pool,
                                                       struct hslab_column **columns, size_t *count,
                                                       const struct hslab_tallies *tallies,
                                                       const struct hslab_key *key,
                                                       struct hslab_error *err);

/* Start again, in tallies of which only the first few groups have rows. */
void hslab_tallies_clear(struct hslab_tallies *tallies, size_t groups);

/*
 * Add the first count groups of other tallies with the same aggregates: group i to targets[i], or
 * to group i if targets is NULL. There has to be room for them.
 */
HSLAB_NODISCARD enum hslab_status hslab_tallies_merge(struct hslab_tallies *tallies,
                                                      const uint32_t *targets,
                                                      const struct hslab_tallies *other,
                                                      size_t count, struct hslab_error *err);

/* Add a scan's batch: row i to groups[i] or, if groups is NULL, every row to group 0. */
HSLAB_NODISCARD enum hslab_status hslab_tallies_add(struct hslab_tallies *tallies,
                                                    const struct hslab_scan *scan,
                                                    const uint32_t *groups,
                                                    struct hslab_error *err);

/*
 * Make each sum keep the same digits on every rank, as the two merges below need and do for
 * themselves. It is collective, but may fail on some ranks only.
 */
HSLAB_NODISCARD enum hslab_status hslab_tallies_align(struct hslab_tallies *tallies,
                                                      const struct hslab_world *world,
                                                      struct hslab_error *err);

/* Merge tallies that have the same groups on every rank. All ranks get the result. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_tallies_reduce(struct hslab_tallies *tallies,
                                                       const struct hslab_world *world,
                                                       struct hslab_error *err);

/*
 * Merge tallies whose groups differ between ranks, by sending them through a sort that has a row
 * for each group. This rank is left with count new groups: the i-th to arrive is merged into the
 * new group targets[i]. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_tallies_regroup(struct hslab_tallies *tallies,
                                                        struct hslab_sort *sort,
                                                        const uint32_t *targets, size_t count,
                                                        struct hslab_error *err);

/*
 * The column that holds an aggregate's values, provided that no sum is too large for it. With bins,
 * a group can_be_empty.
 */
struct hslab_column hslab_tallies_column(const struct hslab_tallies *tallies, size_t aggregate,
                                         bool can_be_empty);

/*
 * An aggregate of one group. With no values, a count or a sum is 0, and any other is NaN. For a
 * median or a quantile this is only the number of values, from which table/ordered/ goes on.
 */
struct hslab_value hslab_tallies_value(const struct hslab_tallies *tallies, size_t aggregate,
                                       size_t group);

/* The same as doubles, for n groups from first on. */
void hslab_tallies_reals(const struct hslab_tallies *tallies, size_t aggregate, size_t first,
                         size_t n, double *out);
