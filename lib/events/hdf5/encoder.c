#include "events/hdf5/encoder.h"

#include "base/half.h"
#include "io/hdf5/reference.h"
#include "io/meaning/meaning_io.h"
#include "kernel/move.h"

enum encoding { COPY, TO_HALF, TO_OBJECT_REFERENCE, TO_REGION_REFERENCE };

struct hslab_encoded_column {
    const struct hslab_column *column;
    enum encoding encoding;
    size_t offset; /* in a row */
    size_t value_bytes;
};

static void close_type(void *encoder)
{
    hslab_h5_close(&((struct hslab_encoder *)encoder)->type);
}

/* Append column c to the members, and return the type of one of its values for the caller to close.
 */
static hid_t add_member(struct hslab_encoder *encoder, size_t c)
{
    const struct hslab_column *column = &encoder->table->columns[c];
    const struct hslab_special *special = hslab_form_special(encoder->form, column->name);
    struct hslab_encoded_column *member = &encoder->members[encoder->member_count++];
    *member = (struct hslab_encoded_column){.column = column};
    encoder->needs_hdf5 = encoder->needs_hdf5 || hslab_holds_pointers(special);

    hid_t type;
    const bool keeps = encoder->keeps_references && encoder->keeps_references[c];
    if (keeps && hslab_holds_references(special)) {
        const bool of_regions = special->kind == HSLAB_REGION_REFERENCES;
        member->encoding = of_regions ? TO_REGION_REFERENCE : TO_OBJECT_REFERENCE;
        type = H5Tcopy(of_regions ? H5T_STD_REF_DSETREG : H5T_STD_REF_OBJ);
    } else if (special) {
        type = H5Tdecode2(special->type.data, special->type.bytes);
    } else {
        if (hslab_logical_type(column->type, &column->meaning) == HSLAB_HALF)
            member->encoding = TO_HALF;
        type = hslab_stored_type(column->type, &column->meaning);
    }
    member->value_bytes = H5Tget_size(type);
    return type;
}

static size_t member_bytes(const struct hslab_encoded_column *member)
{
    return member->value_bytes * member->column->components;
}

enum hslab_status hslab_encode_column(struct hslab_pool *pool, struct hslab_encoder *encoder,
                                      size_t c, struct hslab_error *err)
{
    if (hslab_table_need_readable(encoder->table, &encoder->table->columns[c], err) ||
        HSLAB_NEW(pool, encoder->members, 1, err))
        return HSLAB_FAILED;
    encoder->type = add_member(encoder, c);
    encoder->row_bytes = member_bytes(&encoder->members[0]);
    return hslab_defer(pool, close_type, encoder, err);
}

/* The type of a row of a column as a member of a record. The caller closes it. */
static hid_t with_axes(hid_t value, const struct hslab_column *column, enum hslab_stored_as storage)
{
    /* Groups have columns of shape (n, 1) for single values. */
    if (column->rank <= 1 || (column->components == 1 && storage != HSLAB_RECORDS))
        return H5Tcopy(value);
    hsize_t shape[HSLAB_MAX_RANK];
    for (size_t axis = 1; axis < column->rank; axis++)
        shape[axis - 1] = column->shape[axis];
    return H5Tarray_create2(value, (unsigned)column->rank - 1, shape);
}

/* Give the members their offsets in the sources' records. Returns false if they do not fit those.
 */
static bool keep_offsets(struct hslab_encoder *encoder)
{
    if (encoder->form->record_type.bytes == 0)
        return false;
    HSLAB_H5 record = H5Tdecode2(encoder->form->record_type.data, encoder->form->record_type.bytes);
    if ((size_t)H5Tget_nmembers(record) != encoder->member_count)
        return false;
    for (size_t m = 0; m < encoder->member_count; m++) {
        struct hslab_encoded_column *member = &encoder->members[m];
        const int place = H5Tget_member_index(record, member->column->name);
        if (place < 0)
            return false;
        HSLAB_H5 type = H5Tget_member_type(record, (unsigned)place);
        if (H5Tget_size(type) != member_bytes(member))
            return false;
        member->offset = H5Tget_member_offset(record, (unsigned)place);
    }
    encoder->row_bytes = H5Tget_size(record);
    return true;
}

