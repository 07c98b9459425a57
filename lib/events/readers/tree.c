#include "events/readers/tree.h"

#include "base/half.h"
#include "events/layouts/tree.h"
#include "events/readers/extents.h"
#include "kernel/move.h"

#define MOST_LOADED_BYTES (16 * HSLAB_MIB)

/*
 * It keeps the latest records, since callers ask for the same rows of one column after another. But
 * a column that holds pointers is read by itself, since its values do not outlast the heap.
 */
struct tree_reader {
    struct hslab_pool *pool;
    struct hslab_heap *heap;
    const char *product;
    struct hslab_dataset *extents;

    /* The types in which to read, from the first read on. */
    hid_t record_type; /* has the columns that hold no pointers */
    size_t record_bytes;
    size_t *offsets;     /* of those, for each column */
    hid_t *column_types; /* for each of the others, a record with only that member; else 0 */
    size_t column_count;

    struct hslab_buffer records;
    struct hslab_range loaded; /* the rows that are in records */
};

/* Where to put the rows of a read, and as what. */
struct destination {
    hid_t type;
    char *out;
};

/* Read some of the rows of an extent from its dataset. */
static enum hslab_status read_records(const struct tree_reader *reader, struct hslab_extent extent,
                                      struct hslab_range rows, struct destination to,
                                      struct hslab_error *err)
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

    if (!hslab_heap_read(reader->heap, dataset, to.type, rows.begin - extent.rows.begin,
                         rows.end - rows.begin, to.out))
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

static enum hslab_status read_rows(const struct tree_reader *reader, struct hslab_range rows,
                                   struct destination to, struct hslab_error *err)
{
    struct hslab_dataset *extents = reader->extents;
    size_t next;
    if (find_extent(extents, rows.begin, &next, err))
        return HSLAB_FAILED;

    for (size_t row = rows.begin; row < rows.end; next++) {
        struct hslab_extent extent;
        if (hslab_dataset_rows(extents, next, 1, &extent, err))
            return HSLAB_FAILED;
        if (row < extent.rows.begin || row >= extent.rows.end)
            return hslab_fail(err, "%s:%s: the extents skip or repeat row %zu", extents->file->name,
                              extents->path, row);

        const struct hslab_range piece = {.begin = row,
                                          .end = hslab_min(extent.rows.end, rows.end)};
        if (read_records(reader, extent, piece, to, err))
            return HSLAB_FAILED;
        to.out += (piece.end - piece.begin) * H5Tget_size(to.type);
        row = piece.end;
    }
    return HSLAB_OK;
}

static bool holds_halves(const struct hslab_column *column)
{
    return hslab_logical_type(column->type, &column->meaning) == HSLAB_HALF;
}

/* The bytes that a row of a column takes in a record. */
static size_t stored_bytes(const struct hslab_column *column)
{
    return holds_halves(column) ? column->components * sizeof(uint16_t)
                                : hslab_column_bytes(column);
}

/* Add a column's member of the stored records to the types. Returns false if it does not fit. */
static bool add_member(struct tree_reader *reader, hid_t stored, const struct hslab_column *column)
{
    const int place = H5Tget_member_index(stored, column->name);
    if (place < 0)
        return false;
    HSLAB_H5 member = H5Tget_member_type(stored, (unsigned)place);
    if (H5Tget_size(member) != stored_bytes(column))
        return false;

    if (hslab_h5_has_pointers(member)) {
        reader->column_types[column->index] = H5Tcreate(H5T_COMPOUND, H5Tget_size(member));
        return H5Tinsert(reader->column_types[column->index], column->name, 0, member) >= 0;
    }
    reader->offsets[column->index] = H5Tget_member_offset(stored, (unsigned)place);
    return H5Tinsert(reader->record_type, column->name, reader->offsets[column->index], member) >=
           0;
}

