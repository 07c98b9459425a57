/*
 * Carrying arrays through a sort, and replies back, on devices. The host has found each block's
 * order; the values are routed, and are put in that order where they lie.
 */
#include "par/sort.h"

#include "kernel/device/memory.h"
#include "kernel/device/pick.h"
#include "par/blocks/routing.h"

/* Pick the rows of an array in a block's sorted order, which gives their indices of arrival. */
static enum hslab_status pick_in_order(struct hslab_pool *pool, struct hslab_picks *picks,
                                       const struct hslab_array *arrived, const uint32_t *order,
                                       struct hslab_error *err)
{
    size_t *indices;
    if (HSLAB_BULK(pool, indices, arrived->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < arrived->count; i++)
        indices[i] = order[i];

    *picks = (struct hslab_picks){
        .device = arrived->device,
        .count = arrived->count,
        .width = arrived->type.size,
        .array = arrived->data,
    };
    picks->indices =
        hslab_device_upload(pool, picks->device, indices, picks->count, sizeof *indices, err);
    return HSLAB_CHECK_POINTER(picks->indices);
}

/* Make *array like another, with memory of its own on the same device. */
static enum hslab_status allocate_like(struct hslab_pool *pool, struct hslab_array *array,
                                       const struct hslab_array *other, struct hslab_error *err)
{
    *array = *other;
    array->data = hslab_device_alloc(pool, other->device, other->count, other->type.size, err);
    return HSLAB_CHECK_POINTER(array->data);
}

static enum hslab_status put_in_order(struct hslab_pool *pool, const struct hslab_sort *sort,
                                      struct hslab_array *sorted, const struct hslab_array *arrived,
                                      struct hslab_error *err)
{
    const uint32_t *order = sort->order;
    for (size_t i = 0; i < hslab_blocks_held(&sort->buckets); i++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_picks picks;
        if (allocate_like(pool, &sorted[i], &arrived[i], err) ||
            pick_in_order(&local, &picks, &arrived[i], order, err))
            return HSLAB_FAILED;
        hslab_device_gather(sorted[i].data, &picks);
        order += picks.count;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sort_carry_array(struct hslab_pool *pool, struct hslab_sort *sort,
                                         const struct hslab_array *rows, struct hslab_array *sorted,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = sort->buckets.world;
    struct hslab_array *arrived;
    if (hslab_agree(world, HSLAB_NEW(&local, arrived, hslab_blocks_held(&sort->buckets), err), err))
        return HSLAB_FAILED;
    if (hslab_routing_send_array(&local, sort->routing, rows, arrived, err))
        return HSLAB_FAILED;
    return hslab_agree(world, put_in_order(pool, sort, sorted, arrived, err), err);
}

/* Point *unsorted at copies of the answers, in the order in which their rows arrived. */
static enum hslab_status undo_order(struct hslab_pool *pool, const struct hslab_sort *sort,
                                    struct hslab_array **unsorted,
                                    const struct hslab_array *answers, size_t width,
                                    struct hslab_error *err)
{
    const size_t held = hslab_blocks_held(&sort->buckets);
    if (HSLAB_NEW(pool, *unsorted, held, err))
        return HSLAB_FAILED;
    const uint32_t *order = sort->order;
    for (size_t i = 0; i < held; i++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        const size_t block = sort->buckets.local.begin + i;
        struct hslab_picks picks;
        if (hslab_routing_check_answers(sort->routing, block, &answers[i], width, err) ||
            allocate_like(pool, &(*unsorted)[i], &answers[i], err) ||
            pick_in_order(&local, &picks, &(*unsorted)[i], order, err))
            return HSLAB_FAILED;
        hslab_device_scatter(&picks, answers[i].data);
        order += picks.count;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_sort_reply(struct hslab_sort *sort, const struct hslab_array *answers,
                                   const struct hslab_array *replies, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_array *unsorted = NULL;
    const enum hslab_status status =
        undo_order(&local, sort, &unsorted, answers, replies->type.size, err);
    if (hslab_agree(sort->buckets.world, status, err))
        return HSLAB_FAILED;
    return hslab_routing_reply_array(sort->routing, unsorted, replies, NULL, err);
}
