#include "events/readers/special.h"

#include "io/hdf5/reference.h"

/* The read_context of a special dataset. */
struct special_reader {
    struct hslab_heap *heap;
    const struct hslab_dataset *described;
    hid_t type; /* in which to read it */
    bool converts_references;
    enum hslab_special_kind kind;
};

static void close_reader(void *context)
{
    struct special_reader *reader = context;
    hslab_h5_close(&reader->type);
}

/* Read some rows of references, and point out's values at their texts. */
static enum hslab_status read_references(const struct hslab_dataset *dataset, size_t first,
                                         size_t n, char *out, struct hslab_error *err)
{
    const struct special_reader *reader = dataset->read_context;
    struct hslab_pool *pool = reader->heap->pool;
    const char *where = dataset->file->name;
    const bool of_regions = reader->kind == HSLAB_REGION_REFERENCES;
    const size_t size = of_regions ? sizeof(hdset_reg_ref_t) : sizeof(hobj_ref_t);
    const size_t count = n * hslab_dataset_size(dataset, 1);
    char *references = hslab_alloc(pool, count, size, err);
    if (!references)
        return HSLAB_FAILED;
    const struct hslab_range rows = {.begin = first, .end = first + n};
    hid_t home;
    if (hslab_heap_fetch(reader->heap, reader->described, reader->type, rows, references, &home,
                         err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < count; i++) {
        const char *reference = references + i * size;
        const char *text = of_regions
                               ? hslab_reference_text(pool, home, reference, where, err)
                               : hslab_object_reference_text(pool, home, reference, where, err);
        if (!text)
            return HSLAB_FAILED;
        reader->heap->bytes += strlen(text);
        memcpy(out + i * sizeof text, (const void *)&text, sizeof text);
    }
    return HSLAB_OK;
}

/* Only whole rows are asked for. */
static enum hslab_status read_special(struct hslab_dataset *dataset, const size_t *start,
                                      const size_t *count, void *out, struct hslab_error *err)
{
    const struct special_reader *reader = dataset->read_context;
    if (reader->converts_references)
        return read_references(dataset, start[0], count[0], out, err);
    const struct hslab_range rows = {.begin = start[0], .end = start[0] + count[0]};
    return hslab_heap_fetch(reader->heap, reader->described, reader->type, rows, out, NULL, err);
}

bool hslab_may_be_special(const struct hslab_dataset *dataset)
{
    return dataset->unreadable || dataset->type.kind == HSLAB_STRING ||
           dataset->meaning.logical == HSLAB_BOOL;
}

/* The type of the values in any arrays. The caller closes it. */
static hid_t innermost_type(hid_t type)
{
    if (H5Tget_class(type) != H5T_ARRAY)
        return H5Tcopy(type);
    HSLAB_H5 item = H5Tget_super(type);
    return innermost_type(item);
}

/* A set may have references as text, with an attribute that says so. */
static enum hslab_status classify_text(struct hslab_stored_column column, const char *where,
                                       enum hslab_special_kind *kind, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *name;
    const char *mark;
    if (HSLAB_FORMAT(&local, name, err, HSLAB_REFERENCES_ATTRIBUTE "%s", column.name) ||
        hslab_h5_text(&local, &mark, column.object, ".", name, where, err))
        return HSLAB_FAILED;
    *kind = HSLAB_ANY_TEXT;
    if (mark)
        *kind = strcmp(mark, "region") == 0 ? HSLAB_REGION_REFERENCES : HSLAB_OBJECT_REFERENCES;
    return HSLAB_OK;
}

/* For any type but text of variable length. Returns false if it is not special, or is of no use. */
static bool classify(hid_t type, const struct hslab_dataset *dataset, bool is_scalar,
                     enum hslab_special_kind *kind)
{
    const H5T_class_t class = H5Tget_class(type);
    if (H5Tdetect_class(type, H5T_REFERENCE) > 0) {
        const bool of_regions = H5Tequal(type, H5T_STD_REF_DSETREG) > 0;
        *kind = of_regions ? HSLAB_REGION_REFERENCES : HSLAB_OBJECT_REFERENCES;
        return of_regions || H5Tequal(type, H5T_STD_REF_OBJ) > 0;
    }
    if (hslab_h5_has_pointers(type)) {
        *kind = HSLAB_RAGGED;
        return true;
    }
    if (dataset->unreadable || class == H5T_ARRAY) {
        const bool is_number = class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM;
        *kind = HSLAB_OPAQUE;
        return is_scalar || !is_number || H5Tget_size(type) > sizeof(uint64_t);
    }

    *kind = HSLAB_ORDINARY;
    if (class == H5T_STRING)
        return H5Tget_cset(type) == H5T_CSET_ASCII && H5Tget_strpad(type) != H5T_STR_SPACEPAD;
    return class == H5T_BITFIELD;
}

/* Replace a described dataset by one that HDF5 reads, whose values have value_bytes. */
static enum hslab_status derive_dataset(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                        struct special_reader state, hid_t stored,
                                        size_t value_bytes, struct hslab_error *err)
{
    const struct hslab_dataset *described = *dataset;
    struct special_reader *reader;
    if (HSLAB_NEW(pool, reader, 1, err) || HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    *reader = state;
    if (described->member) {
        reader->type = H5Tcreate(H5T_COMPOUND, H5Tget_size(stored));
        H5Tinsert(reader->type, described->member, 0, stored);
    } else {
        reader->type = H5Tcopy(stored);
    }

    **dataset = (struct hslab_dataset){
        .file = described->file,
        .path = described->path,
        .member = described->member,
        .type = HSLAB_RAW(value_bytes),
        .rank = described->rank,
        .read = read_special,
        .read_context = reader,
    };
    memcpy((*dataset)->shape, described->shape, sizeof described->shape);
    return hslab_defer(pool, close_reader, reader, err);
}

enum hslab_status hslab_open_special(struct hslab_pool *pool, struct hslab_form *form,
                                     struct hslab_dataset **dataset,
                                     const struct hslab_events *events,
                                     struct hslab_stored_column column, struct hslab_error *err)
{
    /* The axes of an array type are those of the column, but a scalar is always one value. */
    const bool is_scalar = form->storage == HSLAB_SCALAR;
    HSLAB_H5 stored = is_scalar ? H5Tcopy(column.type) : innermost_type(column.type);
    struct hslab_special special = {0};
    if (H5Tis_variable_str(stored) > 0) {
        if (classify_text(column, (*dataset)->file->name, &special.kind, err))
            return HSLAB_FAILED;
    } else if (!classify(stored, *dataset, is_scalar, &special.kind)) {
        return HSLAB_OK;
    }
    if (events->seeking && !hslab_holds_text(&special))
        return HSLAB_OK;

    const bool holds_references = H5Tget_class(stored) == H5T_REFERENCE;
    HSLAB_H5 in_memory = holds_references ? hslab_h5_variable_text_type() : H5Tcopy(stored);
    if (HSLAB_FORMAT(pool, special.name, err, "%s", column.name) ||
        hslab_h5_encode_type(pool, &special.type, in_memory, err) ||
        HSLAB_GROW(pool, form->specials, form->special_count, err))
        return HSLAB_FAILED;
    form->specials[form->special_count++] = special;
    if (special.kind == HSLAB_ORDINARY)
        return HSLAB_OK;

    const struct special_reader state = {
        .heap = events->heap,
        .described = *dataset,
        .converts_references = holds_references,
        .kind = special.kind,
    };
    return derive_dataset(pool, dataset, state, column.type, H5Tget_size(in_memory), err);
}

static enum hslab_status note_text(struct hslab_pool *pool, struct hslab_special *special,
                                   const char *text, struct hslab_error *err)
{
    special->longest = hslab_max(special->longest, strlen(text));
    if (special->target || !hslab_holds_references(special) || *text == '\0')
        return HSLAB_OK;
    const int length = (int)hslab_reference_path_length(text);
    return HSLAB_FORMAT(pool, special->target, err, "%.*s", length, text);
}

static enum hslab_status measure(struct hslab_heap *heap, struct hslab_table *table,
                                 struct hslab_special *special, bool to_the_end,
                                 struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const struct hslab_column *column = &table->columns[hslab_table_index_of(table, special->name)];
    for (size_t first = 0, n = 0; first < table->rows; first += n) {
        if (special->target && !to_the_end)
            break;
        n = hslab_min(hslab_heap_next_batch(heap, n), table->rows - first);
        if (hslab_table_read(table, column, first, n, &rows, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n * column->components; i++)
            if (note_text(table->pool, special, hslab_text_at(rows.values, i), err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_measure_specials(const struct hslab_events *events, struct hslab_part *part,
                                         bool as_table, struct hslab_error *err)
{
    for (size_t s = 0; s < part->form.special_count; s++) {
        struct hslab_special *special = &part->form.specials[s];
        const bool needed = as_table ? hslab_holds_text(special) : hslab_holds_references(special);
        if (needed && measure(events->heap, part->table, special, as_table, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The reader of a table whose text is padded. */
struct padding {
    struct hslab_table original;
    struct hslab_heap *heap;
    bool *padded; /* for each column */
    struct hslab_rows rows;
};

static enum hslab_status read_padded(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    struct padding *padding = table->reader;
    struct hslab_table *original = &padding->original;
    if (!padding->padded[index])
        return original->read(original, index, first, n, buffer, values, err);

    const struct hslab_column *column = &table->columns[index];
    char *out = buffer;
    for (size_t done = 0, count = 0; done < n; done += count) {
        count = hslab_min(hslab_heap_next_batch(padding->heap, count), n - done);
        if (hslab_table_read(original, &original->columns[index], first + done, count,
                             &padding->rows, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < count * column->components; i++) {
            strncpy(out, hslab_text_at(padding->rows.values, i), column->type.size);
            out += column->type.size;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_pad_special_text(const struct hslab_events *events, struct hslab_part *part,
                                         struct hslab_error *err)
{
    if (part->form.special_count == 0)
        return HSLAB_OK;
    struct hslab_table *table = part->table;
    struct padding *padding;
    if (HSLAB_NEW(table->pool, padding, 1, err) ||
        HSLAB_NEW(table->pool, padding->padded, table->column_count, err))
        return HSLAB_FAILED;
    padding->heap = events->heap;
    padding->rows.pool = table->pool;

    /* Other parts may share the list of columns, so it is the clone that changes. */
    padding->original = *table;
    if (hslab_table_clone(table, &padding->original, err))
        return HSLAB_FAILED;
    table->read = read_padded;
    table->reader = padding;

    for (size_t s = 0; s < part->form.special_count; s++) {
        const struct hslab_special *special = &part->form.specials[s];
        const size_t c = hslab_table_index_of(table, special->name);
        padding->padded[c] = true;
        table->columns[c].type.size = hslab_max(special->longest, 1);
        table->columns[c].references = hslab_holds_references(special);
    }
    part->form.special_count = 0;
    return HSLAB_OK;
}
