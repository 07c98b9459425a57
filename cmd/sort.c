/* hslab sort: sort a table stably by key. */
#include "table/sort/sort.h"
#include "cli/main.h"
#include "format/native/table_write.h"

/* What the tool's own options fill in. */
struct settings {
    struct hslab_sort_params params;
};

static const struct settings defaults = {.params.curve = HSLAB_NO_CURVE};

/* Parsing, --help and completion all come from this table. */
static const struct hslab_option options[] = {
    {
        .name = "key",
        .letter = 'k',
        .type = HSLAB_OPTION_TEXT,
        .value = "A,B",
        .offset = HSLAB_SETTING(params.keys),
        .help = "sort by A, then B ...; A:desc descends",
    },
    {
        .name = "curve",
        .type = HSLAB_OPTION_CHOICE,
        .value = "morton|hilbert",
        .offset = HSLAB_SETTING(params.curve),
        .help = "sort positions along a space-filling curve",
    },
    {
        .name = "row-numbers",
        .type = HSLAB_OPTION_FLAG,
        .offset = HSLAB_SETTING(params.row_numbers),
        .help = "add row: where each came from",
    },
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

/* Every rank calls this, with the input already open. The shared main then saves job->result. */
static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_table *sorted;
    if (hslab_table_sort(job->pool, &sorted, job->world, job->input.table, &settings->params,
                         job->memory, err))
        return HSLAB_FAILED;

    job->result = hslab_table_result(sorted);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "sort",
        .summary = "Sort rows by key. Rows with equal keys keep their order.",
        .example = "hslab gen table --rows 5 | hslab sort --key x:desc | hslab cat",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
