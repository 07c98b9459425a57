/*
 * Collectives, messages, routing, sorting and the tree of boxes, on any number of ranks. The data
 * is random, but every rank can work out what the others drew, and so checks its results by brute
 * force.
 */
#include "check.h"
#include "par/links.h"
#include "par/sort.h"

static struct hslab_world world;

static void test_reductions(void)
{
    /* SIZE_MAX would be the smaller of the two if they were compared as signed numbers. */
    const size_t mine = world.rank == 0 ? 5 : SIZE_MAX;
    size_t least = mine;
    size_t greatest = mine;
    hslab_all_reduce(&world, &least, 1, HSLAB_MIN);
    hslab_all_reduce(&world, &greatest, 1, HSLAB_MAX);
    CHECK(least == 5);
    CHECK(greatest == (world.size > 1 ? SIZE_MAX : 5));

    size_t sum_below = world.rank;
    hslab_exclusive_scan(&world, &sum_below, 1);
    CHECK(2 * sum_below == world.rank * (world.rank - 1));
}

/* The upper half of the ranks fail, and all get the error of the lowest of those. */
static void test_agreement(void)
{
    const size_t lowest_failing = (world.size - 1) / 2;
    enum hslab_status status = HSLAB_OK;
    if (world.rank >= lowest_failing)
        status = hslab_fail(&err, "rank %zu", world.rank);
    CHECK(hslab_agree(&world, status, &err) == HSLAB_FAILED);

    char expected[32];
    snprintf(expected, sizeof expected, "rank %zu", lowest_failing);
    CHECK(strcmp(err.text, expected) == 0);
}

/* From 0 to 3 blocks on each rank. */
static struct hslab_blocks random_blocks(uint64_t seed)
{
    const size_t held = hslab_random(seed, world.rank) % 4;
    struct hslab_blocks blocks;
    CHECK(hslab_blocks_create(&pool, &blocks, &world, held, &err) == HSLAB_OK);
    return blocks;
}

/* Set *message to what one block sends to another. Returns false, half the time, for nothing. */
static bool random_message(uint64_t seed, size_t from, size_t to, struct hslab_message *message)
{
    static const char text[] = "0123456789abcdefghijklmnopqrstuvwxyz0123456789abcdef";
    const size_t length = hslab_random(hslab_random(seed, from), to) % 40;
    if (length >= 20)
        return false;
    const struct hslab_array array = {
        .data = (void *)(text + from),
        .count = length,
        .type = HSLAB_RAW(1),
        .name = from % 2 == 1 ? "odd" : NULL,
    };
    *message = (struct hslab_message){.source = from, .destination = to, .array = array};
    return true;
}

static void check_delivery(const struct hslab_blocks *blocks, const struct hslab_message *sent,
                           const struct hslab_message *received)
{
    CHECK(received->source == sent->source && received->destination == sent->destination);
    CHECK(received->array.count == sent->array.count);
    CHECK(memcmp(received->array.data, sent->array.data, sent->array.count) == 0);
    if (sent->array.name)
        CHECK(strcmp(received->array.name, sent->array.name) == 0);
    else
        CHECK(received->array.name == NULL);

    const bool copied = received->array.data != sent->array.data;
    const bool from_other_rank = hslab_blocks_rank_of(blocks, sent->source) != world.rank;
    CHECK(copied == from_other_rank);
}

static void test_exchange(uint64_t seed)
{
    const struct hslab_blocks blocks = random_blocks(seed);
    struct hslab_message message;

    /* Send from the last block first, so that the exchange has to sort the messages. */
    struct hslab_messages out = {0};
    for (size_t i = 0; i < hslab_blocks_held(&blocks); i++) {
        const size_t from = blocks.local.end - 1 - i;
        for (size_t to = 0; to < blocks.count; to++) {
            if (random_message(seed, from, to, &message))
                CHECK(hslab_messages_add(&pool, &out, message, &err) == HSLAB_OK);
        }
    }
    struct hslab_messages in;
    CHECK(hslab_exchange(&pool, &blocks, out, &in, &err) == HSLAB_OK);

    size_t next = 0;
    for (size_t to = blocks.local.begin; to < blocks.local.end; to++) {
        for (size_t from = 0; from < blocks.count; from++) {
            if (!random_message(seed, from, to, &message))
                continue;
            CHECK(next < in.count);
            check_delivery(&blocks, &message, &in.items[next]);
            next++;
        }
    }
    CHECK(next == in.count);
}

static size_t answer_for(size_t id, size_t block)
{
    return 100 * id + block;
}

/* Send ids to random blocks, or to none. Each block answers with a mix of the id and itself. */
static void test_routing(uint64_t seed)
{
    const size_t most_rows = 200;
    const struct hslab_blocks blocks = random_blocks(seed);
    const size_t n = hslab_random(~seed, world.rank) % most_rows;
    size_t *ids = room(n, sizeof *ids);
    uint32_t *destinations = room(n, sizeof *destinations);
    for (size_t i = 0; i < n; i++) {
        ids[i] = 1000 * world.rank + i;
        destinations[i] = (uint32_t)(hslab_random(seed, ids[i]) % (blocks.count + 1));
    }

    struct hslab_routing *routing;
    CHECK(hslab_routing_create(&pool, &routing, &blocks, &err) == HSLAB_OK);
    CHECK(hslab_routing_plan(routing, destinations, n, &err) == HSLAB_OK);
    CHECK(hslab_routing_send(routing, ids, sizeof *ids, &err) == HSLAB_OK);
    CHECK(hslab_routing_expect(routing, sizeof(size_t), &err) == HSLAB_OK);

    size_t *arrived = room(most_rows * world.size, sizeof *arrived);
    for (size_t block = blocks.local.begin; block < blocks.local.end; block++) {
        const size_t count = hslab_routing_arrivals(routing, block);
        hslab_routing_take(routing, block, arrived);
        for (size_t i = 1; i < count; i++)
            CHECK(arrived[i - 1] < arrived[i]);
        for (size_t i = 0; i < count; i++)
            arrived[i] = answer_for(arrived[i], block);
        hslab_routing_answer(routing, block, arrived);
    }

    const size_t missing = SIZE_MAX;
    size_t *answers = room(n, sizeof *answers);
    hslab_routing_reply(routing, answers, &missing);
    for (size_t i = 0; i < n; i++) {
        if (destinations[i] < blocks.count)
            CHECK(answers[i] == answer_for(ids[i], destinations[i]));
        else
            CHECK(answers[i] == missing);
    }
}

