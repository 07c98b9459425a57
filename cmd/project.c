/* hslab project: make an image of a mesh or of particles, or reduce an array along an axis. */
#include <ctype.h>

#include "array/reduce.h"
#include "cli/main.h"
#include "format/native/axes_write.h"
#include "format/native/mesh_write.h"
#include "mesh/project/project.h"
#include "mesh/space/system.h"
#include "mesh/splat/cells.h"
#include "particle/image/image.h"
#include "table/reduce/aggregate.h"
#include "table/region.h"

struct settings {
    const char *axis, *up;
    const char *weight;
    bool mean, min, max;
    const char *smooth;
    const char *size;
    const char *extent;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"axis", HSLAB_OPTION_TEXT, "NAME|X,Y,Z", HSLAB_SETTING(axis), "the line of sight (z)"},
    {"up", HSLAB_OPTION_TEXT, "X,Y,Z", HSLAB_SETTING(up), "the direction that is up in the image"},
    {"weight", HSLAB_OPTION_TEXT, "FIELD", HSLAB_SETTING(weight),
     "give the mean with this weight, or 1"},
    {"mean", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(mean), "give the mean along the axis"},
    {"min", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(min), "give the least value along the axis"},
    {"max", HSLAB_OPTION_FLAG, NULL, HSLAB_SETTING(max), "give the greatest value along the axis"},
    {"smooth", HSLAB_OPTION_TEXT, "COLUMN|LENGTH", HSLAB_SETTING(smooth),
     "spread each particle out to this radius"},
    {"size", HSLAB_OPTION_TEXT, "N[,M]", HSLAB_SETTING(size), "pixels along each side"},
    {"extent", HSLAB_OPTION_TEXT, "U0:U1,V0:V1", HSLAB_SETTING(extent),
     "the part to show (the domain)"},
    {0},
};

/* Turn --weight 1 into a mean with no weight. Collective. */
static enum hslab_status choose_weight(const struct hslab_job *job, const char **weight, bool *mean,
                                       struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    bool equal;
    const enum hslab_status status =
        hslab_weighs_equally(job->input.table, settings->weight, &equal, err);
    *weight = equal ? NULL : settings->weight;
    *mean = equal || settings->mean;
    return hslab_agree(job->world, status, err);
}

static enum hslab_status project_table(struct hslab_job *job, struct hslab_mesh **image,
                                       struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_image_params params = {
        .size = settings->size,
        .extent = settings->extent,
        .smooth = settings->smooth,
        .view = &job->input.manifest.view,
    };
    if (hslab_job_refuse(job, "min|max", "is for meshes; for a table, use hslab group", err) ||
        hslab_parse_sight(&params.sight, settings->axis, settings->up, err))
        return HSLAB_FAILED;
    if (choose_weight(job, &params.weight, &params.mean, err))
        return HSLAB_FAILED;
    return hslab_project_particles(job->pool, image, job->world, job->input.table, &params, err);
}

static enum hslab_status project_mesh(struct hslab_job *job, struct hslab_mesh **image,
                                      struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_mesh *mesh = job->input.mesh;
    struct hslab_sight sight;
    if (hslab_parse_mesh_sight(&sight, mesh, settings->axis, settings->up, err))
        return HSLAB_FAILED;

    struct hslab_project_params params = {
        .frame = {.axis = sight.axis, .size = settings->size, .extent = settings->extent}};
    if (settings->min || settings->max)
        params.extreme = settings->min ? HSLAB_PROJECT_LEAST : HSLAB_PROJECT_GREATEST;
    if (choose_weight(job, &params.weight, &params.mean, err))
        return HSLAB_FAILED;
    const bool centred = sight.is_vector && job->input.manifest.view.center;
    if (!sight.tilted && !centred)
        return hslab_project(job->pool, image, job->world, mesh, &params, err);

    if (hslab_job_refuse(job, "min|max", "needs the name of an axis after --axis", err))
        return HSLAB_FAILED;
    return hslab_project_tilted(job->pool, image, job->world, mesh, &params, &sight, centred, err);
}

static enum hslab_status reduce_array(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    struct hslab_reduction how = {.axis = settings->axis, .weight = settings->weight};
    how.kind = settings->mean ? HSLAB_REDUCE_MEAN : HSLAB_REDUCE_INTEGRAL;
    if (settings->min || settings->max)
        how.kind = settings->min ? HSLAB_REDUCE_MIN : HSLAB_REDUCE_MAX;
    struct hslab_ndarray *reduced;
    if (hslab_array_reduce(job->pool, &reduced, job->world, job->input.array, &how, err))
        return HSLAB_FAILED;
    job->result = hslab_array_result(reduced);
    return HSLAB_OK;
}

/* An array with coordinates keeps its other axes, unless an image in space is asked for. */
static unsigned choose_reads(const struct hslab_request *request)
{
    const struct settings *settings = request->settings;
    const unsigned in_space = HSLAB_READS(HSLAB_MESH) | HSLAB_READS(HSLAB_TABLE);
    const char *axis = settings->axis;
    const bool is_vector = axis && hslab_count_items(axis) > 1 && !isalpha((unsigned char)*axis);
    if (is_vector || hslab_request_given(request, "up|size|extent"))
        return in_space;
    return in_space | HSLAB_READS_ARRAYS;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    const bool averages = settings->mean || settings->weight;
    if ((settings->min && settings->max) || (averages && (settings->min || settings->max)))
        return hslab_misuse(err, "give only one of --min, --max, and --mean or --weight");
    const bool is_table = !job->input.mesh && !job->input.array;
    if (!is_table && hslab_job_refuse(job, "smooth", "is for a table of particles", err))
        return HSLAB_FAILED;
    if (job->input.array)
        return reduce_array(job, err);

    if (hslab_job_expect(job, HSLAB_RESULT_MESH, err))
        return HSLAB_FAILED;
    struct hslab_mesh *image = NULL;
    const enum hslab_status status =
        is_table ? project_table(job, &image, err) : project_mesh(job, &image, err);
    if (status)
        return HSLAB_FAILED;
    job->result = hslab_mesh_result(image);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "project",
        .summary = "Make an image of a mesh or of particles, or reduce an array along an axis.",
        .example = "hslab gen amr | hslab project -f Density | hslab plot --log -o density.png",
        .reads = HSLAB_READS(HSLAB_MESH) | HSLAB_READS(HSLAB_TABLE) | HSLAB_READS_ARRAYS,
        .choose_reads = choose_reads,
        .traits = HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS,
        .delivery = HSLAB_WRITES,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
