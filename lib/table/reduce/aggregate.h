/* Aggregates: the statistics that stats and group are asked to compute, and their values. */
#pragma once

#include "table/table.h"

enum hslab_statistic {
    HSLAB_COUNT,
    HSLAB_TOTAL,
    HSLAB_MEAN,
    HSLAB_DEVIATION,
    HSLAB_LEAST,
    HSLAB_GREATEST,
    HSLAB_MEDIAN,
    HSLAB_QUANTILE
};

static inline bool hslab_is_extreme(enum hslab_statistic statistic)
{
    return statistic == HSLAB_LEAST || statistic == HSLAB_GREATEST;
}

static inline bool hslab_is_weighed(enum hslab_statistic statistic)
{
    return statistic == HSLAB_MEAN || statistic == HSLAB_DEVIATION;
}

static inline bool hslab_is_quantile(enum hslab_statistic statistic)
{
    return statistic == HSLAB_MEDIAN || statistic == HSLAB_QUANTILE;
}

/* One statistic of one number in each row: of a field, or of one component of a vector. */
struct hslab_aggregate {
    const char *name; /* count, sum_FIELD, sum_FIELD[0] and so on */
    enum hslab_statistic statistic;
    const char *field; /* NULL for the count */
    double fraction;   /* of the values that lie below a quantile */

    /*
     * If a whole vector was asked for, its components follow one another, and make one column of a
     * result. vector has the name and the shape of that column. Otherwise it is NULL.
     */
    const struct hslab_column *vector;
    size_t component;
};

static inline bool hslab_is_quantile_of(const struct hslab_aggregate *aggregate, const char *field)
{
    return hslab_is_quantile(aggregate->statistic) && strcmp(aggregate->field, field) == 0;
}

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

/*
 * Add a statistic of each field in a comma-separated list. For quantiles, its items are FIELD:Q.
 * The count ignores the list.
 */
HSLAB_NODISCARD enum hslab_status hslab_aggregates_add(struct hslab_pool *pool,
                                                       struct hslab_aggregates *aggregates,
                                                       const struct hslab_table *table,
                                                       enum hslab_statistic statistic,
                                                       const char *fields, struct hslab_error *err);

/* Whether aggregate a is a median or a quantile, and the first of those that its field has. */
bool hslab_is_first_quantile(const struct hslab_aggregates *aggregates, size_t a);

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
