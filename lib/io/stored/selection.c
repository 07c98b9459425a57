#include "io/stored/selection.h"

#include <stdlib.h>

size_t hslab_comb_end(const struct hslab_comb *comb)
{
    return comb->length > 0 ? hslab_comb_index(comb, comb->length - 1) + 1 : 0;
}

size_t hslab_comb_count_below(const struct hslab_comb *comb, size_t index)
{
    if (index <= comb->start)
        return 0;
    const size_t distance = index - comb->start;
    const size_t in_whole_blocks = distance / comb->stride * comb->block;
    const size_t in_last_block = hslab_min(distance % comb->stride, comb->block);
    return hslab_min(in_whole_blocks + in_last_block, comb->length);
}

size_t hslab_comb_find(const struct hslab_comb *comb, size_t index)
{
    const size_t k = hslab_comb_count_below(comb, index);
    return k < comb->length && hslab_comb_index(comb, k) == index ? k : HSLAB_NOT_SELECTED;
}

bool hslab_comb_is_solid(const struct hslab_comb *comb)
{
    return comb->stride == comb->block || comb->length <= comb->block;
}

static struct hslab_comb solid_comb(size_t start, size_t length)
{
    return (struct hslab_comb){.start = start, .stride = 1, .block = 1, .length = length};
}

