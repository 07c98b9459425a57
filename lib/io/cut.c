/* numpy's basic indexing. */
#include "io/cut.h"

#include <stdlib.h>

void hslab_cuts_start(struct hslab_cut *cuts, size_t rank, const size_t *shape)
{
    for (size_t axis = 0; axis < rank; axis++)
        cuts[axis] = (struct hslab_cut){.count = shape[axis], .step = 1};
}

/* Empty text leaves *value alone. Huge numbers are clipped, as a slice would clip them anyway. */
static bool parse_integer(const char *text, int64_t *value)
{
    const int64_t huge = (int64_t)1 << 62;
    char *end;
    text = hslab_trim((char *)text);
    if (!*text)
        return true;
    *value = strtoll(text, &end, 10);
    *value = *value > huge ? huge : *value < -huge ? -huge : *value;
    return !*end;
}

/* One end of a slice of n items. Going down, -1 is the end before the first item. */
static int64_t resolve(int64_t end, int64_t n, bool down)
{
    end += end < 0 ? n : 0;
    return end < 0 ? -(int64_t)down : end >= n ? n - down : end;
}

static enum hslab_status narrow(struct hslab_pool *pool, struct hslab_cut *cut, const char *text,
                                struct hslab_error *err)
{
    const int64_t n = (int64_t)cut->count;
    struct hslab_names parts = {0};
    int64_t step = 1;
    if (hslab_names_split(pool, &parts, text, ':', err))
        return HSLAB_FAILED;
    const bool stepped = parts.count < 3 || parse_integer(parts.items[2], &step);
    int64_t start = step < 0 ? n : 0, stop = step < 0 ? -n - 1 : n, count = 1;
    if (!*text || parts.count > 3 || !stepped || !step || !parse_integer(parts.items[0], &start) ||
        (parts.count > 1 && !parse_integer(parts.items[1], &stop)))
        return hslab_misuse(err, "--index needs I or START:STOP:STEP for each axis, not '%s'",
                            text);
    if (parts.count == 1 && (start < -n || start >= n))
        return hslab_fail(err, "--index %s is outside an axis of %zu cells", text, cut->count);
    start = resolve(start, n, step < 0);
    if (parts.count > 1) {
        const int64_t length = (resolve(stop, n, step < 0) - start) * (step < 0 ? -1 : 1);
        count = length > 0 ? (length - 1) / labs(step) + 1 : 0;
    }
    cut->first = count ? (size_t)((int64_t)cut->first + start * cut->step) : 0;
    cut->step = count > 1 ? cut->step * step : 1;
    cut->count = (size_t)count;
    cut->dropped = parts.count == 1;
    return HSLAB_OK;
}

enum hslab_status hslab_cuts_narrow(struct hslab_cut *cuts, size_t rank, const char *index,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names parts = {0};
    size_t left[HSLAB_MAX_RANK] = {0}, count = 0;
    if (hslab_names_split(&local, &parts, index, ',', err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < rank; axis++)
        if (!cuts[axis].dropped)
            left[count++] = axis;
    for (size_t i = 0; i < parts.count; i++)
        parts.items[i] = hslab_trim((char *)parts.items[i]);
    const size_t ellipsis = HSLAB_INDEX_OF("...", parts.items, parts.count);
    const size_t given = parts.count - (ellipsis < parts.count);
    if (given > count)
        return hslab_fail(err, "has %zu dimensions, but --index %s has %zu", count, index, given);
    for (size_t i = 0; i < parts.count; i++)
        if (i != ellipsis && narrow(&local, &cuts[left[i < ellipsis ? i : count + i - parts.count]],
                                    parts.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

struct lens {
    struct hslab_dataset *whole;
    struct hslab_cut cuts[HSLAB_MAX_RANK];
};

/* Reverse the order of n items, each of the given bytes, in each of rows rows. */
static void reverse(char *data, size_t rows, size_t n, size_t bytes)
{
    for (; rows--; data += n * bytes)
        for (char *a = data, *b = data + (n - 1) * bytes; a < b; a += bytes, b -= bytes)
            for (size_t i = 0; i < bytes; i++) {
                const char kept = a[i];
                a[i] = b[i];
                b[i] = kept;
            }
}

static enum hslab_status read_cut(struct hslab_dataset *part, const size_t *start,
                                  const size_t *count, void *out, struct hslab_error *err)
{
    const struct lens *lens = part->lens;
    struct hslab_hyperslab slab = {0};
    size_t rows = 1, bytes = part->type.size;
    for (size_t axis = 0, own = 0; axis < lens->whole->rank; axis++) {
        const struct hslab_cut *cut = &lens->cuts[axis];
        const size_t first = cut->dropped ? 0 : start[own], n = cut->dropped ? 1 : count[own++];
        slab.step[axis] = (size_t)labs(cut->step);
        slab.start[axis] = cut->step < 0 ? cut->first - (first + n - 1) * slab.step[axis]
                                         : cut->first + first * slab.step[axis];
        slab.count[axis] = n;
        bytes *= n;
    }
    if (hslab_dataset_read_slab(lens->whole, &slab, out, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < lens->whole->rank; rows *= slab.count[axis++]) {
        bytes /= slab.count[axis];
        if (lens->cuts[axis].step < 0)
            reverse(out, rows, slab.count[axis], bytes);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_dataset_cut(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                    const struct hslab_cut *cuts, struct hslab_error *err)
{
    struct hslab_dataset *whole = *dataset, *part;
    struct lens *lens;
    if (HSLAB_NEW(pool, lens, 1, err) || HSLAB_NEW(pool, part, 1, err))
        return HSLAB_FAILED;
    lens->whole = whole;
    *part = (struct hslab_dataset){whole->file,  whole->path,      whole->type,
                                   .shape = {1}, .read = read_cut, .lens = lens};
    bool contiguous = whole->mapped != NULL, spread = false;
    size_t offset = 0;
    for (size_t axis = 0; axis < whole->rank; axis++) {
        const struct hslab_cut cut = lens->cuts[axis] = cuts[axis];
        contiguous &= cut.step == 1 && (!spread || cut.count == whole->shape[axis]);
        spread |= cut.count > 1;
        offset = offset * whole->shape[axis] + cut.first;
        if (cut.dropped)
            continue;
        part->chunk[part->rank] = hslab_ceil_div(whole->chunk[axis], (size_t)labs(cut.step));
        part->shape[part->rank++] = cut.count;
    }
    part->rank = hslab_max(part->rank, 1);
    if (contiguous) {
        part->mapped = whole->mapped + offset * whole->type.size;
        part->swapped = whole->swapped;
        part->read = NULL;
    }
    *dataset = part;
    return HSLAB_OK;
}
