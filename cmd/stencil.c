/* hslab stencil: add derivatives to a mesh, or diffuse an array. */
#include <math.h>

#include "cli/main.h"
#include "mesh/ghost/ghost.h"
#include "mesh/stencil/diffuse.h"
#include "mesh/stencil/stencil.h"

struct settings {
    struct hslab_stencil_params params;
    struct hslab_diffusion diffusion;
    const char *boundary;
};

static const struct settings defaults = {.params.halo.interpolation = HSLAB_LINEAR,
                                         .diffusion.steps = 1};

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
    {"boundary", HSLAB_OPTION_TEXT, "RULE", HSLAB_SETTING(boundary),
     "periodic, edge, reflect, extrapolate or a number"},
    HSLAB_BARE_OPTION(params.bare),
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    struct settings copy = *(const struct settings *)job->settings;
    struct settings *settings = &copy;
    const bool derives = settings->params.gradient || settings->params.laplacian ||
                         settings->params.divergence || settings->params.curl;
    struct hslab_mesh *mesh = job->input.mesh;
    if (derives ? hslab_job_given(job, "diffuse|steps") != NULL : !hslab_job_given(job, "diffuse"))
        return hslab_misuse(
            err,
            "give --gradient, --laplacian, --divergence or --curl, or else --diffuse and --steps");
    if (settings->boundary && hslab_parse_boundary(&settings->params.halo, settings->boundary, err))
        return HSLAB_FAILED;
    if (derives)
        return hslab_stencil(job->output, mesh, &settings->params, job->memory, err);
    if (!(settings->diffusion.alpha >= 0 &&
          settings->diffusion.alpha <= 0.5 / (double)mesh->dimensions))
        hslab_job_note(job, "steps are unstable unless --diffuse is from 0 to 1/%zu",
                       2 * mesh->dimensions);
    settings->diffusion.walls = settings->params.halo;
    settings->diffusion.block = job->input.manifest.view.block;
    return hslab_diffuse(job->output, mesh, &settings->diffusion, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "stencil",
        .summary = "Add derivatives to a mesh, or diffuse an array.",
        .example =
            "hslab stencil DD0010 -f Density --gradient Density | hslab stats --max Density_dx",
        .reads = HSLAB_READS(HSLAB_MESH),
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
