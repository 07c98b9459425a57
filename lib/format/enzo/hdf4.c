/*
 * A file is a chain of blocks of descriptors, each of which gives an element's tag, reference
 * number, offset and length. A dataset is a Vgroup of class Var0.0, which lists the elements with
 * its shape, type and values. All numbers are big-endian.
 */
#include "format/enzo/hdf4.h"

#define SIGNATURE "\016\003\023\001"
#define DATASET_CLASS "Var0.0"
#define UNUSED_DESCRIPTOR UINT32_MAX /* as its offset or length */
#define ORDER_BIG_ENDIAN 1

enum { TAG_TYPE = 106, TAG_SHAPE = 701, TAG_VALUES = 702, TAG_VGROUP = 1965 };

/* The codes of number types. Those of integers go int8, uint8, int16, uint16 ... uint64. */
enum { CODE_FLOAT32 = 5, CODE_FLOAT64 = 6, CODE_INT8 = 20, CODE_UINT64 = 27 };

/* Bytes that are yet to be read. Reading past their end is safe, and sets *damaged. */
struct bytes {
    const char *data;
    size_t size;
    bool *damaged; /* one flag for the whole file, which is checked at the end */
};

struct element {
    size_t tag;       /* what kind of element it is */
    size_t reference; /* which one of that kind */
    struct bytes content;
};

struct elements {
    struct element *items;
    size_t count;
};

bool hslab_file_is_hdf4(const struct hslab_file *file)
{
    return hslab_file_starts_with(file, SIGNATURE);
}

/* Remove size bytes from the front, and return them. */
static struct bytes take_bytes(struct bytes *from, size_t size)
{
    if (size > from->size) {
        *from->damaged = true;
        size = from->size;
    }
    const struct bytes taken = {.data = from->data, .size = size, .damaged = from->damaged};
    from->data += size;
    from->size -= size;
    return taken;
}

static size_t take_number(struct bytes *from, size_t size)
{
    const struct bytes digits = take_bytes(from, size);
    size_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = (value << 8) | (unsigned char)digits.data[i];
    return value;
}

/* A string is stored after two bytes that give its length. */
static struct bytes take_string(struct bytes *from)
{
    const size_t length = take_number(from, 2);
    return take_bytes(from, length);
}

/* Take one descriptor from a block, and add the element that it describes. */
static enum hslab_status add_element(struct hslab_pool *pool, struct elements *elements,
                                     struct bytes *block, struct bytes file,
                                     struct hslab_error *err)
{
    const size_t tag = take_number(block, 2);
    const size_t reference = take_number(block, 2);
    const size_t offset = take_number(block, 4);
    const size_t length = take_number(block, 4);
    if (offset == UNUSED_DESCRIPTOR || length == UNUSED_DESCRIPTOR)
        return HSLAB_OK;

    take_bytes(&file, offset);
    const struct bytes content = take_bytes(&file, length);
    if (HSLAB_GROW(pool, elements->items, elements->count, err))
        return HSLAB_FAILED;
    elements->items[elements->count++] =
        (struct element){.tag = tag, .reference = reference, .content = content};
    return HSLAB_OK;
}

static enum hslab_status list_elements(struct hslab_pool *pool, struct elements *elements,
                                       struct bytes file, struct hslab_error *err)
{
    size_t offset = strlen(SIGNATURE);
    while (offset != 0 && !*file.damaged) {
        struct bytes block = file;
        take_bytes(&block, offset);
        const size_t count = take_number(&block, 2);
        const size_t next_offset = take_number(&block, 4);
        if (next_offset != 0 && next_offset <= offset)
            *file.damaged = true; /* the chain could loop */

        for (size_t i = 0; i < count && !*file.damaged; i++)
            if (add_element(pool, elements, &block, file, err))
                return HSLAB_FAILED;
        offset = next_offset;
    }
    return HSLAB_OK;
}

