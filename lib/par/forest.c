/*
 * Roots are hooked under lower ones, and paths are then halved until they are flat, as in Shiloach
 * and Vishkin's algorithm. That takes a number of rounds that is logarithmic in a component's size.
 */
#include "par/forest.h"

/* Requests go in batches, since one rank may have the root that all the others ask for. */
#define BATCH ((size_t)1 << 18)

enum request { GET, LOWER, ADD };

enum hslab_status hslab_forest_create(struct hslab_pool *pool, struct hslab_forest *forest,
                                      const struct hslab_world *world, size_t count,
                                      struct hslab_error *err)
{
    struct hslab_forest *f = forest;
    *f = (struct hslab_forest){.pool = pool};
    if (hslab_blocks_create(pool, &f->nodes, world, count, err) ||
        hslab_blocks_create(pool, &f->ranks, world, 1, err) ||
        hslab_routing_create(pool, &f->routing, &f->ranks, err) ||
        hslab_agree(world,
                    HSLAB_BULK(pool, f->parents, count, err) ||
                        HSLAB_BULK(pool, f->owners, BATCH, err) ||
                        HSLAB_BULK(pool, f->outgoing, 2 * BATCH, err),
                    err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        f->parents[i] = f->nodes.local.begin + i;
    return HSLAB_OK;
}

/* A request is a node, which GET replaces by its value; the others have an operand after it. */
static inline void serve(struct hslab_forest *f, enum request kind, uint64_t *values,
                         uint64_t *request)
{
    uint64_t *value = &values[*request - f->nodes.local.begin];
    if (kind == LOWER && *value == *request)
        f->inner[f->inner_count++] = *request - f->nodes.local.begin;
    if (kind == GET)
        *request = *value;
    else
        *value = kind == ADD ? *value + request[1] : hslab_min(*value, request[1]);
}

/* Have the owners serve the requests in f->outgoing, and bring back those of GET. Collective. */
static enum hslab_status ask_owners(struct hslab_forest *f, enum request kind, uint64_t *values,
                                    size_t n, struct hslab_error *err)
{
    const struct hslab_world *world = f->ranks.world;
    const size_t words = kind == GET ? 1 : 2, width = words * sizeof *values;
    if (hslab_routing_plan(f->routing, f->owners, n, err) ||
        hslab_routing_send(f->routing, f->outgoing, width, err) ||
        (kind == GET && hslab_routing_expect(f->routing, width, err)))
        return HSLAB_FAILED;
    const size_t count = hslab_routing_arrivals(f->routing, world->rank);
    if (hslab_agree(world, hslab_reserve(f->pool, &f->incoming, count * width, err), err))
        return HSLAB_FAILED;
    hslab_routing_take(f->routing, world->rank, f->incoming.data);
    for (size_t i = 0; i < count; i++)
        serve(f, kind, values, (uint64_t *)f->incoming.data + i * words);
    if (kind == GET) {
        hslab_routing_answer(f->routing, world->rank, f->incoming.data);
        hslab_routing_reply(f->routing, f->outgoing, NULL);
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status request(struct hslab_forest *f, enum request kind, uint64_t *values,
                                 uint64_t *requests, size_t n, struct hslab_error *err)
{
    const size_t words = kind == GET ? 1 : 2;
    size_t longest = n;
    hslab_all_reduce(f->ranks.world, &longest, 1, HSLAB_MAX);
    for (size_t first = 0; first < longest; first += BATCH) {
        const size_t end = hslab_min(first + BATCH, n);
        size_t count = 0;
        const struct hslab_blocks nodes = f->nodes;
        /* Which requests are local is often random, so the loops over all of them do not branch. */
        for (size_t i = first; f->ranks.count > 1 && i < end; i++) {
            f->outgoing[count * words] = requests[i * words];
            f->outgoing[count * words + words - 1] = requests[i * words + words - 1];
            count += !hslab_blocks_holds(&nodes, requests[i * words]);
        }
        for (size_t k = 0; k < count; k++)
            f->owners[k] = (uint32_t)hslab_blocks_rank_of(&f->nodes, f->outgoing[k * words]);
        if (ask_owners(f, kind, values, count, err))
            return HSLAB_FAILED;
        for (size_t i = first, k = 0; kind == GET && i < end; i++) {
            const size_t place = requests[i] - nodes.local.begin,
                         remote = !hslab_blocks_holds(&nodes, requests[i]);
            const uint64_t *sources[] = {values, f->outgoing};
            requests[i] = sources[remote][place ^ ((place ^ k) & -remote)];
            k += remote;
        }
        for (size_t i = first; kind != GET && i < end; i++)
            if (hslab_blocks_holds(&f->nodes, requests[i * words]))
                serve(f, kind, values, requests + i * words);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_forest_fetch(struct hslab_forest *forest, const uint64_t *values,
                                     uint64_t *nodes, size_t n, struct hslab_error *err)
{
    return request(forest, GET, (uint64_t *)values, nodes, n, err);
}

/* Have the parent of each local node that may be a parent become a root. Collective. */
static enum hslab_status flatten(struct hslab_forest *f, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    uint64_t *above = NULL;
    if (hslab_agree(f->ranks.world, HSLAB_BULK(&local, above, f->inner_count, err), err))
        return HSLAB_FAILED;
    for (size_t changed = 1; changed;) {
        for (size_t i = 0; i < f->inner_count; i++)
            above[i] = f->parents[f->inner[i]];
        if (hslab_forest_fetch(f, f->parents, above, f->inner_count, err))
            return HSLAB_FAILED;
        changed = 0;
        for (size_t i = 0; i < f->inner_count; i++) {
            changed |= above[i] != f->parents[f->inner[i]];
            f->parents[f->inner[i]] = above[i];
        }
        hslab_all_reduce(f->ranks.world, &changed, 1, HSLAB_MAX);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_forest_join(struct hslab_forest *forest, uint64_t (*edges)[2], size_t n,
                                    struct hslab_error *err)
{
    struct hslab_forest *f = forest;
    const size_t held = hslab_blocks_held(&f->nodes);
    /* A node is listed once for each edge that starts at it, or else once, when it is hooked. */
    if (hslab_agree(f->ranks.world, HSLAB_BULK(f->pool, f->inner, held + n, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++)
        if (hslab_blocks_holds(&f->nodes, edges[i][0]) &&
            f->parents[edges[i][0] - f->nodes.local.begin] != edges[i][0])
            f->inner[f->inner_count++] = edges[i][0] - f->nodes.local.begin;
    for (size_t kept = 1; kept;) {
        kept = 0;
        if (flatten(f, err) || hslab_forest_fetch(f, f->parents, (uint64_t *)edges, 2 * n, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            const uint64_t high = hslab_max(edges[i][0], edges[i][1]),
                           low = hslab_min(edges[i][0], edges[i][1]);
            edges[kept][0] = high;
            edges[kept][1] = low;
            kept += high != low;
        }
        n = kept;
        hslab_all_reduce(f->ranks.world, &kept, 1, HSLAB_MAX);
        if (request(f, LOWER, f->parents, (uint64_t *)edges, n, err))
            return HSLAB_FAILED;
    }
    return hslab_forest_fetch(f, f->parents, f->parents, held, err);
}

/* Give each root the number of its nodes. Collective. */
static enum hslab_status measure(struct hslab_forest *f, uint64_t *sizes, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t n = hslab_blocks_held(&f->nodes);
    size_t remote = 0;
    uint64_t(*counts)[2] = NULL;
    for (size_t i = 0; i < n; i++)
        if (hslab_blocks_holds(&f->nodes, f->parents[i]))
            sizes[f->parents[i] - f->nodes.local.begin]++;
        else
            remote++;
    if (hslab_agree(f->ranks.world, HSLAB_BULK(&local, counts, remote, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0, k = 0; i < n; i++)
        if (!hslab_blocks_holds(&f->nodes, f->parents[i])) {
            counts[k][0] = f->parents[i];
            counts[k++][1] = 1;
        }
    return request(f, ADD, sizes, (uint64_t *)counts, remote, err);
}

enum hslab_status hslab_forest_number(struct hslab_forest *forest, size_t least,
                                      const bool *excluded, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->ranks.world;
    const size_t n = hslab_blocks_held(&forest->nodes);
    uint64_t *numbers = NULL;
    size_t next = 0;
    if (hslab_agree(world, HSLAB_BULK(&local, numbers, n, err), err))
        return HSLAB_FAILED;
    memset(numbers, 0, n * sizeof *numbers);
    if (least > 1 && measure(forest, numbers, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++)
        next += numbers[i] =
            !(excluded && excluded[i]) &&
            (least > 1 ? numbers[i] >= least : forest->parents[i] == forest->nodes.local.begin + i);
    hslab_exclusive_scan(world, &next, 1);
    for (size_t i = 0; i < n; i++)
        numbers[i] = numbers[i] ? next++ : UINT64_MAX;
    return hslab_forest_fetch(forest, numbers, forest->parents, n, err);
}
