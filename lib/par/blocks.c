#include "par/blocks.h"

#include "kernel/device/memory.h"

enum hslab_status hslab_blocks_create(struct hslab_pool *pool, struct hslab_blocks *blocks,
                                      const struct hslab_world *world, size_t local_count,
                                      struct hslab_error *err)
{
    size_t *starts;
    const enum hslab_status status = HSLAB_NEW(pool, starts, world->size + 1, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* Each rank fills in its own count and leaves the others 0, so a sum gathers them all. */
    starts[world->rank + 1] = local_count;
    hslab_all_reduce(world, starts, world->size + 1, HSLAB_SUM);
    for (size_t rank = 0; rank < world->size; rank++)
        starts[rank + 1] += starts[rank];

    *blocks = (struct hslab_blocks){
        .world = world,
        .count = starts[world->size],
        .local = {.begin = starts[world->rank], .end = starts[world->rank + 1]},
        .starts = starts,
    };
    return HSLAB_OK;
}

enum hslab_status hslab_blocks_create_on(struct hslab_pool *pool, struct hslab_blocks *blocks,
                                         const struct hslab_world *world, size_t local_count,
                                         const hslab_device *devices, struct hslab_error *err)
{
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < local_count && status == HSLAB_OK; i++) {
        if (i == 0 || devices[i] != devices[i - 1])
            status = hslab_device_check(devices[i], err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_blocks_create(pool, blocks, world, local_count, err))
        return HSLAB_FAILED;

    const struct hslab_span mine = {.data = (void *)devices,
                                    .bytes = local_count * sizeof *devices};
    struct hslab_span all;
    if (hslab_all_gather(pool, world, mine, &all, err))
        return HSLAB_FAILED;
    blocks->devices = all.data;
    return HSLAB_OK;
}

/* The first block of a rank: the first whose middle lies in or after its share of the weight. */
static size_t first_block(const size_t *totals, size_t count, size_t rank, size_t ranks)
{
    if (rank == 0)
        return 0;
    if (rank == ranks)
        return count;

    const size_t boundary = hslab_share(totals[count], rank, ranks).begin;
    const size_t block = hslab_find_interval(totals, count + 1, boundary);
    if (block == count)
        return count;

    /* This block lies across the boundary, and goes to the side that has more of its weight. */
    const size_t weight_before = boundary - totals[block];
    const size_t weight_after = totals[block + 1] - boundary;
    return weight_before > weight_after ? block + 1 : block;
}

enum hslab_status hslab_blocks_balance(struct hslab_pool *pool, struct hslab_blocks *blocks,
                                       const struct hslab_world *world, const size_t *totals,
                                       size_t count, struct hslab_error *err)
{
    const size_t begin = first_block(totals, count, world->rank, world->size);
    const size_t end = first_block(totals, count, world->rank + 1, world->size);
    return hslab_blocks_create(pool, blocks, world, end - begin, err);
}

size_t hslab_blocks_rank_of(const struct hslab_blocks *blocks, size_t id)
{
    return hslab_find_interval(blocks->starts, blocks->world->size, id);
}