/* A type that hslab lacks leaves the dataset's type with a size of 0. */
static void read_type(struct hslab_dataset *dataset, struct bytes content)
{
    take_bytes(&content, 1); /* the version */
    const size_t code = take_number(&content, 1);
    const size_t bits = take_number(&content, 1);
    const size_t byte_order = take_number(&content, 1);
    dataset->swapped = byte_order == ORDER_BIG_ENDIAN && bits > 8;

    if (code == CODE_FLOAT32 && bits == 32) {
        dataset->type = HSLAB_F32;
    } else if (code == CODE_FLOAT64 && bits == 64) {
        dataset->type = HSLAB_F64;
    } else if (code >= CODE_INT8 && code <= CODE_UINT64) {
        const size_t position = code - CODE_INT8;
        const size_t size = (size_t)1 << (position / 2);
        if (bits == 8 * size) {
            dataset->type.kind = position % 2 == 0 ? HSLAB_INT : HSLAB_UINT;
            dataset->type.size = size;
        }
    }
}

static void read_shape(struct hslab_dataset *dataset, struct bytes content)
{
    dataset->rank = hslab_min(take_number(&content, 2), HSLAB_MAX_RANK);
    for (size_t axis = 0; axis < dataset->rank; axis++)
        dataset->shape[axis] = take_number(&content, 4);
}

/* Fill in a dataset from the members of its Vgroup, whose tags and references are in two lists. */
static void describe_dataset(struct hslab_dataset *dataset, const struct elements *elements,
                             struct bytes tags, struct bytes references)
{
    size_t stored_bytes = 0;
    while (tags.size > 0) {
        const size_t tag = take_number(&tags, 2);
        const size_t reference = take_number(&references, 2);
        for (size_t i = 0; i < elements->count; i++) {
            const struct element *element = &elements->items[i];
            if (element->tag != tag || element->reference != reference)
                continue;
            if (tag == TAG_TYPE) {
                read_type(dataset, element->content);
            } else if (tag == TAG_SHAPE) {
                read_shape(dataset, element->content);
            } else if (tag == TAG_VALUES) {
                dataset->mapped = element->content.data;
                stored_bytes = element->content.size;
            }
        }
    }

    const size_t expected_bytes =
        hslab_saturating_product(hslab_dataset_size(dataset, 0), dataset->type.size);
    if (stored_bytes == 0 || dataset->rank == 0 || stored_bytes != expected_bytes)
        dataset->unreadable = "is not a plain array of numbers";
}

static bool is_dataset_class(struct bytes class)
{
    return class.size == strlen(DATASET_CLASS) &&
           memcmp(class.data, DATASET_CLASS, class.size) == 0;
}

enum hslab_status hslab_hdf4_datasets(struct hslab_pool *pool, struct hslab_dataset **datasets,
                                      size_t *count, struct hslab_file *file,
                                      struct hslab_error *err)
{
    *datasets = NULL;
    *count = 0;
    HSLAB_SCOPED struct hslab_pool local = {0};
    bool damaged = false;
    const struct bytes whole_file = {.data = file->data, .size = file->size, .damaged = &damaged};
    struct elements elements = {0};
    if (list_elements(&local, &elements, whole_file, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < elements.count; i++) {
        if (elements.items[i].tag != TAG_VGROUP)
            continue;
        struct bytes group = elements.items[i].content;
        const size_t members = take_number(&group, 2);
        const struct bytes tags = take_bytes(&group, 2 * members);
        const struct bytes references = take_bytes(&group, 2 * members);
        const struct bytes name = take_string(&group);
        const struct bytes class = take_string(&group);
        if (!is_dataset_class(class))
            continue;

        if (HSLAB_GROW(pool, *datasets, *count, err))
            return HSLAB_FAILED;
        struct hslab_dataset *dataset = &(*datasets)[*count];
        *count += 1;
        dataset->file = file;
        if (HSLAB_FORMAT(pool, dataset->path, err, "%.*s", (int)name.size, name.data))
            return HSLAB_FAILED;
        describe_dataset(dataset, &elements, tags, references);
    }
    if (damaged)
        return hslab_fail(err, "%s: the HDF4 file is truncated or damaged", file->name);
    return HSLAB_OK;
}
