#include "io/stored/cache.h"

#define USUAL_LIMIT HSLAB_GIB
#define LEAST_LIMIT (32 * HSLAB_MIB)
#define FIRST_SPARE (256 * HSLAB_KIB)
#define MOST_SPARE (256 * HSLAB_MIB)
#define MOST_SLOTS 16381 /* a prime, so that chunks a power of two apart get different slots */

/* The place of the chunks whose numbers leave one remainder. It remembers the last of them. */
struct slot {
    struct hslab_shelf *shelf; /* NULL until the slot is first used */
    size_t chunk;
    char *elements; /* NULL unless the slot is in a queue */
    struct hslab_pool memory;
    struct queue *queue;
    struct slot *older, *newer;
};

/* Slots in the order in which they were last read. */
struct queue {
    struct slot *oldest, *newest;
    size_t bytes;
};

struct hslab_shelf {
    size_t chunk_bytes;
    size_t slot_count;
    struct slot *slots; /* NULL until the first chunk is decoded */
    struct hslab_pool memory;
    const struct slot *current; /* the one that was read last */
    bool is_reread;             /* some chunk has been decoded twice */
    bool keeps_current;         /* it has lost its current chunk, and then needed it */
};

/*
 * The cache is process-wide so that its limit holds for all datasets together; a wide table has one
 * for each column. Chunks go with their dataset's pool, so nothing is left between jobs.
 */
static struct {
    struct queue unfinished, finished;
    size_t limit;
    size_t earned_spare; /* the bytes of chunks that were decoded again */
    size_t shelf_count;
} cache = {.limit = USUAL_LIMIT};

void hslab_chunk_cache_allow(size_t bytes)
{
    cache.limit = bytes == 0 ? USUAL_LIMIT : hslab_max(bytes, LEAST_LIMIT);
}

static void join_queue(struct queue *queue, struct slot *slot)
{
    slot->queue = queue;
    slot->older = queue->newest;
    slot->newer = NULL;
    if (queue->newest)
        queue->newest->newer = slot;
    else
        queue->oldest = slot;
    queue->newest = slot;
    queue->bytes += slot->shelf->chunk_bytes;
}

static void leave_queue(struct slot *slot)
{
    HSLAB_ASSUME(slot->shelf);
    struct queue *queue = slot->queue;
    if (slot->older)
        slot->older->newer = slot->newer;
    else
        queue->oldest = slot->newer;
    if (slot->newer)
        slot->newer->older = slot->older;
    else
        queue->newest = slot->older;
    queue->bytes -= slot->shelf->chunk_bytes;
}

static void evict(struct slot *slot)
{
    if (!slot->elements)
        return;
    leave_queue(slot);
    hslab_pool_release(&slot->memory);
    slot->elements = NULL;
}

static void release_shelf(void *object)
{
    struct hslab_shelf *shelf = object;
    for (size_t i = 0; shelf->slots && i < shelf->slot_count; i++)
        evict(&shelf->slots[i]);
    hslab_pool_release(&shelf->memory);
    cache.shelf_count--;
    if (cache.shelf_count == 0)
        cache.earned_spare = 0;
}

struct hslab_shelf *hslab_shelf_new(struct hslab_pool *pool, size_t chunk_count, size_t chunk_bytes,
                                    struct hslab_error *err)
{
    struct hslab_shelf *shelf;
    if (HSLAB_NEW(pool, shelf, 1, err))
        return NULL;
    shelf->chunk_bytes = chunk_bytes;
    shelf->slot_count = hslab_min(hslab_max(chunk_count, 1), MOST_SLOTS);
    cache.shelf_count++;
    return hslab_defer(pool, release_shelf, shelf, err) ? NULL : shelf;
}

static struct slot *slot_of(const struct hslab_shelf *shelf, size_t chunk)
{
    return &shelf->slots[chunk % shelf->slot_count];
}

char *hslab_shelf_find(const struct hslab_shelf *shelf, size_t chunk)
{
    if (!shelf->slots)
        return NULL;
    const struct slot *slot = slot_of(shelf, chunk);
    return slot->chunk == chunk ? slot->elements : NULL;
}

static bool exceeds_limit(size_t further_bytes)
{
    return cache.unfinished.bytes + cache.finished.bytes + further_bytes > cache.limit;
}

/* Evict a chunk. If its memory would suit a slot that has none, that gets it. */
static void evict_for(struct slot *slot, struct slot *heir)
{
    if (!heir->elements && slot->shelf->chunk_bytes == heir->shelf->chunk_bytes) {
        heir->elements = slot->elements;
        heir->memory = slot->memory;
        slot->memory = (struct hslab_pool){0};
    }
    evict(slot);
}

static void make_room(struct slot *heir)
{
    const size_t bytes = heir->shelf->chunk_bytes;

    /* A batch of rows may span two chunks of each column, and be read once for each component. */
    const size_t spare = hslab_min(FIRST_SPARE + cache.earned_spare, MOST_SPARE);
    const size_t most_finished = hslab_max(spare, cache.unfinished.bytes + bytes);
    while (cache.finished.oldest && (cache.finished.bytes > most_finished || exceeds_limit(bytes)))
        evict_for(cache.finished.oldest, heir);

    struct slot *slot = cache.unfinished.oldest;
    while (slot && exceeds_limit(bytes)) {
        struct slot *next = slot->newer;
        if (!slot->shelf->keeps_current || slot->shelf->current != slot)
            evict_for(slot, heir);
        slot = next;
    }
}

enum hslab_status hslab_shelf_admit(struct hslab_shelf *shelf, size_t chunk, bool optional,
                                    char **room, struct hslab_error *err)
{
    if (!shelf->slots && HSLAB_NEW(&shelf->memory, shelf->slots, shelf->slot_count, err))
        return HSLAB_FAILED;
    struct slot *slot = slot_of(shelf, chunk);
    if (slot->shelf && slot->chunk == chunk) {
        shelf->is_reread = true;
        cache.earned_spare += shelf->chunk_bytes;
        if (shelf->current == slot)
            shelf->keeps_current = true;
    }
    evict(slot);
    *slot = (struct slot){.shelf = shelf, .chunk = chunk};

    *room = NULL;
    if (optional && (!shelf->is_reread || shelf->chunk_bytes > cache.limit))
        return HSLAB_OK;
    make_room(slot);
    if (!slot->elements && HSLAB_BULK(&slot->memory, slot->elements, shelf->chunk_bytes, err))
        return HSLAB_FAILED;
    join_queue(&cache.unfinished, slot);
    *room = slot->elements;
    return HSLAB_OK;
}

void hslab_shelf_discard(struct hslab_shelf *shelf, size_t chunk)
{
    evict(slot_of(shelf, chunk));
}

void hslab_shelf_touch(struct hslab_shelf *shelf, size_t chunk, bool finished)
{
    struct slot *slot = slot_of(shelf, chunk);
    leave_queue(slot);
    join_queue(finished ? &cache.finished : &cache.unfinished, slot);
    shelf->current = slot;
}
