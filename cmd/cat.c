/* hslab cat: print rows as tab-separated text. */
#include "cli/main.h"
#include "cli/print/print.h"

struct settings {
    struct hslab_print_params params;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    HSLAB_PRINT_OPTIONS(params),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    return hslab_print_table(job->world, job->input.table, &settings->params, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "cat",
        .summary = "Print rows as tab-separated text.",
        .example = "hslab gen table | hslab cat -f x,y --where 'z > 0.99'",
        .reads = HSLAB_READS_ROWS | HSLAB_READS_ARRAYS,
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_PRINTS,
        .takes = HSLAB_TAKES_GHOSTS,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
