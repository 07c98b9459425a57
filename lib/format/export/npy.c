/* An array is written as a table that has a row for each cell, and only another header. */
#include "format/export/npy.h"

#include "base/half.h"
#include "format/export/npy_header.h"
#include "kernel/move.h"
#include "par/shared_file.h"

#define BATCH_BYTES (2 * HSLAB_MIB)

struct writer {
    struct hslab_pool *pool;
    const struct hslab_output *out;
    struct hslab_table *table;
    struct hslab_range mine;
    struct hslab_rows rows;
    struct hslab_column *written; /* the chosen columns, with the types that the file has */
    size_t record_bytes;
    size_t batch; /* rows */
};

/* What the values of a column of integers show. These are sums over the ranks. */
struct findings {
    size_t missing, inexact;
};

static enum hslab_status examine_integers(struct writer *writer, const struct hslab_column *column,
                                          struct findings *found, struct hslab_error *err)
{
    const size_t batch = hslab_batch_rows(hslab_column_bytes(column));
    for (size_t row = writer->mine.begin; row < writer->mine.end; row += batch) {
        const size_t n = hslab_min(batch, writer->mine.end - row);
        if (hslab_table_read(writer->table, column, row, n, &writer->rows, err))
            return HSLAB_FAILED;
        const char *value = writer->rows.values;
        for (size_t i = 0; i < n * column->components; i++, value += column->type.size) {
            if (hslab_is_missing(&column->meaning, column->type, value))
                found->missing++;
            else if (!hslab_fits_double(column->type, hslab_load_integer(column->type, value)))
                found->inexact++;
        }
    }
    return HSLAB_OK;
}

/* Set writer->written[c]. Collective. */
static enum hslab_status choose_type(struct writer *writer, size_t c, struct hslab_error *err)
{
    const struct hslab_world *world = writer->out->world;
    const struct hslab_column *column = &writer->table->chosen[c];
    writer->written[c] = *column;
    if (hslab_table_need_readable(writer->table, column, err))
        return HSLAB_FAILED;
    if (!hslab_is_masked_integer(&column->meaning, column->type))
        return HSLAB_OK;

    struct findings found = {0};
    if (hslab_agree(world, examine_integers(writer, column, &found, err), err))
        return HSLAB_FAILED;
    hslab_all_reduce(world, &found, sizeof found / sizeof(size_t), HSLAB_SUM);
    if (found.missing == 0)
        return HSLAB_OK;
    if (found.inexact > 0)
        return hslab_fail(err,
                          "%s: '%s' has missing values, and integers that float64 would round, "
                          "which .npy cannot hold together; write .h5 or .csv",
                          writer->out->name, column->name);
    writer->written[c].type = HSLAB_F64;
    writer->written[c].meaning = hslab_meaning_as_doubles(column->meaning);
    return HSLAB_OK;
}

