#include "format/parts/links.h"

enum hslab_status hslab_copy_links(struct hslab_file *to, const struct hslab_file *from,
                                   struct hslab_error *err)
{
    for (size_t i = 0; i < from->linked.count; i++)
        if (hslab_file_add_linked(to, from->linked.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Have every rank record the links that any has recorded. Collective. */
static enum hslab_status share_links(const struct hslab_world *world, struct hslab_file *collector,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    for (size_t i = 0; i < collector->linked.count; i++)
        hslab_pack_text(&packer, collector->linked.items[i]);
    struct hslab_unpacker all;
    if (hslab_pack_gather(&local, world, HSLAB_OK, &packer, &all, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    while (all.next < all.end && status == HSLAB_OK)
        status = hslab_file_add_linked(collector, hslab_unpack_text(&all), err);
    return hslab_agree(world, status, err);
}

static uint64_t hash_names(struct hslab_names names)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < names.count; i++)
        hash = hslab_hash_bytes(hash, names.items[i], strlen(names.items[i]));
    return hash;
}

enum hslab_status hslab_gather_links(struct hslab_pool *pool, const struct hslab_world *world,
                                     const struct hslab_source *sources, size_t count,
                                     struct hslab_names *linked, struct hslab_error *err)
{
    /* This file is never opened. It only keeps the names in order, and each once. */
    struct hslab_file *collector = NULL;
    enum hslab_status status = hslab_file_declare(pool, &collector, "", NULL, err);
    for (size_t i = 0; i < count && status == HSLAB_OK; i++)
        status = hslab_copy_links(collector, sources[i].file, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* Where every rank has opened all the sources, they have the same list, and none is sent. */
    const uint64_t hash = hash_names(collector->linked);
    if (!hslab_all_equal(world, hash)) {
        if (share_links(world, collector, err))
            return HSLAB_FAILED;
    }
    *linked = collector->linked;
    return HSLAB_OK;
}
