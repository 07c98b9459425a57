/* hslab deposit: put particles on a periodic mesh. */
#include "particle/deposit/deposit.h"
#include "cli/grid/cell_masses.h"
#include "cli/grid/power_options.h"
#include "format/native/mesh_write.h"

struct settings {
    struct hslab_deposit_params params;
};

static const struct settings defaults = {.params.scheme = HSLAB_CIC};

static const struct hslab_option options[] = {
    {"size", HSLAB_OPTION_POSITIVE, "N", HSLAB_SETTING(params.size), "cells along each side",
     .required = true},
    HSLAB_DEPOSIT_OPTIONS(params),
    {0},
};

static enum hslab_status run(struct hslab_job *job, struct hslab_error *err)
{
    const struct settings *settings = job->settings;
    if (hslab_job_expect(job, HSLAB_RESULT_MESH, err))
        return HSLAB_FAILED;
    if (hslab_need_cell_masses(job, "weight", err))
        return HSLAB_FAILED;
    struct hslab_mesh *grid;
    if (hslab_deposit(job->pool, &grid, job->world, job->input.table, &settings->params, err))
        return HSLAB_FAILED;
    job->result = hslab_mesh_result(grid);
    return HSLAB_OK;
}

int main(int argc, char **argv)
{
    static const struct hslab_command command = {
        .name = "deposit",
        .summary = "Put particles on a periodic mesh, to make a field of density.",
        .example = "hslab gen particles --rows 10000 | hslab deposit --size 32 -o density.h5",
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
