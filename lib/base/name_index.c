#include "base/name_index.h"

#define FEWEST_SLOTS ((size_t)8)

/* The constants of the hash function FNV-1a. */
#define HASH_START 0xcbf29ce484222325U
#define HASH_FACTOR 0x100000001b3U

struct hslab_name_slot {
    const char *name; /* NULL if the slot is empty */
    size_t number;
};

/* The slot that has a name, or else the empty one in which it belongs. */
static struct hslab_name_slot *find_slot(const struct hslab_name_index *index, const char *name)
{
    uint64_t hash = HASH_START;
    for (const char *letter = name; *letter; letter++)
        hash = (hash ^ (unsigned char)*letter) * HASH_FACTOR;

    const size_t mask = index->slot_count - 1;
    size_t s = (hash ^ (hash >> 32)) & mask;
    while (index->slots[s].name && strcmp(index->slots[s].name, name) != 0)
        s = (s + 1) & mask;
    return &index->slots[s];
}

static enum hslab_status double_slots(struct hslab_pool *pool, struct hslab_name_index *index,
                                      struct hslab_error *err)
{
    struct hslab_name_index larger = {.count = index->count,
                                      .slot_count = hslab_max(2 * index->slot_count, FEWEST_SLOTS)};
    if (HSLAB_NEW(pool, larger.slots, larger.slot_count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < index->slot_count; s++)
        if (index->slots[s].name)
            *find_slot(&larger, index->slots[s].name) = index->slots[s];
    *index = larger;
    return HSLAB_OK;
}

enum hslab_status hslab_name_index_add(struct hslab_pool *pool, struct hslab_name_index *index,
                                       const char *name, struct hslab_error *err)
{
    if (2 * index->count >= index->slot_count && double_slots(pool, index, err))
        return HSLAB_FAILED;
    struct hslab_name_slot *slot = find_slot(index, name);
    if (!slot->name)
        *slot = (struct hslab_name_slot){.name = name, .number = index->count};
    index->count++;
    return HSLAB_OK;
}

size_t hslab_name_index_find(const struct hslab_name_index *index, const char *name)
{
    if (index->count == 0)
        return HSLAB_NO_NAME;
    const struct hslab_name_slot *slot = find_slot(index, name);
    return slot->name ? slot->number : HSLAB_NO_NAME;
}
