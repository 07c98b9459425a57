/* Aggregates: the statistics that stats and group are asked to compute, and their values. */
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

static inline bool hslab_is_extreme(enum hslab_statistic statistic)
{
    return statistic == HSLAB_LEAST || statistic == HSLAB_GREATEST;
}

static inline bool hslab_is_weighed(enum hslab_statistic statistic)
{
    return statistic == HSLAB_MEAN || statistic == HSLAB_DEVIATION;
}

/* One statistic of one field. */
struct hslab_aggregate {
    const char *name; /* of its column in the result: count, sum_FIELD and so on */
    enum hslab_statistic statistic;
    const char *field; /* NULL for the count */
};

struct hslab_aggregates {
    struct hslab_aggregate *items;
    size_t count;
    const char *weight; /* the field that weighs means and deviations, or NULL */
};

/* The value of an aggregate. */
struct hslab_value {
    bool integer;     /* whether whole is set */
    __int128_t whole; /* the exact value of an integer */
    double real;      /* always set, though it may be rounded */

    /* For the minimum or maximum of an enumeration or of bools. */
    const char *label; /* the name of the value, or NULL */
    bool truth;        /* whether whole stands for false or true */
};

/* Add a statistic of each field in a comma-separated list. The count ignores the list. */
HSLAB_NODISCARD enum hslab_status hslab_aggregates_add(struct hslab_pool *pool,
                                                       struct hslab_aggregates *aggregates,
                                                       enum hslab_statistic statistic,
                                                       const char *fields, struct hslab_error *err);

/* Add the count, and the minimum, mean and maximum of every chosen column of numbers. */
HSLAB_NODISCARD enum hslab_status hslab_aggregates_summary(struct hslab_pool *pool,
                                                           struct hslab_aggregates *aggregates,
                                                           const struct hslab_table *table,
                                                           struct hslab_error *err);

/*
 * Set *equal to whether the text of --weight is 1, which weighs all rows equally, and not a field.
 */
HSLAB_NODISCARD enum hslab_status hslab_weighs_equally(const struct hslab_table *table,
                                                       const char *weight, bool *equal,
                                                       struct hslab_error *err);

/*
 * Set the weight of aggregates that are all listed. asked is the text of --weight, which is wrong
 * usage if there is nothing to weigh. If it is NULL then usual applies, which may be NULL too.
 */
HSLAB_NODISCARD enum hslab_status hslab_aggregates_weigh(struct hslab_aggregates *aggregates,
                                                         const struct hslab_table *table,
                                                         const char *asked, const char *usual,
                                                         struct hslab_error *err);
