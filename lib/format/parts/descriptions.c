#include "format/parts/descriptions.h"

#define FIRST_SLOT_COUNT ((size_t)16)

/* A packed schema, or packed facts. */
struct hslab_description {
    uint64_t hash;
    const char *data; /* NULL in an unused slot */
    size_t bytes;
    bool shared; /* every rank has it */

    struct hslab_table *unpacked;  /* has the schema or the facts, once a table has needed them */
    const struct hslab_file *file; /* of that table */
};

/* The slot that has a hash, or else the unused one in which it belongs. */
static struct hslab_description *find_slot(const struct hslab_descriptions *known, uint64_t hash)
{
    size_t slot = hash % known->slot_count;
    while (known->slots[slot].data && known->slots[slot].hash != hash)
        slot = (slot + 1) % known->slot_count;
    return &known->slots[slot];
}

/* Keep the table at most half full, with one more in it. */
static enum hslab_status make_room(struct hslab_descriptions *known, struct hslab_error *err)
{
    if (2 * (known->count + 1) <= known->slot_count)
        return HSLAB_OK;
    const struct hslab_description *old = known->slots;
    const size_t old_count = known->slot_count;
    const size_t new_count = hslab_max(2 * old_count, FIRST_SLOT_COUNT);
    if (HSLAB_NEW(known->pool, known->slots, new_count, err))
        return HSLAB_FAILED;
    known->slot_count = new_count;
    for (size_t slot = 0; slot < old_count; slot++)
        if (old[slot].data)
            *find_slot(known, old[slot].hash) = old[slot];
    return HSLAB_OK;
}

/* Keep a copy of some bytes, unless they are known already. NULL on failure. */
static struct hslab_description *keep(struct hslab_descriptions *known, const char *data,
                                      size_t bytes, struct hslab_error *err)
{
    if (make_room(known, err))
        return NULL;
    const uint64_t hash = hslab_hash_bytes(0, data, bytes);
    struct hslab_description *slot = find_slot(known, hash);
    if (slot->data)
        return slot;

    char *copy;
    if (HSLAB_NEW(known->pool, copy, bytes, err))
        return NULL;
    memcpy(copy, data, bytes);
    *slot = (struct hslab_description){.hash = hash, .data = copy, .bytes = bytes};
    known->count++;
    return slot;
}

/* Keep what has been packed into known->scratch, pack its hash, and empty it. */
static enum hslab_status pack_hash(struct hslab_descriptions *known, struct hslab_packer *packer,
                                   struct hslab_error *err)
{
    if (hslab_pack_status(&known->scratch, err))
        return HSLAB_FAILED;
    const struct hslab_description *kept =
        keep(known, known->scratch.data, known->scratch.bytes, err);
    if (!kept)
        return HSLAB_FAILED;
    HSLAB_PACK(packer, kept->hash);
    known->scratch.bytes = 0;
    return HSLAB_OK;
}

enum hslab_status hslab_pack_description(struct hslab_descriptions *known,
                                         struct hslab_packer *packer,
                                         const struct hslab_table *table,
                                         const struct hslab_file *file, struct hslab_error *err)
{
    HSLAB_PACK(packer, table->rows);
    known->scratch.pool = known->pool;
    hslab_pack_schema(&known->scratch, table, file);
    if (pack_hash(known, packer, err))
        return HSLAB_FAILED;
    hslab_pack_facts(&known->scratch, &table->facts);
    return pack_hash(known, packer, err);
}

/* Have the ranks that are senders send what is not shared yet. Collective. */
static enum hslab_status send_unshared(struct hslab_descriptions *known,
                                       const struct hslab_world *world, bool is_sender,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    for (size_t slot = 0; is_sender && slot < known->slot_count; slot++) {
        const struct hslab_description *description = &known->slots[slot];
        if (!description->data || description->shared)
            continue;
        HSLAB_PACK(&packer, description->bytes);
        hslab_pack(&packer, description->data, description->bytes);
    }
    struct hslab_unpacker all;
    if (hslab_pack_gather(&local, world, HSLAB_OK, &packer, &all, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    while (all.next < all.end && status == HSLAB_OK) {
        size_t bytes;
        HSLAB_UNPACK(&all, bytes);
        struct hslab_description *description = keep(known, all.next, bytes, err);
        all.next += bytes;
        if (description)
            description->shared = true;
        else
            status = HSLAB_FAILED;
    }
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_share_descriptions(struct hslab_descriptions *known,
                                           const struct hslab_world *world, struct hslab_error *err)
{
    if (world->size == 1)
        return HSLAB_OK;
    /* Rank 0 goes first, which usually leaves the others nothing to send. */
    if (send_unshared(known, world, world->rank == 0, err))
        return HSLAB_FAILED;
    return send_unshared(known, world, true, err);
}

static struct hslab_description *unpack_hash(const struct hslab_descriptions *known,
                                             struct hslab_unpacker *unpacker)
{
    uint64_t hash;
    HSLAB_UNPACK(unpacker, hash);
    return find_slot(known, hash);
}

static struct hslab_unpacker start_unpacking(const struct hslab_description *description)
{
    return (struct hslab_unpacker){.next = description->data,
                                   .end = description->data + description->bytes};
}

static enum hslab_status unpack_schema(struct hslab_pool *pool, struct hslab_description *schema,
                                       struct hslab_file *file, struct hslab_error *err)
{
    struct hslab_unpacker unpacker = start_unpacking(schema);
    if (HSLAB_NEW(pool, schema->unpacked, 1, err))
        return HSLAB_FAILED;
    schema->unpacked->pool = pool;
    schema->file = file;
    return hslab_unpack_schema(&unpacker, schema->unpacked, file, err);
}

static enum hslab_status unpack_facts(struct hslab_pool *pool, struct hslab_description *facts,
                                      struct hslab_error *err)
{
    struct hslab_unpacker unpacker = start_unpacking(facts);
    return HSLAB_NEW(pool, facts->unpacked, 1, err) ||
           hslab_unpack_facts(pool, &unpacker, &facts->unpacked->facts, err);
}

enum hslab_status hslab_unpack_description(struct hslab_descriptions *known,
                                           struct hslab_unpacker *unpacker,
                                           struct hslab_table *table, struct hslab_file *file,
                                           struct hslab_error *err)
{
    size_t rows;
    HSLAB_UNPACK(unpacker, rows);
    struct hslab_description *schema = unpack_hash(known, unpacker);
    struct hslab_description *facts = unpack_hash(known, unpacker);
    if (!schema->unpacked && unpack_schema(known->pool, schema, file, err))
        return HSLAB_FAILED;
    if (!facts->unpacked && unpack_facts(known->pool, facts, err))
        return HSLAB_FAILED;

    struct hslab_table described = *schema->unpacked;
    described.pool = table->pool;
    described.name = table->name;
    described.rows = rows;
    described.facts = facts->unpacked->facts;
    if (described.origin.file == schema->file)
        described.origin.file = file;
    *table = described;
    return HSLAB_OK;
}
