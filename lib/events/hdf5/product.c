#include "events/hdf5/product.h"

#include "events/hdf5/encoder.h"
#include "events/index/attributes.h"

/* A product that is being declared. */
struct declaring {
    struct hslab_bundle *bundle;
    const char *path;
    struct hslab_indexed_product *indexed;
    struct hslab_range rows;
    const struct hslab_form *form;
    bool *keeps_references; /* for each column */
};

/* A dataset whose elements an encoder makes. */
struct encoded_dataset {
    struct hslab_encoder encoder;
    struct hslab_table elements; /* with one column, for the bundle to write */

    /* For writing it with HDF5 instead. */
    struct hslab_heap *heap;
    const char *path;
    struct hslab_range rows;
};

static enum hslab_status read_elements(struct hslab_table *table, size_t index, size_t first,
                                       size_t n, void *buffer, const void **values,
                                       struct hslab_error *err)
{
    (void)index;
    (void)values;
    return hslab_encode_rows(table->reader, first, n, buffer, H5I_INVALID_HID, err);
}

/* A step of the bundle. */
static enum hslab_status write_with_hdf5(void *context, hid_t file, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct encoded_dataset *encoded = context;
    const struct hslab_encoder *encoder = &encoded->encoder;
    const struct hslab_range rows = encoded->rows;
    struct hslab_buffer buffer = {0};
    const hid_t dataset = H5Dopen2(file, encoded->path, H5P_DEFAULT);

    enum hslab_status status = HSLAB_OK;
    for (size_t first = rows.begin, n = 0; first < rows.end && status == HSLAB_OK; first += n) {
        n = hslab_min(hslab_heap_next_batch(encoded->heap, n), rows.end - first);
        n = hslab_min(n, hslab_batch_rows(encoder->row_bytes));
        status = hslab_reserve(&local, &buffer, n * encoder->row_bytes, err) ||
                 hslab_encode_rows(encoder, first, n, buffer.data, file, err);
        if (status == HSLAB_OK &&
            !hslab_h5_transfer(dataset, encoder->type, first - rows.begin, n, buffer.data, true))
            status = hslab_fail_h5(err, encoder->table->name, NULL);
    }

    /* Closing writes the chunks that HDF5 has cached, so it can fail too. */
    const herr_t closed = H5Dclose(dataset);
    if (status == HSLAB_OK && closed < 0)
        return hslab_fail_h5(err, encoder->table->name, NULL);
    return status;
}

/* Declare an encoder's dataset. shape is the column whose axes and meaning it has. */
static enum hslab_status declare_encoded(const struct declaring *declaring, const char *path,
                                         struct encoded_dataset *encoded, struct hslab_column shape,
                                         struct hslab_error *err)
{
    struct hslab_bundle *bundle = declaring->bundle;
    struct hslab_encoder *encoder = &encoded->encoder;
    const bool is_scalar = declaring->form->storage == HSLAB_SCALAR;
    shape.type = HSLAB_RAW(H5Tget_size(encoder->type));
    shape.meaning.logical = HSLAB_PLAIN;
    shape.shape[0] = declaring->rows.end - declaring->rows.begin;

    /* A scalar that several sources have given rows is a list. */
    const bool has_no_axes = is_scalar && declaring->indexed->rows.rows <= 1 &&
                             shape.shape[0] == declaring->indexed->rows.rows;
    const struct hslab_declaration declared = {
        .path = path,
        .type = shape.type,
        .meaning = &shape.meaning,
        .stored = encoder->type,
        .holds_records = H5Tget_class(encoder->type) == H5T_COMPOUND,
        .rank = has_no_axes ? 0 : shape.rank,
        .shape = shape.shape,
        .by_hdf5 = encoder->needs_hdf5 || is_scalar,
    };
    if (hslab_skeleton_declare(bundle->skeleton, &declared, err))
        return HSLAB_FAILED;

    if (declared.by_hdf5) {
        encoded->heap = declaring->indexed->index->events->heap;
        encoded->path = path;
        encoded->rows = declaring->rows;
        return hslab_bundle_add_step(bundle, write_with_hdf5, encoded, err);
    }
    struct hslab_table *elements = &encoded->elements;
    *elements = (struct hslab_table){
        .pool = bundle->pool,
        .name = encoder->table->name,
        .rows = encoder->table->rows,
        .read = read_elements,
        .reader = encoder,
    };
    return hslab_table_add(elements, shape, err) ||
           hslab_bundle_add_declared(bundle, elements, elements->columns, declaring->rows, err);
}

/* Returns NULL on failure. */
static struct encoded_dataset *start_encoded(const struct declaring *declaring,
                                             struct hslab_error *err)
{
    struct encoded_dataset *encoded;
    if (HSLAB_NEW(declaring->bundle->pool, encoded, 1, err))
        return NULL;
    encoded->encoder.table = &declaring->indexed->rows;
    encoded->encoder.form = declaring->form;
    encoded->encoder.keeps_references = declaring->keeps_references;
    return encoded;
}