/* Put n rows of chosen column c at their place in each record, the first of which is at out. */
static enum hslab_status fill_column(struct writer *writer, size_t c, size_t first, size_t n,
                                     char *out, struct hslab_error *err)
{
    const struct hslab_column *column = &writer->table->chosen[c];
    const struct hslab_column *written = &writer->written[c];
    struct hslab_rows *rows = &writer->rows;
    const enum hslab_status status =
        hslab_same_type(column->type, written->type)
            ? hslab_table_read(writer->table, column, first, n, rows, err)
            : hslab_table_read_doubles(writer->table, column, first, n, rows, err);
    if (status)
        return HSLAB_FAILED;

    if (hslab_logical_type(written->type, &written->meaning) != HSLAB_HALF) {
        const size_t bytes = hslab_column_bytes(written);
        hslab_copy_strided(out, writer->record_bytes, rows->values, bytes, n, bytes);
        return HSLAB_OK;
    }
    const float *values = rows->values;
    for (size_t row = 0; row < n; row++) {
        for (size_t i = 0; i < column->components; i++) {
            const uint16_t half = hslab_float_to_half(values[row * column->components + i]);
            memcpy(out + row * writer->record_bytes + i * sizeof half, &half, sizeof half);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status write_share(struct writer *writer, struct hslab_shared_file *file,
                                     struct hslab_span header, struct hslab_error *err)
{
    const struct hslab_world *world = writer->out->world;
    const struct hslab_range mine = writer->mine;
    char *records;
    if (HSLAB_BULK(writer->pool, records, writer->batch * writer->record_bytes, err))
        return HSLAB_FAILED;
    if (world->rank == 0 && hslab_shared_write(file, 0, header.data, header.bytes, err))
        return HSLAB_FAILED;

    for (size_t row = mine.begin; row < mine.end; row += writer->batch) {
        const size_t n = hslab_min(writer->batch, mine.end - row);
        char *place = records;
        for (size_t c = 0; c < writer->table->chosen_count; c++) {
            if (fill_column(writer, c, row, n, place, err))
                return HSLAB_FAILED;
            place += writer->written[c].components * hslab_npy_value_size(&writer->written[c]);
        }
        const size_t offset = header.bytes + row * writer->record_bytes;
        if (hslab_shared_write(file, offset, records, n * writer->record_bytes, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "writing", row + n - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* Write a table as an array of some shape; see hslab_npy_header(). Collective. */
static enum hslab_status write_npy(struct hslab_output *out, struct hslab_table *table,
                                   bool records, const size_t *shape, size_t rank,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct writer writer = {
        .pool = &local,
        .out = out,
        .table = table,
        .mine = hslab_table_share(world, table),
        .rows.pool = &local,
    };
    if (hslab_agree(world, HSLAB_NEW(&local, writer.written, table->chosen_count, err), err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        if (choose_type(&writer, c, err))
            return HSLAB_FAILED;
        const struct hslab_column *written = &writer.written[c];
        writer.record_bytes += written->components * hslab_npy_value_size(written);
    }
    writer.batch = hslab_ceil_div(BATCH_BYTES, hslab_max(writer.record_bytes, 1));

    struct hslab_span header = {0};
    const enum hslab_status status = hslab_npy_header(
        &local, &header, writer.written, table->chosen_count, records, shape, rank, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    const size_t bytes = header.bytes + table->rows * writer.record_bytes;
    struct hslab_shared_file *file;
    if (hslab_shared_open(&local, &file, world, out->temporary, out->name, bytes, false, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, write_share(&writer, file, header, err), err))
        return HSLAB_FAILED;
    return hslab_shared_close(file, out->sync, err);
}

enum hslab_status hslab_write_npy_table(struct hslab_output *out, struct hslab_table *table,
                                        struct hslab_error *err)
{
    out->manifest.kind = HSLAB_TABLE;
    out->manifest.format = "npy-records";
    return write_npy(out, table, true, &table->rows, 1, err);
}

/* Find the largest box of at most some cells that starts at a cell, and is one stretch in C order.
 */
static size_t find_stretch(const struct hslab_dataset *dataset, size_t cell, size_t most,
                           size_t *start, size_t *count)
{
    for (size_t axis = dataset->rank; axis-- > 0;) {
        start[axis] = cell % dataset->shape[axis];
        cell /= dataset->shape[axis];
    }
    size_t cells = 1;
    bool whole = true; /* whether the box spans all the faster axes */
    for (size_t axis = dataset->rank; axis-- > 0;) {
        count[axis] = whole ? hslab_min(dataset->shape[axis] - start[axis], most / cells) : 1;
        cells *= count[axis];
        whole = whole && count[axis] == dataset->shape[axis];
    }
    return cells;
}

/* The reader of a table whose rows are the cells of the dataset table->reader. */
static enum hslab_status read_cells(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    (void)index;
    (void)values;
    struct hslab_dataset *dataset = table->reader;
    for (size_t done = 0; done < n;) {
        size_t start[HSLAB_MAX_RANK];
        size_t count[HSLAB_MAX_RANK];
        char *out = (char *)buffer + done * dataset->type.size;
        done += find_stretch(dataset, first + done, n - done, start, count);
        if (hslab_dataset_read(dataset, start, count, out, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_check_npy_array(size_t fields, const char *name, struct hslab_error *err)
{
    if (fields == 1)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: .npy holds one field, not %zu; choose one with -f in save, or write .h5",
                      name, fields);
}

static enum hslab_status list_cells(struct hslab_pool *pool, struct hslab_table **table,
                                    struct hslab_mesh *mesh, struct hslab_error *err)
{
    const struct hslab_field *field = &mesh->fields[mesh->chosen[0]];
    struct hslab_storage storage = {0};
    if (mesh->locate(mesh, mesh->chosen[0], 0, &storage, err))
        return HSLAB_FAILED;
    struct hslab_column column = hslab_column(field->name, storage.dataset->type, 1);
    column.meaning = field->meaning;
    const size_t cells = hslab_dataset_size(storage.dataset, 0);
    if (hslab_table_new(pool, table, mesh->name, cells, &column, 1, err))
        return HSLAB_FAILED;
    (*table)->read = read_cells;
    (*table)->reader = storage.dataset;
    return HSLAB_OK;
}

enum hslab_status hslab_write_npy_array(struct hslab_output *out, struct hslab_mesh *mesh,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table = NULL;
    const enum hslab_status status = hslab_check_npy_array(mesh->chosen_count, out->name, err) ||
                                     list_cells(&local, &table, mesh, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;
    out->manifest.kind = HSLAB_MESH;
    out->manifest.format = "npy";
    const struct hslab_dataset *dataset = table->reader;
    return write_npy(out, table, false, dataset->shape, dataset->rank, err);
}

enum hslab_status hslab_write_npy_cells(struct hslab_output *out, const struct hslab_ndarray *array,
                                        struct hslab_error *err)
{
    const struct hslab_array_box whole = hslab_array_whole(array);
    out->manifest.kind = HSLAB_MESH;
    out->manifest.format = "npy";
    return write_npy(out, array->table, false, whole.count, array->rank, err);
}
