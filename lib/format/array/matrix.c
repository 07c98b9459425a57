/* An array of shape (n, k) as a table, whose k columns --columns names. */
#include "format/array/binary.h"
#include "io/lens.h"
#include "table/groups.h"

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

static bool recognises(const struct hslab_evidence *evidence)
{
    return evidence->view->columns &&
           (evidence->object == H5I_DATASET || hslab_is_binary_array(evidence));
}

static enum hslab_status open_matrix(struct hslab_table *table, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    const struct hslab_source *source = manifest->sources;
    struct hslab_names names = {0};
    struct matrix *m;
    if (HSLAB_NEW(table->pool, m, 1, err) ||
        hslab_names_split(table->pool, &names, manifest->view.columns, ',', err) ||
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
                                manifest->view.columns);
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_all(struct hslab_table *table, struct hslab_manifest *manifest,
                                  struct hslab_error *err)
{
    return hslab_table_open_each(table, manifest, open_matrix, err);
}

const struct hslab_table_reader hslab_matrix_reader = {{"matrix", recognises}, open_all};
