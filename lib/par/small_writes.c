#include "par/small_writes.h"

#include <stdlib.h>

#define MOST_HELD 4096
#define HELD_BYTES HSLAB_MIB

struct hslab_held_write {
    size_t offset, bytes;
    size_t place; /* in writes->data, and so also in the order of arrival */
};

static int compare_offsets(const void *first, const void *second)
{
    const struct hslab_held_write *a = first;
    const struct hslab_held_write *b = second;
    return hslab_compare_sizes(a->offset, b->offset);
}

static int compare_arrivals(const void *first, const void *second)
{
    const struct hslab_held_write *a = first;
    const struct hslab_held_write *b = second;
    return hslab_compare_sizes(a->place, b->place);
}

/* Of count writes in order of offset, how many from the first leave no gap. *end is their end. */
static size_t count_neighbours(const struct hslab_held_write *held, size_t count, size_t *end)
{
    size_t n = 0;
    *end = held[0].offset;
    while (n < count && held[n].offset <= *end) {
        *end = hslab_max(*end, held[n].offset + held[n].bytes);
        n++;
    }
    return n;
}

enum hslab_status hslab_small_writes_flush(struct hslab_small_writes *writes,
                                           struct hslab_error *err)
{
    struct hslab_held_write *held = writes->held;
    size_t left = writes->count;
    if (left == 0)
        return HSLAB_OK;
    writes->count = 0;
    writes->data_bytes = 0;

    qsort(held, left, sizeof *held, compare_offsets);
    while (left > 0) {
        const size_t start = held[0].offset;
        size_t end;
        const size_t n = count_neighbours(held, left, &end);

        qsort(held, n, sizeof *held, compare_arrivals); /* where two overlap, the later one wins */
        for (size_t i = 0; i < n; i++)
            memcpy(writes->joined + (held[i].offset - start), writes->data + held[i].place,
                   held[i].bytes);
        if (writes->write(writes->context, start, writes->joined, end - start, err))
            return HSLAB_FAILED;
        held += n;
        left -= n;
    }
    return HSLAB_OK;
}

static enum hslab_status make_room(struct hslab_small_writes *writes, size_t bytes,
                                   struct hslab_error *err)
{
    struct hslab_pool *pool = &writes->memory;
    if (!writes->joined)
        return HSLAB_BULK(pool, writes->held, MOST_HELD, err) ||
               HSLAB_BULK(pool, writes->data, HELD_BYTES, err) ||
               HSLAB_BULK(pool, writes->joined, HELD_BYTES, err);
    if (writes->count == MOST_HELD || writes->data_bytes + bytes > HELD_BYTES)
        return hslab_small_writes_flush(writes, err);
    return HSLAB_OK;
}

enum hslab_status hslab_small_writes_add(struct hslab_small_writes *writes, size_t offset,
                                         const void *data, size_t bytes, struct hslab_error *err)
{
    struct hslab_range *span = &writes->span;
    if (bytes == 0)
        return HSLAB_OK;
    if (bytes > HSLAB_SMALL_WRITE) {
        const bool may_overlap = offset < span->end && offset + bytes > span->begin;
        if (may_overlap && hslab_small_writes_flush(writes, err))
            return HSLAB_FAILED;
        return writes->write(writes->context, offset, data, bytes, err);
    }

    if (make_room(writes, bytes, err))
        return HSLAB_FAILED;
    if (writes->count == 0)
        *span = (struct hslab_range){.begin = offset, .end = offset};
    span->begin = hslab_min(span->begin, offset);
    span->end = hslab_max(span->end, offset + bytes);

    writes->held[writes->count++] =
        (struct hslab_held_write){.offset = offset, .bytes = bytes, .place = writes->data_bytes};
    memcpy(writes->data + writes->data_bytes, data, bytes);
    writes->data_bytes += bytes;
    return HSLAB_OK;
}
