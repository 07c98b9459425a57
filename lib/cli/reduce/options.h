/* The options that stats and group share: those that ask for aggregates, and --each. */
#pragma once

#include "cli/job.h"
#include "cli/options.h"
#include "table/reduce/aggregate.h"

struct hslab_aggregate_options {
    struct hslab_mentions mentions; /* every use of --count, --sum and so on, in the order typed */
    const char *weight;
    bool each;
};

/* The names of the options that ask for aggregates, in the order of enum hslab_statistic. */
#define HSLAB_STATISTIC_NAMES "count|sum|mean|std|min|max|median|quantile"

/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof() takes no parentheses around a member */

/* The row of an option table for one statistic. asked is the settings' member of the type above. */
#define HSLAB_STATISTIC_OPTION(asked, name, value, help)                    \
    {                                                                       \
        name, HSLAB_OPTION_EACH, value, HSLAB_SETTING(asked.mentions), help \
    }

/* The rows for all those options. */
#define HSLAB_AGGREGATE_OPTIONS(asked)                                                 \
    HSLAB_STATISTIC_OPTION(asked, "count", NULL, "the number of rows"),                \
        HSLAB_STATISTIC_OPTION(asked, "sum", "A,B", "the exact sum of each field"),    \
        HSLAB_STATISTIC_OPTION(asked, "mean", "A,B", "the mean of each"),              \
        HSLAB_STATISTIC_OPTION(asked, "std", "A,B", "the standard deviation of each"), \
        HSLAB_STATISTIC_OPTION(asked, "min", "A,B", "the least value of each"),        \
        HSLAB_STATISTIC_OPTION(asked, "max", "A,B", "the greatest value of each"),     \
        HSLAB_STATISTIC_OPTION(asked, "median", "A,B", "the exact median of each"),    \
        HSLAB_STATISTIC_OPTION(asked, "quantile", "A:Q,B:Q",                           \
                               "an exact quantile, with Q from 0 to 1"),               \
        {"weight", HSLAB_OPTION_TEXT, "FIELD", HSLAB_SETTING(asked.weight),            \
         "weigh means and deviations by this; 1 for equally"},                         \
    {                                                                                  \
        "each", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(asked.each),                    \
            "treat every operand on its own"                                           \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * List the aggregates that the options ask of a job's input, in the order typed, with their weight.
 * If they ask for none, give the count or, if summary is true, a summary of every column.
 */
HSLAB_NODISCARD enum hslab_status hslab_aggregates_asked(
    struct hslab_aggregates *aggregates, const struct hslab_job *job,
    const struct hslab_aggregate_options *asked, bool summary, struct hslab_error *err);

/* Fail if a job's input is made of snapshots of different times. */
HSLAB_NODISCARD enum hslab_status hslab_refuse_mixed_times(const struct hslab_job *job,
                                                           struct hslab_error *err);

/* In a list of keys of the job's input, which may be NULL, replace each vector by its components.
 */
HSLAB_NODISCARD enum hslab_status hslab_spell_out_vectors(const struct hslab_job *job,
                                                          const char **keys,
                                                          struct hslab_error *err);
