#include "cli/saving/as_it_is.h"

#include "array/rows.h"
#include "format/maps/save.h"
#include "format/native/axes_write.h"
#include "format/native/mesh_write.h"
#include "format/native/table_write.h"
#include "mesh/copy/copy.h"
#include "mesh/copy/covering.h"
#include "mesh/threads/results.h"
#include "pipe/file_type.h"

static enum hslab_status copy_array(struct hslab_job *job, struct hslab_result *result,
                                    struct hslab_ndarray *array, struct hslab_error *err)
{
    struct hslab_ndarray *copy;
    if (hslab_agree(job->world, hslab_array_of_chosen(job->pool, &copy, array, err), err))
        return HSLAB_FAILED;
    *result = hslab_array_result(copy);
    return HSLAB_OK;
}

/* A maker of the copy. params is the name of the output. */
static enum hslab_status make_copy(struct hslab_pool *pool, struct hslab_mesh **copy,
                                   const struct hslab_world *world, struct hslab_mesh *mesh,
                                   const void *params, size_t memory, struct hslab_error *err)
{
    /* NetCDF's readers make nothing of blocks, and one level is as well kept as an array. */
    const bool as_array =
        hslab_promises_netcdf(params) && mesh->level_count == 1 && mesh->ghost_width == 0;
    const struct hslab_covering_params root = {.interpolation = HSLAB_CONSTANT};
    if (as_array)
        return hslab_cover_level(pool, copy, world, mesh, &root, memory, err);
    return hslab_copy_selection(pool, copy, world, mesh, memory, err);
}

static enum hslab_status copy_mesh(struct hslab_job *job, struct hslab_result *result,
                                   struct hslab_mesh *mesh, const char *name,
                                   struct hslab_error *err)
{
    struct hslab_mesh *copy;
    if (hslab_make_with_twins(job->pool, &copy, job->world, mesh, make_copy, name, job->memory,
                              err))
        return HSLAB_FAILED;
    *result = hslab_mesh_result(copy);
    return HSLAB_OK;
}

enum hslab_status hslab_result_as_it_is(struct hslab_job *job, struct hslab_result *result,
                                        struct hslab_input *input, const char *name,
                                        struct hslab_error *err)
{
    if (input->array)
        return copy_array(job, result, input->array, err);
    if (input->mesh)
        return copy_mesh(job, result, input->mesh, name, err);
    if (hslab_saves_as_map(input->table, name))
        *result = hslab_map_rows_result(input->table);
    else
        *result = hslab_table_result(input->table);
    return HSLAB_OK;
}
