/*
 * An index cuts a column into slices, and has each slice's values in order, with their rows. A
 * slice is cut into chunks in turn, and some small arrays have the values at the ends and the
 * middles of both. The rows that are left over make a last slice, which has arrays of its own. This
 * is what PyTables calls a full index, of its version 2.1, before any optimisation.
 */
#include "events/hdf5/pytables.h"

#include "events/hdf5/encoder.h"
#include "io/meaning/attribute_io.h"
#include "kernel/move.h"
#include "kernel/radix.h"

#define CHUNK ((size_t)1024)
#define CHUNKS ((size_t)128) /* in a slice */
#define SLICE (CHUNKS * CHUNK)

enum array {
    SORTED,
    ROWS,
    ENDS,
    MIDDLE,
    INNER_STARTS,
    CHUNK_STARTS,
    CHUNK_ENDS,
    CHUNK_MIDDLES,
    LAST_SORTED,
    LAST_ROWS,
    ARRAYS
};

/* Each slice gives an array count of its sorted values: the one at first, and then every step. */
static const struct array_recipe {
    const char *name, *class;
    bool has_row_for_slice; /* it has two axes */
    size_t count, first, step;
} recipes[ARRAYS] = {
    [SORTED] = {"sorted", "INDEXARRAY", true, SLICE, 0, 1},
    [ROWS] = {"indices", "INDEXARRAY", true, SLICE, 0, 1},
    [ENDS] = {"ranges", "CACHEARRAY", true, 2, 0, SLICE - 1},
    [MIDDLE] = {"mranges", "EARRAY", false, 1, SLICE / 2 + CHUNK / 2, 1},
    [INNER_STARTS] = {"bounds", "CACHEARRAY", true, CHUNKS - 1, CHUNK, CHUNK},
    [CHUNK_STARTS] = {"abounds", "EARRAY", false, CHUNKS, 0, CHUNK},
    [CHUNK_ENDS] = {"zbounds", "EARRAY", false, CHUNKS, CHUNK - 1, CHUNK},
    [CHUNK_MIDDLES] = {"mbounds", "EARRAY", false, CHUNKS, CHUNK / 2, CHUNK},
    [LAST_SORTED] = {"sortedLR", "LASTROWARRAY", false, SLICE + CHUNKS + 1, 0, 1},
    [LAST_ROWS] = {"indicesLR", "LASTROWARRAY", false, SLICE, 0, 1},
};

/* The context of a step of the bundle. */
struct column_index {
    struct hslab_encoder encoder; /* of the column, for its stored type */
    const struct hslab_column *column;
    const char *path; /* of its group */
    int level;        /* of compression */
};

/* An index that is being written. */
struct writer {
    const struct column_index *index;
    hid_t arrays[ARRAYS];
    struct hslab_radix *radix;
    struct hslab_rows values;
    uint64_t *keys;
    uint32_t *order;
    uint64_t *rows;
    char *sorted; /* with room for the last slice's bounds */
    char *picked;
};

/* The functions that return a bool return false if HDF5 fails. */

/* PyTables takes only ASCII text for its own attributes. */
static bool attach_ascii(hid_t object, const char *name, const char *text)
{
    HSLAB_H5 type = H5Tcopy(H5T_C_S1);
    return H5Tset_size(type, strlen(text)) >= 0 && hslab_attach(object, name, type, 0, text);
}

static bool attach_number(hid_t object, const char *name, size_t number)
{
    return hslab_attach(object, name, H5T_NATIVE_INT64, 0, &number);
}

static bool attach_class(hid_t object, const char *class, const char *version)
{
    return attach_ascii(object, "CLASS", class) && attach_ascii(object, "VERSION", version) &&
           attach_ascii(object, "TITLE", "Index");
}

static hid_t type_of(const struct writer *writer, enum array array)
{
    return array == ROWS || array == LAST_ROWS ? H5T_NATIVE_UINT64 : writer->index->encoder.type;
}

