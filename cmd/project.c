/* hslab project: integrate a mesh along an axis. */
#include "mesh/project/project.h"
#include "cli/main.h"

static struct hslab_project_params params;
static unsigned axis = 2;

static const struct hslab_option options[] = {
    {"axis", HSLAB_OPTION_CHOICE, "x|y|z", &axis, "the line of sight (z)"},
    {"weight", HSLAB_OPTION_TEXT, "FIELD", &params.weight, "give the mean with this weight"},
    {"size", HSLAB_OPTION_TEXT, "N[,M]", &params.frame.size, "pixels along each side"},
    {"extent", HSLAB_OPTION_TEXT, "U0:U1,V0:V1", &params.frame.extent,
     "the part to show (the domain)"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    params.frame.axis = axis;
    return hslab_project(job->output, job->input.mesh, &params, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "project",
        .summary = "Integrate a mesh along an axis, giving an image.",
        .example = "hslab project DD0010 -f Density --size 1024 | hslab plot --log -o density.png",
        .reads = HSLAB_READS(HSLAB_MESH),
        .result = HSLAB_WRITES,
        .options = options,
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
