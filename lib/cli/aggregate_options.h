/* The options that stats and group share. */
#pragma once

#include "cli/options.h"
#include "table/reduce/aggregate.h"

struct hslab_aggregate_options {
    struct hslab_mentions mentions;
    const char *weight;
};

#define HSLAB_AGGREGATE_OPTIONS(asked)                                                         \
    {"count", HSLAB_OPTION_EACH, NULL, HSLAB_SETTING(asked.mentions), "the number of rows"},   \
        {"sum", HSLAB_OPTION_EACH, "A,B", HSLAB_SETTING(asked.mentions),                       \
         "the exact sum of each field"},                                                       \
        {"mean", HSLAB_OPTION_EACH, "A,B", HSLAB_SETTING(asked.mentions), "the mean of each"}, \
        {"std", HSLAB_OPTION_EACH, "A,B", HSLAB_SETTING(asked.mentions),                       \
         "the standard deviation of each"},                                                    \
        {"min", HSLAB_OPTION_EACH, "A,B", HSLAB_SETTING(asked.mentions),                       \
         "the least value of each"},                                                           \
        {"max", HSLAB_OPTION_EACH, "A,B", HSLAB_SETTING(asked.mentions),                       \
         "the greatest value of each"},                                                        \
    {                                                                                          \
        "weight", HSLAB_OPTION_TEXT, "FIELD", HSLAB_SETTING(asked.weight),                     \
            "weigh sums, means and deviations by this"                                         \
    }

HSLAB_NODISCARD static inline enum hslab_status hslab_aggregates_asked(
    struct hslab_pool *pool, struct hslab_aggregates *aggregates,
    const struct hslab_aggregate_options *asked, struct hslab_error *err)
{
    *aggregates = (struct hslab_aggregates){.weight = asked->weight};
    for (size_t i = 0; i < asked->mentions.count; i++) {
        const struct hslab_mention *mention = &asked->mentions.items[i];
        unsigned statistic; /* in the order of enum hslab_statistic */
        hslab_parse_choice("count|sum|mean|std|min|max", mention->option->name, &statistic);
        if (hslab_aggregates_add(pool, aggregates, statistic, mention->value, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
