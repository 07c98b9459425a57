/*
 * In memory, HDF5 gives strings and sequences of variable length as pointers. A record has none: it
 * holds the values with their pointers zeroed, and then what each pointed at, in the order in which
 * walk_values() meets them.
 */
#include "io/meaning/attribute_io.h"

#include "io/hdf5/h5.h"

/* A string of bytes that grows at its end. */
struct bytes {
    struct hslab_pool *pool;
    char *data;
    size_t size, capacity;
};

static enum hslab_status append(struct bytes *bytes, const void *data, size_t size,
                                struct hslab_error *err)
{
    if (size == 0)
        return HSLAB_OK;
    if (bytes->size + size > bytes->capacity) {
        char *larger;
        bytes->capacity = 2 * (bytes->size + size);
        if (HSLAB_NEW(bytes->pool, larger, bytes->capacity, err))
            return HSLAB_FAILED;
        if (bytes->size > 0)
            memcpy(larger, bytes->data, bytes->size);
        bytes->data = larger;
    }
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return HSLAB_OK;
}

/* A walk either flattens values onto the end of out or, if that is NULL, restores them from in. */
struct walk {
    struct hslab_pool *pool;
    struct bytes *out;
    const char *in;
    struct hslab_error *err;
};

static enum hslab_status walk_values(struct walk *walk, hid_t type, char *values, size_t count);

static enum hslab_status walk_string(struct walk *walk, char *value)
{
    const char *text = walk->in;
    if (!walk->out) {
        memcpy(value, (const void *)&text, sizeof text);
        walk->in += strlen(text) + 1;
        return HSLAB_OK;
    }
    memcpy((void *)&text, value, sizeof text);
    memset(value, 0, sizeof text);
    if (!text)
        text = "";
    return append(walk->out, text, strlen(text) + 1, walk->err);
}

/* Flatten count values, which are left as they are. */
static enum hslab_status flatten(struct walk *walk, hid_t type, const void *values, size_t count)
{
    const size_t bytes = count * H5Tget_size(type);
    if (bytes == 0)
        return HSLAB_OK;
    char *copy;
    if (HSLAB_NEW(walk->pool, copy, bytes, walk->err))
        return HSLAB_FAILED;
    memcpy(copy, values, bytes);

    /* The values keep their place, and are copied there again when the walk has zeroed pointers. */
    const size_t place = walk->out->size;
    if (append(walk->out, copy, bytes, walk->err) || walk_values(walk, type, copy, count))
        return HSLAB_FAILED;
    memcpy(walk->out->data + place, copy, bytes);
    return HSLAB_OK;
}

/* Point *values at the next count values, restored in the walk's pool. */
static enum hslab_status restore(struct walk *walk, hid_t type, void **values, size_t count)
{
    const size_t bytes = count * H5Tget_size(type);
    char *copy;
    if (HSLAB_NEW(walk->pool, copy, bytes, walk->err))
        return HSLAB_FAILED;
    memcpy(copy, walk->in, bytes);
    walk->in += bytes;
    *values = copy;
    return walk_values(walk, type, copy, count);
}

static enum hslab_status walk_sequence(struct walk *walk, hid_t type, char *value)
{
    HSLAB_H5 element = H5Tget_super(type);
    hvl_t sequence;
    memcpy(&sequence, value, sizeof sequence);
    enum hslab_status status;
    if (walk->out) {
        status = flatten(walk, element, sequence.p, sequence.len);
        sequence.p = NULL;
    } else {
        status = restore(walk, element, &sequence.p, sequence.len);
    }
    memcpy(value, &sequence, sizeof sequence);
    return status;
}

