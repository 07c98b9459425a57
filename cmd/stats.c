/* hslab stats: print counts, exact sums, means and extremes. */
#include "cli/main.h"
#include "cli/print.h"
#include "par/collective.h"

static struct hslab_print_params params;
static struct hslab_mentions asked;

/* The first five are in the order of enum hslab_statistic. */
static const struct hslab_option options[] = {
    {"count", HSLAB_OPTION_EACH, NULL, &asked, "the number of rows"},
    {"sum", HSLAB_OPTION_EACH, "A,B", &asked, "the exact sum of each field"},
    {"mean", HSLAB_OPTION_EACH, "A,B", &asked, "the mean of each"},
    {"min", HSLAB_OPTION_EACH, "A,B", &asked, "the least value of each"},
    {"max", HSLAB_OPTION_EACH, "A,B", &asked, "the greatest value of each"},
    HSLAB_PRINT_OPTIONS(params),
    {0},
};

static enum hslab_status list(struct hslab_job *job, struct hslab_aggregates *aggregates,
                              struct hslab_error *err)
{
    for (const struct hslab_mention *m = asked.items; m && m < asked.items + asked.count; m++) {
        const enum hslab_statistic statistic = (enum hslab_statistic)(m->option - options);
        struct hslab_names fields = {0};
        if (hslab_names_split(job->pool, &fields, m->value, ',', err))
            return HSLAB_FAILED;
        for (size_t f = 0; f < fields.count; f++)
            if (hslab_aggregates_add(job->pool, aggregates, statistic,
                                     statistic == HSLAB_COUNT ? NULL : fields.items[f], err))
                return HSLAB_FAILED;
    }
    return !asked.count && hslab_aggregates_summary(job->pool, aggregates, job->input.table, err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_aggregates aggregates = {0};
    if (hslab_agree(job->world, list(job, &aggregates, err), err) ||
        hslab_table_stats(job->world, job->input.table, &aggregates, err))
        return HSLAB_FAILED;
    if (!job->world->rank)
        hslab_print_aggregates(&aggregates, &params);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "stats",
        .summary = "Print counts, exact sums, means and extremes.",
        .example = "hslab stats DD0010/moving7_0010 --count --sum cell_mass --max Density",
        .reads = HSLAB_READS_ROWS,
        .result = HSLAB_PRINTS,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
