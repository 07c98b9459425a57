#include "io/stored/types.h"

#include "io/stored/values.h"

#define HALF_MANTISSA_BITS 10
#define HALF_EXPONENT_BIAS 15

static void close_type(void *id)
{
    hslab_h5_close(id);
}

/* Keep a new type in *place until pool is released. */
static enum hslab_status keep_type(struct hslab_pool *pool, hid_t *place, hid_t type,
                                   const struct hslab_dataset *dataset, struct hslab_error *err)
{
    if (type < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    *place = type;
    return hslab_defer(pool, close_type, place, err);
}

/* Have HDF5 fetch the dataset's values. From records, it picks a member by name. */
static enum hslab_status fetch_with_hdf5(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                         hid_t type, struct hslab_error *err)
{
    hid_t *fetch_type = &dataset->values->fetch_type;
    if (!dataset->member)
        return keep_type(pool, fetch_type, H5Tcopy(type), dataset, err);
    if (keep_type(pool, fetch_type, H5Tcreate(H5T_COMPOUND, H5Tget_size(type)), dataset, err))
        return HSLAB_FAILED;
    if (H5Tinsert(*fetch_type, dataset->member, 0, type) < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    return HSLAB_OK;
}

/* Set the conversion from a stored type of numbers, or of strings of one length. */
static enum hslab_status choose_conversion(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                           hid_t stored, struct hslab_error *err)
{
    struct hslab_values *values = dataset->values;
    const bool is_text = dataset->type.kind == HSLAB_STRING;
    HSLAB_H5 memory = hslab_h5_type(dataset->type);
    if (is_text)
        H5Tset_cset(memory, H5Tget_cset(stored)); /* HDF5 converts none between character sets */
    if (H5Tequal(memory, stored) > 0)
        return HSLAB_OK;

    if (!is_text) {
        HSLAB_H5 big_endian = H5Tcopy(memory);
        if (H5Tset_order(big_endian, H5T_ORDER_BE) >= 0 && H5Tequal(big_endian, stored) > 0) {
            values->conversion = dataset->type.size > 1 ? HSLAB_SWAP_BYTES : HSLAB_AS_STORED;
            return HSLAB_OK;
        }
    }
    values->conversion = HSLAB_CONVERT_WITH_HDF5;
    return keep_type(pool, &values->stored_type, H5Tcopy(stored), dataset, err) ||
           keep_type(pool, &values->memory_type, H5Tcopy(memory), dataset, err);
}

static enum hslab_status choose_integer(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                        hid_t stored, struct hslab_error *err)
{
    dataset->type.kind = H5Tget_sign(stored) == H5T_SGN_NONE ? HSLAB_UINT : HSLAB_INT;
    while (dataset->type.size < dataset->values->stored_size)
        dataset->type.size *= 2;
    return choose_conversion(pool, dataset, stored, err);
}

static enum hslab_status choose_float(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                      hid_t stored, struct hslab_error *err)
{
    const size_t size = dataset->values->stored_size;
    dataset->type = size > sizeof(float) ? HSLAB_F64 : HSLAB_F32;
    if (size == sizeof(uint16_t) && H5Tget_ebias(stored) == HALF_EXPONENT_BIAS) {
        size_t mantissa_bits = 0;
        H5Tget_fields(stored, NULL, NULL, NULL, NULL, &mantissa_bits);
        if (mantissa_bits == HALF_MANTISSA_BITS)
            dataset->meaning.logical = HSLAB_HALF;
    }
    if (dataset->meaning.logical == HSLAB_HALF && H5Tget_order(stored) == H5T_ORDER_LE) {
        dataset->values->conversion = HSLAB_WIDEN_HALVES;
        return HSLAB_OK;
    }
    return choose_conversion(pool, dataset, stored, err);
}

/* A field of bits is an unsigned integer. PyTables, which marks its datasets, has bools so. */
static enum hslab_status choose_bits(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                     hid_t stored, struct hslab_error *err)
{
    const size_t size = dataset->values->stored_size;
    if (size == 1 && H5Aexists(dataset->values->stored->id, "CLASS") > 0) {
        dataset->type.kind = HSLAB_INT;
        dataset->meaning.logical = HSLAB_BOOL;
        return HSLAB_OK;
    }
    HSLAB_H5 integer = H5Tcopy(H5T_STD_U64LE);
    if (H5Tset_precision(integer, H5Tget_precision(stored)) < 0 ||
        H5Tset_offset(integer, (size_t)H5Tget_offset(stored)) < 0 ||
        H5Tset_size(integer, size) < 0 || H5Tset_order(integer, H5Tget_order(stored)) < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    return choose_integer(pool, dataset, integer, err);
}

static enum hslab_status list_names(struct hslab_pool *pool, struct hslab_enumeration *enumeration,
                                    const struct hslab_dataset *dataset, hid_t stored, hid_t base,
                                    struct hslab_error *err)
{
    const int count = H5Tget_nmembers(stored);
    if (count < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    enumeration->count = (size_t)count;
    if (HSLAB_NEW(pool, enumeration->names, enumeration->count, err) ||
        HSLAB_NEW(pool, enumeration->values, enumeration->count, err))
        return HSLAB_FAILED;

    const hid_t wide = dataset->type.kind == HSLAB_INT ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
    for (unsigned m = 0; m < enumeration->count; m++) {
        int64_t *value = &enumeration->values[m];
        if (H5Tget_member_value(stored, m, value) < 0 ||
            H5Tconvert(base, wide, 1, value, NULL, H5P_DEFAULT) < 0)
            return hslab_fail_h5(err, dataset->file->name, dataset->path);
        char *name = H5Tget_member_name(stored, m);
        enumeration->names[m] = hslab_format(pool, err, "%s", name ? name : "");
        H5free_memory(name);
        if (!enumeration->names[m])
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* h5py stores a bool as a byte in which FALSE is 0 and TRUE is 1. */
static bool is_bool(const struct hslab_enumeration *enumeration, struct hslab_type type)
{
    if (type.size != 1 || enumeration->count != 2)
        return false;
    const size_t no = HSLAB_INDEX_OF("FALSE", enumeration->names, 2);
    const size_t yes = HSLAB_INDEX_OF("TRUE", enumeration->names, 2);
    return no < 2 && yes < 2 && enumeration->values[no] == 0 && enumeration->values[yes] == 1;
}

static enum hslab_status choose_enumeration(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                            hid_t stored, struct hslab_error *err)
{
    HSLAB_H5 base = H5Tget_super(stored);
    struct hslab_enumeration *enumeration;
    if (choose_integer(pool, dataset, base, err) || HSLAB_NEW(pool, enumeration, 1, err) ||
        list_names(pool, enumeration, dataset, stored, base, err))
        return HSLAB_FAILED;
    if (is_bool(enumeration, dataset->type)) {
        dataset->type.kind = HSLAB_INT;
        dataset->meaning.logical = HSLAB_BOOL;
    } else {
        dataset->meaning.logical = HSLAB_ENUM;
        dataset->meaning.enumeration = enumeration;
    }
    return HSLAB_OK;
}

static enum hslab_status choose_text(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                     hid_t stored, struct hslab_error *err)
{
    dataset->type.kind = HSLAB_STRING;
    if (H5Tis_variable_str(stored) > 0) {
        dataset->values->conversion = HSLAB_PAD_STRINGS;
        dataset->unmeasured = true;
        return HSLAB_OK;
    }
    dataset->type.size = dataset->values->stored_size;
    return choose_conversion(pool, dataset, stored, err);
}

static void choose_references(struct hslab_dataset *dataset)
{
    if (dataset->values->stored->is_virtual) {
        dataset->unreadable = "is virtual, and holds references into other files";
        return;
    }
    dataset->type.kind = HSLAB_STRING;
    dataset->values->conversion = HSLAB_PRINT_REFERENCES;
    dataset->unmeasured = true;
    dataset->references = true;
}

/* Set the dataset's type from the stored type of one value, or else say why it is unreadable. */
static enum hslab_status choose_value_type(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                           hid_t stored, struct hslab_error *err)
{
    const H5T_class_t class = H5Tget_class(stored);
    const bool is_number =
        class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_BITFIELD || class == H5T_ENUM;
    dataset->values->stored_size = H5Tget_size(stored);
    if (is_number && dataset->values->stored_size > sizeof(uint64_t)) {
        dataset->unreadable = "holds numbers of more than 64 bits";
        return HSLAB_OK;
    }

    switch (class) {
    case H5T_INTEGER:
        return choose_integer(pool, dataset, stored, err);
    case H5T_FLOAT:
        return choose_float(pool, dataset, stored, err);
    case H5T_BITFIELD:
        return choose_bits(pool, dataset, stored, err);
    case H5T_ENUM:
        return choose_enumeration(pool, dataset, stored, err);
    case H5T_STRING:
        return choose_text(pool, dataset, stored, err);
    case H5T_COMPOUND:
        dataset->compound = true;
        dataset->unreadable = "has a compound type";
        return HSLAB_OK;
    default:
        if (H5Tequal(stored, H5T_STD_REF_DSETREG) > 0)
            choose_references(dataset);
        else
            dataset->unreadable = "holds neither numbers nor text";
        return HSLAB_OK;
    }
}

/* An array adds its axes after the dataset's others. */
static enum hslab_status choose_array_type(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                           hid_t stored, struct hslab_error *err)
{
    if (H5Tget_class(stored) != H5T_ARRAY)
        return choose_value_type(pool, dataset, stored, err);

    hsize_t shape[H5S_MAX_RANK];
    const int rank = H5Tget_array_dims2(stored, shape);
    if (rank < 0)
        return hslab_fail_h5(err, dataset->file->name, dataset->path);
    if (dataset->rank + (size_t)rank > HSLAB_MAX_RANK) {
        dataset->unreadable = "has no shape that hslab can use";
        return HSLAB_OK;
    }
    for (int axis = 0; axis < rank; axis++) {
        if (dataset->chunk[0] != 0)
            dataset->chunk[dataset->rank] = shape[axis];
        dataset->shape[dataset->rank++] = shape[axis];
    }

    HSLAB_H5 item = H5Tget_super(stored);
    const enum hslab_status status = choose_array_type(pool, dataset, item, err);
    dataset->compound = false; /* even an array of records is not a list of them */
    return status;
}

enum hslab_status hslab_choose_type(struct hslab_pool *pool, struct hslab_dataset *dataset,
                                    hid_t type, struct hslab_error *err)
{
    const struct hslab_values *values = dataset->values;
    const struct hslab_stored *stored = values->stored;
    dataset->type = (struct hslab_type){.kind = HSLAB_UINT, .size = 1};
    if (choose_array_type(pool, dataset, type, err))
        return HSLAB_FAILED;
    if (!stored->usable)
        dataset->unreadable = "has no shape that hslab can use";
    if (dataset->unreadable) {
        dataset->unmeasured = false;
        return HSLAB_OK;
    }
    if (stored->variable || dataset->references)
        return fetch_with_hdf5(pool, dataset, type, err);

    const bool swapped = values->conversion == HSLAB_SWAP_BYTES;
    if (stored->mapped && !dataset->member && (values->conversion == HSLAB_AS_STORED || swapped)) {
        dataset->mapped = stored->mapped;
        dataset->swapped = swapped;
    }
    return HSLAB_OK;
}
