/*
 * A .npy file has six magic bytes, a major and a minor version, the length of its header, the
 * header and the values. The header is the text of a Python dictionary, such as
 *
 *     {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
 */
#include "format/array/npy.h"

#include <stdlib.h>

#define MAGIC "\223NUMPY"
#define MAJOR_VERSION_OFFSET 6
#define LENGTH_OFFSET 8
#define LONGEST_HEADER HSLAB_MIB

bool hslab_file_is_npy(const struct hslab_file *file)
{
    return hslab_file_starts_with(file, MAGIC);
}

/* Copy the header into pool, and find the offset of the values after it. */
static enum hslab_status read_header(struct hslab_pool *pool, const char **header,
                                     size_t *values_offset, const struct hslab_file *file,
                                     struct hslab_error *err)
{
    const bool is_version_1 = file->size > LENGTH_OFFSET && file->data[MAJOR_VERSION_OFFSET] == 1;
    const size_t length_bytes = is_version_1 ? 2 : 4;
    const size_t header_offset = LENGTH_OFFSET + length_bytes;
    size_t length = 0;
    if (file->size >= header_offset)
        memcpy(&length, file->data + LENGTH_OFFSET, length_bytes);
    *values_offset = header_offset + length;
    if (*values_offset > file->size || length > LONGEST_HEADER)
        return hslab_fail(err, "%s: its .npy header is cut short", file->name);
    return HSLAB_FORMAT(pool, *header, err, "%.*s", (int)length, file->data + header_offset);
}

/* The rest of the header from the value of a key on, without any opening quote, or "". */
static const char *find_value(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    if (!found)
        return "";
    const char *after_key = found + strlen(key);
    return after_key + strspn(after_key, "'\": ");
}

/* Parse a tuple such as (3, 4). A scalar's empty tuple gives one axis of length 1. */
static bool parse_shape(const char *text, struct hslab_dataset *dataset)
{
    if (*text != '(')
        return false;
    text++;
    while (dataset->rank < HSLAB_MAX_RANK && *text >= '0' && *text <= '9') {
        char *end;
        dataset->shape[dataset->rank++] = strtoull(text, &end, 10);
        text = end + strspn(end, "L, "); /* Python 2 ends a long integer with L */
    }
    if (dataset->rank == 0) {
        dataset->rank = 1;
        dataset->shape[0] = 1;
    }
    return *text == ')';
}

enum hslab_status hslab_npy_describe(struct hslab_dataset *dataset, bool *fortran,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_file *file = dataset->file;
    const char *header;
    size_t offset;
    if (read_header(&local, &header, &offset, file, err))
        return HSLAB_FAILED;

    const char *descr = find_value(header, "descr");
    if (*descr == '[')
        return hslab_fail(err, "%s: holds records; save each field as an array", file->name);
    const char *type;
    if (HSLAB_FORMAT(&local, type, err, "%.*s", (int)strcspn(descr, "'\""), descr))
        return HSLAB_FAILED;

    const char *order = find_value(header, "fortran_order");
    *fortran = hslab_starts_with(order, "True");
    const bool has_order = *fortran || hslab_starts_with(order, "False");
    const bool has_shape = parse_shape(find_value(header, "shape"), dataset);
    if (*type == '\0' || !has_order || !has_shape)
        return hslab_fail(err, "%s: its .npy header is damaged", file->name);

    const bool is_bool = strcmp(type, "|b1") == 0;
    if (hslab_type_parse(is_bool ? "u1" : type, &dataset->type, &dataset->swapped, err))
        return hslab_fail(err, "%s: holds '%s', not integers, float32 or float64", file->name,
                          type);

    const size_t bytes =
        hslab_saturating_product(hslab_dataset_size(dataset, 0), dataset->type.size);
    const size_t implied_size = hslab_saturating_sum(offset, bytes);
    if (implied_size != file->size)
        return hslab_fail(err, "%s: has %zu bytes, but its header implies %zu", file->name,
                          file->size, implied_size);
    dataset->mapped = file->data + offset;
    return HSLAB_OK;
}
