/* Particles with no masses each count 1. Cells of several sizes may not: refinement would show. */
#pragma once

#include "cli/main.h"
#include "mesh/rows.h"
#include "mesh/space/system.h"
#include "table/points/roles.h"

/* Whether a job's input is a mesh whose cells differ in size. */
static inline bool hslab_cells_differ(const struct hslab_job *job)
{
    return job->input.mesh && hslab_mesh_usual_weight(job->input.mesh);
}

/* Fail if such cells have no masses, unless the option that names the masses was given. */
HSLAB_NODISCARD static inline enum hslab_status hslab_need_cell_masses(const struct hslab_job *job,
                                                                       const char *option,
                                                                       struct hslab_error *err)
{
    const struct hslab_table *table = job->input.table;
    if (!hslab_cells_differ(job) || hslab_job_given(job, option) ||
        hslab_role_names(table, HSLAB_MASS).count > 0)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: its cells differ in size, and have no mass; give --%s cell_volume, or "
                      "keep the density",
                      table->name, option);
}
