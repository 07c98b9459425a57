/*
 * Every rank can work out what all the others drew, so each checks its results against brute force.
 */
#include "check.h"
#include "par/links.h"
#include "par/sort.h"

static struct hslab_world world;

static void test_collectives(void)
{
    const size_t last = world.size - 1;
    size_t low = world.rank ? SIZE_MAX : 5, high = low, before = world.rank;
    hslab_all_reduce(&world, &low, 1, HSLAB_MIN);
    hslab_all_reduce(&world, &high, 1, HSLAB_MAX);
    hslab_exclusive_scan(&world, &before, 1);
    CHECK(low == 5 && high == (last ? SIZE_MAX : 5) && 2 * before == world.rank * (world.rank - 1));

    char expected[32];
    snprintf(expected, sizeof expected, "rank %zu", last / 2);
    CHECK(hslab_agree(&world, world.rank >= last / 2 && hslab_fail(&err, "rank %zu", world.rank),
                      &err));
    CHECK(!strcmp(err.text, expected));
}

static struct hslab_blocks some_blocks(uint64_t seed)
{
    struct hslab_blocks blocks;
    CHECK(!hslab_blocks_create(&pool, &blocks, &world, hslab_random(seed, world.rank) % 4, &err));
    return blocks;
}

static size_t letter_length(uint64_t seed, size_t from, size_t to)
{
    return hslab_random(hslab_random(seed, from), to) % 40; /* from 20 up, there is no letter */
}

static void test_exchange(uint64_t seed)
{
    static const char text[] = "0123456789abcdefghijklmnopqrstuvwxyz0123456789abcdef";
    const struct hslab_blocks blocks = some_blocks(seed);
    struct hslab_messages out = {0}, in;
    size_t next = 0;
    for (size_t from = blocks.local.end; from-- > blocks.local.begin;)
        for (size_t to = 0; to < blocks.count; to++)
            if (letter_length(seed, from, to) < 20)
                CHECK(!hslab_messages_add(
                    &pool, &out,
                    (struct hslab_message){from,
                                           to,
                                           {(void *)(text + from), letter_length(seed, from, to),
                                            HSLAB_RAW(1), from % 2 ? "odd" : NULL}},
                    &err));
    CHECK(!hslab_exchange(&pool, &blocks, out, &in, &err));
    for (size_t to = blocks.local.begin; to < blocks.local.end; to++)
        for (size_t from = 0; from < blocks.count; from++) {
            if (letter_length(seed, from, to) >= 20)
                continue;
            CHECK(next < in.count);
            const struct hslab_message m = in.items[next++];
            CHECK(m.source == from && m.destination == to &&
                  m.array.count == letter_length(seed, from, to));
            CHECK(from % 2 ? !strcmp(m.array.name, "odd") : !m.array.name);
            CHECK(!memcmp(m.array.data, text + from, m.array.count));
            CHECK((m.array.data == text + from) ==
                  (hslab_blocks_rank_of(&blocks, from) == world.rank));
        }
    CHECK(next == in.count);
}

static void test_routing(uint64_t seed)
{
    const struct hslab_blocks blocks = some_blocks(seed);
    const size_t n = hslab_random(~seed, world.rank) % 200, missing = SIZE_MAX;
    uint32_t *destinations = room(n, sizeof *destinations);
    size_t *ids = room(n, sizeof *ids), *answers = room(n, sizeof *answers),
           *arrived = room(200 * world.size, sizeof *arrived);
    struct hslab_routing *routing;
    for (size_t i = 0; i < n; i++) {
        ids[i] = 1000 * world.rank + i;
        destinations[i] = (uint32_t)(hslab_random(seed, ids[i]) % (blocks.count + 1));
    }
    CHECK(!hslab_routing_create(&pool, &routing, &blocks, &err) &&
          !hslab_routing_plan(routing, destinations, n, &err));
    CHECK(!hslab_routing_send(routing, ids, sizeof *ids, &err) &&
          !hslab_routing_expect(routing, sizeof *answers, &err));
    for (size_t b = blocks.local.begin; b < blocks.local.end; b++) {
        hslab_routing_take(routing, b, arrived);
        for (size_t i = hslab_routing_arrivals(routing, b); i--;) {
            CHECK(!i || arrived[i - 1] < arrived[i]);
            arrived[i] = 100 * arrived[i] + b;
        }
        hslab_routing_answer(routing, b, arrived);
    }
    hslab_routing_reply(routing, answers, &missing);
    for (size_t i = 0; i < n; i++)
        CHECK(answers[i] ==
              (destinations[i] < blocks.count ? 100 * ids[i] + destinations[i] : missing));
}

