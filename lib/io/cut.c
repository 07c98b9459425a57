#include "io/cut.h"

#include <stdlib.h>

#include "io/stored/strided.h"

/* Larger numbers are clipped to this, which avoids overflow. A slice would clip them anyway. */
#define HUGE_INDEX ((int64_t)1 << 62)

/* One item of an index as it was typed: START:STOP:STEP, or an integer, which is in start. */
struct index_item {
    int64_t start, stop, step;
    bool is_integer;
};

void hslab_cuts_start(struct hslab_cut *cuts, size_t rank, const size_t *shape)
{
    for (size_t axis = 0; axis < rank; axis++)
        cuts[axis] = (struct hslab_cut){.count = shape[axis], .step = 1};
}

/* Parse part i of START:STOP:STEP. If that part is absent or empty, *value keeps its default. */
static bool parse_part(struct hslab_names parts, size_t i, int64_t *value)
{
    if (i >= parts.count)
        return true;
    const char *text = hslab_trim((char *)parts.items[i]);
    if (*text == '\0')
        return true;
    char *end;
    *value = strtoll(text, &end, 10);
    if (*value > HUGE_INDEX)
        *value = HUGE_INDEX;
    if (*value < -HUGE_INDEX)
        *value = -HUGE_INDEX;
    return *end == '\0';
}

/* Parse an item that has been split at its colons, for an axis of the given length. */
static bool parse_item(struct hslab_names parts, int64_t length, struct index_item *item)
{
    *item = (struct index_item){.stop = length, .step = 1, .is_integer = parts.count == 1};
    if (parts.count > 3 || !parse_part(parts, 2, &item->step) || item->step == 0)
        return false;
    if (item->step < 0) {
        item->start = length;
        item->stop = -length - 1;
    }
    return parse_part(parts, 0, &item->start) && parse_part(parts, 1, &item->stop);
}

/*
 * Clip a slice's start or stop to an axis, as Python does. A negative one counts from the end. The
 * result is from 0 to length going forwards, and from -1 to length - 1 going backwards.
 */
static int64_t clip_to_axis(int64_t position, int64_t length, bool backwards)
{
    if (position < 0)
        position += length;
    if (position < 0)
        return backwards ? -1 : 0;
    if (position >= length)
        return backwards ? length - 1 : length;
    return position;
}

/* Apply one item of an index to what a cut already takes. */
static enum hslab_status narrow_axis(struct hslab_pool *pool, struct hslab_cut *cut,
                                     const char *text, struct hslab_error *err)
{
    const int64_t length = (int64_t)cut->count;
    struct hslab_names parts = {0};
    if (hslab_names_split(pool, &parts, text, ':', err))
        return HSLAB_FAILED;
    struct index_item item;
    if (*text == '\0' || !parse_item(parts, length, &item))
        return hslab_misuse(err, "--index needs I or START:STOP:STEP for each axis, not '%s'",
                            text);
    if (item.is_integer && (item.start < -length || item.start >= length))
        return hslab_fail(err, "--index %s is outside an axis of %zu cells", text, cut->count);

    const bool backwards = item.step < 0;
    const int64_t start = clip_to_axis(item.start, length, backwards);
    int64_t count = 1;
    if (!item.is_integer) {
        const int64_t stop = clip_to_axis(item.stop, length, backwards);
        const int64_t distance = backwards ? start - stop : stop - start;
        count = distance > 0 ? (distance - 1) / labs(item.step) + 1 : 0;
    }

    cut->first = count > 0 ? (size_t)((int64_t)cut->first + start * cut->step) : 0;
    cut->step = count > 1 ? cut->step * item.step : 1;
    cut->count = (size_t)count;
    cut->dropped = item.is_integer;
    return HSLAB_OK;
}