/* Take the types from the product's first dataset, so that HDF5 has nothing to convert. */
static enum hslab_status make_types(struct tree_reader *reader, const struct hslab_table *table,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_file *file = reader->extents->file;
    struct hslab_extent first;
    if (hslab_dataset_rows(reader->extents, 0, 1, &first, err))
        return HSLAB_FAILED;
    const char *path = hslab_tree_path(&local, &first.key, reader->product, err);
    hid_t id;
    if (!path || hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    HSLAB_H5 dataset = H5Dopen2(id, path, H5P_DEFAULT);
    HSLAB_H5 stored = H5Dget_type(dataset);
    if (H5Tget_class(stored) != H5T_COMPOUND)
        return hslab_fail(err, "%s:%s is missing, or holds no records", file->name, path);

    reader->record_type = H5Tcreate(H5T_COMPOUND, H5Tget_size(stored));
    for (size_t c = 0; c < table->column_count; c++) {
        const struct hslab_column *column = &table->columns[c];
        if (column->components > 0 && !column->unreadable && !add_member(reader, stored, column))
            return hslab_fail(err, "%s:%s has not the column '%s' of its catalogue", file->name,
                              path, column->name);
    }
    reader->record_bytes = H5Tget_size(stored);
    return HSLAB_OK;
}

/* Copy n rows of a column out of the loaded records. */
static void copy_member(const struct tree_reader *reader, const struct hslab_column *column,
                        size_t row, size_t n, char *out)
{
    const char *in = (const char *)reader->records.data + reader->offsets[column->index] +
                     (row - reader->loaded.begin) * reader->record_bytes;
    const size_t width = hslab_column_bytes(column);
    if (!holds_halves(column)) {
        hslab_copy_strided(out, width, in, reader->record_bytes, n, width);
        return;
    }
    for (size_t i = 0; i < n * column->components; i++) {
        uint16_t half;
        const char *record = in + i / column->components * reader->record_bytes;
        memcpy(&half, record + i % column->components * sizeof half, sizeof half);
        const float value = hslab_half_to_float(half);
        memcpy(out + i * sizeof value, &value, sizeof value);
    }
}

static enum hslab_status load_records(struct tree_reader *reader, struct hslab_range rows,
                                      struct hslab_error *err)
{
    reader->loaded = (struct hslab_range){0};
    const size_t bytes = (rows.end - rows.begin) * reader->record_bytes;
    if (hslab_reserve(reader->pool, &reader->records, bytes, err))
        return HSLAB_FAILED;
    if (read_rows(reader, rows, (struct destination){reader->record_type, reader->records.data},
                  err))
        return HSLAB_FAILED;
    reader->loaded = rows;
    return HSLAB_OK;
}

static enum hslab_status read_column(struct hslab_table *table, size_t column, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    struct tree_reader *reader = table->reader;
    const size_t width = hslab_column_bytes(&table->columns[column]);
    const size_t end = first + n;
    if (width == 0)
        return HSLAB_OK;
    if (reader->record_bytes == 0 && make_types(reader, table, err))
        return HSLAB_FAILED;
    if (reader->column_types[column] != 0)
        return read_rows(reader, (struct hslab_range){first, end},
                         (struct destination){reader->column_types[column], buffer}, err);

    const size_t most_rows = hslab_ceil_div(MOST_LOADED_BYTES, reader->record_bytes);
    size_t row = first;
    while (row < end) {
        if (row < reader->loaded.begin || row >= reader->loaded.end) {
            const struct hslab_range rows = {.begin = row, .end = hslab_min(end, row + most_rows)};
            if (load_records(reader, rows, err))
                return HSLAB_FAILED;
        }
        const size_t count = hslab_min(end, reader->loaded.end) - row;
        copy_member(reader, &table->columns[column], row, count,
                    (char *)buffer + (row - first) * width);
        row += count;
    }
    return HSLAB_OK;
}

static void close_types(void *context)
{
    struct tree_reader *reader = context;
    hslab_h5_close(&reader->record_type);
    for (size_t c = 0; c < reader->column_count; c++)
        if (reader->column_types[c] != 0)
            hslab_h5_close(&reader->column_types[c]);
}

enum hslab_status hslab_tree_open_part(const struct hslab_events *events, struct hslab_part *part,
                                       const char *product, struct hslab_error *err)
{
    struct hslab_table *table = part->table;
    struct hslab_pool *pool = table->pool;
    struct tree_reader *reader;
    if (HSLAB_NEW(pool, reader, 1, err) || HSLAB_FORMAT(pool, reader->product, err, "%s", product))
        return HSLAB_FAILED;
    reader->pool = pool;
    reader->heap = events->heap;
    reader->record_type = H5I_INVALID_HID;
    reader->column_count = table->column_count;
    if (HSLAB_NEW(pool, reader->offsets, table->column_count, err) ||
        HSLAB_NEW(pool, reader->column_types, table->column_count, err))
        return HSLAB_FAILED;
    if (hslab_defer(pool, close_types, reader, err) ||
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
