#include "base/type.h"

#include <stdio.h>

static const char *const class_names[] = {
    [HSLAB_INT] = "int",
    [HSLAB_UINT] = "uint",
    [HSLAB_FLOAT] = "float",
};

struct hslab_type_name hslab_type_name(struct hslab_type type)
{
    struct hslab_type_name name;
    if (type.kind == HSLAB_STRING)
        snprintf(name.text, sizeof name.text, "S%zu", type.size);
    else
        snprintf(name.text, sizeof name.text, "%s%zu", class_names[type.kind], 8 * type.size);
    return name;
}

/* Whether text is either of numpy's names for a numeric type, such as f4 or float32. */
static bool is_name_of(const char *text, struct hslab_type type)
{
    const char short_name[] = {class_names[type.kind][0], (char)('0' + type.size), '\0'};
    return strcmp(text, short_name) == 0 || strcmp(text, hslab_type_name(type).text) == 0;
}

enum hslab_status hslab_type_parse(const char *text, struct hslab_type *type, bool *swapped,
                                   struct hslab_error *err)
{
    const bool has_byte_order = text[0] != '\0' && strchr("<>=|", text[0]);
    const char *name = has_byte_order ? text + 1 : text;

    for (enum hslab_class kind = HSLAB_INT; kind <= HSLAB_FLOAT; kind++) {
        const size_t smallest = kind == HSLAB_FLOAT ? sizeof(float) : 1;
        for (size_t size = smallest; size <= sizeof(uint64_t); size *= 2) {
            *type = HSLAB_TYPE(kind, size);
            *swapped = text[0] == '>' && size > 1;
            if (is_name_of(name, *type))
                return HSLAB_OK;
        }
    }
    return hslab_misuse(
        err, "unknown type '%s': use i1 to i8, u1 to u8, f4 or f8, after > if big-endian", text);
}