enum hslab_status hslab_cuts_narrow(struct hslab_cut *cuts, size_t rank, const char *index,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names items = {0};
    if (hslab_names_split(&local, &items, index, ',', err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < items.count; i++)
        items.items[i] = hslab_trim((char *)items.items[i]);

    size_t kept_axes[HSLAB_MAX_RANK] = {0};
    size_t kept = 0;
    for (size_t axis = 0; axis < rank; axis++)
        if (!cuts[axis].dropped)
            kept_axes[kept++] = axis;

    const size_t ellipsis = HSLAB_INDEX_OF("...", items.items, items.count);
    const size_t given = ellipsis < items.count ? items.count - 1 : items.count;
    if (given > kept)
        return hslab_fail(err, "has %zu dimensions, but --index %s has %zu", kept, index, given);

    for (size_t i = 0; i < items.count; i++) {
        if (i == ellipsis)
            continue;
        /* The items after an ellipsis belong to the last axes. */
        const size_t position = i < ellipsis ? i : kept - (items.count - i);
        if (narrow_axis(&local, &cuts[kept_axes[position]], items.items[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The read_context of a slice. */
struct slice_source {
    struct hslab_dataset *whole;
    struct hslab_cut cuts[HSLAB_MAX_RANK]; /* by axis of the whole */
};

/* The hyperslab of the whole dataset that holds a box of the slice. Its steps all go forwards. */
static struct hslab_hyperslab slab_of_box(const struct slice_source *source, const size_t *start,
                                          const size_t *count)
{
    struct hslab_hyperslab slab = {0};
    size_t slice_axis = 0;
    for (size_t axis = 0; axis < source->whole->rank; axis++) {
        const struct hslab_cut *cut = &source->cuts[axis];
        size_t first = 0;
        size_t n = 1;
        if (!cut->dropped) {
            first = start[slice_axis];
            n = count[slice_axis];
            slice_axis++;
        }
        const size_t step = (size_t)labs(cut->step);
        if (cut->step < 0)
            slab.start[axis] = cut->first - (first + n - 1) * step;
        else
            slab.start[axis] = cut->first + first * step;
        slab.step[axis] = step;
        slab.count[axis] = n;
    }
    return slab;
}

static enum hslab_status read_slice(struct hslab_dataset *slice, const size_t *start,
                                    const size_t *count, void *out, struct hslab_error *err)
{
    const struct slice_source *source = slice->read_context;
    const size_t rank = source->whole->rank;
    const struct hslab_hyperslab slab = slab_of_box(source, start, count);
    if (hslab_dataset_read_slab(source->whole, &slab, out, err))
        return HSLAB_FAILED;

    /* Everything was read forwards, so reverse the axes that the slice takes backwards. */
    size_t item_bytes = slice->type.size;
    for (size_t axis = 0; axis < rank; axis++)
        item_bytes *= slab.count[axis];
    size_t rows = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        item_bytes /= slab.count[axis];
        if (source->cuts[axis].step < 0)
            hslab_reverse_axis(out, rows, slab.count[axis], item_bytes);
        rows *= slab.count[axis];
    }
    return HSLAB_OK;
}

/* Where a slice is in the mapping, if its values lie together there and in order, else NULL. */
static const char *find_mapped_slice(const struct hslab_dataset *whole,
                                     const struct hslab_cut *cuts)
{
    if (!whole->mapped)
        return NULL;
    bool later_axes_must_be_whole = false;
    size_t offset = 0;
    for (size_t axis = 0; axis < whole->rank; axis++) {
        if (cuts[axis].step != 1)
            return NULL;
        if (later_axes_must_be_whole && cuts[axis].count != whole->shape[axis])
            return NULL;
        if (cuts[axis].count > 1)
            later_axes_must_be_whole = true;
        offset = offset * whole->shape[axis] + cuts[axis].first;
    }
    return whole->mapped + offset * whole->type.size;
}

enum hslab_status hslab_dataset_cut(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                    const struct hslab_cut *cuts, struct hslab_error *err)
{
    struct hslab_dataset *whole = *dataset;
    struct slice_source *source;
    struct hslab_dataset *slice;
    if (HSLAB_NEW(pool, source, 1, err) || HSLAB_NEW(pool, slice, 1, err))
        return HSLAB_FAILED;
    source->whole = whole;
    memcpy(source->cuts, cuts, whole->rank * sizeof *cuts);

    *slice = (struct hslab_dataset){
        .file = whole->file,
        .path = whole->path,
        .type = whole->type,
        .meaning = whole->meaning,
        .shape = {1},
        .threads = whole->threads,
        .mapped = find_mapped_slice(whole, cuts),
    };
    for (size_t axis = 0; axis < whole->rank; axis++) {
        if (cuts[axis].dropped)
            continue;
        const size_t step = (size_t)labs(cuts[axis].step);
        slice->chunk[slice->rank] = hslab_ceil_div(whole->chunk[axis], step);
        slice->shape[slice->rank] = cuts[axis].count;
        slice->rank++;
    }
    slice->rank = hslab_max(slice->rank, 1);

    if (slice->mapped) {
        slice->swapped = whole->swapped;
    } else {
        slice->read = read_slice;
        slice->read_context = source;
    }
    *dataset = slice;
    return HSLAB_OK;
}