static bool create_array(struct writer *writer, hid_t group, enum array array, size_t rows)
{
    const struct array_recipe *recipe = &recipes[array];
    const bool is_last = array >= LAST_SORTED;
    hsize_t shape[] = {rows / SLICE, recipe->count};
    hsize_t largest[] = {H5S_UNLIMITED, recipe->count};
    hsize_t chunk[] = {1, hslab_min(recipe->count, CHUNK)};
    if (!recipe->has_row_for_slice) {
        shape[0] = is_last ? recipe->count : shape[0] * recipe->count;
        largest[0] = is_last ? recipe->count : H5S_UNLIMITED;
        chunk[0] = CHUNK;
    }

    const int rank = recipe->has_row_for_slice ? 2 : 1;
    HSLAB_H5 space = H5Screate_simple(rank, shape, largest);
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, rank, chunk);
    if (writer->index->level > 0) {
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, 1);
    }
    const hid_t dataset = H5Dcreate2(group, recipe->name, type_of(writer, array), space,
                                     H5P_DEFAULT, creation, H5P_DEFAULT);
    writer->arrays[array] = dataset;
    if (!attach_class(dataset, recipe->class, "1.1"))
        return false;
    if (is_last)
        return attach_number(dataset, "nelements", rows % SLICE);
    return hslab_attach(dataset, "EXTDIM", H5T_NATIVE_INT32, 0, &(int32_t){0});
}

static bool create_index(struct writer *writer, hid_t file, size_t rows)
{
    HSLAB_H5 group = H5Gopen2(file, writer->index->path, H5P_DEFAULT);
    const struct {
        const char *name;
        size_t value;
    } settings[] = {
        {"DIRTY", 0},    {"chunksize", CHUNK},          {"slicesize", SLICE}, {"blocksize", SLICE},
        {"optlevel", 0}, {"superblocksize", 2 * SLICE}, {"reduction", 1},
    };
    bool made = attach_class(group, "INDEX", "2.1");
    for (size_t i = 0; i < HSLAB_LENGTH(settings) && made; i++)
        made = attach_number(group, settings[i].name, settings[i].value);
    for (enum array array = 0; array < ARRAYS && made; array++)
        made = create_array(writer, group, array, rows);
    return made;
}

/* Sort n rows from first on, into writer->sorted and writer->rows. */
static enum hslab_status sort_slice(struct writer *writer, size_t first, size_t n,
                                    struct hslab_error *err)
{
    const struct hslab_column *column = writer->index->column;
    if (hslab_table_read(writer->index->encoder.table, column, first, n, &writer->values, err))
        return HSLAB_FAILED;
    const size_t words = hslab_key_words(column->type);
    const size_t size = column->type.size;
    for (size_t w = 0; w < words; w++)
        hslab_make_keys(writer->keys + w * n, w, writer->values.values, size, n, column->type);
    hslab_radix_order(writer->radix, writer->order, writer->keys, words, n);

    hslab_gather(writer->sorted, writer->values.values, writer->order, n, size);
    for (size_t i = 0; i < n; i++)
        writer->rows[i] = first + writer->order[i];
    return HSLAB_OK;
}

static bool write_array(const struct writer *writer, enum array array, size_t first, size_t n,
                        void *values)
{
    return hslab_h5_transfer(writer->arrays[array], type_of(writer, array), first, n, values, true);
}

static bool write_slice(const struct writer *writer, size_t slice)
{
    const size_t size = writer->index->column->type.size;
    bool written = write_array(writer, SORTED, slice, 1, writer->sorted) &&
                   write_array(writer, ROWS, slice, 1, writer->rows);
    for (enum array array = ENDS; array < LAST_SORTED && written; array++) {
        const struct array_recipe *recipe = &recipes[array];
        hslab_copy_strided(writer->picked, size, writer->sorted + recipe->first * size,
                           recipe->step * size, recipe->count, size);
        const size_t n = recipe->has_row_for_slice ? 1 : recipe->count;
        written = write_array(writer, array, slice * n, n, writer->picked);
    }
    return written;
}

/* Its n values are followed by the first of each chunk, and then by the very last. */
static bool write_last_slice(const struct writer *writer, size_t n)
{
    const size_t size = writer->index->column->type.size;
    const size_t chunks = hslab_ceil_div(n, CHUNK);
    char *bounds = writer->sorted + n * size;
    hslab_copy_strided(bounds, size, writer->sorted, CHUNK * size, chunks, size);
    memcpy(bounds + chunks * size, bounds - size, size);
    return write_array(writer, LAST_SORTED, 0, n + chunks + 1, writer->sorted) &&
           write_array(writer, LAST_ROWS, 0, n, writer->rows);
}

