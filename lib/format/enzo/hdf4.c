/*
 * A file is a chain of blocks of descriptors, each of which gives an element's tag, reference
 * number, offset and length. A dataset is a Vgroup of class Var0.0, which lists the elements with
 * its shape, type and values. All numbers are big-endian.
 */
#include "format/enzo/hdf4.h"

#define SIGNATURE "\016\003\023\001"

enum { TAG_TYPE = 106, TAG_SHAPE = 701, TAG_VALUES = 702, TAG_VGROUP = 1965 };

/* Bytes being read. Going past their end gives zeros, and sets *overrun. */
struct bytes {
    const char *data;
    size_t size;
    bool *overrun;
};

struct element {
    size_t tag, reference;
    struct bytes bytes;
};

struct elements {
    struct element *items;
    size_t count;
};

bool hslab_file_is_hdf4(const struct hslab_file *file)
{
    return hslab_file_starts_with(file, SIGNATURE);
}

static struct bytes take(struct bytes *from, size_t size)
{
    *from->overrun |= size > from->size;
    const struct bytes taken = {from->data, hslab_min(size, from->size), from->overrun};
    from->data += taken.size;
    from->size -= taken.size;
    return taken;
}

static size_t number(struct bytes *from, size_t size)
{
    const struct bytes digits = take(from, size);
    size_t value = 0;
    for (size_t i = 0; i < digits.size; i++)
        value = value << 8 | (unsigned char)digits.data[i];
    return value;
}

static enum hslab_status list_elements(struct hslab_pool *pool, struct elements *elements,
                                       struct bytes file, struct hslab_error *err)
{
    for (size_t offset = strlen(SIGNATURE); offset && !*file.overrun;) {
        struct bytes block = file;
        take(&block, offset);
        const size_t count = number(&block, 2), next = number(&block, 4);
        *file.overrun |= next && next <= offset;
        offset = next;
        for (size_t i = 0; i < count && !*file.overrun; i++) {
            const size_t tag = number(&block, 2), reference = number(&block, 2);
            const size_t start = number(&block, 4), length = number(&block, 4);
            struct bytes rest = file;
            if (start == UINT32_MAX || length == UINT32_MAX) /* unused */
                continue;
            take(&rest, start);
            if (HSLAB_GROW(pool, elements->items, elements->count, err))
                return HSLAB_FAILED;
            elements->items[elements->count++] =
                (struct element){tag, reference, take(&rest, length)};
        }
    }
    return HSLAB_OK;
}

static void take_type(struct hslab_dataset *d, struct bytes bytes)
{
    take(&bytes, 1); /* the version */
    const size_t code = number(&bytes, 1), bits = number(&bytes, 1), order = number(&bytes, 1);
    const bool real = (code == 5 && bits == 32) || (code == 6 && bits == 64);
    const bool whole = code >= 20 && code <= 27 && bits == (size_t)8 << (code - 20) / 2;
    if (real || whole)
        d->type = (struct hslab_type){real       ? HSLAB_FLOAT
                                      : code % 2 ? HSLAB_UINT
                                                 : HSLAB_INT,
                                      bits / 8};
    d->swapped = order == 1 && bits > 8;
}

static void describe(struct hslab_dataset *d, const struct elements *elements, struct bytes tags,
                     struct bytes references)
{
    size_t stored = 0;
    while (tags.size) {
        const size_t tag = number(&tags, 2), reference = number(&references, 2);
        for (size_t e = 0; e < elements->count; e++) {
            struct bytes bytes = elements->items[e].bytes;
            if (elements->items[e].tag != tag || elements->items[e].reference != reference)
                continue;
            if (tag == TAG_TYPE) {
                take_type(d, bytes);
            } else if (tag == TAG_VALUES) {
                d->mapped = bytes.data;
                stored = bytes.size;
            } else if (tag == TAG_SHAPE) {
                d->rank = hslab_min(number(&bytes, 2), HSLAB_MAX_RANK);
                for (size_t axis = 0; axis < d->rank; axis++)
                    d->shape[axis] = number(&bytes, 4);
            }
        }
    }
    if (!stored || !d->rank ||
        stored != hslab_saturating_product(hslab_dataset_size(d, 0), d->type.size))
        d->unreadable = "is not a plain array of numbers";
}

enum hslab_status hslab_hdf4_datasets(struct hslab_pool *pool, struct hslab_dataset **datasets,
                                      size_t *count, struct hslab_file *file,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct elements elements = {0};
    bool overrun = false;
    *datasets = NULL;
    *count = 0;
    if (list_elements(&local, &elements, (struct bytes){file->data, file->size, &overrun}, err))
        return HSLAB_FAILED;
    for (size_t e = 0; e < elements.count; e++) {
        struct bytes group = elements.items[e].bytes;
        if (elements.items[e].tag != TAG_VGROUP)
            continue;
        const size_t members = number(&group, 2);
        const struct bytes tags = take(&group, 2 * members), references = take(&group, 2 * members);
        const struct bytes name = take(&group, number(&group, 2));
        const struct bytes class = take(&group, number(&group, 2));
        if (class.size != strlen("Var0.0") || memcmp(class.data, "Var0.0", class.size) != 0)
            continue;
        if (HSLAB_GROW(pool, *datasets, *count, err))
            return HSLAB_FAILED;
        struct hslab_dataset *d = &(*datasets)[(*count)++];
        d->file = file;
        if (HSLAB_FORMAT(pool, d->path, err, "%.*s", (int)name.size, name.data))
            return HSLAB_FAILED;
        describe(d, &elements, tags, references);
    }
    return overrun ? hslab_fail(err, "%s: the HDF4 file is truncated or damaged", file->name)
                   : HSLAB_OK;
}
