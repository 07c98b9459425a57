#include "events/readers/tree.h"

#include "events/layouts/tree.h"
#include "events/readers/extents.h"
#include "kernel/move.h"

#define MOST_LOADED_BYTES (16 * HSLAB_MIB)

/* It keeps the latest records, since callers ask for the same rows of one column after another. */
struct tree_reader {
    struct hslab_pool *pool;
    const char *product;
    struct hslab_dataset *extents;
    hid_t record_type;
    size_t record_bytes;
    struct hslab_buffer records;
    struct hslab_range loaded; /* the rows that are in records */
};

/* Where the record of a row is, or is about to be, in memory. */
static char *record_of(const struct tree_reader *reader, size_t row)
{
    return (char *)reader->records.data + (row - reader->loaded.begin) * reader->record_bytes;
}

/* Read some of the rows of an extent from its dataset. */
static enum hslab_status read_records(const struct tree_reader *reader, struct hslab_extent extent,
                                      struct hslab_range rows, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = reader->extents->file;
    const char *path = hslab_tree_path(&local, &extent.key, reader->product, err);
    if (!path)
        return HSLAB_FAILED;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;

    HSLAB_H5 dataset = H5Dopen2(id, path, H5P_DEFAULT);
    HSLAB_H5 space = H5Dget_space(dataset);
    const size_t length = extent.rows.end - extent.rows.begin;
    if (dataset < 0 || H5Sget_simple_extent_ndims(space) != 1 ||
        (size_t)H5Sget_simple_extent_npoints(space) != length)
        return hslab_fail(err, "%s:%s is missing, or has not the %zu rows of its extent",
                          file->name, path, length);

    if (!hslab_h5_transfer(dataset, reader->record_type, rows.begin - extent.rows.begin,
                           rows.end - rows.begin, record_of(reader, rows.begin), false))
        return hslab_fail_h5(err, file->name, path);
    return HSLAB_OK;
}

/* Find, by bisection, the last extent that starts at or before a row. */
static enum hslab_status find_extent(struct hslab_dataset *extents, size_t row, size_t *found,
                                     struct hslab_error *err)
{
    size_t low = 0;
    size_t count = extents->shape[0];
    while (count > 1) {
        const size_t half = count / 2;
        struct hslab_extent extent;
        if (hslab_dataset_rows(extents, low + half, 1, &extent, err))
            return HSLAB_FAILED;
        if (extent.rows.begin <= row)
            low += half;
        count -= half;
    }
    *found = low;
    return HSLAB_OK;
}

static enum hslab_status load_records(struct tree_reader *reader, struct hslab_range rows,
                                      struct hslab_error *err)
{
    struct hslab_dataset *extents = reader->extents;
    reader->loaded = (struct hslab_range){.begin = rows.begin, .end = rows.begin};
    const size_t bytes = (rows.end - rows.begin) * reader->record_bytes;
    size_t next;
    if (find_extent(extents, rows.begin, &next, err) ||
        hslab_reserve(reader->pool, &reader->records, bytes, err))
        return HSLAB_FAILED;

    while (reader->loaded.end < rows.end) {
        const size_t row = reader->loaded.end;
        struct hslab_extent extent;
        if (hslab_dataset_rows(extents, next, 1, &extent, err))
            return HSLAB_FAILED;
        if (row < extent.rows.begin || row >= extent.rows.end)
            return hslab_fail(err, "%s:%s: the extents skip or repeat row %zu", extents->file->name,
                              extents->path, row);

        const struct hslab_range piece = {.begin = row,
                                          .end = hslab_min(extent.rows.end, rows.end)};
        if (read_records(reader, extent, piece, err))
            return HSLAB_FAILED;
        reader->loaded.end = piece.end;
        next++;
    }
    return HSLAB_OK;
}

static enum hslab_status read_column(struct hslab_table *table, size_t column, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    struct tree_reader *reader = table->reader;
    const size_t width = hslab_column_bytes(&table->columns[column]);
    if (width == 0)
        return HSLAB_OK;
    const size_t offset = hslab_row_bytes(table->columns, column); /* in a record */
    const size_t most_rows = hslab_ceil_div(MOST_LOADED_BYTES, reader->record_bytes);

    const size_t end = first + n;
    size_t row = first;
    while (row < end) {
        if (row < reader->loaded.begin || row >= reader->loaded.end) {
            const struct hslab_range rows = {.begin = row, .end = hslab_min(end, row + most_rows)};
            if (load_records(reader, rows, err))
                return HSLAB_FAILED;
        }
        const size_t count = hslab_min(end, reader->loaded.end) - row;
        hslab_copy_strided((char *)buffer + (row - first) * width, width,
                           record_of(reader, row) + offset, reader->record_bytes, count, width);
        row += count;
    }
    return HSLAB_OK;
}

static void close_record_type(void *context)
{
    struct tree_reader *reader = context;
    hslab_h5_close(&reader->record_type);
}

enum hslab_status hslab_tree_open_part(struct hslab_part *part, const char *product,
                                       struct hslab_error *err)
{
    struct hslab_table *table = part->table;
    struct hslab_pool *pool = table->pool;
    struct tree_reader *reader;
    if (HSLAB_NEW(pool, reader, 1, err) || HSLAB_FORMAT(pool, reader->product, err, "%s", product))
        return HSLAB_FAILED;
    reader->pool = pool;
    reader->record_bytes = hslab_row_bytes(table->columns, table->column_count);
    reader->record_type = hslab_tree_record_type(table);
    if (hslab_defer(pool, close_record_type, reader, err) ||
        hslab_open_extents(pool, &reader->extents, part->extents, err))
        return HSLAB_FAILED;

    /* The table ends where its last extent does. */
    const size_t extent_count = reader->extents->shape[0];
    struct hslab_extent last = {0};
    if (extent_count > 0 && hslab_dataset_rows(reader->extents, extent_count - 1, 1, &last, err))
        return HSLAB_FAILED;
    table->rows = last.rows.end;
    table->read = read_column;
    table->reader = reader;
    return HSLAB_OK;
}