/* This also clears the padding between the members, so that equal records have equal bytes. */
static enum hslab_status walk_record(struct walk *walk, hid_t type, char *value)
{
    char *cleared;
    if (HSLAB_NEW(walk->pool, cleared, H5Tget_size(type), walk->err))
        return HSLAB_FAILED;
    const int count = H5Tget_nmembers(type);
    for (unsigned m = 0; (int)m < count; m++) {
        HSLAB_H5 member = H5Tget_member_type(type, m);
        const size_t offset = H5Tget_member_offset(type, m);
        if (walk_values(walk, member, value + offset, 1))
            return HSLAB_FAILED;
        memcpy(cleared + offset, value + offset, H5Tget_size(member));
    }
    memcpy(value, cleared, H5Tget_size(type));
    return HSLAB_OK;
}

static enum hslab_status walk_values(struct walk *walk, hid_t type, char *values, size_t count)
{
    const H5T_class_t class = H5Tget_class(type);
    const size_t size = H5Tget_size(type);
    if (class == H5T_ARRAY) {
        HSLAB_H5 element = H5Tget_super(type);
        return walk_values(walk, element, values,
                           count * size / hslab_max(H5Tget_size(element), 1));
    }

    const bool is_variable_string = class == H5T_STRING && H5Tis_variable_str(type) > 0;
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < count && status == HSLAB_OK; i++) {
        if (is_variable_string)
            status = walk_string(walk, values + i * size);
        else if (class == H5T_VLEN)
            status = walk_sequence(walk, type, values + i * size);
        else if (class == H5T_COMPOUND)
            status = walk_record(walk, type, values + i * size);
    }
    return status;
}

/* An attribute that is being appended to a list. */
struct loading {
    struct bytes *list;
    hid_t type, space;
    size_t count;
    const void *values; /* as HDF5 reads them in their own type */
    const char *where;
};

static enum hslab_status append_text(const struct loading *loading, struct hslab_error *err)
{
    if (H5Tget_class(loading->type) != H5T_STRING || loading->count != 1)
        return HSLAB_OK;
    const char *text = loading->values;
    size_t length;
    if (H5Tis_variable_str(loading->type) > 0) {
        text = *(const char *const *)loading->values;
        length = text ? strlen(text) : 0;
    } else {
        length = strnlen(text, H5Tget_size(loading->type));
        const bool pads_with_spaces = H5Tget_strpad(loading->type) == H5T_STR_SPACEPAD;
        while (pads_with_spaces && length > 0 && text[length - 1] == ' ')
            length--;
    }
    return append(loading->list, text, length, err) || append(loading->list, "", 1, err);
}

/* The kind of numbers that a type holds, or HSLAB_STRING if it holds none. */
static enum hslab_class number_kind(hid_t type)
{
    const H5T_class_t class = H5Tget_class(type);
    if (class == H5T_FLOAT)
        return HSLAB_FLOAT;
    if (class != H5T_INTEGER && class != H5T_ENUM)
        return HSLAB_STRING;
    return H5Tget_sign(type) == H5T_SGN_NONE ? HSLAB_UINT : HSLAB_INT;
}

static enum hslab_status append_numbers(const struct loading *loading, struct hslab_error *err)
{
    const enum hslab_class kind = number_kind(loading->type);
    if (kind == HSLAB_STRING || loading->count == 0)
        return HSLAB_OK;
    const size_t size = H5Tget_size(loading->type);
    uint64_t *numbers =
        hslab_alloc(loading->list->pool, loading->count, hslab_max(size, sizeof *numbers), err);
    if (!numbers)
        return HSLAB_FAILED;
    memcpy(numbers, loading->values, loading->count * size);
    HSLAB_H5 wide = hslab_h5_type(HSLAB_TYPE(kind, sizeof *numbers));
    if (H5Tconvert(loading->type, wide, loading->count, numbers, NULL, H5P_DEFAULT) < 0)
        return hslab_fail_h5(err, loading->where, NULL);
    return append(loading->list, numbers, loading->count * sizeof *numbers, err);
}

/* Append the encoding of a type or of a space. */
static enum hslab_status append_encoded(const struct loading *loading, hid_t id,
                                        struct hslab_error *err)
{
    const bool is_type = id == loading->type;
    char *encoded = NULL;
    size_t size = 0;

