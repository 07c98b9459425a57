/* The options that ask for aggregates, which stats and group share. */
#pragma once

#include "cli/job.h"
#include "cli/options.h"
#include "mesh/rows.h"
#include "table/reduce/aggregate.h"

struct hslab_aggregate_options {
    struct hslab_mentions mentions; /* every use of --count, --sum and so on, in the order typed */
    const char *weight;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): offsetof() takes no parentheses around a member */

/* The row of an option table for one statistic. asked is the settings' member of the type above. */
#define HSLAB_STATISTIC_OPTION(asked, name, value, help)                    \
    {                                                                       \
        name, HSLAB_OPTION_EACH, value, HSLAB_SETTING(asked.mentions), help \
    }

/* The rows for all the statistics, and for their weight. */
#define HSLAB_AGGREGATE_OPTIONS(asked)                                                 \
    HSLAB_STATISTIC_OPTION(asked, "count", NULL, "the number of rows"),                \
        HSLAB_STATISTIC_OPTION(asked, "sum", "A,B", "the exact sum of each field"),    \
        HSLAB_STATISTIC_OPTION(asked, "mean", "A,B", "the mean of each"),              \
        HSLAB_STATISTIC_OPTION(asked, "std", "A,B", "the standard deviation of each"), \
        HSLAB_STATISTIC_OPTION(asked, "min", "A,B", "the least value of each"),        \
        HSLAB_STATISTIC_OPTION(asked, "max", "A,B", "the greatest value of each"),     \
    {                                                                                  \
        "weight", HSLAB_OPTION_TEXT, "FIELD", HSLAB_SETTING(asked.weight),             \
            "weigh means and deviations by this; 1 for equally"                        \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* List the aggregates that the options ask for, in the order typed. There may be none. */
HSLAB_NODISCARD static inline enum hslab_status hslab_aggregates_asked(
    struct hslab_pool *pool, struct hslab_aggregates *aggregates,
    const struct hslab_aggregate_options *asked, struct hslab_error *err)
{
    /* The options' names, in the order of enum hslab_statistic. */
    const char *const names = "count|sum|mean|std|min|max";

    *aggregates = (struct hslab_aggregates){0};
    for (size_t i = 0; i < asked->mentions.count; i++) {
        const struct hslab_mention *mention = &asked->mentions.items[i];
        unsigned statistic;
        hslab_parse_choice(names, mention->option->name, &statistic);
        if (hslab_aggregates_add(pool, aggregates, statistic, mention->value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/*
 * Once the aggregates are all listed, give them the weight that is asked for, or the input's
 * usual.
 */
HSLAB_NODISCARD static inline enum hslab_status hslab_weight_asked(
    struct hslab_aggregates *aggregates, const struct hslab_job *job,
    const struct hslab_aggregate_options *asked, struct hslab_error *err)
{
    const char *usual = job->input.mesh ? hslab_mesh_usual_weight(job->input.mesh) : NULL;
    return hslab_aggregates_weigh(aggregates, job->input.table, asked->weight, usual, err);
}
