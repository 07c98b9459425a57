/* hslab h5layout: convert event files to another layout. */
#include "cli/main.h"
#include "events/sharded.h"

static enum { SHARDED } layout;
static size_t writers = 1;

static const struct hslab_option options[] = {
    {"to", HSLAB_OPTION_CHOICE, "sharded", &layout, "the layout to write", .required = true},
    {"writers", HSLAB_OPTION_POSITIVE, "N", &writers, "how many shards to write (1)"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    return hslab_write_sharded(job->output, job->input.events, writers, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "h5layout",
        .summary = "Convert event files to another layout.",
        .example =
            "mpiexec -n 4 hslab h5layout convert --to sharded --writers 3 sample_*.h5 -o run.h5",
        .verbs = "convert",
        .reads = HSLAB_READS(HSLAB_EVENTS),
        .result = HSLAB_WRITES,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
