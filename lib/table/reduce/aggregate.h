/* What stats and group are asked to compute. */
#pragma once

#include "table/table.h"

enum hslab_statistic {
    HSLAB_COUNT,
    HSLAB_TOTAL,
    HSLAB_MEAN,
    HSLAB_DEVIATION,
    HSLAB_LEAST,
    HSLAB_GREATEST
};

struct hslab_aggregate {
    const char *name; /* count, sum_F ... */
    enum hslab_statistic statistic;
    const char *field; /* NULL for the count */
};

struct hslab_aggregates {
    struct hslab_aggregate *items;
    size_t count;
    const char *weight; /* a field, or NULL */
};

/* Add a statistic of each field in a comma-separated list, which the count ignores. */
HSLAB_NODISCARD enum hslab_status hslab_aggregates_add(struct hslab_pool *pool,
                                                       struct hslab_aggregates *aggregates,
                                                       enum hslab_statistic statistic,
                                                       const char *fields, struct hslab_error *err);

/* Add the count, and the minimum, mean and maximum of every chosen column of numbers. */
HSLAB_NODISCARD enum hslab_status hslab_aggregates_summary(struct hslab_pool *pool,
                                                           struct hslab_aggregates *aggregates,
                                                           const struct hslab_table *table,
                                                           struct hslab_error *err);
