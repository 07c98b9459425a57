#include "par/blocks.h"

enum hslab_status hslab_blocks_create(struct hslab_pool *pool, struct hslab_blocks *blocks,
                                      const struct hslab_world *world, size_t local_count,
                                      struct hslab_error *err)
{
    size_t *starts;
    if (hslab_agree(world, HSLAB_NEW(pool, starts, world->size + 1, err), err))
        return HSLAB_FAILED;
    starts[world->rank + 1] = local_count;
    hslab_all_reduce(world, starts, world->size + 1, HSLAB_SUM);
    for (size_t r = 0; r < world->size; r++)
        starts[r + 1] += starts[r];
    *blocks = (struct hslab_blocks){
        world, starts[world->size], {starts[world->rank], starts[world->rank + 1]}, starts};
    return HSLAB_OK;
}

/* The first block whose middle lies in or after a rank's share of the weight. */
static size_t first_block(const size_t *totals, size_t count, size_t rank, size_t ranks)
{
    if (rank == 0 || rank == ranks)
        return rank ? count : 0;
    const size_t weight = hslab_share(totals[count], rank, ranks).begin;
    const size_t b = hslab_find_interval(totals, count + 1, weight);
    return b < count && weight - totals[b] > totals[b + 1] - weight ? b + 1 : b;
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