    /* The first pass learns the size. */
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1 && HSLAB_NEW(loading->list->pool, encoded, size, err))
            return HSLAB_FAILED;
        const herr_t outcome =
            is_type ? H5Tencode(id, encoded, &size) : H5Sencode2(id, encoded, &size, H5P_DEFAULT);
        if (outcome < 0)
            return hslab_fail_h5(err, loading->where, NULL);
    }
    return append(loading->list, encoded, size, err);
}

static enum hslab_status append_part(const struct loading *loading, enum hslab_attribute_part part,
                                     const char *name, struct hslab_error *err)
{
    struct walk walk = {.pool = loading->list->pool, .out = loading->list, .err = err};
    switch (part) {
    case HSLAB_ATTRIBUTE_NAME:
        return append(loading->list, name, strlen(name) + 1, err);
    case HSLAB_ATTRIBUTE_TEXT:
        return append_text(loading, err);
    case HSLAB_ATTRIBUTE_NUMBERS:
        return append_numbers(loading, err);
    case HSLAB_ATTRIBUTE_TYPE:
        return append_encoded(loading, loading->type, err);
    case HSLAB_ATTRIBUTE_SPACE:
        return append_encoded(loading, loading->space, err);
    default:
        return flatten(&walk, loading->type, loading->values, loading->count);
    }
}

static enum hslab_status append_record(const struct loading *loading, const char *name,
                                       struct hslab_error *err)
{
    struct bytes *list = loading->list;
    const size_t start = list->size;
    struct hslab_attribute_head head = {.number_kind = number_kind(loading->type)};
    if (append(list, &head, sizeof head, err))
        return HSLAB_FAILED;
    for (enum hslab_attribute_part part = 0; part < HSLAB_ATTRIBUTE_PARTS; part++) {
        const size_t before = list->size;
        if (append_part(loading, part, name, err))
            return HSLAB_FAILED;
        head.bytes[part] = list->size - before;
    }
    memcpy(list->data + start, &head, sizeof head);
    return HSLAB_OK;
}

static enum hslab_status load_attribute(struct bytes *list, hid_t object, const char *name,
                                        const char *where, struct hslab_error *err)
{
    HSLAB_H5 attribute = H5Aopen(object, name, H5P_DEFAULT);
    if (attribute < 0)
        return hslab_fail_h5(err, where, NULL);
    HSLAB_H5 stored = H5Aget_type(attribute);
    HSLAB_H5 type = H5Tcopy(stored); /* a named type would belong to its file */
    HSLAB_H5 space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    if (type < 0 || count < 0)
        return hslab_fail_h5(err, where, NULL);
    if (H5Tdetect_class(type, H5T_REFERENCE) > 0)
        return HSLAB_OK;

    void *values = hslab_alloc(list->pool, (size_t)count, H5Tget_size(type), err);
    if (!values)
        return HSLAB_FAILED;
    if (H5Aread(attribute, type, values) < 0)
        return hslab_fail_h5(err, where, NULL);
    const struct loading loading = {list, type, space, (size_t)count, values, where};
    const enum hslab_status status = append_record(&loading, name, err);
    H5Treclaim(type, space, H5P_DEFAULT, values); /* frees any parts of variable length */
    return status;
}

enum hslab_status hslab_attributes_put(struct hslab_pool *pool, struct hslab_attributes *list,
                                       const char *name, hid_t type, hid_t space,
                                       const void *values, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct bytes record = {.pool = &local};
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    if (type < 0 || count < 0)
        return hslab_fail_h5(err, name, NULL);
    const struct loading loading = {&record, type, space, (size_t)count, values, name};
    if (append_record(&loading, name, err))
        return HSLAB_FAILED;

    struct hslab_attributes all = {.data = record.data, .bytes = record.size};
    if (hslab_attributes_unite(&local, &all, *list, err))
        return HSLAB_FAILED;
    *list = (struct hslab_attributes){0};
    return hslab_attributes_unite(pool, list, all, err);
}

/* The arguments of hslab_attributes_load(), for its callback. */
struct request {
    struct bytes list;
    const char *where;
    struct hslab_error *err;
};

