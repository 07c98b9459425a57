/* hslab halos: measure each labelled group, or the spherical overdensity around each point. */
#include "particle/groups/halos.h"
#include "cli/grid/cell_masses.h"
#include "format/native/table_write.h"
#include "particle/groups/overdensity.h"

struct settings {
    struct hslab_halo_params params;
    struct hslab_overdensity_params spheres;
};

static const struct settings defaults = {0};

static const struct hslab_option options[] = {
    {"softening", HSLAB_OPTION_REAL, "LENGTH", HSLAB_SETTING(params.softening),
     "of the potential, for most_bound (0)"},
    {"label", HSLAB_OPTION_TEXT, "COLUMN", HSLAB_SETTING(params.columns.label),
     "the column of labels (label)"},
    {"velocity", HSLAB_OPTION_TEXT, "U,V,W", HSLAB_SETTING(params.columns.velocity),
     "the columns of velocities"},
    {"mass", HSLAB_OPTION_TEXT, "COLUMN", HSLAB_SETTING(params.columns.mass),
     "the column of masses"},
    {"id", HSLAB_OPTION_TEXT, "COLUMN", HSLAB_SETTING(params.columns.id), "the column of ids"},
    {"overdensity", HSLAB_OPTION_TEXT, "DENSITY", HSLAB_SETTING(spheres.density),
     "instead, the spheres of this mean density"},
    {"prefix", HSLAB_OPTION_TEXT, "TEXT", HSLAB_SETTING(spheres.prefix),
     "the prefix that hslab near was given"},
    {0},
};

/* Collective. */
static enum hslab_status measure_spheres(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_refuse(job, "softening|label|velocity|id",
                         "is for labelled groups, and not for --overdensity", err))
        return HSLAB_FAILED;
    struct hslab_overdensity_params params = settings->spheres;
    params.mass = settings->params.columns.mass;

    struct hslab_table *spheres;
    if (hslab_overdensity(job->pool, &spheres, job->world, job->input.table, &params, err))
        return HSLAB_FAILED;
    job->result = hslab_table_result(spheres);
    return HSLAB_OK;
}

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (settings->spheres.density)
        return measure_spheres(job, err);
    if (hslab_job_refuse(job, "prefix", "needs --overdensity", err) ||
        hslab_need_cell_masses(job, "mass", err))
        return HSLAB_FAILED;

    struct hslab_table *halos;
    if (hslab_halos(job->pool, &halos, job->world, job->input.table, &settings->params, err))
        return HSLAB_FAILED;
    job->result = hslab_table_result(halos);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "halos",
        .summary = "Measure each labelled group, or the spherical overdensity around each point.",
        .example = "hslab gen particles --rows 10000 | hslab label --fof 0.2 --min-size 32 |\n"
                   "    hslab halos -o halos.h5",
        .reads = HSLAB_READS_ROWS,
        .traits = HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS,
        .delivery = HSLAB_WRITES,
        .lacks = "fields",
        .options = options,
        HSLAB_DEFAULT_SETTINGS(defaults),
        .run = run,
    };
    return hslab_main(&command, argc, argv);
}
