#include "format/netcdf/attribute.h"

#include "io/hdf5/h5.h"
#include "kernel/kernel.h"

#define MOST_ENCODED_BYTES 256 /* of a simple type, or of a space with one axis */

/* Append a part to a record that has room for it. */
static void put_part(char *record, size_t *bytes, struct hslab_attribute_head *head,
                     enum hslab_attribute_part part, const void *data, size_t size)
{
    memcpy(record + *bytes, data, size);
    *bytes += size;
    head->bytes[part] = size;
}

/* Give the size of an encoded type and space, and then encode them. */
static bool encode(hid_t type, hid_t space, char (*encoded)[MOST_ENCODED_BYTES], size_t *sizes)
{
    if (H5Tencode(type, NULL, &sizes[0]) < 0 || H5Sencode2(space, NULL, &sizes[1], H5P_DEFAULT) < 0)
        return false;
    if (sizes[0] > MOST_ENCODED_BYTES || sizes[1] > MOST_ENCODED_BYTES)
        return false;
    return H5Tencode(type, encoded[0], &sizes[0]) >= 0 &&
           H5Sencode2(space, encoded[1], &sizes[1], H5P_DEFAULT) >= 0;
}

/* Convert numbers to the widest type of their kind. */
static void widen_numbers(uint64_t *out, struct hslab_type type, const char *values, size_t count)
{
    if (type.kind == HSLAB_FLOAT) {
        hslab_kernels->widen((double *)out, values, count, type, false);
        return;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = hslab_load_integer(type, values + i * type.size);
}

enum hslab_status hslab_attributes_add(struct hslab_pool *pool, struct hslab_attributes *list,
                                       const char *name, struct hslab_type type, size_t count,
                                       const void *values, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const bool is_text = type.kind == HSLAB_STRING;
    const hsize_t length = count;
    HSLAB_H5 stored = hslab_h5_type(type);
    HSLAB_H5 space = H5Screate_simple(is_text ? 0 : 1, &length, NULL);
    char encoded[2][MOST_ENCODED_BYTES] = {0};
    size_t sizes[2] = {0};
    if (!encode(stored, space, encoded, sizes))
        return hslab_fail_h5(err, name, NULL);

    struct hslab_attribute_head head = {.number_kind = type.kind};
    const size_t most_bytes = sizeof head + strlen(name) + 2 + sizeof encoded +
                              count * (2 * type.size + sizeof(uint64_t));
    char *record;
    uint64_t *numbers;
    if (HSLAB_NEW(&local, record, most_bytes, err) || HSLAB_NEW(&local, numbers, count, err))
        return HSLAB_FAILED;

    size_t bytes = sizeof head;
    put_part(record, &bytes, &head, HSLAB_ATTRIBUTE_NAME, name, strlen(name) + 1);
    if (is_text) {
        put_part(record, &bytes, &head, HSLAB_ATTRIBUTE_TEXT, values, strlen(values) + 1);
    } else {
        widen_numbers(numbers, type, values, count);
        put_part(record, &bytes, &head, HSLAB_ATTRIBUTE_NUMBERS, numbers, count * sizeof *numbers);
    }
    put_part(record, &bytes, &head, HSLAB_ATTRIBUTE_TYPE, encoded[0], sizes[0]);
    put_part(record, &bytes, &head, HSLAB_ATTRIBUTE_SPACE, encoded[1], sizes[1]);
    put_part(record, &bytes, &head, HSLAB_ATTRIBUTE_VALUES, values, count * type.size);
    memcpy(record, &head, sizeof head);

    const struct hslab_attributes added = {.data = record, .bytes = bytes};
    return hslab_attributes_unite(pool, list, added, err);
}

enum hslab_status hslab_attributes_add_text(struct hslab_pool *pool, struct hslab_attributes *list,
                                            const char *name, const char *text,
                                            struct hslab_error *err)
{
    const struct hslab_type type = HSLAB_TYPE(HSLAB_STRING, hslab_max(strlen(text), 1));
    return hslab_attributes_add(pool, list, name, type, 1, text, err);
}