/* By the seed, keys are all the same, all different, or one of 64 values. */
static uint64_t key_of(uint64_t seed, size_t row)
{
    if (seed % 3 == 0)
        return UINT64_MAX;
    if (seed % 3 == 1)
        return hslab_random(seed, row);
    return hslab_random(seed, row) >> 58;
}

/* For qsort_r() on row numbers: by key, and then by row. */
static int compare_rows(const void *a, const void *b, void *keys)
{
    const size_t first = *(const size_t *)a;
    const size_t second = *(const size_t *)b;
    const uint64_t *key = keys;
    if (key[first] != key[second])
        return key[first] < key[second] ? -1 : 1;
    if (first != second)
        return first < second ? -1 : 1;
    return 0;
}

static void test_sort(uint64_t seed, size_t total, enum hslab_ties ties)
{
    size_t *rows = room(total, sizeof *rows);
    uint64_t *keys = room(total, sizeof *keys);
    for (size_t i = 0; i < total; i++) {
        rows[i] = i;
        keys[i] = key_of(seed, i);
    }

    const struct hslab_range mine = hslab_my_share(&world, total);
    const size_t n = mine.end - mine.begin;
    struct hslab_sort *sort;
    CHECK(hslab_sort_words(&pool, &sort, &world, keys + mine.begin, 1, n, ties, &err) == HSLAB_OK);
    CHECK(hslab_sort_carry(sort, rows + mine.begin, sizeof *rows, &err) == HSLAB_OK);

    qsort_r(rows, total, sizeof *rows, compare_rows, keys);
    size_t held = 0;
    for (size_t bucket = sort->buckets.local.begin; bucket < sort->buckets.local.end; bucket++) {
        const struct hslab_sorted part = hslab_sort_take(sort, bucket);
        CHECK(part.first + part.count <= total);
        CHECK(memcmp(part.data, rows + part.first, part.count * sizeof *rows) == 0);
        if (ties == HSLAB_TIES_TOGETHER && part.first > 0 && part.count > 0)
            CHECK(keys[rows[part.first - 1]] != keys[rows[part.first]]);
        held += part.count;
    }

    /* With ties spread, no rank has more than one and a half times its share. */
    if (ties == HSLAB_TIES_SPREAD)
        CHECK(held <= 3 * total / (2 * world.size) + 1);
    hslab_all_reduce(&world, &held, 1, HSLAB_SUM);
    CHECK(held == total);
}

/* The corners are small integers, so boxes often touch without overlapping. */
static struct hslab_bounds random_box(uint64_t seed)
{
    struct hslab_bounds box;
    for (size_t axis = 0; axis < 3; axis++) {
        box.low[axis] = (double)(hslab_random(seed, axis) % 12);
        box.high[axis] = box.low[axis] + (double)(1 + hslab_random(seed, 3 + axis) % 6);
    }
    return box;
}

static bool overlap(struct hslab_bounds a, struct hslab_bounds b)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (fmax(a.low[axis], b.low[axis]) >= fmin(a.high[axis], b.high[axis]))
            return false;
    }
    return true;
}

static void test_links(uint64_t seed)
{
    const size_t n = seed * seed;
    struct hslab_link *leaves = room(n, sizeof *leaves);
    for (size_t i = 0; i < n; i++)
        leaves[i] = (struct hslab_link){.bounds = random_box(hslab_random(seed, i)), .id = i};
    struct hslab_links links;
    CHECK(hslab_links_create(&pool, &links, leaves, n, &err) == HSLAB_OK);

    const struct hslab_bounds query = random_box(~seed);
    size_t *times_found = room(n, sizeof *times_found);
    struct hslab_link_search search;
    size_t id;
    hslab_links_search(&search, &links, &query);
    while (hslab_links_next(&search, &id))
        times_found[id]++;

    for (size_t i = 0; i < n; i++) {
        const size_t expected = overlap(random_box(hslab_random(seed, i)), query) ? 1 : 0;
        CHECK(times_found[i] == expected);
    }
}

int main(void)
{
    CHECK(hslab_world_start(&world, &err) == HSLAB_OK);
    test_reductions();
    test_agreement();
    for (uint64_t seed = 0; seed < 24; seed++) {
        test_exchange(seed);
        test_routing(seed);
        test_links(seed);

        /* A large sort for each kind of key and of ties, and then tiny ones, from no rows up. */
        const size_t rows = seed < 6 ? 100000 : seed - 6;
        test_sort(seed, rows, seed % 2 == 1 ? HSLAB_TIES_SPREAD : HSLAB_TIES_TOGETHER);
        hslab_pool_release(&pool);
    }
    hslab_world_stop(&world);
    return 0;
}
