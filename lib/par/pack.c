#include "par/pack.h"

#include "base/random.h"

#define FIRST_CAPACITY ((size_t)1024)

static void make_room(struct hslab_packer *packer, size_t bytes)
{
    struct hslab_error ignored;
    const size_t capacity = hslab_max(2 * (packer->bytes + bytes), FIRST_CAPACITY);
    char *data;
    if (HSLAB_NEW(packer->pool, data, capacity, &ignored)) {
        packer->failed = true;
        return;
    }
    if (packer->bytes > 0)
        memcpy(data, packer->data, packer->bytes);
    packer->data = data;
    packer->capacity = capacity;
}

void hslab_pack(struct hslab_packer *packer, const void *data, size_t bytes)
{
    if (!packer->failed && bytes > packer->capacity - packer->bytes)
        make_room(packer, bytes);
    if (packer->failed || bytes == 0)
        return;
    memcpy(packer->data + packer->bytes, data, bytes);
    packer->bytes += bytes;
}

void hslab_unpack(struct hslab_unpacker *unpacker, void *data, size_t bytes)
{
    memcpy(data, unpacker->next, bytes);
    unpacker->next += bytes;
}

void hslab_pack_text(struct hslab_packer *packer, const char *text)
{
    const bool present = text != NULL;
    HSLAB_PACK(packer, present);
    if (present)
        hslab_pack(packer, text, strlen(text) + 1);
}

const char *hslab_unpack_text(struct hslab_unpacker *unpacker)
{
    bool present;
    HSLAB_UNPACK(unpacker, present);
    if (!present)
        return NULL;
    const char *text = unpacker->next;
    unpacker->next += strlen(text) + 1;
    return text;
}

void hslab_pack_names(struct hslab_packer *packer, struct hslab_names names)
{
    HSLAB_PACK(packer, names.count);
    for (size_t i = 0; i < names.count; i++)
        hslab_pack_text(packer, names.items[i]);
}

enum hslab_status hslab_unpack_names(struct hslab_pool *pool, struct hslab_unpacker *unpacker,
                                     struct hslab_names *names, struct hslab_error *err)
{
    size_t count;
    HSLAB_UNPACK(unpacker, count);
    for (size_t i = 0; i < count; i++)
        if (hslab_names_add(pool, names, hslab_unpack_text(unpacker), err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_pack_status(const struct hslab_packer *packer, struct hslab_error *err)
{
    if (packer->failed)
        return hslab_fail(err, "out of memory");
    return HSLAB_OK;
}

enum hslab_status hslab_pack_gather(struct hslab_pool *pool, const struct hslab_world *world,
                                    enum hslab_status status, const struct hslab_packer *packer,
                                    struct hslab_unpacker *all, struct hslab_error *err)
{
    if (status == HSLAB_OK)
        status = hslab_pack_status(packer, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const struct hslab_span mine = {.data = packer->data, .bytes = packer->bytes};
    struct hslab_span joined;
    if (hslab_all_gather(pool, world, mine, &joined, err))
        return HSLAB_FAILED;
    all->next = joined.data;
    all->end = all->next + joined.bytes;
    return HSLAB_OK;
}

uint64_t hslab_hash_bytes(uint64_t seed, const void *data, size_t bytes)
{
    uint64_t hash = hslab_random(seed, bytes);
    for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + done, hslab_min(bytes - done, sizeof word));
        hash = hslab_random(hash, word);
    }
    return hash;
}
