/* hslab info: summarise any input. */
#include "cli/describe.h"
#include "cli/main.h"
#include "par/collective.h"

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    return hslab_agree(job->world, !job->world->rank && hslab_describe(job->pool, &job->input, err),
                       err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "info",
        .summary = "Summarise any input.",
        .example = "hslab info DD0010/moving7_0010",
        .reads = HSLAB_READS_ANY,
        .result = HSLAB_PRINTS,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
