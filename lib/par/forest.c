/*
 * The method is Shiloach and Vishkin's. In each round, every edge that joins two different trees
 * hooks the higher root under the lower one, and pointer jumping then flattens the trees again. The
 * number of rounds grows as the logarithm of a component's size.
 *
 * A node's parent can be on any rank, so all access to nodes goes through run_requests().
 */
#include "par/forest.h"

#include "base/random.h"
#include "par/threads.h"

/* Requests go in batches of this many, since one rank may have the root that all the others want.
 */
#define BATCH ((size_t)1 << 18)

/*
 * A request acts on one node's entry in an array of values, of which each rank has the part for its
 * own nodes. Its first word is the node. The last two kinds have an operand as a second word.
 */
enum request_kind {
    FETCH, /* replace the request by the value */
    HOOK,  /* lower the value, which is a parent, to the operand if that is less */
    ADD    /* add the operand to the value */
};

#define MOST_REQUEST_WORDS 2

#define RECENT_BITS 10 /* of the hash by which a repeated request is found */

#define STRETCH ((size_t)1 << 18) /* the nodes that a thread takes at a time */

/* A loop over an array of nodes, which threads share by stretches. */
struct sweep {
    const struct hslab_forest *forest;
    size_t count;
    uint64_t *nodes;
    uint64_t *values; /* by local node */

    /* For numbering. */
    size_t least;
    const bool *excluded;
    size_t *numbers; /* by stretch: how many roots get a number, and later the first number */
};

static struct hslab_range stretch_of(const struct sweep *sweep, size_t stretch)
{
    const size_t begin = stretch * STRETCH;
    return (struct hslab_range){.begin = begin, .end = hslab_min(begin + STRETCH, sweep->count)};
}

static enum hslab_status run_sweep(struct sweep *sweep, hslab_task *task, struct hslab_error *err)
{
    const size_t stretches = hslab_ceil_div(sweep->count, STRETCH);
    const size_t threads = stretches > 1 ? hslab_thread_count(sweep->forest->ranks.world) : 1;
    return hslab_parallel_for(threads, stretches, task, sweep, err);
}

static size_t request_words(enum request_kind kind)
{
    return kind == FETCH ? 1 : MOST_REQUEST_WORDS;
}

/* Room for an array of count words that grows as the nodes do. NULL on failure. */
static void *allocate_words(struct hslab_pool *pool, const struct hslab_forest *forest,
                            size_t count, struct hslab_error *err)
{
    const struct hslab_forest_memory *memory = &forest->memory;
    if (!memory->allocate)
        return hslab_alloc_bulk(pool, count, sizeof(uint64_t), err);
    const size_t bytes = hslab_saturating_product(count, sizeof(uint64_t));
    return memory->allocate(pool, bytes, memory->most_in_memory, err);
}

enum hslab_status hslab_forest_create(struct hslab_pool *pool, struct hslab_forest *forest,
                                      const struct hslab_world *world, size_t count,
                                      const struct hslab_forest_memory *memory,
                                      struct hslab_error *err)
{
    *forest = (struct hslab_forest){.pool = pool};
    if (memory)
        forest->memory = *memory;
    if (hslab_blocks_create(pool, &forest->nodes, world, count, err))
        return HSLAB_FAILED;
    if (hslab_blocks_create(pool, &forest->ranks, world, 1, err))
        return HSLAB_FAILED;
    if (hslab_routing_create(pool, &forest->routing, &forest->ranks, err))
        return HSLAB_FAILED;

    forest->parents = allocate_words(pool, forest, count, err);
    const enum hslab_status status =
        HSLAB_CHECK_POINTER(forest->parents) || HSLAB_BULK(pool, forest->owners, BATCH, err) ||
        HSLAB_BULK(pool, forest->merged_into, BATCH, err) ||
        HSLAB_BULK(pool, forest->outgoing, MOST_REQUEST_WORDS * BATCH, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < count; i++)
        forest->parents[i] = forest->nodes.local.begin + i;
    return HSLAB_OK;
}

