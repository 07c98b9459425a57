#include "events/index/kinship.h"

#include <stdlib.h>

/* Something of a source, which starts with a key so that it can be sorted. */
struct keyed_source {
    struct hslab_event_key key;
    size_t source;
};

static int compare_keyed_sources(const void *a, const void *b)
{
    const struct keyed_source *first = a;
    const struct keyed_source *second = b;
    const int order = hslab_event_key_compare(&first->key, &second->key);
    if (order != 0 || first->source == second->source)
        return order;
    return first->source < second->source ? -1 : 1;
}

/* Have every rank meet the lowest and highest events that any has met. Collective. */
static enum hslab_status share_ranges(struct hslab_events *events, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_packer packer = {.pool = &local};
    for (size_t s = 0; s < events->source_count; s++) {
        const struct hslab_event_source *source = &events->sources[s];
        const struct keyed_source ends[] = {{source->lowest, s}, {source->highest, s}};
        if (source->has_events)
            HSLAB_PACK(&packer, ends);
    }
    struct hslab_unpacker all;
    if (hslab_pack_gather(&local, events->world, HSLAB_OK, &packer, &all, err))
        return HSLAB_FAILED;
    while (all.next < all.end) {
        struct keyed_source met;
        HSLAB_UNPACK(&all, met);
        hslab_event_source_meet(&events->sources[met.source], &met.key);
    }
    return HSLAB_OK;
}

static enum hslab_status order_sources(struct hslab_kinship *kinship, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_events *events = kinship->events;
    struct keyed_source *order;
    if (HSLAB_NEW(&local, order, events->source_count, err))
        return HSLAB_FAILED;
    for (size_t s = 0; s < events->source_count; s++) {
        const struct hslab_event_source *source = &events->sources[s];
        order[s] =
            (struct keyed_source){source->has_events ? source->lowest : HSLAB_HIGHEST_KEY, s};
    }
    qsort(order, events->source_count, sizeof *order, compare_keyed_sources);

    for (size_t i = 0; i < events->source_count; i++) {
        kinship->sources[order[i].source].place = i;
        if (i == 0 || !events->sources[order[i].source].has_events)
            continue;
        const struct hslab_event_source *before = &events->sources[order[i - 1].source];
        if (hslab_event_key_compare(&before->highest, &order[i].key) >= 0)
            kinship->may_share_events = true;
    }
    return HSLAB_OK;
}

static enum hslab_status read_origins(struct hslab_pool *pool, struct hslab_key_set *origins,
                                      const struct hslab_event_source *source,
                                      struct hslab_error *err)
{
    struct hslab_attribute listed;
    if (!hslab_attributes_find(source->attributes, HSLAB_ORIGINS_ATTRIBUTE, &listed))
        return hslab_key_set_add(pool, origins, &source->lowest, source->has_events ? 1 : 0, err);

    origins->count = listed.count / HSLAB_KEY_PARTS;
    if (HSLAB_NEW(pool, origins->keys, origins->count, err))
        return HSLAB_FAILED;
    memcpy(origins->keys, listed.parts[HSLAB_ATTRIBUTE_NUMBERS],
           origins->count * sizeof *origins->keys);
    hslab_key_set_sort(origins);
    return HSLAB_OK;
}

static enum hslab_status find_origins(struct hslab_kinship *kinship, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct keyed_source *all = NULL;
    size_t count = 0;
    for (size_t s = 0; s < kinship->events->source_count; s++) {
        struct hslab_key_set *own = &kinship->sources[s].origins;
        if (read_origins(kinship->pool, own, &kinship->events->sources[s], err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < own->count; i++) {
            if (HSLAB_GROW(&local, all, count, err))
                return HSLAB_FAILED;
            all[count++] = (struct keyed_source){own->keys[i], s};
        }
    }
    if (count > 0)
        qsort(all, count, sizeof *all, compare_keyed_sources);

    for (size_t i = 0; i < count; i++) {
        if (hslab_key_set_add(kinship->pool, &kinship->origins, &all[i].key, 1, err))
            return HSLAB_FAILED;
        if (i > 0 && hslab_event_key_compare(&all[i - 1].key, &all[i].key) == 0) {
            kinship->sources[all[i - 1].source].has_relatives = true;
            kinship->sources[all[i].source].has_relatives = true;
        }
    }
    return HSLAB_OK;
}

static void hash_products(struct hslab_kinship *kinship)
{
    const struct hslab_events *events = kinship->events;
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        const uint64_t hash = hslab_hash_bytes(0, product->name, strlen(product->name));
        for (size_t i = 0; product->wanted && i < product->part_count; i++) {
            const struct hslab_part *part = &product->parts[i];
            if (part->table->rows > 0)
                kinship->sources[part->source - events->sources].products += hash;
        }
    }
}

