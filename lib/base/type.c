#include "base/type.h"

#include <stdio.h>

static const char *const class_names[] = {"int", "uint", "float"};

struct hslab_type_name hslab_type_name(struct hslab_type type)
{
    struct hslab_type_name name;
    if (type.kind == HSLAB_STRING)
        snprintf(name.text, sizeof name.text, "S%zu", type.size);
    else
        snprintf(name.text, sizeof name.text, "%s%zu", class_names[type.kind], 8 * type.size);
    return name;
}

enum hslab_status hslab_type_parse(const char *text, struct hslab_type *type, bool *swapped,
                                   struct hslab_error *err)
{
    const char *name = text + (*text && strchr("<>=|", *text));
    for (enum hslab_class class = HSLAB_INT; class <= HSLAB_FLOAT; class ++)
        for (size_t size = class == HSLAB_FLOAT ? 4 : 1; size <= 8; size *= 2) {
            const char code[] = {class_names[class][0], (char)('0' + size), 0};
            *type = (struct hslab_type){class, size};
            *swapped = *text == '>' && size > 1;
            if (!strcmp(name, code) || !strcmp(name, hslab_type_name(*type).text))
                return HSLAB_OK;
        }
    return hslab_misuse(
        err, "unknown type '%s': use i1 to i8, u1 to u8, f4 or f8, after > if big-endian", text);
}