static uint64_t key_of(uint64_t seed, size_t row)
{
    return seed % 3 ? hslab_random(seed, row) >> (seed % 3 == 1 ? 0 : 58) : UINT64_MAX;
}

static int by_key(const void *a, const void *b, void *seed)
{
    const size_t i = *(const size_t *)a, j = *(const size_t *)b;
    const uint64_t x = key_of(*(uint64_t *)seed, i), y = key_of(*(uint64_t *)seed, j);
    return x != y ? (x > y) - (x < y) : (i > j) - (i < j);
}

static void test_sort(uint64_t seed, size_t total, enum hslab_ties ties)
{
    const struct hslab_range mine = hslab_my_share(&world, total);
    size_t *rows = room(total, sizeof *rows), held = 0;
    uint64_t *keys = room(total, sizeof *keys);
    struct hslab_sort *sort;
    for (size_t i = 0; i < total; i++)
        keys[i] = key_of(seed, rows[i] = i);
    CHECK(!hslab_sort_words(&pool, &sort, &world, keys + mine.begin, 1, mine.end - mine.begin, ties,
                            &err));
    CHECK(!hslab_sort_carry(sort, rows + mine.begin, sizeof *rows, &err));
    qsort_r(rows, total, sizeof *rows, by_key, &seed);
    for (size_t b = sort->buckets.local.begin; b < sort->buckets.local.end; b++) {
        const struct hslab_sorted part = hslab_sort_take(sort, b);
        CHECK(part.first + part.count <= total &&
              !memcmp(part.data, rows + part.first, part.count * sizeof *rows));
        if (ties == HSLAB_TIES_TOGETHER && part.first && part.count)
            CHECK(keys[rows[part.first - 1]] != keys[rows[part.first]]);
        held += part.count;
    }
    CHECK(ties == HSLAB_TIES_TOGETHER || held <= 3 * total / (2 * world.size) + 1);
    hslab_all_reduce(&world, &held, 1, HSLAB_SUM);
    CHECK(held == total);
}

static struct hslab_bounds some_box(uint64_t seed)
{
    struct hslab_bounds box;
    for (size_t axis = 0; axis < 3; axis++) {
        box.low[axis] = (double)(hslab_random(seed, axis) % 12);
        box.high[axis] = box.low[axis] + (double)(1 + hslab_random(seed, 3 + axis) % 6);
    }
    return box;
}

static void test_links(uint64_t seed)
{
    const size_t n = seed * seed;
    const struct hslab_bounds query = some_box(~seed);
    struct hslab_link *leaves = room(n, sizeof *leaves);
    size_t *found = room(n, sizeof *found), id;
    struct hslab_link_search search;
    struct hslab_links links;
    for (size_t i = 0; i < n; i++)
        leaves[i] = (struct hslab_link){some_box(hslab_random(seed, i)), i};
    CHECK(!hslab_links_create(&pool, &links, leaves, n, &err));
    for (hslab_links_search(&search, &links, &query); hslab_links_next(&search, &id);)
        found[id]++;
    for (size_t i = 0; i < n; i++) {
        const struct hslab_bounds box = some_box(hslab_random(seed, i));
        size_t overlaps = 1;
        for (size_t axis = 0; axis < 3; axis++)
            overlaps &=
                fmax(box.low[axis], query.low[axis]) < fmin(box.high[axis], query.high[axis]);
        CHECK(found[i] == overlaps);
    }
}

int main(void)
{
    CHECK(!hslab_world_start(&world, &err));
    test_collectives();
    for (uint64_t seed = 0; seed < 24; seed++) {
        test_exchange(seed);
        test_routing(seed);
        test_links(seed);
        test_sort(seed, seed < 6 ? 100000 : seed - 6,
                  seed % 2 ? HSLAB_TIES_SPREAD : HSLAB_TIES_TOGETHER);
        hslab_pool_release(&pool);
    }
    hslab_world_stop(&world);
    return 0;
}
