/*
 * A .npy file has six magic bytes, a major and a minor version, the length of its header, the
 * header and the values. The header is the text of a Python dictionary, such as
 *
 *     {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
 */
#include "format/array/npy.h"

#include <stdlib.h>

#include "base/half.h"

#define MAGIC "\223NUMPY"
#define MAJOR_VERSION_OFFSET 6
#define LENGTH_OFFSET 8
#define LONGEST_HEADER HSLAB_MIB

bool hslab_file_is_npy(const struct hslab_file *file)
{
    return hslab_file_starts_with(file, MAGIC);
}

enum hslab_status hslab_npy_read_header(struct hslab_pool *pool, const char **header,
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

bool hslab_npy_holds_records(const struct hslab_file *file)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *header;
    size_t offset;
    struct hslab_error ignored;
    if (!hslab_file_is_npy(file) || hslab_npy_read_header(&local, &header, &offset, file, &ignored))
        return false;
    return *find_value(header, "descr") == '[';
}

bool hslab_npy_header_is_utf8(const struct hslab_file *file)
{
    return file->data[MAJOR_VERSION_OFFSET] >= 3;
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

static bool parse_type(const char *type, struct hslab_dataset *dataset)
{
    if (strcmp(type, "|b1") == 0) {
        dataset->meaning.logical = HSLAB_BOOL;
        type = "i1";
    } else if (strcmp(type + 1, "f2") == 0) {
        dataset->meaning.logical = HSLAB_HALF;
        type = type[0] == '>' ? ">u2" : "u2";
    }
    struct hslab_error ignored;
    return hslab_type_parse(type, &dataset->type, &dataset->swapped, &ignored) == HSLAB_OK;
}

enum hslab_status hslab_npy_describe(struct hslab_dataset *dataset, bool *fortran,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_file *file = dataset->file;
    const char *header;
    size_t offset;
    if (hslab_npy_read_header(&local, &header, &offset, file, err))
        return HSLAB_FAILED;

    const char *descr = find_value(header, "descr");
    if (*descr == '[')
        return hslab_fail(err, "%s: holds records, which are a table and no array", file->name);
    const char *type;
    if (HSLAB_FORMAT(&local, type, err, "%.*s", (int)strcspn(descr, "'\""), descr))
        return HSLAB_FAILED;

    const char *order = find_value(header, "fortran_order");
    *fortran = hslab_starts_with(order, "True");
    const bool has_order = *fortran || hslab_starts_with(order, "False");
    const bool has_shape = parse_shape(find_value(header, "shape"), dataset);
    if (*type == '\0' || !has_order || !has_shape)
        return hslab_fail(err, "%s: its .npy header is damaged", file->name);

    if (!parse_type(type, dataset))
        return hslab_fail(err, "%s: holds '%s', not bools, integers or floats of up to 64 bits",
                          file->name, type);

    const size_t bytes =
        hslab_saturating_product(hslab_dataset_size(dataset, 0), dataset->type.size);
    const size_t implied_size = hslab_saturating_sum(offset, bytes);
    if (implied_size != file->size)
        return hslab_fail(err, "%s: has %zu bytes, but its header implies %zu", file->name,
                          file->size, implied_size);
    dataset->mapped = file->data + offset;
    return HSLAB_OK;
}

void hslab_npy_widen_in_place(void *values, size_t count)
{
    /* Going from the last value to the first never overwrites one that is still to be read. */
    for (size_t i = count; i-- > 0;) {
        uint16_t half;
        memcpy(&half, (char *)values + i * sizeof half, sizeof half);
        const float value = hslab_half_to_float(half);
        memcpy((char *)values + i * sizeof value, &value, sizeof value);
    }
}

/* read_context is the dataset of the values' bits. */
static enum hslab_status read_halves(struct hslab_dataset *dataset, const size_t *start,
                                     const size_t *count, void *out, struct hslab_error *err)
{
    if (hslab_dataset_read(dataset->read_context, start, count, out, err))
        return HSLAB_FAILED;
    size_t total = 1;
    for (size_t axis = 0; axis < dataset->rank; axis++)
        total *= count[axis];
    hslab_npy_widen_in_place(out, total);
    return HSLAB_OK;
}

enum hslab_status hslab_npy_widen_halves(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                         struct hslab_error *err)
{
    struct hslab_dataset *bits = *dataset;
    if (bits->meaning.logical != HSLAB_HALF || bits->type.kind == HSLAB_FLOAT)
        return HSLAB_OK;
    if (HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    **dataset = (struct hslab_dataset){
        .file = bits->file,
        .type = HSLAB_F32,
        .meaning = bits->meaning,
        .rank = bits->rank,
        .read = read_halves,
        .read_context = bits,
    };
    memcpy((*dataset)->shape, bits->shape, sizeof bits->shape);
    return HSLAB_OK;
}
