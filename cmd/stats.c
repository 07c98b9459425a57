/* hslab stats: print counts, exact sums, means, deviations and extremes. */
#include "table/reduce/stats.h"
#include "cli/aggregate_options.h"
#include "cli/main.h"
#include "cli/print/print.h"

struct settings {
    struct hslab_print_params params;
    struct hslab_aggregate_options asked;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    HSLAB_AGGREGATE_OPTIONS(asked),
    HSLAB_PRINT_OPTIONS(params),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_table *table = job->input.table;
    struct hslab_aggregates aggregates;
    struct hslab_value *values = NULL;
    enum hslab_status status =
        hslab_aggregates_asked(job->pool, &aggregates, &settings->asked, err);
    if (status == HSLAB_OK && aggregates.count == 0)
        status = hslab_aggregates_summary(job->pool, &aggregates, table, err);
    if (status == HSLAB_OK)
        status = hslab_weight_asked(&aggregates, job, &settings->asked, err);
    if (status == HSLAB_OK)
        status = HSLAB_NEW(job->pool, values, aggregates.count, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;

    if (hslab_table_stats(job->world, table, &aggregates, values, err))
        return HSLAB_FAILED;
    if (job->world->rank == 0)
        hslab_print_aggregates(&aggregates, values, &settings->params);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "stats",
        .summary = "Print counts, exact sums, means, deviations and extremes.",
        .example = "hslab stats DD0010/moving7_0010 --count --sum cell_mass --max Density",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_PRINTS,
        .drops_text = true,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
