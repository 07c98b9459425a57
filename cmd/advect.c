/* hslab advect: carry points along a mesh's velocity field. */
#include "particle/advect.h"
#include "cli/main.h"
#include "format/native/table_write.h"
#include "mesh/space/system.h"

struct settings {
    struct hslab_advect_params params;
    const char *points_file;
};

static const struct settings defaults = {.params.steps = 1};

static const struct hslab_option options[] = {
    {"points", HSLAB_OPTION_TEXT, "FILE", HSLAB_SETTING(points_file), "a table of positions",
     .required = true},
    HSLAB_POSITION_OPTION(params.position),
    {"velocity", HSLAB_OPTION_TEXT, "U,V,W", HSLAB_SETTING(params.velocity),
     "a field for each axis", .required = true},
    {"dt", HSLAB_OPTION_REAL, "TIME", HSLAB_SETTING(params.dt), "the length of a step",
     .required = true},
    {"steps", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(params.steps), "how many to take (1)"},
    {"paths", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(params.paths),
     "write every step, and not only the last"},
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_input points;
    if (hslab_job_open(job, &points, settings->points_file, HSLAB_READS_ROWS, err))
        return HSLAB_FAILED;

    struct hslab_table *moved;
    if (hslab_advect(job->pool, &moved, job->world, job->input.mesh, points.table,
                     &settings->params, job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_table_result(moved);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "advect",
        .summary = "Carry points along a mesh's velocity field, and give their ends or paths.",
        .example =
            "hslab gen table --rows 5 -o seeds.h5\n"
            "hslab gen amr | hslab advect --define u=0.5-y --define v=x-0.5 --define w=0 \\\n"
            "    --velocity u,v,w --points seeds.h5 --dt 0.01 --steps 100 | hslab cat",
        .reads = HSLAB_READS(HSLAB_MESH),
        .traits = HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS,
        .delivery = HSLAB_WRITES,
        .lacks = "fields",
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
