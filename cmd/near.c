/* hslab near: list the particles or cells that are near each of some points. */
#include "particle/near/near.h"
#include "cli/grid/cell_masses.h"
#include "cli/near/result.h"
#include "table/points/roles.h"

struct settings {
    struct hslab_near_params params;
    const char *points_file;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"points", HSLAB_OPTION_TEXT, "TABLE", HSLAB_SETTING(points_file),
     "the points to search around", .required = true},
    {"points-position", HSLAB_OPTION_TEXT, "X,Y,Z", HSLAB_SETTING(params.points_position),
     "the columns of their positions"},
    {"radius", HSLAB_OPTION_TEXT, "R|COLUMN", HSLAB_SETTING(params.radius),
     "how far each point reaches"},
    {"nearest", HSLAB_OPTION_POSITIVE, "K", HSLAB_SETTING(params.nearest),
     "instead, take the K nearest"},
    HSLAB_BARE_OPTION(params.bare),
    HSLAB_PREFIX_OPTION(params.prefix),
    {0},
};

/* A cell's mass is derived, and so is not among its fields. But it cannot be worked out later. */
static enum hslab_status include_cell_mass(struct hslab_table *cells, struct hslab_error *err)
{
    const char *name = hslab_role_names(cells, HSLAB_MASS).items[0];
    if (!name)
        return HSLAB_OK;
    const struct hslab_column *mass = &cells->columns[hslab_table_index_of(cells, name)];
    if (mass->unreadable || mass->conflict)
        return HSLAB_OK;
    return hslab_table_include(cells, mass, err);
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (!hslab_job_given(job, "radius|nearest"))
        return hslab_misuse(err, "--radius or --nearest is required");
    if (settings->params.radius &&
        hslab_job_refuse(job, "nearest", "takes the place of --radius; give only one", err))
        return HSLAB_FAILED;
    const bool has_all_fields = job->input.mesh && !job->input.manifest.view.fields;
    if (has_all_fields && hslab_agree(job->world, include_cell_mass(job->input.table, err), err))
        return HSLAB_FAILED;
    struct hslab_input points;
    if (hslab_job_open(job, &points, settings->points_file, HSLAB_READS_ROWS, err))
        return HSLAB_FAILED;

    struct hslab_near_params params = settings->params;
    params.needs_masses = hslab_cells_differ(job);
    struct hslab_near *near;
    if (hslab_near(job->pool, &near, job->world, job->input.table, points.table, &params,
                   job->memory, err))
        return HSLAB_FAILED;
    return hslab_set_near_result(job, near, err);
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "near",
        .summary = "List the particles or cells that are near each of some points.",
        .example = "hslab gen particles -o particles.h5\n"
                   "hslab near particles.h5 --points particles.h5 --nearest 8 --bare -o pairs.h5",
        .reads = HSLAB_READS_ROWS,
        .traits = HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS,
        .delivery = HSLAB_WRITES,
        .takes = HSLAB_TAKES_MEMORY,
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