enum hslab_status hslab_select_all(struct hslab_pool *pool,
                                   struct hslab_stored_selection *selection, size_t rank,
                                   const size_t *shape, struct hslab_error *err)
{
    *selection = (struct hslab_stored_selection){.rank = rank};
    if (HSLAB_NEW(pool, selection->axes, rank, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < rank; axis++)
        selection->axes[axis] = solid_comb(0, shape[axis]);
    return HSLAB_OK;
}

static enum hslab_status fail_unusable(struct hslab_error *err)
{
    return hslab_fail(err, "it has a selection that hslab cannot use");
}

static enum hslab_status read_regular(struct hslab_stored_selection *selection, hid_t space,
                                      struct hslab_error *err)
{
    hsize_t start[HSLAB_MAX_RANK];
    hsize_t stride[HSLAB_MAX_RANK];
    hsize_t count[HSLAB_MAX_RANK];
    hsize_t block[HSLAB_MAX_RANK];
    if (H5Sget_regular_hyperslab(space, start, stride, count, block) < 0)
        return fail_unusable(err);

    /* H5S_UNLIMITED, as a count or a block, is SIZE_MAX. */
    for (size_t axis = 0; axis < selection->rank; axis++) {
        if (count[axis] == 1) {
            selection->axes[axis] = solid_comb(start[axis], block[axis]);
            continue;
        }
        if (block[axis] == 0 || stride[axis] < block[axis])
            return fail_unusable(err);
        selection->axes[axis] = (struct hslab_comb){
            .start = start[axis],
            .stride = stride[axis],
            .block = block[axis],
            .length = hslab_saturating_product(count[axis], block[axis]),
        };
    }
    return HSLAB_OK;
}

/* Add a run for each line of the box from low to high, inclusive. */
static enum hslab_status add_runs(struct hslab_pool *pool, struct hslab_stored_selection *selection,
                                  const hsize_t *low, const hsize_t *high, struct hslab_error *err)
{
    const size_t last = selection->rank - 1;
    size_t lines = 1;
    for (size_t axis = 0; axis < last; axis++)
        lines *= high[axis] - low[axis] + 1;

    for (size_t line = 0; line < lines; line++) {
        if (HSLAB_GROW(pool, selection->runs, selection->run_count, err))
            return HSLAB_FAILED;
        struct hslab_selected_run *run = &selection->runs[selection->run_count++];
        run->first[last] = low[last];
        run->length = high[last] - low[last] + 1;
        size_t rest = line;
        for (size_t axis = 0; axis < last; axis++) {
            const size_t extent = high[axis] - low[axis] + 1;
            run->first[axis] = low[axis] + rest % extent;
            rest /= extent;
        }
    }
    return HSLAB_OK;
}

/* C order. Indices beyond the rank are 0. */
static int compare_runs(const void *first, const void *second)
{
    const struct hslab_selected_run *a = first;
    const struct hslab_selected_run *b = second;
    for (size_t axis = 0; axis < HSLAB_MAX_RANK; axis++)
        if (a->first[axis] != b->first[axis])
            return a->first[axis] < b->first[axis] ? -1 : 1;
    return 0;
}

static enum hslab_status read_irregular(struct hslab_pool *pool,
                                        struct hslab_stored_selection *selection, hid_t space,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t rank = selection->rank;
    const hssize_t box_count = H5Sget_select_hyper_nblocks(space);
    hsize_t low[HSLAB_MAX_RANK];
    hsize_t high[HSLAB_MAX_RANK];
    if (box_count <= 0 || H5Sget_select_bounds(space, low, high) < 0)
        return fail_unusable(err);
    for (size_t axis = 0; axis < rank; axis++)
        selection->axes[axis] = solid_comb(low[axis], high[axis] - low[axis] + 1);

    hsize_t *corners;
    if (HSLAB_NEW(&local, corners, (size_t)box_count * 2 * rank, err))
        return HSLAB_FAILED;
    if (H5Sget_select_hyper_blocklist(space, 0, (hsize_t)box_count, corners) < 0)
        return fail_unusable(err);
    for (size_t box = 0; box < (size_t)box_count; box++) {
        const hsize_t *box_low = &corners[box * 2 * rank];
        if (add_runs(pool, selection, box_low, box_low + rank, err))
            return HSLAB_FAILED;
    }

    struct hslab_selected_run *runs = selection->runs;
    qsort(runs, selection->run_count, sizeof *runs, compare_runs);
    for (size_t r = 1; r < selection->run_count; r++)
        runs[r].ordinal = runs[r - 1].ordinal + runs[r - 1].length;
    return HSLAB_OK;
}

enum hslab_status hslab_selection_read(struct hslab_pool *pool,
                                       struct hslab_stored_selection *selection, hid_t space,
                                       struct hslab_error *err)
{
    *selection = (struct hslab_stored_selection){0};
    const H5S_sel_type kind = H5Sget_select_type(space);
    if (kind == H5S_SEL_ALL)
        return HSLAB_OK;
    const int rank = H5Sget_simple_extent_ndims(space);
    if (kind != H5S_SEL_HYPERSLABS || rank < 1 || rank > HSLAB_MAX_RANK)
        return fail_unusable(err);

    selection->rank = (size_t)rank;
    if (HSLAB_NEW(pool, selection->axes, selection->rank, err))
        return HSLAB_FAILED;
    if (H5Sis_regular_hyperslab(space) > 0)
        return read_regular(selection, space, err);
    return read_irregular(pool, selection, space, err);
}

size_t hslab_selection_unlimited_axis(const struct hslab_stored_selection *selection)
{
    for (size_t axis = 0; axis < selection->rank; axis++)
        if (selection->axes[axis].length == SIZE_MAX)
            return axis;
    return HSLAB_NO_AXIS;
}

size_t hslab_selection_size(const struct hslab_stored_selection *selection)
{
    if (selection->runs) {
        const struct hslab_selected_run *last = &selection->runs[selection->run_count - 1];
        return last->ordinal + last->length;
    }
    size_t size = 1;
    for (size_t axis = 0; axis < selection->rank; axis++)
        size = hslab_saturating_product(size, selection->axes[axis].length);
    return size;
}

/* An element that is being looked for among runs. */
struct element {
    const size_t *indices;
    size_t last_axis;
};

static int compare_element_with_run(const void *key, const void *item)
{
    const struct element *element = key;
    const struct hslab_selected_run *run = item;
    for (size_t axis = 0; axis <= element->last_axis; axis++) {
        const size_t extent = axis == element->last_axis ? run->length : 1;
        if (element->indices[axis] < run->first[axis])
            return -1;
        if (element->indices[axis] >= run->first[axis] + extent)
            return 1;
    }
    return 0;
}

static int compare_ordinal_with_run(const void *key, const void *item)
{
    const size_t ordinal = *(const size_t *)key;
    const struct hslab_selected_run *run = item;
    if (ordinal < run->ordinal)
        return -1;
    return ordinal - run->ordinal < run->length ? 0 : 1;
}

size_t hslab_selection_ordinal(const struct hslab_stored_selection *selection,
                               const size_t *indices)
{
    if (selection->runs) {
        const size_t last = selection->rank - 1;
        const struct element key = {.indices = indices, .last_axis = last};
        const struct hslab_selected_run *run = bsearch(&key, selection->runs, selection->run_count,
                                                       sizeof *run, compare_element_with_run);
        return run ? run->ordinal + indices[last] - run->first[last] : HSLAB_NOT_SELECTED;
    }

    size_t ordinal = 0;
    for (size_t axis = 0; axis < selection->rank; axis++) {
        const size_t k = hslab_comb_find(&selection->axes[axis], indices[axis]);
        if (k == HSLAB_NOT_SELECTED)
            return HSLAB_NOT_SELECTED;
        ordinal = ordinal * selection->axes[axis].length + k;
    }
    return ordinal;
}

void hslab_selection_indices(const struct hslab_stored_selection *selection, size_t ordinal,
                             size_t *indices)
{
    if (selection->runs) {
        const struct hslab_selected_run *run = bsearch(
            &ordinal, selection->runs, selection->run_count, sizeof *run, compare_ordinal_with_run);
        HSLAB_ASSUME(run);
        memcpy(indices, run->first, selection->rank * sizeof *indices);
        indices[selection->rank - 1] += ordinal - run->ordinal;
        return;
    }

    for (size_t axis = selection->rank; axis-- > 0;) {
        const struct hslab_comb *comb = &selection->axes[axis];
        indices[axis] = hslab_comb_index(comb, ordinal % comb->length);
        ordinal /= comb->length;
    }
}
