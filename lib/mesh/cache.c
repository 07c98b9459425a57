#include "mesh/cache.h"

#include "pipe/paged.h"

#define SLOTS 4096
#define HASH_FACTOR 0x9e3779b97f4a7c15U /* 2^64 over the golden ratio */
#define LEAST_FILE (32 * HSLAB_MIB)
#define ALIGNMENT 64

/* In memory, a block goes in the slot that its number hashes to, in place of any that was there. */
struct slot {
    size_t block;
    void *values; /* NULL if the slot is empty */
};

struct hslab_block_cache {
    struct hslab_pool *pool;
    size_t block_count;

    struct hslab_pool *memory; /* owns the values in the slots */
    size_t memory_bytes;
    size_t slot_count; /* of those in use */
    struct slot slots[SLOTS];

    /* Of costly blocks: which have been made, how many of them, and how many were made again. */
    bool *made;
    size_t first_makes, remakes;
    bool has_dropped;

    /* Once the cache is in files. */
    void **in_files; /* by block: its values, or NULL */
    struct hslab_paged last_file;
    size_t last_file_used, file_bytes;
};

struct hslab_block_cache *hslab_block_cache_new(struct hslab_pool *pool, size_t block_count,
                                                struct hslab_error *err)
{
    struct hslab_block_cache *cache;
    if (HSLAB_NEW(pool, cache, 1, err))
        return NULL;
    cache->pool = pool;
    cache->block_count = block_count;
    cache->slot_count = 1;
    cache->memory = hslab_subpool(pool, err);
    return cache->memory ? cache : NULL;
}

static size_t slot_of(const struct hslab_block_cache *cache, size_t block)
{
    return ((block * HASH_FACTOR) >> 32) % cache->slot_count;
}

void *hslab_block_cache_find(const struct hslab_block_cache *cache, size_t block)
{
    if (cache->in_files)
        return cache->in_files[block];
    const struct slot *slot = &cache->slots[slot_of(cache, block)];
    return slot->block == block ? slot->values : NULL;
}

static void drop_all(struct hslab_block_cache *cache)
{
    hslab_pool_release(cache->memory);
    memset(cache->slots, 0, cache->slot_count * sizeof *cache->slots);
    cache->memory_bytes = 0;
}

/* Count a costly block that is about to be made, and move to files if too many are made again. */
static enum hslab_status count_make(struct hslab_block_cache *cache, size_t block,
                                    struct hslab_error *err)
{
    if (!cache->made && HSLAB_NEW(cache->pool, cache->made, cache->block_count, err))
        return HSLAB_FAILED;
    if (cache->made[block])
        cache->remakes++;
    else
        cache->first_makes++;
    cache->made[block] = true;

    if (!cache->has_dropped || 2 * cache->remakes < cache->first_makes)
        return HSLAB_OK;
    drop_all(cache);
    return HSLAB_NEW(cache->pool, cache->in_files, cache->block_count, err);
}

static enum hslab_status reserve_in_file(struct hslab_block_cache *cache, size_t bytes, void **room,
                                         struct hslab_error *err)
{
    if (bytes > cache->last_file.bytes - cache->last_file_used) {
        /* The files grow, so that there are few. */
        const size_t size = hslab_max(bytes, hslab_max(cache->file_bytes / 4, LEAST_FILE));
        hslab_paged_drop(&cache->last_file);
        cache->last_file_used = 0;
        if (hslab_paged_create(cache->pool, &cache->last_file, size, 0, err))
            return HSLAB_FAILED;
        cache->file_bytes += size;
    }
    *room = (char *)cache->last_file.data + cache->last_file_used;
    cache->last_file_used += bytes;
    return HSLAB_OK;
}

enum hslab_status hslab_block_cache_reserve(struct hslab_block_cache *cache,
                                            struct hslab_block_request request, void **room,
                                            struct hslab_error *err)
{
    const bool may_move = request.costly && request.memory > 0 && !cache->in_files;
    if (may_move && count_make(cache, request.block, err))
        return HSLAB_FAILED;
    if (cache->in_files)
        return reserve_in_file(cache, hslab_ceil_div(request.bytes, ALIGNMENT) * ALIGNMENT, room,
                               err);

    if (request.memory > 0)
        cache->slot_count = SLOTS;
    if (hslab_saturating_sum(cache->memory_bytes, request.bytes) > request.memory) {
        cache->has_dropped = cache->memory_bytes > 0;
        drop_all(cache);
    }
    cache->memory_bytes += request.bytes;
    *room = hslab_alloc_bulk(cache->memory, request.bytes, 1, err);
    return HSLAB_CHECK_POINTER(*room);
}

void hslab_block_cache_add(struct hslab_block_cache *cache, size_t block, void *values)
{
    if (cache->in_files)
        cache->in_files[block] = values;
    else
        cache->slots[slot_of(cache, block)] = (struct slot){.block = block, .values = values};
}