enum hslab_status hslab_kinship_start(struct hslab_pool *pool, struct hslab_kinship *kinship,
                                      struct hslab_events *events, struct hslab_error *err)
{
    *kinship = (struct hslab_kinship){.pool = pool, .events = events};
    if (share_ranges(events, err))
        return HSLAB_FAILED;
    const enum hslab_status status = HSLAB_NEW(pool, kinship->sources, events->source_count, err) ||
                                     order_sources(kinship, err) || find_origins(kinship, err);
    if (hslab_agree(events->world, status, err))
        return HSLAB_FAILED;
    hash_products(kinship);
    return HSLAB_OK;
}

static struct hslab_event_key pair_of(size_t a, size_t b)
{
    return (struct hslab_event_key){{(int64_t)hslab_min(a, b), (int64_t)hslab_max(a, b), 0}};
}

enum hslab_status hslab_kinship_share_event(struct hslab_kinship *kinship, size_t a, size_t b,
                                            const struct hslab_event_key *key,
                                            struct hslab_error *err)
{
    const struct hslab_source *operands = kinship->events->operands;
    if (kinship->sources[a].products == kinship->sources[b].products)
        return hslab_fail(err, "event %s is in both %s and %s", hslab_key_text(key).text,
                          operands[hslab_min(a, b)].name, operands[hslab_max(a, b)].name);

    struct hslab_key_set *pairs = &kinship->pairs;
    const struct hslab_event_key pair = pair_of(a, b);
    if (hslab_key_set_has(pairs, &pair, HSLAB_KEY_PARTS))
        return HSLAB_OK;
    if (HSLAB_GROW(kinship->pool, pairs->keys, pairs->count, err))
        return HSLAB_FAILED;
    size_t place = pairs->count++;
    for (; place > 0 && hslab_event_key_compare(&pairs->keys[place - 1], &pair) > 0; place--)
        pairs->keys[place] = pairs->keys[place - 1];
    pairs->keys[place] = pair;
    return HSLAB_OK;
}

enum hslab_status hslab_kinship_finish(struct hslab_kinship *kinship, struct hslab_error *err)
{
    struct hslab_key_set *pairs = &kinship->pairs;
    if (hslab_key_set_gather(kinship->pool, kinship->events->world, pairs, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < pairs->count; i++) {
        for (size_t k = 0; k < 2; k++) {
            struct hslab_kin *kin = &kinship->sources[pairs->keys[i].parts[k]];
            kin->has_relatives = true;
            kin->shares_events = true;
        }
    }
    return HSLAB_OK;
}

enum hslab_relation hslab_kinship_relation(struct hslab_kinship *kinship, size_t a, size_t b)
{
    struct hslab_kin *first = &kinship->sources[a];
    struct hslab_kin *second = &kinship->sources[b];
    if (!first->has_relatives || !second->has_relatives)
        return HSLAB_UNRELATED;
    const struct hslab_event_key pair = pair_of(a, b);
    if (hslab_key_set_has(&kinship->pairs, &pair, HSLAB_KEY_PARTS))
        return HSLAB_SAME_EVENTS;

    size_t common = 0;
    for (size_t i = 0; i < first->origins.count; i++)
        if (hslab_key_set_has(&second->origins, &first->origins.keys[i], HSLAB_KEY_PARTS))
            common++;
    if (common == 0)
        return HSLAB_UNRELATED;
    const bool all = common == first->origins.count && common == second->origins.count;
    return all ? HSLAB_SAME_ORIGINS : HSLAB_SOME_ORIGINS;
}
