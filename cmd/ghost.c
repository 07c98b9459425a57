/* hslab ghost: give each block of a mesh a halo of its neighbours' cells. */
#include "mesh/ghost.h"
#include "cli/main.h"

static struct hslab_halo_params params = {.width = 1, .interpolation = HSLAB_LINEAR};
static const char *boundary;

static const struct hslab_option options[] = {
    {"width", HSLAB_OPTION_COUNT, "CELLS", &params.width, "the halo's thickness (1)", 'w'},
    {"interp", HSLAB_OPTION_CHOICE, "constant|linear", &params.interpolation,
     "how coarser cells fill a finer halo (linear)"},
    {"boundary", HSLAB_OPTION_TEXT, "RULE", &boundary,
     "periodic, edge, reflect, extrapolate or a number"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    return (boundary && hslab_parse_boundary(&params, boundary, err)) ||
           hslab_ghost(job->output, job->input.mesh, &params, job->memory, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "ghost",
        .summary = "Give each block of a mesh a halo of its neighbours' cells.",
        .example = "hslab ghost cube.h5:/density --block 64 --periodic xyz --width 2 -o halo.h5",
        .reads = HSLAB_READS(HSLAB_MESH),
        .result = HSLAB_WRITES,
        .bounded = true,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
