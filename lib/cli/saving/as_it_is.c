#include "cli/saving/as_it_is.h"

#include "format/native/mesh_write.h"
#include "format/native/table_write.h"
#include "mesh/copy/copy.h"

enum hslab_status hslab_result_as_it_is(struct hslab_job *job, struct hslab_result *result,
                                        struct hslab_input *input, const char *name,
                                        struct hslab_error *err)
{
    (void)name;
    if (!input->mesh) {
        *result = hslab_table_result(input->table);
        return HSLAB_OK;
    }
    struct hslab_mesh *copy;
    if (hslab_copy_selection(job->pool, &copy, job->world, input->mesh, job->memory, err))
        return HSLAB_FAILED;
    *result = hslab_mesh_result(copy);
    return HSLAB_OK;
}
