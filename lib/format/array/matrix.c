/* An array of shape (n, k) as a table, whose k columns --columns names. */
#include "format/array/binary.h"
#include "format/array/npy.h"
#include "format/cf.h"
#include "format/format.h"
#include "format/native/facts_io.h"
#include "table/hdf5/groups.h"

static const struct hslab_format_option columns_option = {
    .name = "columns",
    .value = "A,B",
    .help = "read an array of shape (n, k) as a table",
    .refusal = "--columns needs an array, such as FILE:/DATASET",
};

static const struct hslab_format_option *const matrix_options[] = {
    &hslab_dtype_option, &hslab_shape_option, &hslab_offset_option,
    &hslab_order_option, &columns_option,     NULL};

/* The table's reader. A dataset with one axis is a single column. */
struct matrix {
    struct hslab_dataset *dataset;
    bool transposed; /* the dataset has the shape (k, n), as for an array in Fortran order */
};

static enum hslab_status read_column(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    const struct matrix *matrix = table->reader;
    const size_t row_axis = matrix->transposed ? 1 : 0;
    const size_t column_axis = 1 - row_axis;
    size_t start[2];
    size_t count[2];
    start[row_axis] = first;
    count[row_axis] = n;
    start[column_axis] = index;
    count[column_axis] = 1;
    return hslab_dataset_read(matrix->dataset, start, count, buffer, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (!hslab_view_option(evidence->view, columns_option.name))
        return HSLAB_NO_MATCH;
    const bool is_array = evidence->object == H5I_DATASET || hslab_is_binary_array(evidence);
    return is_array ? HSLAB_MATCH_REQUESTED : HSLAB_NO_MATCH;
}

/* Only a raw file takes the options that describe raw binary. */
static enum hslab_status check_raw_options(const struct hslab_table *table,
                                           const struct hslab_part_request *request,
                                           struct hslab_error *err)
{
    const struct hslab_view *view = request->view;
    if (hslab_view_option(view, hslab_dtype_option.name) && !request->source->path)
        return HSLAB_OK;
    for (size_t i = 0; matrix_options[i]; i++)
        if (matrix_options[i] != &columns_option &&
            hslab_view_option(view, matrix_options[i]->name))
            return hslab_fail(err, "%s: %s", table->name, matrix_options[i]->refusal);
    return HSLAB_OK;
}

/* Open a source, which is a dataset in an HDF5 file or else a whole binary file. */
static enum hslab_status open_array(struct hslab_pool *pool, struct matrix *matrix,
                                    const struct hslab_part_request *request, size_t columns,
                                    struct hslab_error *err)
{
    const struct hslab_source *source = request->source;
    bool fortran = false;
    enum hslab_status status;
    if (source->path)
        status =
            hslab_dataset_open_meaningful(pool, &matrix->dataset, source->file, source->path, err);
    else
        status = hslab_binary_open(pool, &matrix->dataset, &fortran, source->file, request->view,
                                   columns, err);
    if (status != HSLAB_OK || hslab_dataset_measure(matrix->dataset, err))
        return HSLAB_FAILED;
    matrix->transposed = fortran && matrix->dataset->rank == 2;
    return hslab_npy_widen_halves(pool, &matrix->dataset, err) ||
           hslab_dataset_unpack(pool, &matrix->dataset, HSLAB_GENERAL_HDF5, err);
}

static enum hslab_status open_matrix(struct hslab_table *table,
                                     const struct hslab_part_request *request,
                                     struct hslab_error *err)
{
    if (check_raw_options(table, request, err))
        return HSLAB_FAILED;
    const char *names_text = hslab_view_option(request->view, columns_option.name);
    struct hslab_names names = {0};
    struct matrix *matrix;
    if (HSLAB_NEW(table->pool, matrix, 1, err) ||
        hslab_names_split(table->pool, &names, names_text, ',', err) ||
        open_array(table->pool, matrix, request, names.count, err))
        return HSLAB_FAILED;

    const struct hslab_dataset *dataset = matrix->dataset;
    if (dataset->rank < 1 || dataset->rank > 2)
        return hslab_fail(err, "%s: has %zu dimensions, but --columns needs 2", table->name,
                          dataset->rank);
    const size_t row_axis = matrix->transposed ? 1 : 0;
    const size_t width = dataset->rank == 2 ? dataset->shape[1 - row_axis] : 1;
    if (width != names.count)
        return hslab_fail(err, "%s: has %zu columns, but --columns names %zu", table->name, width,
                          names.count);
    table->rows = dataset->shape[row_axis];
    table->read = read_column;
    table->reader = matrix;

    /* The columns are like the components of one vector. */
    struct hslab_column vector = hslab_column(NULL, dataset->type, width);
    vector.meaning = dataset->meaning;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (*name == '\0' || hslab_table_has(table, name))
            return hslab_misuse(err, "--columns needs distinct names, not '%s'", names_text);
        struct hslab_column column = hslab_column(name, dataset->type, 1);
        column.meaning = hslab_column_component(&vector, i).meaning;
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }

    if (!request->source->path)
        return HSLAB_OK;
    const struct hslab_origin root = {.file = request->source->file, .path = "/"};
    return hslab_read_facts(table->pool, &table->facts, root, err);
}

const struct hslab_format hslab_matrix_format = {
    .name = "matrix",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_part = open_matrix,
    .options = matrix_options,
};