static herr_t on_attribute(hid_t object, const char *name, const H5A_info_t *info, void *context)
{
    (void)info;
    struct request *request = context;
    if (load_attribute(&request->list, object, name, request->where, request->err))
        return H5_ITER_STOP;
    return H5_ITER_CONT;
}

enum hslab_status hslab_attributes_load(struct hslab_pool *pool, struct hslab_attributes *list,
                                        hid_t location, const char *path, const char *where,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct request request = {.list.pool = &local, .where = where, .err = err};
    *list = (struct hslab_attributes){0};
    const herr_t outcome = H5Aiterate_by_name(location, path, H5_INDEX_NAME, H5_ITER_INC, NULL,
                                              on_attribute, &request, H5P_DEFAULT);
    if (outcome < 0)
        return hslab_fail_h5(err, where, path);
    if (outcome == H5_ITER_STOP)
        return HSLAB_FAILED;

    const struct hslab_attributes loaded = {.data = request.list.data, .bytes = request.list.size};
    return hslab_attributes_unite(pool, list, loaded, err);
}

hid_t hslab_attribute_type(const struct hslab_attribute *attribute)
{
    return H5Tdecode2(attribute->parts[HSLAB_ATTRIBUTE_TYPE],
                      attribute->head.bytes[HSLAB_ATTRIBUTE_TYPE]);
}

hid_t hslab_attribute_space(const struct hslab_attribute *attribute)
{
    return H5Sdecode(attribute->parts[HSLAB_ATTRIBUTE_SPACE]);
}

enum hslab_status hslab_attribute_values(struct hslab_pool *pool,
                                         const struct hslab_attribute *attribute, void **values,
                                         size_t *count, struct hslab_error *err)
{
    HSLAB_H5 type = hslab_attribute_type(attribute);
    HSLAB_H5 space = hslab_attribute_space(attribute);
    const hssize_t points = H5Sget_simple_extent_npoints(space);
    if (type < 0 || points < 0)
        return hslab_fail_h5(err, attribute->name, NULL);
    *count = (size_t)points;
    struct walk walk = {.pool = pool, .in = attribute->parts[HSLAB_ATTRIBUTE_VALUES], .err = err};
    return restore(&walk, type, values, *count);
}

static enum hslab_status store_attribute(hid_t object, const struct hslab_attribute *attribute,
                                         const char *where, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    HSLAB_H5 type = hslab_attribute_type(attribute);
    HSLAB_H5 space = hslab_attribute_space(attribute);
    void *values;
    size_t count;
    if (hslab_attribute_values(&local, attribute, &values, &count, err))
        return HSLAB_FAILED;
    HSLAB_H5 copy = H5Acreate2(object, attribute->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (copy < 0 || H5Awrite(copy, type, values) < 0)
        return hslab_fail_h5(err, where, NULL);
    return HSLAB_OK;
}

enum hslab_status hslab_attributes_store(hid_t object, struct hslab_attributes list,
                                         const char *where, struct hslab_error *err)
{
    struct hslab_attribute attribute = {0};
    while (hslab_attributes_next(list, &attribute)) {
        if (H5Aexists(object, attribute.name) > 0)
            continue;
        if (store_attribute(object, &attribute, where, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

bool hslab_attach(hid_t object, const char *name, hid_t type, size_t count, const void *values)
{
    const int rank = count > 0 ? 1 : 0;
    const hsize_t length = count;
    HSLAB_H5 space = H5Screate_simple(rank, &length, NULL);
    HSLAB_H5 attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return attribute >= 0 && H5Awrite(attribute, type, values) >= 0;
}

bool hslab_attach_text(hid_t object, const char *name, const char *text)
{
    HSLAB_H5 type = hslab_h5_type(HSLAB_TYPE(HSLAB_STRING, hslab_max(strlen(text), 1)));
    return hslab_attach(object, name, type, 0, text);
}

bool hslab_is_own_attribute(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "hslab") == 0 || hslab_starts_with(attribute->name, "hslab_");
}
