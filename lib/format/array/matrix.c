/* An array of shape (n, k) as a table, whose k columns --columns names. */
#include "format/array/binary.h"
#include "format/cf.h"
#include "format/each.h"

static const struct hslab_format_option columns_option = {
    .name = "columns",
    .value = "A,B",
    .help = "read an array of shape (n, k) as a table",
    .refusal = "--columns needs an array, such as FILE:/DATASET",
};

static const struct hslab_format_option *const options[] = {
    &hslab_dtype_option, &hslab_shape_option, &hslab_offset_option,
    &hslab_order_option, &columns_option,     NULL};

struct matrix {
    struct hslab_dataset *dataset;
    bool fortran;
};

static enum hslab_status read_column(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    const struct matrix *m = table->reader;
    const bool turned = m->fortran && m->dataset->rank == 2;
    const size_t start[] = {first, index, first}, count[] = {n, 1, n};
    return hslab_dataset_read(m->dataset, start + turned, count + turned, buffer, err);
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
                                           const struct hslab_manifest *manifest,
                                           struct hslab_error *err)
{
    const struct hslab_view *view = &manifest->view;
    if (hslab_view_option(view, hslab_dtype_option.name) && !manifest->sources[0].path)
        return HSLAB_OK;
    for (size_t i = 0; options[i]; i++)
        if (options[i] != &columns_option && hslab_view_option(view, options[i]->name))
            return hslab_fail(err, "%s: %s", table->name, options[i]->refusal);
    return HSLAB_OK;
}

static enum hslab_status open_matrix(struct hslab_table *table, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    const struct hslab_source *source = manifest->sources;
    struct hslab_names names = {0};
    struct matrix *m;
    if (HSLAB_NEW(table->pool, m, 1, err) ||
        hslab_names_split(table->pool, &names,
                          hslab_view_option(&manifest->view, columns_option.name), ',', err) ||
        (source->path
             ? hslab_dataset_open(table->pool, &m->dataset, source->file, source->path, err)
             : hslab_binary_open(table->pool, &m->dataset, &m->fortran, source->file,
                                 &manifest->view, names.count, err)) ||
        hslab_dataset_unpack(table->pool, &m->dataset, err))
        return HSLAB_FAILED;
    const struct hslab_dataset *d = m->dataset;
    const size_t width = d->rank == 2 ? d->shape[!m->fortran] : 1;
    if (d->rank < 1 || d->rank > 2)
        return hslab_fail(err, "%s: has %zu dimensions, but --columns needs 2", table->name,
                          d->rank);
    if (width != names.count)
        return hslab_fail(err, "%s: has %zu columns, but --columns names %zu", table->name, width,
                          names.count);
    table->rows = d->shape[m->fortran && d->rank == 2];
    table->read = read_column;
    table->reader = m;
    for (size_t c = 0; c < names.count; c++) {
        struct hslab_column column = hslab_column(names.items[c], d->type, 1);
        column.origin.masked = d->masked;
        if (!*column.name || HSLAB_INDEX_OF(column.name, names.items, c) < c)
            return hslab_misuse(err, "--columns needs distinct names, not '%s'",
                                hslab_view_option(&manifest->view, columns_option.name));
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_all(struct hslab_table *table, struct hslab_manifest *manifest,
                                  struct hslab_error *err)
{
    return check_raw_options(table, manifest, err) ||
           hslab_table_open_each(table, manifest, open_matrix, err);
}

const struct hslab_format hslab_matrix_format = {
    .name = "matrix",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_table = open_all,
    .options = options,
};
