/* hslab ghost: give each block a layer of its neighbours' cells, or copies of their points. */
#include "mesh/ghost/ghost.h"
#include "cli/main.h"
#include "format/native/mesh_write.h"
#include "format/native/table_write.h"
#include "mesh/space/system.h"
#include "mesh/threads/results.h"
#include "particle/ghost_points.h"

struct settings {
    struct hslab_ghost_params cells;
    struct hslab_ghost_point_params points;
    const char *boundary;
};

static const struct settings defaults = {.cells.width = 1, .cells.interpolation = HSLAB_LINEAR};

static const struct hslab_option options[] = {
    {"width", HSLAB_OPTION_COUNT, "CELLS", HSLAB_SETTING(cells.width),
     "how many layers of ghost cells (1)", 'w'},
    {"interp", HSLAB_OPTION_CHOICE, "constant|linear", HSLAB_SETTING(cells.interpolation),
     "how coarser cells fill finer ghosts (linear)"},
    {"boundary", HSLAB_OPTION_TEXT, "RULE", HSLAB_SETTING(boundary),
     "periodic, edge, reflect, extrapolate or a number"},
    {"radius", HSLAB_OPTION_REAL, "R", HSLAB_SETTING(points.radius),
     "of a table: copy the points within R of a block"},
    {"grid", HSLAB_OPTION_TEXT, "NX,NY,NZ", HSLAB_SETTING(points.grid),
     "how many blocks it has along each axis"},
    {0},
};

static enum hslab_status add_ghost_points(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_refuse(job, "width|interp|boundary", "is for cells, and --radius is for points",
                         err))
        return HSLAB_FAILED;

    const struct hslab_mesh *mesh = job->input.mesh;
    const unsigned flat = HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS;
    if (mesh && hslab_mesh_allow_traits(mesh, flat, "--radius", err))
        return HSLAB_FAILED;

    struct hslab_table *result;
    if (hslab_add_ghost_points(job->pool, &result, job->world, job->input.table, &settings->points,
                               job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_table_result(result);
    return HSLAB_OK;
}

static enum hslab_status make_ghosted(struct hslab_pool *pool, struct hslab_mesh **result,
                                      const struct hslab_world *world, struct hslab_mesh *mesh,
                                      const void *params, size_t memory, struct hslab_error *err)
{
    return hslab_add_ghosts(pool, result, world, mesh, params, memory, err);
}

static enum hslab_status add_ghost_cells(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (!job->input.mesh)
        return hslab_fail(err,
                          "%s: holds a table; give --radius, or name an array as FILE:/DATASET",
                          job->input.table->name);
    if (hslab_job_refuse(job, "grid|position", "needs --radius", err))
        return HSLAB_FAILED;

    if (hslab_job_expect(job, HSLAB_RESULT_MESH, err))
        return HSLAB_FAILED;
    struct hslab_ghost_params params = settings->cells;
    if (settings->boundary && hslab_parse_boundary(&params, settings->boundary, err))
        return HSLAB_FAILED;

    struct hslab_mesh *result;
    if (hslab_make_with_twins(job->pool, &result, job->world, job->input.mesh, make_ghosted,
                              &params, job->memory, err))
        return HSLAB_FAILED;
    job->result = hslab_mesh_result(result);
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    if (hslab_job_given(job, "radius"))
        return add_ghost_points(job, err);
    return add_ghost_cells(job, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "ghost",
        .summary = "Give each block copies of its neighbours' cells or points.",
        .example = "hslab gen array | hslab ghost --block 16 --periodic xyz --width 2 -o padded.h5",
        .reads = HSLAB_READS(HSLAB_MESH) | HSLAB_READS(HSLAB_TABLE),
        .traits = HSLAB_ANY_TRAITS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
