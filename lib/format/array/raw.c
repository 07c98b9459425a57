#include "format/array/raw.h"

#include "base/number.h"

#define NOT_RAW "describes itself; --dtype, --shape, --offset and --order are for raw binary"

const struct hslab_format_option hslab_dtype_option = {
    .name = "dtype",
    .value = "TYPE",
    .help = "read the file as values of this type: f8, >i4 ...",
    .topic = HSLAB_ABOUT_RAW,
    .refusal = NOT_RAW,
    .any_content = true,
};

const struct hslab_format_option hslab_shape_option = {
    .name = "shape",
    .value = "NX,NY,NZ",
    .help = "the shape of the array (one axis)",
    .topic = HSLAB_ABOUT_RAW,
    .refusal = NOT_RAW,
    .changes_chunks = true,
};

const struct hslab_format_option hslab_offset_option = {
    .name = "offset",
    .value = "BYTES",
    .help = "skip a header of this size",
    .topic = HSLAB_ABOUT_RAW,
    .refusal = NOT_RAW,
};

const struct hslab_format_option hslab_order_option = {
    .name = "order",
    .value = "C|F",
    .help = "the last or the first axis is the fastest (C)",
    .topic = HSLAB_ABOUT_RAW,
    .refusal = NOT_RAW,
};

/* Parse the text of --order, which may be NULL. */
static enum hslab_status parse_order(const char *text, bool *fortran, struct hslab_error *err)
{
    if (!text || strcmp(text, "C") == 0)
        *fortran = false;
    else if (strcmp(text, "F") == 0)
        *fortran = true;
    else
        return hslab_misuse(err, "--order needs C or F, not '%s'", text);
    return HSLAB_OK;
}

/* Parse the text of --offset, which may be NULL. */
static enum hslab_status parse_offset(const char *text, size_t *offset, struct hslab_error *err)
{
    *offset = 0;
    if (!text)
        return HSLAB_OK;
    if (hslab_parse_count(text, offset) || hslab_parse_bytes(text, offset))
        return HSLAB_OK;
    return hslab_misuse(err, "--offset needs a number of bytes, not '%s'", text);
}

enum hslab_status hslab_raw_describe(struct hslab_dataset *dataset, bool *fortran,
                                     const struct hslab_view *view, size_t columns,
                                     struct hslab_error *err)
{
    const struct hslab_file *file = dataset->file;
    const char *dtype_text = hslab_view_option(view, hslab_dtype_option.name);
    const char *shape_text = hslab_view_option(view, hslab_shape_option.name);
    const char *offset_text = hslab_view_option(view, hslab_offset_option.name);
    const char *order_text = hslab_view_option(view, hslab_order_option.name);

    size_t offset;
    if (parse_order(order_text, fortran, err) || parse_offset(offset_text, &offset, err) ||
        hslab_type_parse(dtype_text, &dataset->type, &dataset->swapped, err))
        return HSLAB_FAILED;
    if (offset > file->size)
        return hslab_fail(err, "%s: has %zu bytes, fewer than --offset %zu", file->name, file->size,
                          offset);
    dataset->mapped = file->data + offset;

    /* Without --shape, the size of the file gives the number of rows. */
    const size_t bytes = file->size - offset;
    const size_t row_bytes = dataset->type.size * hslab_max(columns, 1);
    const char *after = offset > 0 ? " after the offset" : "";
    dataset->rank = columns > 0 ? 2 : 1;
    dataset->shape[0] = bytes / row_bytes;
    dataset->shape[1] = columns;
    if (!shape_text) {
        if (bytes % row_bytes != 0)
            return hslab_fail(err, "%s: has %zu bytes%s, which is no multiple of the %zu of %s%s",
                              file->name, bytes, after, row_bytes, columns > 0 ? "a row of " : "",
                              dtype_text);
        return HSLAB_OK;
    }

    if (hslab_parse_shape("--shape", shape_text, HSLAB_MAX_RANK, dataset->shape, &dataset->rank,
                          err))
        return HSLAB_FAILED;
    const size_t needed =
        hslab_saturating_product(hslab_dataset_size(dataset, 0), dataset->type.size);
    if (needed != bytes)
        return hslab_fail(err, "%s: has %zu bytes%s, but --shape %s of %s needs %zu", file->name,
                          bytes, after, shape_text, dtype_text, needed);
    return HSLAB_OK;
}
