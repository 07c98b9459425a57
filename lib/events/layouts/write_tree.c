/*
 * The tree layout: groups for run, subrun, event and module, and in each a list of records for each
 * product. Making its many objects is the work, and HDF5 lets only one rank do that.
 */
#include "events/layouts/write.h"

#include <inttypes.h>

#include "kernel/move.h"
#include "par/collective.h"
#include "pipe/scratch.h"

#define BATCH_BYTES HSLAB_MIB
#define SMALLEST_COMPRESSED (4 * HSLAB_KIB) /* a chunk's own index takes half as much */

/* A stretch of a product's rows, packed as records. */
struct records {
    struct hslab_pool *pool;
    const char *name;
    hid_t type;
    size_t width;
    struct hslab_buffer buffer;
    struct hslab_range loaded;
    struct hslab_dataset *extents; /* for reading */
    struct hslab_rows rows;        /* for writing */
};

static void close_type(void *records)
{
    hslab_h5_close(&((struct records *)records)->type);
}

static enum hslab_status describe(struct hslab_pool *pool, struct records *r,
                                  const struct hslab_table *table, const char *name,
                                  struct hslab_error *err)
{
    *r = (struct records){pool, name, H5I_INVALID_HID, .rows.pool = pool};
    r->width = hslab_row_bytes(table->columns, table->column_count);
    r->type = H5Tcreate(H5T_COMPOUND, hslab_max(r->width, 1));
    for (size_t c = 0, offset = 0; c < table->column_count;
         offset += hslab_column_bytes(&table->columns[c++])) {
        const struct hslab_column *column = &table->columns[c];
        hsize_t shape[HSLAB_MAX_RANK];
        for (size_t axis = 0; axis < column->rank; axis++)
            shape[axis] = column->shape[axis];
        HSLAB_H5 value = hslab_h5_type(column->type);
        HSLAB_H5 member = column->components > 1
                              ? H5Tarray_create2(value, (unsigned)column->rank - 1, shape + 1)
                              : H5Tcopy(value);
        if (column->components)
            H5Tinsert(r->type, column->name, offset, member);
    }
    return hslab_defer(pool, close_type, r, err);
}

static const char *path_of(struct hslab_pool *pool, const struct hslab_event_key *key,
                           const char *name, struct hslab_error *err)
{
    static const char *const levels[] = {"run", "subrun", "event"};
    const char *path = hslab_key_level(key) ? "" : "/file",
               *escaped = hslab_h5_escape(pool, name, err);
    for (size_t k = 0; path && k < hslab_key_level(key); k++)
        path = hslab_format(pool, err, "%s/%s_%" PRId64, path, levels[k], key->parts[k]);
    return path && escaped ? hslab_format(pool, err, "%s/%.*s/%s", path, hslab_module_length(name),
                                          name, escaped)
                           : NULL;
}

static enum hslab_status pack(struct records *r, struct hslab_table *table, size_t first,
                              struct hslab_error *err)
{
    const size_t n = hslab_min(hslab_ceil_div(BATCH_BYTES, r->width), table->rows - first);
    if (hslab_reserve(r->pool, &r->buffer, n * r->width, err))
        return HSLAB_FAILED;
    for (size_t c = 0, offset = 0; c < table->column_count;
         offset += hslab_column_bytes(&table->columns[c++])) {
        const size_t bytes = hslab_column_bytes(&table->columns[c]);
        if (hslab_table_read(table, &table->columns[c], first, n, &r->rows, err))
            return HSLAB_FAILED;
        hslab_copy_strided((char *)r->buffer.data + offset, r->width, r->rows.values, bytes, n,
                           bytes);
    }
    r->loaded = (struct hslab_range){first, first + n};
    hslab_files_drop_pages();
    return HSLAB_OK;
}

static enum hslab_status write_extent(const struct hslab_set_writer *w, struct records *r,
                                      struct hslab_table *table, struct hslab_extent extent,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path = path_of(&local, &extent.key, r->name, err),
               *parent = path ? hslab_format(&local, err, "%.*s",
                                             (int)(hslab_base_name(path) - path), path)
                              : NULL;
    const size_t rows = extent.rows.end - extent.rows.begin;
    if (!parent || hslab_skeleton_group(w->main.skeleton, parent, err))
        return HSLAB_FAILED;
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    if (w->params->level && rows * r->width >= SMALLEST_COMPRESSED) {
        H5Pset_chunk(creation, 1, &(hsize_t){hslab_chunk_rows(r->width, rows)});
        H5Pset_deflate(creation, (unsigned)w->params->level);
    }
    HSLAB_H5 space = H5Screate_simple(1, &(hsize_t){rows}, NULL);
    const hid_t dataset = H5Dcreate2(hslab_skeleton_file(w->main.skeleton), path, r->type, space,
                                     H5P_DEFAULT, creation, H5P_DEFAULT);
    enum hslab_status status = HSLAB_OK;
    for (size_t row = extent.rows.begin; !status && row < extent.rows.end; row = r->loaded.end)
        status = (row >= r->loaded.end && pack(r, table, row, err)) ||
                 (!hslab_h5_transfer(dataset, r->type, row - extent.rows.begin,
                                     hslab_min(extent.rows.end, r->loaded.end) - row,
                                     (char *)r->buffer.data + (row - r->loaded.begin) * r->width,
                                     true) &&
                  hslab_fail_h5(err, w->out->name, path));
    /* Closing writes the chunks that were cached. */
    return (H5Dclose(dataset) < 0 && !status && hslab_fail_h5(err, w->out->name, path)) || status;
}

