/* hslab info: summarise any input. */
#include "cli/describe.h"
#include "cli/main.h"
#include "cli/print.h"
#include "mesh/select/chunks.h"
#include "par/collective.h"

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

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const struct hslab_world *world = job->world;
    struct hslab_input *input = &job->input;
    struct hslab_table table;
    if (settings->chunks && !input->mesh)
        return hslab_fail(err, "%s: is no mesh, so it has no chunks",
                          input->manifest.sources->name);
    if (!settings->chunks && (settings->params.json || settings->params.no_header))
        return hslab_misuse(err, "--json and --no-header need --chunks");
    if (settings->chunks)
        return hslab_list_chunks(world, input->mesh, &table, err) ||
               hslab_print_table(world, &table, &settings->params, err);
    return (input->table && hslab_table_apply_filter(world, input->table, err)) ||
           hslab_agree(world, !world->rank && hslab_describe(job->pool, input, err), err);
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
