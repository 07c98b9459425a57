/* hslab ghost: give each block a halo of its neighbours' cells, or points. */
#include <math.h>

#include "cli/main.h"
#include "mesh/ghost/ghost.h"
#include "particle/ghost_points.h"

struct settings {
    struct hslab_ghost_params params;
    struct hslab_ghost_point_params near;
    const char *boundary;
};

static const struct settings defaults = {.params.width = 1, .params.interpolation = HSLAB_LINEAR};

static const struct hslab_option options[] = {
    {"width", HSLAB_OPTION_COUNT, "CELLS", HSLAB_SETTING(params.width), "the halo's thickness (1)",
     'w'},
    {"interp", HSLAB_OPTION_CHOICE, "constant|linear", HSLAB_SETTING(params.interpolation),
     "how coarser cells fill a finer halo (linear)"},
    {"boundary", HSLAB_OPTION_TEXT, "RULE", HSLAB_SETTING(boundary),
     "periodic, edge, reflect, extrapolate or a number"},
    {"radius", HSLAB_OPTION_REAL, "R", HSLAB_SETTING(near.radius),
     "of a table: copy the points within R of a block"},
    {"grid", HSLAB_OPTION_TEXT, "NX,NY,NZ", HSLAB_SETTING(near.grid),
     "how many blocks it has along each axis"},
    HSLAB_POSITION_OPTION(near.position),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct settings copy = *(const struct settings *)job->settings;
    struct settings *settings = &copy;
    const struct hslab_input *input = &job->input;
    if (hslab_job_given(job, "radius"))
        return hslab_job_refuse(job, "width|interp|boundary",
                                "is for cells, and --radius is for points", err) ||
               hslab_ghost_points(job->output, input->table, &settings->near, job->memory, err);
    if (!input->mesh)
        return hslab_fail(err,
                          "%s: holds a table; give --radius, or name an array as FILE:/DATASET",
                          input->table->name);
    return hslab_job_refuse(job, "grid|position", "needs --radius", err) ||
           (settings->boundary &&
            hslab_parse_boundary(&settings->params, settings->boundary, err)) ||
           hslab_ghost(job->output, input->mesh, &settings->params, job->memory, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "ghost",
        .summary = "Give each block a halo of its neighbours' cells, or points.",
        .example = "hslab ghost cube.h5:/density --block 64 --periodic xyz --width 2 -o halo.h5",
        .reads = HSLAB_READS(HSLAB_MESH) | HSLAB_READS(HSLAB_TABLE),
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