static void pack_members(struct hslab_encoder *encoder)
{
    encoder->row_bytes = 0;
    for (size_t m = 0; m < encoder->member_count; m++) {
        encoder->members[m].offset = encoder->row_bytes;
        encoder->row_bytes += member_bytes(&encoder->members[m]);
    }
}

enum hslab_status hslab_encode_records(struct hslab_pool *pool, struct hslab_encoder *encoder,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_table *table = encoder->table;
    hid_t *types;
    if (HSLAB_NEW(pool, encoder->members, table->column_count, err) ||
        HSLAB_NEW(&local, types, table->column_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->column_count; c++)
        if (hslab_table_need_readable(table, &table->columns[c], err))
            return HSLAB_FAILED;

    for (size_t c = 0; c < table->column_count; c++) {
        if (table->columns[c].components == 0)
            continue; /* HDF5 has no empty members */
        HSLAB_H5 value = add_member(encoder, c);
        types[encoder->member_count - 1] =
            with_axes(value, &table->columns[c], encoder->form->storage);
    }
    if (!keep_offsets(encoder))
        pack_members(encoder);

    encoder->type = H5Tcreate(H5T_COMPOUND, hslab_max(encoder->row_bytes, 1));
    bool inserted = true;
    for (size_t m = 0; m < encoder->member_count; m++) {
        const struct hslab_encoded_column *member = &encoder->members[m];
        if (H5Tinsert(encoder->type, member->column->name, member->offset, types[m]) < 0)
            inserted = false;
        hslab_h5_close(&types[m]);
    }
    if (hslab_defer(pool, close_type, encoder, err))
        return HSLAB_FAILED;
    if (!inserted)
        return hslab_fail(err, "%s: its columns cannot be stored as records", table->name);
    return HSLAB_OK;
}

/* Encode value i of those that have been read. Returns false if a reference cannot be made. */
static bool encode_value(enum encoding encoding, const void *values, size_t i, char *out,
                         hid_t file)
{
    if (encoding == TO_OBJECT_REFERENCE)
        return hslab_object_reference_create(file, hslab_text_at(values, i), out);
    if (encoding == TO_REGION_REFERENCE)
        return hslab_reference_create(file, hslab_text_at(values, i), out);
    const uint16_t half = hslab_float_to_half(((const float *)values)[i]);
    memcpy(out, &half, sizeof half);
    return true;
}

static enum hslab_status encode_member(const struct hslab_encoder *encoder,
                                       const struct hslab_encoded_column *member,
                                       const void *values, size_t n, char *out, hid_t file,
                                       struct hslab_error *err)
{
    out += member->offset;
    if (member->encoding == COPY) {
        const size_t width = member_bytes(member);
        hslab_copy_strided(out, encoder->row_bytes, values, width, n, width);
        return HSLAB_OK;
    }

    const size_t components = member->column->components;
    for (size_t i = 0; i < n * components; i++) {
        char *place =
            out + i / components * encoder->row_bytes + i % components * member->value_bytes;
        if (!encode_value(member->encoding, values, i, place, file))
            return hslab_fail(err, "%s: '%s' refers to %s, which is left out; add it to --products",
                              encoder->table->name, member->column->name, hslab_text_at(values, i));
    }
    return HSLAB_OK;
}

enum hslab_status hslab_encode_rows(const struct hslab_encoder *encoder, size_t first, size_t n,
                                    void *out, hid_t file, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    memset(out, 0, n * encoder->row_bytes); /* for any padding */
    for (size_t m = 0; m < encoder->member_count; m++) {
        const struct hslab_encoded_column *member = &encoder->members[m];
        if (hslab_table_read(encoder->table, member->column, first, n, &rows, err) ||
            encode_member(encoder, member, rows.values, n, out, file, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