/* Carry out one request about a local node. */
static inline void serve(struct hslab_forest *forest, enum request_kind kind, uint64_t *values,
                         uint64_t *request)
{
    const uint64_t node = request[0];
    const size_t index = node - forest->nodes.local.begin;
    if (kind == FETCH) {
        request[0] = values[index];
    } else if (kind == ADD) {
        values[index] += request[1];
    } else {
        if (values[index] == node) /* a root until now */
            forest->inner[forest->inner_count++] = index;
        values[index] = hslab_min(values[index], request[1]);
    }
}

/*
 * Copy the requests of a batch that are about other ranks' nodes to forest->outgoing, and
 * return their number.
 */
static size_t select_remote(struct hslab_forest *forest, size_t words, const uint64_t *requests,
                            struct hslab_range batch)
{
    if (forest->ranks.count == 1)
        return 0;

    /*
     * Whether a request is local is often random, so this loop does not branch. It copies every
     * request, but moves on past the copy only if the node is remote.
     */
    const struct hslab_blocks nodes = forest->nodes;
    uint64_t *outgoing = forest->outgoing;
    size_t count = 0;
    for (size_t i = batch.begin; i < batch.end; i++) {
        const uint64_t *request = requests + i * words;
        outgoing[count * words] = request[0];
        outgoing[count * words + words - 1] = request[words - 1];
        count += !hslab_blocks_holds(&nodes, request[0]);
    }
    return count;
}

/*
 * Merge each of n outgoing requests into a recent one about the same node, if there is one. Without
 * that, every member of a giant component would ask the one rank that has its root. Notes the
 * owners of the requests that are left, and returns their number.
 */
static size_t merge_repeats(struct hslab_forest *forest, enum request_kind kind, size_t n)
{
    const size_t words = request_words(kind);
    uint32_t recent[1 << RECENT_BITS] = {0}; /* by hash: the place of a request that is kept */
    size_t kept = 0;
    for (size_t i = 0; i < n; i++) {
        const uint64_t *request = forest->outgoing + i * words;
        uint32_t *place = &recent[hslab_random(0, request[0]) >> (64 - RECENT_BITS)];
        uint64_t *earlier = forest->outgoing + *place * words;
        if (kept == 0 || earlier[0] != request[0]) {
            *place = (uint32_t)kept++;
            forest->owners[*place] = (uint32_t)hslab_blocks_rank_of(&forest->nodes, request[0]);
            forest->outgoing[*place * words] = request[0];
            forest->outgoing[*place * words + words - 1] = request[words - 1];
        } else if (kind == ADD) {
            earlier[1] += request[1];
        } else if (kind == HOOK) {
            earlier[1] = hslab_min(earlier[1], request[1]);
        }
        forest->merged_into[i] = *place;
    }
    return kept;
}

/*
 * Send the n requests in forest->outgoing to their owners, and serve those that come here. Requests
 * to FETCH come back to forest->outgoing as values. Collective.
 */
