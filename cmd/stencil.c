/* hslab stencil: add derivatives to a mesh, or diffuse an array. */
#include "mesh/stencil/stencil.h"
#include "cli/main.h"
#include "format/native/mesh_write.h"
#include "mesh/diffusion/diffuse.h"
#include "mesh/ghost/ghost.h"
#include "mesh/threads/results.h"
#include "par/devices/choose.h"

struct settings {
    struct hslab_stencil_params params;
    struct hslab_diffusion diffusion;
    const char *boundary;
    const char *device;
};

static const struct settings defaults = {.diffusion.steps = 1};

static const struct hslab_option options[] = {
    {"gradient", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.gradient),
     "add A_dx, A_dy and A_dz"},
    {"laplacian", HSLAB_OPTION_TEXT, "A,B", HSLAB_SETTING(params.laplacian), "add A_laplacian"},
    {"divergence", HSLAB_OPTION_TEXT, "U,V,W", HSLAB_SETTING(params.divergence), "add divergence"},
    {"curl", HSLAB_OPTION_TEXT, "U,V,W", HSLAB_SETTING(params.curl),
     "add curl_x, curl_y and curl_z"},
    {"diffuse", HSLAB_OPTION_REAL, "ALPHA", HSLAB_SETTING(diffusion.alpha),
     "instead, add ALPHA times the second differences"},
    {"steps", HSLAB_OPTION_COUNT, "N", HSLAB_SETTING(diffusion.steps), "so many times (1)"},
    {"device", HSLAB_OPTION_TEXT, "auto|N", HSLAB_SETTING(device),
     "take those steps on this node's GPUs, or on number N"},
    {"boundary", HSLAB_OPTION_TEXT, "RULE", HSLAB_SETTING(boundary),
     "periodic, edge, reflect, extrapolate or a number"},
    HSLAB_BARE_OPTION(params.bare),
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

static enum hslab_status make_derivatives(struct hslab_pool *pool, struct hslab_mesh **result,
                                          const struct hslab_world *world, struct hslab_mesh *mesh,
                                          const void *params, size_t memory,
                                          struct hslab_error *err)
{
    return hslab_add_derivatives(pool, result, world, mesh, params, memory, err);
}

static enum hslab_status differentiate(struct hslab_job *job, struct hslab_mesh **result,
                                       struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_stencil_params params = settings->params;
    if (hslab_job_refuse(job, "device", "needs --diffuse", err))
        return HSLAB_FAILED;
    if (settings->boundary && hslab_parse_boundary(&params.ghosts, settings->boundary, err))
        return HSLAB_FAILED;
    return hslab_make_with_twins(job->pool, result, job->world, job->input.mesh, make_derivatives,
                                 &params, job->memory, err);
}

static enum hslab_status diffuse(struct hslab_job *job, struct hslab_mesh **result,
                                 struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_mesh *mesh = job->input.mesh;
    struct hslab_diffusion params = settings->diffusion;
    params.block = job->input.manifest.view.block;
    params.memory = job->memory;
    if (settings->boundary && hslab_parse_boundary(&params.walls, settings->boundary, err))
        return HSLAB_FAILED;
    if (settings->device &&
        hslab_choose_devices(job->world, settings->device, &params.devices, err))
        return HSLAB_FAILED;
    return hslab_diffuse(job->pool, result, job->world, mesh, &params, err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_job_expect(job, HSLAB_RESULT_MESH, err))
        return HSLAB_FAILED;
    const bool derivatives = hslab_job_given(job, "gradient|laplacian|divergence|curl") != NULL;
    struct hslab_mesh *result = NULL;
    enum hslab_status status;
    if (derivatives && !hslab_job_given(job, "diffuse|steps"))
        status = differentiate(job, &result, err);
    else if (!derivatives && hslab_job_given(job, "diffuse"))
        status = diffuse(job, &result, err);
    else
        status = hslab_misuse(
            err,
            "give --gradient, --laplacian, --divergence or --curl, or else --diffuse and --steps");
    if (status)
        return HSLAB_FAILED;
    job->result = hslab_mesh_result(result);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "stencil",
        .summary = "Add derivatives to a mesh, or diffuse an array.",
        .example = "hslab gen amr | hslab stencil --gradient Density |\n"
                   "    hslab stats --max Density_dx",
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