static enum hslab_status write_slices(struct writer *writer, hid_t file, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_table *table = writer->index->encoder.table;
    const struct hslab_type type = writer->index->column->type;
    const size_t most = hslab_min(table->rows, SLICE) + 1;
    writer->values.pool = &local;
    if (hslab_radix_create(&local, &writer->radix, most, err) ||
        HSLAB_BULK(&local, writer->keys, most * hslab_key_words(type), err) ||
        HSLAB_BULK(&local, writer->order, most, err) || HSLAB_BULK(&local, writer->rows, most, err))
        return HSLAB_FAILED;
    if (HSLAB_BULK(&local, writer->sorted, (most + CHUNKS) * type.size, err) ||
        HSLAB_BULK(&local, writer->picked, CHUNKS * type.size, err))
        return HSLAB_FAILED;

    bool written = create_index(writer, file, table->rows);
    for (size_t first = 0; first < table->rows && written; first += SLICE) {
        const size_t n = hslab_min(table->rows - first, SLICE);
        if (sort_slice(writer, first, n, err))
            return HSLAB_FAILED;
        written = n == SLICE ? write_slice(writer, first / SLICE) : write_last_slice(writer, n);
    }
    return written ? HSLAB_OK : hslab_fail_h5(err, table->name, "its index");
}

static enum hslab_status write_index(void *context, hid_t file, struct hslab_error *err)
{
    struct writer writer = {.index = context};
    enum hslab_status status = write_slices(&writer, file, err);

    /* Closing writes the chunks that HDF5 has cached, so it can fail too. */
    for (enum array array = 0; array < ARRAYS; array++) {
        const bool failed = writer.arrays[array] > 0 && H5Dclose(writer.arrays[array]) < 0;
        if (failed && status == HSLAB_OK)
            status = hslab_fail_h5(err, writer.index->encoder.table->name, "its index");
    }
    return status;
}

/* PyTables also indexes float16, and members of nested records. It does without those. */
static bool can_be_indexed(const struct hslab_indexed_product *indexed, size_t c)
{
    if (c == indexed->rows.column_count)
        return false;
    const struct hslab_column *column = &indexed->rows.columns[c];
    const struct hslab_special *special = hslab_form_special(&indexed->product->form, column->name);
    return column->rank == 1 && column->meaning.logical != HSLAB_HALF &&
           (!special || special->kind == HSLAB_ORDINARY);
}

static enum hslab_status declare_index(struct hslab_bundle *bundle, const char *group,
                                       struct hslab_indexed_product *indexed, size_t c,
                                       struct hslab_error *err)
{
    struct column_index *index;
    if (HSLAB_NEW(bundle->pool, index, 1, err))
        return HSLAB_FAILED;
    index->encoder.table = &indexed->rows;
    index->encoder.form = &indexed->product->form;
    index->column = &indexed->rows.columns[c];
    index->level = hslab_skeleton_style(bundle->skeleton)->level;
    index->path = hslab_h5_join(bundle->pool, group, index->column->name, err);
    if (!index->path || hslab_encode_column(bundle->pool, &index->encoder, c, err))
        return HSLAB_FAILED;
    return hslab_skeleton_group(bundle->skeleton, index->path, err) ||
           hslab_bundle_add_step(bundle, write_index, index, err);
}

/* A step of the bundle, whose context is the path of the group of a table's indices. */
static enum hslab_status mark_group(void *path, hid_t file, struct hslab_error *err)
{
    HSLAB_H5 group = H5Gopen2(file, path, H5P_DEFAULT);
    return attach_class(group, "TINDEX", "1.0") ? HSLAB_OK : hslab_fail_h5(err, path, NULL);
}

enum hslab_status hslab_declare_pytables_indices(struct hslab_bundle *bundle, const char *path,
                                                 struct hslab_indexed_product *indexed,
                                                 struct hslab_error *err)
{
    if (!indexed->product->form.indexed)
        return HSLAB_OK;
    struct hslab_pool *pool = bundle->pool;
    const char *name = hslab_base_name(path);
    struct hslab_names columns = {0};
    char *group;
    if (HSLAB_FORMAT(pool, group, err, "%.*s" HSLAB_PYTABLES_INDEX_PREFIX "%s", (int)(name - path),
                     path, name) ||
        hslab_names_split(pool, &columns, indexed->product->form.indexed, ',', err))
        return HSLAB_FAILED;
    if (hslab_skeleton_group(bundle->skeleton, group, err) ||
        hslab_bundle_add_step(bundle, mark_group, group, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < columns.count; i++) {
        const size_t c = hslab_table_index_of(&indexed->rows, columns.items[i]);
        if (can_be_indexed(indexed, c) && declare_index(bundle, group, indexed, c, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
