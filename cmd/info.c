/* hslab info: summarise any input. */
#include "cli/main.h"
#include "cli/pipe.h"
#include "cli/print/contents.h"
#include "cli/print/describe.h"
#include "cli/print/print.h"
#include "cli/print/schema.h"
#include "mesh/select/chunks.h"
#include "par/collective.h"
#include "table/scan.h"

struct settings {
    struct hslab_print_params params;
    bool chunks;
    bool constants;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"chunks", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(chunks),
     "print a row for each chunk of a mesh"},
    {"constants", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(constants),
     "print the constants that expressions can use"},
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

static enum hslab_status print_constants(struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_job_refuse(job, "chunks|json|no-header", "does not go with --constants", err))
        return HSLAB_FAILED;
    if (!job->input.table)
        return hslab_fail(err, "%s: is no table or mesh, so it has no constants",
                          job->input.manifest.sources[0].name);
    if (job->world->rank == 0)
        hslab_print_constants(&job->input.table->facts);
    return HSLAB_OK;
}

/* An HDF5 file that is not one table or mesh is shown part by part. Collective. */
static enum hslab_status run_unopened(struct hslab_job *job, struct hslab_error *err)
{
    const struct hslab_manifest *manifest = &job->input.manifest;
    if (hslab_job_given(job, "chunks|constants|json|no-header") || job->operands.count != 1)
        return HSLAB_FAILED;

    /* Unless the file is listed, err keeps the reason why it did not open. */
    enum hslab_status status = HSLAB_OK;
    if (job->world->rank == 0) {
        status = HSLAB_FAILED;
        if (hslab_has_contents(manifest)) {
            printf("format: hdf5\nas a whole: %s\n", err->text);
            status = hslab_print_contents(manifest, err);
        }
    }
    return hslab_agree(job->world, status || hslab_flush(err), err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (settings->constants)
        return print_constants(job, err);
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
        .summary = "Show what a file holds: its format, size, columns, units and history.",
        .example = "hslab gen amr -o mesh.h5\n"
                   "hslab info mesh.h5",
        .reads = HSLAB_READS_ANY | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_PRINTS,
        .drops_text = true,
        .takes = HSLAB_TAKES_CHUNKING,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
        .run_unopened = run_unopened,
    };
    return hslab_main(&command, argc, argv);
}
