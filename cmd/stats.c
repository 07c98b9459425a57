/* hslab stats: print counts, exact sums, means, deviations, quantiles and extremes. */
#include "table/reduce/stats.h"
#include "cli/main.h"
#include "cli/reduce/options.h"
#include "cli/reduce/print.h"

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

/* Collective. */
static enum hslab_status compute(struct hslab_job *job, struct hslab_stats_row *row,
                                 struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const bool summary = true;
    const enum hslab_status status =
        hslab_refuse_mixed_times(job, err) ||
        hslab_aggregates_asked(&row->aggregates, job, &settings->asked, summary, err) ||
        HSLAB_NEW(job->pool, row->values, row->aggregates.count, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;
    return hslab_table_stats(job->world, job->input.table, &row->aggregates, row->values, err);
}

static enum hslab_status compute_for_operand(void *context, struct hslab_job *part,
                                             struct hslab_packer *packer, struct hslab_error *err)
{
    (void)context;
    struct hslab_stats_row row;
    if (compute(part, &row, err))
        return HSLAB_FAILED;
    hslab_pack_stats(packer, &row);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status run_for_each(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_each *each;
    if (hslab_job_each(job, &each, compute_for_operand, NULL, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    if (job->world->rank == 0)
        status = hslab_print_each_stats(each, &settings->params, err);
    return hslab_agree(job->world, status, err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (settings->asked.each)
        return run_for_each(job, err);

    struct hslab_stats_row row;
    if (compute(job, &row, err))
        return HSLAB_FAILED;
    if (job->world->rank == 0)
        hslab_print_stats(&row, &settings->params);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "stats",
        .summary = "Print counts, exact sums, means, deviations, quantiles and extremes.",
        .example = "hslab gen amr | hslab stats --count --sum cell_mass --max Density",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_PRINTS,
        .drops_text = true,
        .opens_operands_with = "each",
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
