#include "particle/near/fetch.h"

#include "par/threads.h"

enum hslab_status hslab_fetcher_start(struct hslab_pool *pool, struct hslab_fetcher *fetcher,
                                      const struct hslab_world *world, struct hslab_table *table,
                                      const struct hslab_column *columns, size_t count,
                                      size_t memory, struct hslab_error *err)
{
    const struct hslab_range own = hslab_table_share(world, table);
    *fetcher = (struct hslab_fetcher){.pool = pool, .threads = hslab_thread_count(world)};
    enum hslab_status status = HSLAB_NEW(pool, fetcher->pickers, count, err);
    for (size_t c = 0; c < count && status == HSLAB_OK; c++)
        status = hslab_picker_start(pool, &fetcher->pickers[c], table, &columns[c], own,
                                    memory / count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (hslab_blocks_create(pool, &fetcher->ranks, world, 1, err))
        return HSLAB_FAILED;
    if (hslab_blocks_create(pool, &fetcher->shares, world, own.end - own.begin, err))
        return HSLAB_FAILED;
    return hslab_routing_create(pool, &fetcher->routing, &fetcher->ranks, err);
}

enum hslab_status hslab_fetcher_ask(struct hslab_fetcher *fetcher, const size_t *rows, size_t n,
                                    struct hslab_error *err)
{
    const struct hslab_world *world = fetcher->ranks.world;
    fetcher->wanted = rows;
    fetcher->wanted_count = n;
    if (world->size == 1)
        return HSLAB_OK;

    enum hslab_status status =
        hslab_reserve(fetcher->pool, &fetcher->destinations, n * sizeof(uint32_t), err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    uint32_t *destinations = fetcher->destinations.data;
    for (size_t i = 0; i < n; i++)
        destinations[i] = (uint32_t)hslab_blocks_rank_of(&fetcher->shares, rows[i]);
    if (hslab_routing_plan(fetcher->routing, destinations, n, err))
        return HSLAB_FAILED;
    if (hslab_routing_send(fetcher->routing, rows, sizeof *rows, err))
        return HSLAB_FAILED;

    fetcher->wanted_count = hslab_routing_arrivals(fetcher->routing, world->rank);
    status =
        hslab_reserve(fetcher->pool, &fetcher->arrivals, fetcher->wanted_count * sizeof *rows, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_routing_take(fetcher->routing, world->rank, fetcher->arrivals.data);
    fetcher->wanted = fetcher->arrivals.data;
    return HSLAB_OK;
}

enum hslab_status hslab_fetch(struct hslab_fetcher *fetcher, size_t c, void *out,
                              struct hslab_error *err)
{
    const struct hslab_world *world = fetcher->ranks.world;
    struct hslab_picker *picker = &fetcher->pickers[c];
    const size_t n = fetcher->wanted_count;
    if (world->size == 1)
        return hslab_pick(picker, fetcher->wanted, n, out, fetcher->threads, err);

    const size_t bytes = hslab_column_bytes(&picker->column);
    const enum hslab_status status =
        hslab_reserve(fetcher->pool, &fetcher->answers, n * bytes, err) ||
        hslab_pick(picker, fetcher->wanted, n, fetcher->answers.data, fetcher->threads, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_routing_expect(fetcher->routing, bytes, err))
        return HSLAB_FAILED;
    hslab_routing_answer(fetcher->routing, world->rank, fetcher->answers.data);
    hslab_routing_reply(fetcher->routing, out, NULL);
    return HSLAB_OK;
}
