/* hslab sort: sort a table stably by key. */
#include "table/sort/sort.h"
#include "cli/main.h"
#include "format/native/table_write.h"

struct settings {
    struct hslab_sort_params params;
};

static const struct settings defaults = {.params.curve = HSLAB_NO_CURVE};

static const struct hslab_option options[] = {
    {"key", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.keys),
     "sort by A, then B ...; A:desc descends", 'k'},
    {"curve", HSLAB_OPTION_CHOICE, "morton|hilbert", HSLAB_SETTING(params.curve),
     "sort positions along a space-filling curve"},
    HSLAB_POSITION_OPTION(params.position),
    {"row-numbers", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.row_numbers),
     "add row: where each came from"},
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (!hslab_job_given(job, "curve") && hslab_job_refuse(job, "position", "needs --curve", err))
        return HSLAB_FAILED;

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
        .summary = "Sort a table stably by key.",
        .example =
            "mpiexec -n 4 hslab sort snap_001.0.hdf5:/PartType1 --key ParticleIDs -o sorted.h5",
        .reads = HSLAB_READS_ROWS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
