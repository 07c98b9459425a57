#include "events/layouts/write_tree.h"

#include "events/hdf5/encoder.h"
#include "events/hdf5/product.h"
#include "events/layouts/tree.h"
#include "par/collective.h"
#include "pipe/scratch.h"

#define BATCH_BYTES HSLAB_MIB
#define SMALLEST_COMPRESSED (4 * HSLAB_KIB) /* a dataset's index of chunks takes half as much */

/* Writes one product. Extents are small, so rows are packed into records in larger batches. */
struct product_writer {
    struct hslab_pool *pool;
    const struct hslab_set_writer *set;
    struct hslab_indexed_product *indexed;
    struct hslab_encoder *encoder;
    struct hslab_buffer records;
    struct hslab_range packed; /* the rows that are in records */
};

/* Pack the batch of rows that starts at first. */
static enum hslab_status pack_records(struct product_writer *writer, size_t first,
                                      struct hslab_error *err)
{
    const struct hslab_encoder *encoder = writer->encoder;
    size_t n =
        hslab_min(hslab_ceil_div(BATCH_BYTES, encoder->row_bytes), encoder->table->rows - first);
    if (encoder->needs_hdf5) {
        const size_t last_rows = writer->packed.end - writer->packed.begin;
        n = hslab_min(n, hslab_heap_next_batch(writer->indexed->index->events->heap, last_rows));
    }
    if (hslab_reserve(writer->pool, &writer->records, n * encoder->row_bytes, err) ||
        hslab_encode_rows(encoder, first, n, writer->records.data, H5I_INVALID_HID, err))
        return HSLAB_FAILED;

    writer->packed = (struct hslab_range){.begin = first, .end = first + n};
    hslab_files_drop_pages();
    return HSLAB_OK;
}

/* Write some rows as the whole of a dataset. They follow the rows of the previous call. */
static enum hslab_status write_records(struct product_writer *writer, hid_t dataset,
                                       const char *path, struct hslab_range rows,
                                       struct hslab_error *err)
{
    size_t row = rows.begin;
    while (row < rows.end) {
        if (row >= writer->packed.end && pack_records(writer, row, err))
            return HSLAB_FAILED;

        const size_t n = hslab_min(rows.end, writer->packed.end) - row;
        char *records = (char *)writer->records.data +
                        (row - writer->packed.begin) * writer->encoder->row_bytes;
        if (!hslab_h5_transfer(dataset, writer->encoder->type, row - rows.begin, n, records, true))
            return hslab_fail_h5(err, writer->set->out->name, path);
        row += n;
    }
    return HSLAB_OK;
}

/* The caller closes the dataset. Returns an invalid id on failure. */
static hid_t create_dataset(const struct product_writer *writer, const char *path, hsize_t rows)
{
    const size_t compression = writer->set->params->compression;
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    if (compression > 0 && rows * writer->encoder->row_bytes >= SMALLEST_COMPRESSED) {
        const hsize_t chunk_rows = hslab_chunk_rows(writer->encoder->row_bytes, rows);
        H5Pset_chunk(creation, 1, &chunk_rows);
        H5Pset_deflate(creation, (unsigned)compression);
    }

    const hid_t file = hslab_skeleton_file(writer->set->main_file.skeleton);
    HSLAB_H5 space = H5Screate_simple(1, &rows, NULL);
    return H5Dcreate2(file, path, writer->encoder->type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

static enum hslab_status write_extent(struct product_writer *writer, struct hslab_extent extent,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path = hslab_tree_path(&local, &extent.key, writer->indexed->product->name, err);
    if (!path)
        return HSLAB_FAILED;
    const char *parent;
    if (HSLAB_FORMAT(&local, parent, err, "%.*s", (int)(hslab_base_name(path) - path), path) ||
        hslab_skeleton_group(writer->set->main_file.skeleton, parent, err))
        return HSLAB_FAILED;

    const hid_t dataset = create_dataset(writer, path, extent.rows.end - extent.rows.begin);
    const enum hslab_status status = write_records(writer, dataset, path, extent.rows, err);

    /* Closing writes the chunks that HDF5 has cached, so it can fail too. */
    const herr_t closed = H5Dclose(dataset);
    if (status == HSLAB_OK && closed < 0)
        return hslab_fail_h5(err, writer->set->out->name, path);
    return status;
}

/* Only rank 0 calls this. */
static enum hslab_status write_product(const struct hslab_set_writer *set,
                                       struct hslab_indexed_product *indexed,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_encoder *encoder;
    if (HSLAB_NEW(&local, encoder, 1, err))
        return HSLAB_FAILED;
    *encoder = (struct hslab_encoder){.table = &indexed->rows, .form = &indexed->product->form};
    if (hslab_encode_records(&local, encoder, err))
        return HSLAB_FAILED;
    if (encoder->row_bytes == 0)
        return HSLAB_OK;
    struct product_writer writer = {
        .pool = &local, .set = set, .indexed = indexed, .encoder = encoder};

    struct hslab_extent_cursor cursor = {.indexed = indexed};
    for (size_t i = 0; i < indexed->extents.rows; i++) {
        struct hslab_extent extent;
        if (hslab_extent_next(&cursor, &extent, err) || write_extent(&writer, extent, err))
            return HSLAB_FAILED;
        hslab_report_progress(set->out->world, "writing groups", i, indexed->extents.rows);
    }
    return HSLAB_OK;
}

/* A product's entry in the catalogue has its columns with no rows, to keep their attributes. */
static enum hslab_status declare_empty_columns(struct hslab_set_writer *writer, size_t p,
                                               struct hslab_error *err)
{
    const char *group =
        hslab_h5_join(writer->pool, writer->entries[p], HSLAB_COMPANION_PREFIX "0", err);
    if (!group)
        return HSLAB_FAILED;
    const struct hslab_range no_rows = {0};
    return hslab_declare_product(&writer->main_file, group, &writer->index->products[p], no_rows,
                                 HSLAB_AT_OTHER_PATHS, err);
}

enum hslab_status hslab_write_tree(struct hslab_set_writer *writer, struct hslab_error *err)
{
    for (size_t p = 0; p < writer->index->product_count; p++) {
        if (declare_empty_columns(writer, p, err))
            return HSLAB_FAILED;
        if (writer->out->world->rank == 0 &&
            write_product(writer, &writer->index->products[p], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
