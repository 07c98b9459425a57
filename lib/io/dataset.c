/* The properties of a dataset that need no access to its file. */
#include "io/dataset.h"

size_t hslab_dataset_size(const struct hslab_dataset *dataset, size_t first)
{
    size_t size = 1;
    for (size_t axis = first; axis < dataset->rank; axis++)
        size = hslab_saturating_product(size, dataset->shape[axis]);
    return size;
}

size_t hslab_dataset_row_bytes(const struct hslab_dataset *dataset)
{
    return hslab_saturating_product(hslab_dataset_size(dataset, 1), dataset->type.size);
}

const void *hslab_dataset_in_place(const struct hslab_dataset *dataset)
{
    const bool aligned =
        dataset->type.kind == HSLAB_STRING || (uintptr_t)dataset->mapped % dataset->type.size == 0;
    if (!aligned || dataset->swapped)
        return NULL;
    return dataset->mapped;
}

struct hslab_hyperslab hslab_whole_rows(const struct hslab_dataset *dataset, size_t first, size_t n)
{
    struct hslab_hyperslab slab = {0};
    for (size_t axis = 0; axis < HSLAB_MAX_RANK; axis++) {
        slab.step[axis] = 1;
        slab.count[axis] = dataset->shape[axis];
    }
    slab.start[0] = first;
    slab.count[0] = n;
    return slab;
}
