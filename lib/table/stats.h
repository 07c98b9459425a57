/* Aggregates of a whole table. Sums are exact, so they are the same on any number of ranks. */
#pragma once

#include "base/number.h"
#include "table/table.h"

enum hslab_statistic { HSLAB_COUNT, HSLAB_TOTAL, HSLAB_MEAN, HSLAB_LEAST, HSLAB_GREATEST };

struct hslab_aggregate {
    enum hslab_statistic statistic;
    const char *field; /* NULL for the count */

    const char *name; /* results: count, sum_F ... */
    char value[HSLAB_NUMBER_TEXT];
};

struct hslab_aggregates {
    struct hslab_aggregate *items;
    size_t count;
};

HSLAB_NODISCARD enum hslab_status hslab_aggregates_add(struct hslab_pool *pool,
                                                       struct hslab_aggregates *aggregates,
                                                       enum hslab_statistic statistic,
                                                       const char *field, struct hslab_error *err);

/* Add the count, and the minimum, mean and maximum of every chosen column of numbers. */
HSLAB_NODISCARD enum hslab_status hslab_aggregates_summary(struct hslab_pool *pool,
                                                           struct hslab_aggregates *aggregates,
                                                           const struct hslab_table *table,
                                                           struct hslab_error *err);

/* Fill in the results on every rank, reading each column once. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_table_stats(const struct hslab_world *world,
                                                    struct hslab_table *table,
                                                    struct hslab_aggregates *aggregates,
                                                    struct hslab_error *err);
