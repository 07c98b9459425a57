#include "format/netcdf/stored.h"

#include "format/array/binary.h"
#include "format/array/npy.h"
#include "format/netcdf/classic.h"
#include "format/netcdf/classic_header.h"
#include "format/netcdf/hdf5.h"
#include "io/stored/strided.h"
#include "table/hdf5/groups.h"

static bool is_classic(const struct hslab_file *file, const struct hslab_view *view)
{
    return hslab_is_classic_netcdf(file) && !hslab_view_option(view, hslab_dtype_option.name);
}

static enum hslab_status describe_bare_array(struct hslab_pool *pool,
                                             struct hslab_variables *variables,
                                             const struct hslab_view *view, struct hslab_error *err)
{
    struct hslab_dataset *dataset;
    struct hslab_variable *variable;
    bool fortran;
    if (hslab_binary_open(pool, &dataset, &fortran, variables->source->file, view, 0, err))
        return HSLAB_FAILED;
    if (dataset->unreadable)
        return HSLAB_OK;
    if (hslab_add_variable(pool, variables, "value", dataset, &variable, err))
        return HSLAB_FAILED;
    variable->reversed = fortran;
    for (size_t axis = 0; axis < dataset->rank; axis++) {
        const size_t counted = fortran ? dataset->rank - 1 - axis : axis;
        if (hslab_unnamed_dimension(pool, variables, counted, dataset->shape[axis],
                                    &variable->dimensions[axis], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A variable can have a dimension twice, as a matrix of covariances does. Rename the repeats. */
static enum hslab_status separate_repeats(struct hslab_pool *pool,
                                          struct hslab_variables *variables,
                                          struct hslab_variable *variable, struct hslab_error *err)
{
    for (size_t axis = 1; axis < variable->rank; axis++) {
        const struct hslab_axis dimension = variables->dimensions[variable->dimensions[axis]];
        if (hslab_variable_axis(variables, variable, dimension.name) == axis)
            continue;
        const char *name;
        if (HSLAB_FORMAT(pool, name, err, "%s_%zu", dimension.name, axis))
            return HSLAB_FAILED;
        size_t *place = &variable->dimensions[axis];
        *place = HSLAB_INDEX_OF(name, variables->dimensions, variables->dimension_count);
        const bool is_known = *place < variables->dimension_count &&
                              variables->dimensions[*place].count == dimension.count;
        if (!is_known && hslab_add_dimension(pool, variables, name, dimension.count, place, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_describe_variables(struct hslab_pool *pool,
                                           struct hslab_variables *variables,
                                           const struct hslab_view *view, struct hslab_error *err)
{
    struct hslab_file *file = variables->source->file;
    if (hslab_file_map(file, err))
        return HSLAB_FAILED;
    variables->is_one = variables->source->path != NULL;
    enum hslab_status status;
    if (is_classic(file, view))
        status = hslab_classic_describe(pool, variables, err);
    else if (hslab_file_is_hdf5(file))
        status = hslab_hdf5_describe(pool, variables, err);
    else
        status = describe_bare_array(pool, variables, view, err);

    for (size_t v = 0; v < variables->count && status == HSLAB_OK; v++)
        status = separate_repeats(pool, variables, &variables->items[v], err);
    return status;
}

/* Read a slab of a dataset that has been lengthened. Its read_context is the shorter one. */
static enum hslab_status read_lengthened(struct hslab_dataset *dataset,
                                         const struct hslab_hyperslab *slab, void *out,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_dataset *written = dataset->read_context;
    const size_t rank = dataset->rank;
    const size_t size = dataset->type.size;
    struct hslab_hyperslab part = *slab;
    for (size_t axis = 0; axis < rank; axis++) {
        const size_t left =
            written->shape[axis] - hslab_min(slab->start[axis], written->shape[axis]);
        part.count[axis] = hslab_min(slab->count[axis], hslab_ceil_div(left, slab->step[axis]));
    }

    hslab_store_fill_value(written, out);
    for (size_t i = 1; i < hslab_slab_size(slab, rank); i++)
        memcpy((char *)out + i * size, out, size);
    if (hslab_slab_size(&part, rank) == 0)
        return HSLAB_OK;

    void *values = hslab_alloc_bulk(&local, hslab_slab_size(&part, rank), size, err);
    if (!values || hslab_dataset_read_slab(written, &part, values, err))
        return HSLAB_FAILED;
    const struct hslab_strided to = hslab_find_whole(out, rank, slab->count, size);
    const struct hslab_strided from = hslab_find_whole(values, rank, part.count, size);
    hslab_copy_box(&to, &from, rank, part.count, size);
    return HSLAB_OK;
}

/* NetCDF-4 stores a variable only as far along an unlimited dimension as it has been written. */
static enum hslab_status lengthen(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                  const struct hslab_variable_request *request,
                                  struct hslab_error *err)
{
    struct hslab_dataset *written = *dataset;
    struct hslab_dataset whole = *written;
    for (size_t axis = 0; axis < written->rank; axis++)
        whole.shape[axis] =
            request->variables->dimensions[request->variable->dimensions[axis]].count;
    if (memcmp(whole.shape, written->shape, sizeof whole.shape) == 0)
        return HSLAB_OK;

    whole.mapped = NULL;
    whole.read_slab = read_lengthened;
    whole.read_context = written;
    if (HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    **dataset = whole;
    return HSLAB_OK;
}

static enum hslab_status open_stored(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                     const struct hslab_variable_request *request,
                                     struct hslab_error *err)
{
    struct hslab_file *file = request->file;
    const char *path = request->variable->path;
    bool fortran;
    if (hslab_file_map(file, err))
        return HSLAB_FAILED;
    if (!path)
        return hslab_binary_open(pool, dataset, &fortran, file, request->view, 0, err);
    if (is_classic(file, request->view))
        return hslab_classic_open(pool, dataset, file, path, err);
    return hslab_dataset_open_meaningful(pool, dataset, file, path, err) ||
           hslab_dataset_measure(*dataset, err);
}

enum hslab_status hslab_open_variable(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                      const struct hslab_variable_request *request,
                                      struct hslab_error *err)
{
    if (open_stored(pool, dataset, request, err))
        return HSLAB_FAILED;
    (*dataset)->threads = request->threads;
    if (lengthen(pool, dataset, request, err))
        return HSLAB_FAILED;
    if (request->cuts && hslab_dataset_cut(pool, dataset, request->cuts, err))
        return HSLAB_FAILED;
    return hslab_npy_widen_halves(pool, dataset, err) ||
           hslab_dataset_unpack(pool, dataset, request->variable->convention, err);
}
