#include "events/layouts/write_references.h"

#include "events/hdf5/product.h"
#include "events/layouts/references.h"

#define RECORDS_PER_WRITE ((size_t)256)

/* Makes a product's records, one after another. */
struct record_maker {
    struct hslab_extent_cursor cursor;
    hid_t column; /* the dataset that the references point into */
    hid_t space;  /* its dataspace, in which each extent is selected in turn */
};

static enum hslab_status fail_to_write(const struct record_maker *maker, struct hslab_error *err)
{
    return hslab_fail_h5(err, maker->cursor.indexed->product->name, "its references");
}

/* Set a record's reference from its extent. Returns false if HDF5 fails. */
static bool make_reference(const struct record_maker *maker, struct hslab_reference_record *record)
{
    const struct hslab_range rows = record->extent.rows;
    const hsize_t start[HSLAB_MAX_RANK] = {rows.begin};
    hsize_t count[HSLAB_MAX_RANK];
    const bool is_scalar = H5Sget_simple_extent_dims(maker->space, count, NULL) == 0;
    count[0] = rows.end - rows.begin;

    if (!is_scalar &&
        H5Sselect_hyperslab(maker->space, H5S_SELECT_SET, start, NULL, count, NULL) < 0)
        return false;
    return H5Rcreate(&record->reference, maker->column, ".", H5R_DATASET_REGION, maker->space) >= 0;
}

/* A compound type without its padding, for a file. The caller closes it. */
static hid_t packed_type(hid_t type)
{
    const hid_t packed = H5Tcopy(type);
    H5Tpack(packed);
    return packed;
}

/* Write the records as one dataset in a group. */
static enum hslab_status write_dataset(hid_t group, struct record_maker *maker,
                                       struct hslab_error *err)
{
    const hsize_t count = maker->cursor.indexed->extents.rows;
    HSLAB_H5 type = hslab_reference_row_type();
    HSLAB_H5 stored_type = packed_type(type);
    HSLAB_H5 space = H5Screate_simple(1, &count, NULL);
    HSLAB_H5 creation = hslab_h5_creation_properties(H5P_DATASET_CREATE);
    HSLAB_H5 dataset = H5Dcreate2(group, HSLAB_REFERENCES_DATASET, stored_type, space, H5P_DEFAULT,
                                  creation, H5P_DEFAULT);

    struct hslab_reference_record records[RECORDS_PER_WRITE] = {0};
    for (size_t first = 0; first < count; first += RECORDS_PER_WRITE) {
        const size_t n = hslab_min(count - first, RECORDS_PER_WRITE);
        for (size_t i = 0; i < n; i++) {
            if (hslab_extent_next(&maker->cursor, &records[i].extent, err))
                return HSLAB_FAILED;
            if (!make_reference(maker, &records[i]))
                return fail_to_write(maker, err);
        }
        if (!hslab_h5_transfer(dataset, type, first, n, records, true))
            return fail_to_write(maker, err);
    }
    return HSLAB_OK;
}

/* Write each record as an attribute of a group, with the key as its name. */
static enum hslab_status write_attributes(hid_t group, struct record_maker *maker,
                                          struct hslab_error *err)
{
    HSLAB_H5 type = hslab_reference_attribute_type(true);
    HSLAB_H5 stored_type = packed_type(type);
    HSLAB_H5 scalar = H5Screate(H5S_SCALAR);

    for (size_t i = 0; i < maker->cursor.indexed->extents.rows; i++) {
        struct hslab_reference_record record = {0};
        if (hslab_extent_next(&maker->cursor, &record.extent, err))
            return HSLAB_FAILED;

        const struct hslab_key_text name = hslab_key_text(&record.extent.key);
        HSLAB_H5 attribute =
            H5Acreate2(group, name.text, stored_type, scalar, H5P_DEFAULT, H5P_DEFAULT);
        if (!make_reference(maker, &record) || H5Awrite(attribute, type, &record) < 0)
            return fail_to_write(maker, err);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_declare_with_references(struct hslab_bundle *bundle, const char *group,
                                                struct hslab_indexed_product *indexed,
                                                enum hslab_extent_storage storage,
                                                struct hslab_error *err)
{
    const char *index_path;
    if (HSLAB_FORMAT(bundle->pool, index_path, err, "%s%s", group, hslab_own_index_suffix(indexed)))
        return HSLAB_FAILED;
    if (hslab_declare_product(bundle, group, indexed, hslab_all_rows(indexed), HSLAB_AT_OTHER_PATHS,
                              err))
        return HSLAB_FAILED;
    if (storage == HSLAB_EXTENTS_IN_ATTRIBUTES) {
        if (hslab_skeleton_group(bundle->skeleton, index_path, err))
            return HSLAB_FAILED;
    } else if (hslab_bundle_add_for_threads(bundle, index_path, &indexed->extents, err)) {
        return HSLAB_FAILED;
    }

    /* Only rank 0 has the HDF5 file, and a product with no columns has nothing to refer to. */
    const hid_t file = hslab_skeleton_file(bundle->skeleton);
    if (file < 0 || indexed->rows.column_count == 0)
        return HSLAB_OK;
    const char *column_path = group;
    if (indexed->product->form.storage == HSLAB_GROUP)
        column_path = hslab_h5_member_path(bundle->pool, group, indexed->rows.columns[0].name, err);
    if (!column_path)
        return HSLAB_FAILED;

    HSLAB_H5 index_group = H5Gopen2(file, index_path, H5P_DEFAULT);
    HSLAB_H5 column = H5Dopen2(file, column_path, H5P_DEFAULT);
    HSLAB_H5 space = H5Dget_space(column);
    struct record_maker maker = {.cursor.indexed = indexed, .column = column, .space = space};
    if (storage == HSLAB_EXTENTS_IN_ATTRIBUTES)
        return write_attributes(index_group, &maker, err);
    return write_dataset(index_group, &maker, err);
}
