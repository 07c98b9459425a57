/* hslab group: aggregates for each distinct key, or for each bin. */
#include "table/group.h"
#include "cli/aggregate_options.h"
#include "cli/main.h"
#include "par/collective.h"

static struct hslab_group_params params;
static struct hslab_aggregate_options asked;

static const struct hslab_option options[] = {
    {"by", HSLAB_OPTION_TEXT, "A,B", &params.by, "the keys", .required = true},
    {"bins", HSLAB_OPTION_TEXT, "LO:HI:N[:log]", &params.bins,
     "bins for each key, separated by commas"},
    HSLAB_AGGREGATE_OPTIONS(asked),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct hslab_aggregates *aggregates = &params.aggregates;
    size_t outside;
    if (hslab_agree(job->world,
                    hslab_aggregates_asked(job->pool, aggregates, &asked, err) ||
                        (!aggregates->count &&
                         hslab_aggregates_add(job->pool, aggregates, HSLAB_COUNT, NULL, err)),
                    err) ||
        hslab_table_group(job->output, job->input.table, &params, &outside, err))
        return HSLAB_FAILED;
    if (outside)
        hslab_job_note(job, "%zu %s outside the bins", outside,
                       outside == 1 ? "row lies" : "rows lie");
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "group",
        .summary = "Compute aggregates for each distinct key, or for each bin.",
        .example = "hslab group DD0010 --by radius --bins 0:0.1:16 --mean Density | hslab cat",
        .reads = HSLAB_READS_ROWS,
        .result = HSLAB_WRITES,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