static enum hslab_status serve_remote(struct hslab_forest *forest, enum request_kind kind,
                                      uint64_t *values, size_t n, struct hslab_error *err)
{
    const struct hslab_world *world = forest->ranks.world;
    struct hslab_routing *routing = forest->routing;
    const size_t words = request_words(kind);
    const size_t width = words * sizeof *values;
    if (hslab_routing_plan(routing, forest->owners, merge_repeats(forest, kind, n), err))
        return HSLAB_FAILED;
    if (hslab_routing_send(routing, forest->outgoing, width, err))
        return HSLAB_FAILED;
    if (kind == FETCH) {
        if (hslab_routing_expect(routing, width, err))
            return HSLAB_FAILED;
    }

    const size_t count = hslab_routing_arrivals(routing, world->rank);
    const enum hslab_status status =
        hslab_reserve(forest->pool, &forest->incoming, count * width, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    uint64_t *incoming = forest->incoming.data;
    hslab_routing_take(routing, world->rank, incoming);
    for (size_t i = 0; i < count; i++)
        serve(forest, kind, values, incoming + i * words);

    if (kind == FETCH) {
        hslab_routing_answer(routing, world->rank, incoming);
        hslab_routing_reply(routing, forest->outgoing, NULL);

        /* No request was merged into a later one, so this overwrites no answer that is needed. */
        for (size_t i = n; i-- > 0;)
            forest->outgoing[i] = forest->outgoing[forest->merged_into[i]];
    }
    return HSLAB_OK;
}

/*
 * Replace each node of a batch by its value: from values if it is local, and otherwise the next of
 * the answers in forest->outgoing. As in select_remote(), the loop does not branch.
 */
static void fill_in_values(const struct hslab_forest *forest, const uint64_t *values,
                           uint64_t *requests, struct hslab_range batch)
{
    const struct hslab_blocks nodes = forest->nodes;
    const uint64_t *const sources[] = {values, forest->outgoing};
    size_t next_answer = 0;
    for (size_t i = batch.begin; i < batch.end; i++) {
        const size_t local_index = requests[i] - nodes.local.begin;
        const size_t is_remote = !hslab_blocks_holds(&nodes, requests[i]);
        /* This is "is_remote ? next_answer : local_index", by a mask. */
        const size_t index = local_index ^ ((local_index ^ next_answer) & -is_remote);
        requests[i] = sources[is_remote][index];
        next_answer += is_remote;
    }
}

/* Carry out the requests of a batch, to HOOK or to ADD, that are about local nodes. */
static void serve_local(struct hslab_forest *forest, enum request_kind kind, uint64_t *values,
                        uint64_t *requests, struct hslab_range batch)
{
    for (size_t i = batch.begin; i < batch.end; i++) {
        uint64_t *request = requests + i * MOST_REQUEST_WORDS;
        if (hslab_blocks_holds(&forest->nodes, request[0]))
            serve(forest, kind, values, request);
    }
}

/* Carry out n requests of one kind, about nodes on any rank. Collective. */
static enum hslab_status run_requests(struct hslab_forest *forest, enum request_kind kind,
                                      uint64_t *values, uint64_t *requests, size_t n,
                                      struct hslab_error *err)
{
    /* A rank that has run out of requests goes on with empty batches, to serve the others. */
    size_t most = n;
    hslab_all_reduce(forest->ranks.world, &most, 1, HSLAB_MAX);
    for (size_t first = 0; first < most; first += BATCH) {
        const struct hslab_range batch = {.begin = hslab_min(first, n),
                                          .end = hslab_min(first + BATCH, n)};
        const size_t remote = select_remote(forest, request_words(kind), requests, batch);
        if (serve_remote(forest, kind, values, remote, err))
            return HSLAB_FAILED;
        if (kind == FETCH)
            fill_in_values(forest, values, requests, batch);
        else
            serve_local(forest, kind, values, requests, batch);
    }
    return HSLAB_OK;
}

/*
 * A task: fetch a stretch of values where one rank has all the nodes. The nodes may be the values
 * themselves, if those that are fetched do not change, so the accesses are atomic.
 */
static enum hslab_status fetch_alone(void *context, size_t stretch, size_t thread,
                                     struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct sweep sweep = *(const struct sweep *)context;
    const struct hslab_range range = stretch_of(&sweep, stretch);
    for (size_t i = range.begin; i < range.end; i++) {
        const uint64_t value = __atomic_load_n(&sweep.values[sweep.nodes[i]], __ATOMIC_RELAXED);
        __atomic_store_n(&sweep.nodes[i], value, __ATOMIC_RELAXED);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_forest_fetch(struct hslab_forest *forest, const uint64_t *values,
                                     uint64_t *nodes, size_t n, struct hslab_error *err)
{
    struct sweep sweep = {
        .forest = forest, .count = n, .nodes = nodes, .values = (uint64_t *)values};
    if (forest->ranks.count == 1)
        return run_sweep(&sweep, fetch_alone, err);
    return run_requests(forest, FETCH, sweep.values, nodes, n, err);
}

/* Replace the parent of each inner node by its grandparent, until it is a root. Collective. */
static enum hslab_status flatten(struct hslab_forest *forest, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->ranks.world;
    const size_t *inner = forest->inner;
    const size_t count = forest->inner_count;
    uint64_t *parents = forest->parents;
    uint64_t *ancestors = NULL;
    const enum hslab_status status = HSLAB_BULK(&local, ancestors, count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    uint64_t changed_bits;
    do {
        for (size_t i = 0; i < count; i++)
            ancestors[i] = parents[inner[i]];
        if (hslab_forest_fetch(forest, parents, ancestors, count, err))
            return HSLAB_FAILED;

        changed_bits = 0;
        for (size_t i = 0; i < count; i++) {
            changed_bits |= ancestors[i] ^ parents[inner[i]];
            parents[inner[i]] = ancestors[i];
        }
        hslab_all_reduce(world, &changed_bits, 1, HSLAB_MAX);
    } while (changed_bits != 0);
    return HSLAB_OK;
}

/* List as inner nodes the first ends of the edges, where they are local and are not roots. */
static void list_inner_nodes(struct hslab_forest *forest, uint64_t (*edges)[2], size_t n)
{
    for (size_t i = 0; i < n; i++) {
        const uint64_t node = edges[i][0];
        if (!hslab_blocks_holds(&forest->nodes, node))
            continue;
        const size_t index = node - forest->nodes.local.begin;
        if (forest->parents[index] != node)
            forest->inner[forest->inner_count++] = index;
    }
}

/*
 * Drop the edges whose ends are the same, and return how many are left. Put the higher end of each
 * first, which makes the edge a request to HOOK that end under the other.
 */
static size_t keep_joining_edges(uint64_t (*edges)[2], size_t n)
{
    size_t kept = 0;
    for (size_t i = 0; i < n; i++) {
        const uint64_t high = hslab_max(edges[i][0], edges[i][1]);
        const uint64_t low = hslab_min(edges[i][0], edges[i][1]);
        edges[kept][0] = high;
        edges[kept][1] = low;
        kept += high != low; /* unpredictable, so not a branch */
    }
    return kept;
}

enum hslab_status hslab_forest_join(struct hslab_forest *forest, uint64_t (*edges)[2], size_t n,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->ranks.world;
    const size_t held = hslab_blocks_held(&forest->nodes);

    /* A node is listed once for each edge that starts at it, or else once, when it is hooked. */
    forest->inner = allocate_words(&local, forest, held + n, err);
    if (hslab_agree(world, HSLAB_CHECK_POINTER(forest->inner), err))
        return HSLAB_FAILED;
    list_inner_nodes(forest, edges, n);

    size_t most_edges_left;
    do {
        /* Replace both ends of each edge by their parents, in trees that have been made flat. */
        if (flatten(forest, err))
            return HSLAB_FAILED;
        if (hslab_forest_fetch(forest, forest->parents, (uint64_t *)edges, 2 * n, err))
            return HSLAB_FAILED;

        n = keep_joining_edges(edges, n);
        most_edges_left = n;
        hslab_all_reduce(world, &most_edges_left, 1, HSLAB_MAX);
        if (run_requests(forest, HOOK, forest->parents, (uint64_t *)edges, n, err))
            return HSLAB_FAILED;
    } while (most_edges_left > 0);

    /* The inner nodes now point at roots, so one more jump takes every other node there too. */
    return hslab_forest_fetch(forest, forest->parents, forest->parents, held, err);
}

/* Add each component's size to its root's entry in sizes, which is by local node. Collective. */
static enum hslab_status count_members(struct hslab_forest *forest, uint64_t *sizes,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_blocks *nodes = &forest->nodes;
    const uint64_t *roots = forest->parents;
    const size_t n = hslab_blocks_held(nodes);
    size_t remote = 0;
    for (size_t i = 0; i < n; i++) {
        if (hslab_blocks_holds(nodes, roots[i]))
            sizes[roots[i] - nodes->local.begin]++;
        else
            remote++;
    }

    /* Each node whose root is on another rank asks that rank to add 1. */
    uint64_t *requests = allocate_words(&local, forest, MOST_REQUEST_WORDS * remote, err);
    if (hslab_agree(nodes->world, HSLAB_CHECK_POINTER(requests), err))
        return HSLAB_FAILED;
    uint64_t *request = requests;
    for (size_t i = 0; i < n; i++) {
        if (hslab_blocks_holds(nodes, roots[i]))
            continue;
        request[0] = roots[i];
        request[1] = 1;
        request += MOST_REQUEST_WORDS;
    }
    return run_requests(forest, ADD, sizes, requests, remote, err);
}

/* A task: set the values of a stretch to 1 for the roots that get a number, and else to 0. */
static enum hslab_status mark_roots(void *context, size_t stretch, size_t thread,
                                    struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct sweep sweep = *(const struct sweep *)context;
    const struct hslab_range range = stretch_of(&sweep, stretch);
    const size_t first_node = sweep.forest->nodes.local.begin;
    size_t marked = 0;
    for (size_t i = range.begin; i < range.end; i++) {
        const bool counts =
            sweep.least > 1 ? sweep.values[i] >= sweep.least : sweep.nodes[i] == first_node + i;
        const bool excluded = sweep.excluded && sweep.excluded[i];
        sweep.values[i] = counts & !excluded;
        marked += sweep.values[i];
    }
    sweep.numbers[stretch] = marked;
    return HSLAB_OK;
}

/* A task: replace the marks of a stretch by numbers, or by -1. They are random, so no branch. */
static enum hslab_status number_roots(void *context, size_t stretch, size_t thread,
                                      struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct sweep sweep = *(const struct sweep *)context;
    const struct hslab_range range = stretch_of(&sweep, stretch);
    size_t next_number = sweep.numbers[stretch];
    for (size_t i = range.begin; i < range.end; i++) {
        const uint64_t mark = sweep.values[i];
        sweep.values[i] = next_number | (mark - 1);
        next_number += mark;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_forest_number(struct hslab_forest *forest, size_t least,
                                      const bool *excluded, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = forest->ranks.world;
    const size_t n = hslab_blocks_held(&forest->nodes);
    const size_t stretches = hslab_ceil_div(n, STRETCH);
    struct sweep sweep = {.forest = forest, .count = n, .nodes = forest->parents};
    sweep.least = least;
    sweep.excluded = excluded;

    /* By local node: first its component's size if it is a root, then a mark, then a number. */
    sweep.values = allocate_words(&local, forest, n, err);
    const enum hslab_status status =
        HSLAB_CHECK_POINTER(sweep.values) || HSLAB_NEW(&local, sweep.numbers, stretches, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (least > 1) {
        memset(sweep.values, 0, n * sizeof *sweep.values);
        if (count_members(forest, sweep.values, err))
            return HSLAB_FAILED;
    }
    if (hslab_agree(world, run_sweep(&sweep, mark_roots, err), err))
        return HSLAB_FAILED;

    size_t next_number = 0;
    for (size_t stretch = 0; stretch < stretches; stretch++)
        next_number += sweep.numbers[stretch];
    hslab_exclusive_scan(world, &next_number, 1);
    for (size_t stretch = 0; stretch < stretches; stretch++) {
        const size_t marked = sweep.numbers[stretch];
        sweep.numbers[stretch] = next_number;
        next_number += marked;
    }
    if (hslab_agree(world, run_sweep(&sweep, number_roots, err), err))
        return HSLAB_FAILED;
    return hslab_forest_fetch(forest, sweep.values, forest->parents, n, err);
}