/* If column c has references that are stored as text, say so on the dataset at a path. */
static enum hslab_status mark_references(const struct declaring *declaring, const char *path,
                                         size_t c, struct hslab_error *err)
{
    const char *column = declaring->indexed->rows.columns[c].name;
    const struct hslab_special *special = hslab_form_special(declaring->form, column);
    if (!hslab_holds_references(special) || declaring->keeps_references[c])
        return HSLAB_OK;
    struct hslab_bundle *bundle = declaring->bundle;
    const char *kind = special->kind == HSLAB_REGION_REFERENCES ? "region" : "object";
    const char *name;
    return HSLAB_FORMAT(bundle->pool, name, err, HSLAB_REFERENCES_ATTRIBUTE "%s", column) ||
           hslab_skeleton_text(bundle->skeleton, path, name, kind, err);
}

static enum hslab_status declare_column(const struct declaring *declaring, const char *path,
                                        size_t c, struct hslab_error *err)
{
    struct hslab_table *table = &declaring->indexed->rows;
    const struct hslab_column *column = &table->columns[c];
    const bool is_plain = declaring->form->storage != HSLAB_SCALAR &&
                          !hslab_form_special(declaring->form, column->name);
    if (is_plain)
        return hslab_bundle_add_column(declaring->bundle, path, table, column, declaring->rows,
                                       err);

    struct encoded_dataset *encoded = start_encoded(declaring, err);
    if (!encoded || hslab_encode_column(declaring->bundle->pool, &encoded->encoder, c, err))
        return HSLAB_FAILED;
    return declare_encoded(declaring, path, encoded, *column, err) ||
           mark_references(declaring, path, c, err);
}

/* Attach a text, unless it is NULL. */
static enum hslab_status mark(const struct declaring *declaring, const char *name, const char *text,
                              struct hslab_error *err)
{
    if (!text)
        return HSLAB_OK;
    return hslab_skeleton_text(declaring->bundle->skeleton, declaring->path, name, text, err);
}

static enum hslab_status declare_group(const struct declaring *declaring, struct hslab_error *err)
{
    struct hslab_bundle *bundle = declaring->bundle;
    struct hslab_table *table = &declaring->indexed->rows;
    if (hslab_skeleton_group(bundle->skeleton, declaring->path, err) ||
        hslab_skeleton_attributes(bundle->skeleton, declaring->path, table->facts.attributes, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++) {
        const char *name = table->columns[c].name;
        const char *path = hslab_h5_member_path(bundle->pool, declaring->path, name, err);
        if (!path || declare_column(declaring, path, c, err))
            return HSLAB_FAILED;
    }
    return mark(declaring, HSLAB_COUNTS_ATTRIBUTE, declaring->form->counts, err);
}

static enum hslab_status declare_records(const struct declaring *declaring, struct hslab_error *err)
{
    struct hslab_pool *pool = declaring->bundle->pool;
    const struct hslab_table *table = &declaring->indexed->rows;
    struct encoded_dataset *encoded = start_encoded(declaring, err);
    if (!encoded || hslab_encode_records(pool, &encoded->encoder, err))
        return HSLAB_FAILED;

    struct hslab_column shape = hslab_column("records", HSLAB_RAW(1), 1);
    shape.meaning.attributes = table->facts.attributes;
    const size_t rows = declaring->rows.end - declaring->rows.begin;
    if (hslab_set_row_count_attribute(pool, &shape.meaning.attributes, rows, err) ||
        declare_encoded(declaring, declaring->path, encoded, shape, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++)
        if (mark_references(declaring, declaring->path, c, err))
            return HSLAB_FAILED;
    return mark(declaring, HSLAB_INDEXED_ATTRIBUTE, declaring->form->indexed, err);
}

/* Without its mark, it could be taken for a column of the group that it is in. */
static enum hslab_status declare_lone_dataset(const struct declaring *declaring,
                                              struct hslab_error *err)
{
    const char *storage = declaring->form->storage == HSLAB_SCALAR ? "scalar" : "array";
    return declare_column(declaring, declaring->path, 0, err) ||
           mark(declaring, HSLAB_STORAGE_ATTRIBUTE, storage, err);
}

/* Whether a column's references lead to something that is written too. */
static bool target_is_kept(struct hslab_events *events, const struct hslab_special *special)
{
    if (!hslab_holds_references(special))
        return false;
    if (!special->target || events->wanted.count == 0)
        return true;
    const struct hslab_product *target = hslab_product_at(events, special->target);
    return target && target->wanted;
}

enum hslab_status hslab_declare_product(struct hslab_bundle *bundle, const char *path,
                                        struct hslab_indexed_product *indexed,
                                        struct hslab_range rows, enum hslab_placing placing,
                                        struct hslab_error *err)
{
    const struct hslab_table *table = &indexed->rows;
    const struct hslab_form *form = &indexed->product->form;
    struct declaring declaring = {
        .bundle = bundle, .path = path, .indexed = indexed, .rows = rows, .form = form};
    if (HSLAB_NEW(bundle->pool, declaring.keeps_references, table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count && placing == HSLAB_AT_OWN_PATHS; c++)
        declaring.keeps_references[c] = target_is_kept(
            indexed->index->events, hslab_form_special(form, table->columns[c].name));

    if (form->storage == HSLAB_GROUP)
        return declare_group(&declaring, err);
    if (form->storage == HSLAB_RECORDS)
        return declare_records(&declaring, err);
    return declare_lone_dataset(&declaring, err);
}
