#include "par/stripes.h"

#include <stdlib.h>

#define STRIPE_BYTES HSLAB_MIB

/* A piece lies within one stripe. It is packed as its range, and then its items. */
struct piece {
    struct hslab_range range;
    const char *items;
};

static size_t stripe_items(const struct hslab_stripes *stripes)
{
    return hslab_ceil_div(STRIPE_BYTES, stripes->item_bytes);
}

size_t hslab_stripes_round(const struct hslab_stripes *stripes)
{
    return stripe_items(stripes) * stripes->world->size;
}

static enum hslab_status start_round(struct hslab_stripes *stripes, struct hslab_error *err)
{
    if (stripes->outgoing)
        return HSLAB_OK;
    if (!stripes->memory)
        stripes->memory = hslab_subpool(stripes->pool, err);
    if (!stripes->memory ||
        HSLAB_NEW(stripes->memory, stripes->outgoing, stripes->world->size, err))
        return HSLAB_FAILED;
    for (size_t rank = 0; rank < stripes->world->size; rank++)
        stripes->outgoing[rank].pool = stripes->memory;
    return HSLAB_OK;
}

enum hslab_status hslab_stripes_add(struct hslab_stripes *stripes, size_t first, size_t n,
                                    const void *items, struct hslab_error *err)
{
    if (stripes->world->size == 1)
        return stripes->write(stripes->context, first, n, items, err);
    if (start_round(stripes, err))
        return HSLAB_FAILED;

    const size_t length = stripe_items(stripes);
    struct hslab_range range = {.end = first};
    while (range.end < first + n) {
        const size_t stripe = range.end / length;
        range.begin = range.end;
        range.end = hslab_min((stripe + 1) * length, first + n);

        struct hslab_packer *packer = &stripes->outgoing[stripe % stripes->world->size];
        HSLAB_PACK(packer, range);
        hslab_pack(packer, (const char *)items + (range.begin - first) * stripes->item_bytes,
                   (range.end - range.begin) * stripes->item_bytes);
        if (hslab_pack_status(packer, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Send the pieces to their ranks. *in is what has come from each rank. Collective. */
static enum hslab_status exchange(struct hslab_pool *pool, struct hslab_span **in,
                                  struct hslab_stripes *stripes, enum hslab_status status,
                                  struct hslab_error *err)
{
    const struct hslab_world *world = stripes->world;
    struct hslab_span *out = NULL;
    size_t *sent = NULL;
    size_t *coming = NULL;
    if (status == HSLAB_OK)
        status = start_round(stripes, err) || HSLAB_NEW(pool, out, world->size, err) ||
                 HSLAB_NEW(pool, *in, world->size, err) ||
                 HSLAB_NEW(pool, sent, world->size, err) ||
                 HSLAB_NEW(pool, coming, world->size, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    for (size_t rank = 0; rank < world->size; rank++) {
        sent[rank] = stripes->outgoing[rank].bytes;
        out[rank] = (struct hslab_span){.data = stripes->outgoing[rank].data, .bytes = sent[rank]};
    }
    hslab_exchange_counts(world, sent, coming);

    (*in)[world->rank] = out[world->rank];
    for (size_t rank = 0; rank < world->size && status == HSLAB_OK; rank++) {
        if (rank == world->rank || coming[rank] == 0)
            continue;
        char *room;
        status = HSLAB_BULK(pool, room, coming[rank], err);
        (*in)[rank] = (struct hslab_span){.data = room, .bytes = coming[rank]};
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_exchange_spans(world, out, *in);
    return HSLAB_OK;
}

/* Append the pieces that one rank has packed. */
static enum hslab_status list_pieces(struct hslab_pool *pool, struct piece **pieces, size_t *count,
                                     struct hslab_span packed, size_t item_bytes,
                                     struct hslab_error *err)
{
    for (size_t done = 0; done < packed.bytes;) {
        if (HSLAB_GROW(pool, *pieces, *count, err))
            return HSLAB_FAILED;
        struct piece *piece = &(*pieces)[(*count)++];
        const char *start = (const char *)packed.data + done;
        memcpy(&piece->range, start, sizeof piece->range);
        piece->items = start + sizeof piece->range;
        done += sizeof piece->range + (piece->range.end - piece->range.begin) * item_bytes;
    }
    return HSLAB_OK;
}

static int compare_pieces(const void *first, const void *second)
{
    const struct piece *a = first;
    const struct piece *b = second;
    return (a->range.begin > b->range.begin) - (a->range.begin < b->range.begin);
}

/* Write the pieces that have come from each rank. Neighbours in a stripe go together. */
static enum hslab_status write_pieces(const struct hslab_stripes *stripes,
                                      const struct hslab_span *in, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t item_bytes = stripes->item_bytes;
    struct piece *pieces = NULL;
    size_t count = 0;
    for (size_t rank = 0; rank < stripes->world->size; rank++)
        if (list_pieces(&local, &pieces, &count, in[rank], item_bytes, err))
            return HSLAB_FAILED;
    if (count == 0)
        return HSLAB_OK;
    qsort(pieces, count, sizeof *pieces, compare_pieces);

    const size_t length = stripe_items(stripes);
    char *joined;
    if (HSLAB_BULK(&local, joined, length * item_bytes, err))
        return HSLAB_FAILED;
    size_t held = 0; /* items in joined */
    for (size_t i = 0; i < count; i++) {
        const struct hslab_range range = pieces[i].range;
        const size_t n = range.end - range.begin;
        memcpy(joined + held * item_bytes, pieces[i].items, n * item_bytes);
        held += n;

        const bool next_adjoins = i + 1 < count && pieces[i + 1].range.begin == range.end;
        if (next_adjoins && range.end % length != 0)
            continue;
        if (stripes->write(stripes->context, range.end - held, held, joined, err))
            return HSLAB_FAILED;
        held = 0;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_stripes_flush(struct hslab_stripes *stripes, enum hslab_status status,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (stripes->world->size == 1)
        return status;
    struct hslab_span *in = NULL;
    if (exchange(&local, &in, stripes, status, err))
        return HSLAB_FAILED;

    status = write_pieces(stripes, in, err);
    hslab_pool_release(stripes->memory);
    stripes->outgoing = NULL;
    return hslab_agree(stripes->world, status, err);
}
