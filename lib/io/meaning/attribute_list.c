#include "io/meaning/attribute_list.h"

#include <math.h>

bool hslab_attributes_next(struct hslab_attributes list, struct hslab_attribute *attribute)
{
    size_t offset = 0;
    if (attribute->record)
        offset = (size_t)(attribute->record - list.data) + attribute->record_bytes;
    if (offset == list.bytes)
        return false;

    struct hslab_attribute_head *head = &attribute->head;
    attribute->record = list.data + offset;
    memcpy(head, attribute->record, sizeof *head);
    attribute->record_bytes = sizeof *head;
    for (size_t part = 0; part < HSLAB_ATTRIBUTE_PARTS; part++) {
        attribute->parts[part] = attribute->record + attribute->record_bytes;
        attribute->record_bytes += head->bytes[part];
    }

    const bool is_text = head->bytes[HSLAB_ATTRIBUTE_TEXT] > 0;
    attribute->name = attribute->parts[HSLAB_ATTRIBUTE_NAME];
    attribute->text = is_text ? attribute->parts[HSLAB_ATTRIBUTE_TEXT] : NULL;
    attribute->count = head->bytes[HSLAB_ATTRIBUTE_NUMBERS] / sizeof(uint64_t);
    attribute->number_type = HSLAB_TYPE((enum hslab_class)head->number_kind, sizeof(uint64_t));
    return true;
}

bool hslab_attributes_find(struct hslab_attributes list, const char *name,
                           struct hslab_attribute *attribute)
{
    *attribute = (struct hslab_attribute){0};
    while (hslab_attributes_next(list, attribute))
        if (strcmp(attribute->name, name) == 0)
            return true;
    return false;
}

bool hslab_attributes_has(struct hslab_attributes list, const char *name)
{
    struct hslab_attribute attribute;
    return hslab_attributes_find(list, name, &attribute);
}

const char *hslab_attributes_text(struct hslab_attributes list, const char *name)
{
    struct hslab_attribute attribute;
    return hslab_attributes_find(list, name, &attribute) ? attribute.text : NULL;
}

double hslab_attribute_number(const struct hslab_attribute *attribute, size_t i)
{
    union {
        int64_t whole;
        uint64_t natural;
        double real;
    } number;
    memcpy(&number, attribute->parts[HSLAB_ATTRIBUTE_NUMBERS] + i * sizeof number, sizeof number);
    if (attribute->number_type.kind == HSLAB_INT)
        return (double)number.whole;
    return attribute->number_type.kind == HSLAB_UINT ? (double)number.natural : number.real;
}

bool hslab_attribute_integer(const struct hslab_attribute *attribute, size_t i,
                             struct hslab_type type, uint64_t *bits)
{
    const double real = hslab_attribute_number(attribute, i);
    memcpy(bits, attribute->parts[HSLAB_ATTRIBUTE_NUMBERS] + i * sizeof *bits, sizeof *bits);
    if (attribute->number_type.kind == HSLAB_FLOAT) {
        if (real != floor(real) || real < -0x1p63 || real >= 0x1p64)
            return false;
        *bits = real < 0 ? (uint64_t)(int64_t)real : (uint64_t)real;
    }

    const bool reads_as_negative = type.kind == HSLAB_INT && (int64_t)*bits < 0;
    return reads_as_negative == (real < 0) && hslab_load_integer(type, bits) == *bits;
}

size_t hslab_attributes_numbers(struct hslab_attributes list, const char *name, double *values,
                                size_t capacity)
{
    struct hslab_attribute attribute;
    if (!hslab_attributes_find(list, name, &attribute) || attribute.count > capacity)
        return 0;
    for (size_t i = 0; i < attribute.count; i++)
        values[i] = hslab_attribute_number(&attribute, i);
    return attribute.count;
}

/* A new list, which has room for all that is appended to it. */
struct builder {
    char *data;
    size_t bytes;
};

static void append(struct builder *builder, const struct hslab_attribute *attribute)
{
    memcpy(builder->data + builder->bytes, attribute->record, attribute->record_bytes);
    builder->bytes += attribute->record_bytes;
}

