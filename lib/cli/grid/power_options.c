#include "cli/grid/power_options.h"

#include "cli/grid/cell_masses.h"
#include "format/native/deposit_note.h"
#include "format/native/power_write.h"
#include "mesh/result.h"

unsigned hslab_power_choose_reads(const struct hslab_request *request)
{
    if (hslab_request_given(request, "size"))
        return HSLAB_READS(HSLAB_TABLE) | HSLAB_READS(HSLAB_MESH);
    return HSLAB_READS(HSLAB_SKY) | HSLAB_READS(HSLAB_MESH);
}

/* Collective. */
static enum hslab_status find_grid(struct hslab_job *job, const struct hslab_deposit_params *params,
                                   struct hslab_mesh **grid, struct hslab_error *err)
{
    if (params->size == 0) {
        if (hslab_job_refuse(job, "scheme|weight|interlace", "is for particles, with --size", err))
            return HSLAB_FAILED;
        *grid = job->input.mesh;
        hslab_read_deposit_notes(*grid);
        return HSLAB_OK;
    }

    if (hslab_job_refuse(job, "fields", "does not go with --size; give --weight", err))
        return HSLAB_FAILED;
    if (hslab_need_cell_masses(job, "weight", err))
        return HSLAB_FAILED;
    struct hslab_deposit_params bounded = *params;
    bounded.memory = hslab_max(job->memory / 4, 1);
    if (hslab_deposit(job->pool, grid, job->world, job->input.table, &bounded, err))
        return HSLAB_FAILED;
    return hslab_agree(job->world, hslab_mesh_open_result(*grid, err), err);
}

enum hslab_status hslab_run_power(struct hslab_job *job,
                                  const struct hslab_power_settings *settings,
                                  struct hslab_error *err)
{
    if (!settings->power.multipoles && hslab_job_refuse(job, "axis", "needs --multipoles", err))
        return HSLAB_FAILED;
    struct hslab_mesh *grid;
    if (find_grid(job, &settings->deposit, &grid, err))
        return HSLAB_FAILED;

    struct hslab_power *power;
    if (hslab_measure_power(job->pool, &power, job->world, grid, &settings->power, job->memory,
                            err))
        return HSLAB_FAILED;
    job->result = hslab_power_result(power);
    return HSLAB_OK;
}
