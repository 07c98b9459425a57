#include "table/sort/keyset.h"

#include "base/random.h"

/* The slot that has a key, or else the empty one where it belongs. */
static uint32_t *find(const struct hslab_keyset *set, const uint64_t *key, size_t stride)
{
    const size_t mask = set->slots.bytes / sizeof(uint32_t) - 1;
    uint64_t hash = 0;
    for (size_t w = 0; w < set->words; w++)
        hash = hslab_random(hash, key[w * stride]);
    for (;; hash++) {
        uint32_t *slot = (uint32_t *)set->slots.data + (hash & mask);
        size_t w = 0;
        while (*slot && w < set->words &&
               set->keys[(*slot - 1) * set->words + w] == key[w * stride])
            w++;
        if (!*slot || w == set->words)
            return slot;
    }
}

/* Keep the table at most half full with count keys. */
static enum hslab_status make_room(struct hslab_keyset *set, size_t count, struct hslab_error *err)
{
    size_t bytes = hslab_max(set->slots.bytes, sizeof(uint32_t));
    if (count >= UINT32_MAX)
        return hslab_fail(err, "over %zu distinct keys are too many for one rank", set->count);
    while (bytes < 2 * count * sizeof(uint32_t))
        bytes *= 2;
    if (bytes == set->slots.bytes)
        return HSLAB_OK;
    if (hslab_reserve(set->pool, &set->slots, bytes, err))
        return HSLAB_FAILED;
    memset(set->slots.data, 0, bytes);
    for (size_t i = 0; i < set->count; i++)
        *find(set, set->keys + i * set->words, 1) = (uint32_t)i + 1;
    return HSLAB_OK;
}

enum hslab_status hslab_keyset_number(struct hslab_keyset *set, uint32_t *numbers,
                                      const uint64_t *keys, size_t n, struct hslab_error *err)
{
    if (make_room(set, set->count + n, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        uint32_t *slot = find(set, keys + i, n);
        if (!*slot) {
            if (HSLAB_CHECK_POINTER(set->keys = hslab_grow(set->pool, set->keys, set->count,
                                                           set->words * sizeof *keys, err)))
                return HSLAB_FAILED;
            for (size_t w = 0; w < set->words; w++)
                set->keys[set->count * set->words + w] = keys[w * n + i];
            *slot = (uint32_t)++set->count;
        }
        numbers[i] = *slot - 1;
    }
    return HSLAB_OK;
}
