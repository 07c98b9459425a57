/* hslab info: summarise any input. */
#include "cli/main.h"
#include "cli/print/describe.h"
#include "cli/print/print.h"
#include "mesh/select/chunks.h"
#include "par/collective.h"
#include "table/scan.h"

struct settings {
    struct hslab_print_params params;
    bool chunks;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"chunks", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(chunks),
     "print a row for each chunk of a mesh"},
    HSLAB_PRINT_OPTIONS(params),
    {0},
};

/* Collective. */
static enum hslab_status print_chunks(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (!job->input.mesh)
        return hslab_fail(err, "%s: is no mesh, so it has no chunks",
                          job->input.manifest.sources[0].name);
    struct hslab_table chunks;
    if (hslab_list_chunks(job->world, job->input.mesh, &chunks, err))
        return HSLAB_FAILED;
    return hslab_print_table(job->world, &chunks, &settings->params, err);
}

/* Collective. */
static enum hslab_status print_summary(struct hslab_job *job, struct hslab_error *err)
{
    /* The summary counts only the rows that pass the filter. */
    if (job->input.table) {
        if (hslab_table_apply_filter(job->world, job->input.table, err))
            return HSLAB_FAILED;
    }
    enum hslab_status status = HSLAB_OK;
    if (job->world->rank == 0)
        status = hslab_describe(job->pool, &job->input, err);
    return hslab_agree(job->world, status, err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (settings->chunks)
        return print_chunks(job, err);
    if (settings->params.json || settings->params.no_header)
        return hslab_misuse(err, "--json and --no-header need --chunks");
    return print_summary(job, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "info",
        .summary = "Summarise any input.",
        .example = "hslab info DD0010/moving7_0010",
        .reads = HSLAB_READS_ANY,
        .delivery = HSLAB_PRINTS,
        .takes = HSLAB_TAKES_CHUNKING,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
