/* hslab project: integrate a mesh along an axis. */
#include "mesh/project/project.h"
#include "cli/main.h"
#include "format/native/mesh_write.h"
#include "table/reduce/aggregate.h"

struct settings {
    unsigned axis; /* 0 for x, 1 for y, 2 for z */
    const char *weight;
    const char *size;
    const char *extent;
};

static const struct settings defaults = {.axis = 2};

static const struct hslab_option options[] = {
    {"axis", HSLAB_OPTION_CHOICE, "x|y|z", HSLAB_SETTING(axis), "the line of sight (z)"},
    {"weight", HSLAB_OPTION_TEXT, "FIELD", HSLAB_SETTING(weight),
     "give the mean with this weight, or 1"},
    {"size", HSLAB_OPTION_TEXT, "N[,M]", HSLAB_SETTING(size), "pixels along each side"},
    {"extent", HSLAB_OPTION_TEXT, "U0:U1,V0:V1", HSLAB_SETTING(extent),
     "the part to show (the domain)"},
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_expect(job, HSLAB_RESULT_MESH, err))
        return HSLAB_FAILED;
    bool equal;
    const enum hslab_status status =
        hslab_weighs_equally(job->input.mesh->table, settings->weight, &equal, err);
    if (hslab_agree(job->world, status, err))
        return HSLAB_FAILED;

    const struct hslab_project_params params = {
        .frame = {.axis = settings->axis, .size = settings->size, .extent = settings->extent},
        .weight = equal ? NULL : settings->weight,
        .mean = equal,
    };
    struct hslab_mesh *image;
    if (hslab_project(job->pool, &image, job->world, job->input.mesh, &params, err))
        return HSLAB_FAILED;
    job->result = hslab_mesh_result(image);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "project",
        .summary = "Integrate a mesh along an axis, giving an image.",
        .example = "hslab project DD0010 -f Density --size 1024 | hslab plot --log -o density.png",
        .reads = HSLAB_READS(HSLAB_MESH),
        .delivery = HSLAB_WRITES,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
