/* hslab cat: print rows as tab-separated text. */
#include "cli/common.h"
#include "cli/print.h"

static struct hslab_print_params params;

static const struct hslab_option options[] = {
    {"ghosts", HSLAB_OPTION_SWITCH, NULL, &hslab_common.view.ghosts,
     "print the halo too, marked by the field ghost"},
    HSLAB_PRINT_OPTIONS(params),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    return hslab_print_table(job->world, job->input.table, &params, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "cat",
        .summary = "Print rows as tab-separated text.",
        .example = "hslab cat run.h5:/rec.me.trkkalman --events 11981:7:1911",
        .reads = HSLAB_READS_ROWS,
        .result = HSLAB_PRINTS,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