enum hslab_status hslab_attributes_remove(struct hslab_pool *pool, struct hslab_attributes *list,
                                          hslab_attribute_test *unwanted, struct hslab_error *err)
{
    size_t kept_bytes = 0;
    struct hslab_attribute attribute = {0};
    while (hslab_attributes_next(*list, &attribute))
        if (!unwanted(&attribute))
            kept_bytes += attribute.record_bytes;
    if (kept_bytes == list->bytes)
        return HSLAB_OK;

    struct builder kept = {0};
    if (HSLAB_NEW(pool, kept.data, kept_bytes, err))
        return HSLAB_FAILED;
    attribute = (struct hslab_attribute){0};
    while (hslab_attributes_next(*list, &attribute))
        if (!unwanted(&attribute))
            append(&kept, &attribute);
    *list = (struct hslab_attributes){.data = kept.data, .bytes = kept.bytes};
    return HSLAB_OK;
}

static bool same_bytes(const char *a, size_t a_bytes, const char *b, size_t b_bytes)
{
    return a_bytes == b_bytes && (a == b || a_bytes == 0 || memcmp(a, b, a_bytes) == 0);
}

bool hslab_attribute_equals(const struct hslab_attribute *a, const struct hslab_attribute *b)
{
    if (a->text && b->text)
        return strcmp(a->text, b->text) == 0;
    if (a->count != b->count)
        return false;

    /* HDF5 has several encodings for one type, so only the values can be compared. */
    if (a->count == 0)
        return same_bytes(a->parts[HSLAB_ATTRIBUTE_VALUES], a->head.bytes[HSLAB_ATTRIBUTE_VALUES],
                          b->parts[HSLAB_ATTRIBUTE_VALUES], b->head.bytes[HSLAB_ATTRIBUTE_VALUES]);

    const size_t bytes = a->head.bytes[HSLAB_ATTRIBUTE_NUMBERS];
    if (a->number_type.kind == b->number_type.kind)
        return same_bytes(a->parts[HSLAB_ATTRIBUTE_NUMBERS], bytes,
                          b->parts[HSLAB_ATTRIBUTE_NUMBERS], bytes);
    for (size_t i = 0; i < a->count; i++)
        if (hslab_attribute_number(a, i) != hslab_attribute_number(b, i))
            return false;
    return true;
}

/* Count the bytes of the attributes that two lists share. Append them too, if common has room. */
static size_t find_common(struct builder *common, struct hslab_attributes a,
                          struct hslab_attributes b)
{
    size_t bytes = 0;
    struct hslab_attribute in_a = {0};
    struct hslab_attribute in_b = {0};
    bool b_has_more = hslab_attributes_next(b, &in_b);
    while (hslab_attributes_next(a, &in_a)) {
        while (b_has_more && strcmp(in_b.name, in_a.name) < 0)
            b_has_more = hslab_attributes_next(b, &in_b);
        if (!b_has_more ||
            !same_bytes(in_a.record, in_a.record_bytes, in_b.record, in_b.record_bytes))
            continue;
        bytes += in_a.record_bytes;
        if (common->data)
            append(common, &in_a);
    }
    return bytes;
}

enum hslab_status hslab_attributes_intersect(struct hslab_pool *pool, struct hslab_attributes *list,
                                             struct hslab_attributes other, struct hslab_error *err)
{
    if (same_bytes(list->data, list->bytes, other.data, other.bytes))
        return HSLAB_OK;
    struct builder common = {0};
    const size_t bytes = find_common(&common, *list, other);
    if (bytes == list->bytes)
        return HSLAB_OK;

    if (HSLAB_NEW(pool, common.data, bytes, err))
        return HSLAB_FAILED;
    find_common(&common, *list, other);
    *list = (struct hslab_attributes){.data = common.data, .bytes = common.bytes};
    return HSLAB_OK;
}

enum hslab_status hslab_attributes_unite(struct hslab_pool *pool, struct hslab_attributes *list,
                                         struct hslab_attributes other, struct hslab_error *err)
{
    if (other.bytes == 0)
        return HSLAB_OK;
    struct builder all = {0};
    if (HSLAB_NEW(pool, all.data, list->bytes + other.bytes, err))
        return HSLAB_FAILED;

    struct hslab_attribute own = {0};
    struct hslab_attribute added = {0};
    bool has_own = hslab_attributes_next(*list, &own);
    bool has_added = hslab_attributes_next(other, &added);
    while (has_own || has_added) {
        int order = has_own ? -1 : 1;
        if (has_own && has_added)
            order = strcmp(own.name, added.name);
        append(&all, order <= 0 ? &own : &added);
        if (order <= 0)
            has_own = hslab_attributes_next(*list, &own);
        if (order >= 0)
            has_added = hslab_attributes_next(other, &added);
    }
    *list = (struct hslab_attributes){.data = all.data, .bytes = all.bytes};
    return HSLAB_OK;
}
