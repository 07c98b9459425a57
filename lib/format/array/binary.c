#include "format/array/binary.h"

#include <stdlib.h>

#include "base/names.h"
#include "base/number.h"

#define NPY_MAGIC "\223NUMPY"

#define NOT_RAW "describes itself; --dtype, --shape, --offset and --order are for raw binary"

const struct hslab_format_option hslab_dtype_option = {
    .name = "dtype",
    .value = "TYPE",
    .help = "read raw binary of this type: f8, >i4 ...",
    .refusal = NOT_RAW,
    .any_content = true,
};

const struct hslab_format_option hslab_shape_option = {
    .name = "shape",
    .value = "NX,NY,NZ",
    .help = "the shape of a raw array",
    .refusal = NOT_RAW,
    .changes_chunks = true,
};

const struct hslab_format_option hslab_offset_option = {
    .name = "offset",
    .value = "BYTES",
    .help = "skip its header",
    .refusal = NOT_RAW,
};

const struct hslab_format_option hslab_order_option = {
    .name = "order",
    .value = "C|F",
    .help = "its last or its first axis is the fastest (C)",
    .refusal = NOT_RAW,
};

bool hslab_is_binary_array(const struct hslab_evidence *evidence)
{
    return !evidence->path && evidence->id < 0 &&
           (hslab_view_option(evidence->view, "dtype") ||
            hslab_file_starts_with(evidence->file, NPY_MAGIC));
}

static enum hslab_status describe_raw(struct hslab_dataset *d, bool *fortran,
                                      const struct hslab_view *view, size_t columns,
                                      struct hslab_error *err)
{
    const struct hslab_file *file = d->file;
    size_t offset = 0;
    *fortran = hslab_view_option(view, "order") && !strcmp(hslab_view_option(view, "order"), "F");
    if (hslab_view_option(view, "order") && !*fortran &&
        strcmp(hslab_view_option(view, "order"), "C") != 0)
        return hslab_misuse(err, "--order needs C or F, not '%s'",
                            hslab_view_option(view, "order"));
    if (hslab_view_option(view, "offset") &&
        !hslab_parse_count(hslab_view_option(view, "offset"), &offset) &&
        !hslab_parse_bytes(hslab_view_option(view, "offset"), &offset))
        return hslab_misuse(err, "--offset needs a number of bytes, not '%s'",
                            hslab_view_option(view, "offset"));
    if (hslab_type_parse(hslab_view_option(view, "dtype"), &d->type, &d->swapped, err))
        return HSLAB_FAILED;
    if (offset > file->size)
        return hslab_fail(err, "%s: has %zu bytes, fewer than --offset %zu", file->name, file->size,
                          offset);
    const size_t size = file->size - offset, unit = d->type.size * hslab_max(columns, 1);
    const char *after = offset ? " after the offset" : "";
    d->mapped = file->data + offset;
    d->rank = columns ? 2 : 1;
    d->shape[0] = size / unit;
    d->shape[1] = columns;
    if (!hslab_view_option(view, "shape") && size % unit)
        return hslab_fail(err, "%s: has %zu bytes%s, which is no multiple of the %zu of %s%s",
                          file->name, size, after, unit, columns ? "a row of " : "",
                          hslab_view_option(view, "dtype"));
    if (hslab_view_option(view, "shape") &&
        hslab_parse_shape("--shape", hslab_view_option(view, "shape"), HSLAB_MAX_RANK, d->shape,
                          &d->rank, err))
        return HSLAB_FAILED;
    const size_t bytes = hslab_saturating_product(hslab_dataset_size(d, 0), d->type.size);
    if (bytes != size)
        return hslab_fail(err, "%s: has %zu bytes%s, but --shape %s of %s needs %zu", file->name,
                          size, after, hslab_view_option(view, "shape"),
                          hslab_view_option(view, "dtype"), bytes);
    return HSLAB_OK;
}

/* What follows a key of the Python dictionary that is a .npy file's header, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_tuple(const char *text, struct hslab_dataset *d)
{
    if (*text++ != '(')
        return false;
    for (char *end; d->rank < HSLAB_MAX_RANK && *text >= '0' && *text <= '9';
         text = end + strspn(end, "L, "))
        d->shape[d->rank++] = strtoull(text, &end, 10);
    d->shape[0] = d->rank ? d->shape[0] : 1;
    d->rank = hslab_max(d->rank, 1);
    return *text == ')';
}

static enum hslab_status describe_npy(struct hslab_dataset *d, bool *fortran,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_file *file = d->file;
    const size_t lead = strlen(NPY_MAGIC) + 2; /* two bytes of version follow the magic */
    const size_t width = file->size > lead && file->data[lead - 2] == 1 ? 2 : 4;
    const char *header, *type;
    size_t length = 0;
    if (file->size >= lead + width)
        memcpy(&length, file->data + lead, width);
    const size_t offset = lead + width + length;
    if (offset > file->size || length > HSLAB_MIB)
        return hslab_fail(err, "%s: its .npy header is cut short", file->name);
    if (HSLAB_FORMAT(&local, header, err, "%.*s", (int)length, file->data + lead + width))
        return HSLAB_FAILED;
    type = value_of(header, "descr");
    if (*type == '[')
        return hslab_fail(err, "%s: holds records; save each field as an array", file->name);
    if (HSLAB_FORMAT(&local, type, err, "%.*s", (int)strcspn(type, "'\""), type))
        return HSLAB_FAILED;
    const char *order = value_of(header, "fortran_order");
    *fortran = hslab_starts_with(order, "True");
    if (!parse_tuple(value_of(header, "shape"), d) || !*type ||
        (!*fortran && !hslab_starts_with(order, "False")))
        return hslab_fail(err, "%s: its .npy header is damaged", file->name);
    if (hslab_type_parse(strcmp(type, "|b1") ? type : "u1", &d->type, &d->swapped, err))
        return hslab_fail(err, "%s: holds '%s', not integers, float32 or float64", file->name,
                          type);
    const size_t bytes = hslab_saturating_sum(
        offset, hslab_saturating_product(hslab_dataset_size(d, 0), d->type.size));
    if (bytes != file->size)
        return hslab_fail(err, "%s: has %zu bytes, but its header implies %zu", file->name,
                          file->size, bytes);
    d->mapped = file->data + offset;
    return HSLAB_OK;
}

enum hslab_status hslab_binary_open(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                    bool *fortran, struct hslab_file *file,
                                    const struct hslab_view *view, size_t columns,
                                    struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *dataset, 1, err))
        return HSLAB_FAILED;
    struct hslab_dataset *d = *dataset;
    d->file = file;
    /* With an offset, the user means to skip the header. */
    if (hslab_view_option(view, "dtype") && !hslab_view_option(view, "offset") &&
        hslab_file_starts_with(file, NPY_MAGIC))
        return hslab_fail(err, "%s: describes itself; --dtype is for raw binary", file->name);
    if (hslab_view_option(view, "dtype") ? describe_raw(d, fortran, view, columns, err)
                                         : describe_npy(d, fortran, err))
        return HSLAB_FAILED;
    for (size_t a = 0, b = d->rank - 1; *fortran && a < b; a++, b--) {
        const size_t extent = d->shape[a];
        d->shape[a] = d->shape[b];
        d->shape[b] = extent;
    }
    return HSLAB_OK;
}
