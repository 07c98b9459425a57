/* hslab route: send points to the blocks that hold them, and bring field values back. */
#include <math.h>

#include "cli/main.h"
#include "format/native/table_write.h"
#include "mesh/sample/probe.h"
#include "mesh/space/system.h"

struct settings {
    struct hslab_probe_params params;
    const char *points_file;
};

static const struct settings defaults = {.params.fill = NAN};

static const struct hslab_option options[] = {
    {"points", HSLAB_OPTION_TEXT, "FILE", HSLAB_SETTING(points_file), "a table of positions",
     .required = true},
    HSLAB_POSITION_OPTION(params.position),
    {"sample", HSLAB_OPTION_CHOICE, "nearest|linear", HSLAB_SETTING(params.sampling),
     "a cell's value, or between centres (nearest)"},
    {"fill", HSLAB_OPTION_REAL, "NUMBER", HSLAB_SETTING(params.fill),
     "the value at points outside the mesh (nan)"},
    {"deliver", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.deliver),
     "group the points by block, with their rows"},
    HSLAB_BARE_OPTION(params.bare),
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_input points;
    if (hslab_job_open(job, &points, settings->points_file, HSLAB_READS_ROWS, err))
        return HSLAB_FAILED;

    struct hslab_table *samples;
    if (hslab_probe(job->pool, &samples, job->world, job->input.mesh, points.table,
                    &settings->params, job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_table_result(samples);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "route",
        .summary = "Sample the fields of a mesh at some points.",
        .example = "hslab gen table --rows 5 -o points.h5\n"
                   "hslab gen amr | hslab route --points points.h5 --sample linear | hslab cat",
        .reads = HSLAB_READS(HSLAB_MESH),
        .traits = HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