/* The catalogue's link leads to the product's columns with no rows, which keep its attributes. */
static enum hslab_status write_product(struct hslab_set_writer *w, size_t p,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct records *r;
    struct hslab_indexed *product = &w->index->products[p];
    struct hslab_extent_cursor cursor = {product};
    struct hslab_extent next;
    const char *schema = hslab_h5_join(&local, w->entries[p], HSLAB_COMPANION_PREFIX "0", err);
    if (!schema || HSLAB_NEW(&local, r, 1, err) ||
        hslab_bundle_add(&w->main, schema, &product->rows, (struct hslab_range){0}, err) ||
        describe(&local, r, &product->rows, product->product->name, err))
        return HSLAB_FAILED;
    for (size_t i = 0; !w->out->world->rank && r->width && i < product->extents.rows; i++) {
        if (hslab_extent_next(&cursor, &next, err) || write_extent(w, r, &product->rows, next, err))
            return HSLAB_FAILED;
        hslab_report_progress(w->out->world, "writing groups", i, product->extents.rows);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_write_tree(struct hslab_set_writer *w, struct hslab_error *err)
{
    enum hslab_status status = HSLAB_OK;
    for (size_t p = 0; !status && p < w->index->count; p++)
        status = write_product(w, p, err);
    return hslab_agree(w->out->world, status, err);
}

static enum hslab_status read_extent(const struct records *r, struct hslab_extent extent,
                                     struct hslab_range rows, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path = path_of(&local, &extent.key, r->name, err);
    hid_t file;
    if (!path || hslab_file_hdf5(r->extents->file, &file, err))
        return HSLAB_FAILED;
    HSLAB_H5 dataset = H5Dopen2(file, path, H5P_DEFAULT);
    HSLAB_H5 space = H5Dget_space(dataset);
    if (dataset < 0 || H5Sget_simple_extent_ndims(space) != 1 ||
        (size_t)H5Sget_simple_extent_npoints(space) != extent.rows.end - extent.rows.begin)
        return hslab_fail(err, "%s:%s is missing, or has not the %zu rows of its extent",
                          r->extents->file->name, path, extent.rows.end - extent.rows.begin);
    return !hslab_h5_transfer(
               dataset, r->type, rows.begin - extent.rows.begin, rows.end - rows.begin,
               (char *)r->buffer.data + (rows.begin - r->loaded.begin) * r->width, false) &&
           hslab_fail_h5(err, r->extents->file->name, path);
}

static enum hslab_status load(struct records *r, struct hslab_range rows, struct hslab_error *err)
{
    struct hslab_extent extent;
    size_t next = 0;
    r->loaded = (struct hslab_range){rows.begin, rows.begin};
    for (size_t count = r->extents->shape[0]; count > 1; count -= count / 2) {
        if (hslab_dataset_rows(r->extents, next + count / 2, 1, &extent, err))
            return HSLAB_FAILED;
        next += extent.rows.begin <= rows.begin ? count / 2 : 0;
    }
    if (hslab_reserve(r->pool, &r->buffer, (rows.end - rows.begin) * r->width, err))
        return HSLAB_FAILED;
    for (; r->loaded.end < rows.end; r->loaded.end = hslab_min(extent.rows.end, rows.end)) {
        if (hslab_dataset_rows(r->extents, next++, 1, &extent, err))
            return HSLAB_FAILED;
        if (extent.rows.begin > r->loaded.end || extent.rows.end <= r->loaded.end)
            return hslab_fail(err, "%s:%s: the extents skip or repeat row %zu",
                              r->extents->file->name, r->extents->path, r->loaded.end);
        if (read_extent(r, extent,
                        (struct hslab_range){r->loaded.end, hslab_min(extent.rows.end, rows.end)},
                        err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    struct records *r = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]),
                 most = hslab_ceil_div(16 * BATCH_BYTES, hslab_max(r->width, 1));
    const size_t offset = hslab_row_bytes(table->columns, index);
    for (size_t row = first, count; bytes && row < first + n; row += count) {
        if ((row < r->loaded.begin || row >= r->loaded.end) &&
            load(r, (struct hslab_range){row, hslab_min(first + n, row + most)}, err))
            return HSLAB_FAILED;
        count = hslab_min(first + n, r->loaded.end) - row;
        hslab_copy_strided((char *)buffer + (row - first) * bytes, bytes,
                           (char *)r->buffer.data + (row - r->loaded.begin) * r->width + offset,
                           r->width, count, bytes);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_tree_open(struct hslab_part *part, const char *name,
                                  struct hslab_error *err)
{
    struct hslab_table *table = part->table;
    struct hslab_extent last = {0};
    struct records *r;
    if (HSLAB_NEW(table->pool, r, 1, err) || HSLAB_FORMAT(table->pool, name, err, "%s", name) ||
        describe(table->pool, r, table, name, err) ||
        hslab_open_extents(table->pool, &r->extents, part->extents, err) ||
        (r->extents->shape[0] &&
         hslab_dataset_rows(r->extents, r->extents->shape[0] - 1, 1, &last, err)))
        return HSLAB_FAILED;
    table->rows = last.rows.end;
    table->read = read_rows;
    table->reader = r;
    return HSLAB_OK;
}
