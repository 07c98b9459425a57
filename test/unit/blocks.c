/* The public collectives, links, plans and claims, on many blocks, against arithmetic. */
#include <math.h>

#include "check.h"

#define SIDE ((size_t)47) /* of a periodic lattice of unit cubes: over 100,000 blocks */

static struct hslab_world world;
static struct hslab_blocks blocks;
static size_t held;

static size_t cube_at(const double *x)
{
    size_t id = 0;
    for (size_t a = 0; a < 3; a++)
        id = id * SIDE + (size_t)(floor(x[a]) + SIDE) % SIDE;
    return id;
}

static struct hslab_bounds cube(size_t id)
{
    const size_t cell[] = {id / SIDE / SIDE, id / SIDE % SIDE, id % SIDE};
    struct hslab_bounds box;
    for (size_t a = 0; a < 3; a++)
        box.high[a] = (box.low[a] = (double)cell[a]) + 1;
    return box;
}

static void test_collectives(void)
{
    double *values = room(held, sizeof *values), sum = 0, total, least;
    struct hslab_array *mine = room(held, sizeof *mine);
    const struct hslab_array *all;
    for (size_t i = 0; i < held; i++) {
        values[i] = hslab_random_normal(1, blocks.local.begin + i);
        mine[i] = (struct hslab_array){&values[i], (blocks.local.begin + i) % 2, HSLAB_F64, "v"};
    }
    CHECK(!hslab_blocks_gather(&pool, &blocks, mine, &all, &err));
    CHECK(!hslab_blocks_reduce(&blocks, HSLAB_MIN, HSLAB_F64, 1, values, &least, &err));
    CHECK(!hslab_blocks_scan(&blocks, HSLAB_F64, 1, values, &total, &err));
    double lowest = INFINITY;
    for (size_t b = 0; b < blocks.count; b++) {
        const double value = hslab_random_normal(1, b);
        CHECK(b < blocks.local.begin || b >= blocks.local.end ||
              values[b - blocks.local.begin] == sum);
        CHECK(all[b].count == b % 2 && !strcmp(all[b].name, "v") &&
              (b % 2 == 0 || *(double *)all[b].data == value));
        sum += value;
        lowest = fmin(lowest, value);
    }
    CHECK(total == sum && least == lowest);
}

/* Every block sends its id, as two types, to slot k of its k-th neighbour's 26. */
static void test_plan(const struct hslab_neighbours *links)
{
    static size_t slots[27];
    struct hslab_transfer *sends = room(26 * held, sizeof *sends),
                          *receives = room(26 * held, sizeof *receives);
    struct hslab_array *arrays = room(2 * held, sizeof *arrays);
    uint64_t(*wide)[27] = room(held, sizeof *wide);
    float(*narrow)[27] = room(held, sizeof *narrow);
    struct hslab_plan *plan;
    for (size_t k = 0; k < 27; k++)
        slots[k] = k;
    for (size_t i = 0; i < held; i++) {
        narrow[i][26] = (float)(wide[i][26] = blocks.local.begin + i);
        arrays[2 * i] = (struct hslab_array){narrow[i], 27, HSLAB_F32};
        arrays[2 * i + 1] = (struct hslab_array){wide[i], 27, HSLAB_U64};
        for (size_t k = 0; k < 26; k++) {
            sends[26 * i + k] =
                (struct hslab_transfer){wide[i][26], links[i].items[k].block, &slots[26], 1};
            receives[26 * i + k] =
                (struct hslab_transfer){wide[i][26], links[i].items[k].block, &slots[k], 1};
        }
    }
    const struct hslab_transfers out = {sends, 26 * held}, in = {receives, 26 * held};
    CHECK(!hslab_plan_create(&pool, &plan, &blocks, out, in, &err) &&
          !hslab_plan_run(plan, arrays, 2, &err));
    for (size_t k = 0; k < 26 * held; k++)
        CHECK(wide[k / 26][k % 26] == receives[k].other &&
              narrow[k / 26][k % 26] == (float)receives[k].other);

    const bool first = held && !blocks.local.begin;
    if (first)
        arrays->count--;
    CHECK(hslab_plan_run(plan, arrays, 2, &err) &&
          strstr(err.text, "element 26 of block 0, whose array has 26"));
    if (first)
        receives->count++;
    CHECK(hslab_plan_create(&pool, &plan, &blocks, (struct hslab_transfers){sends, 0},
                            (struct hslab_transfers){receives, first}, &err));
    CHECK(strstr(err.text, "block 1 sends 0 elements to block 0, which expects 2"));
    CHECK(hslab_plan_create(&pool, &plan, &blocks, (struct hslab_transfers){sends, first},
                            (struct hslab_transfers){receives, 0}, &err));
    CHECK(strstr(err.text, "block 0 sends 1 elements to block 1, which expects 0"));
}

/*
 * Blocks claim their faces too, those with an id divisible by 7 more strongly, and the last never.
 */
static void claim(void *context, size_t block, const double *points, size_t n, uint32_t *strengths)
{
    const struct hslab_bounds box = cube(block);
    *(size_t *)context += n;
    for (size_t i = 0; i < n; i++) {
        CHECK(points[3 * i] >= box.low[0] && points[3 * i] <= box.high[0]);
        strengths[i] = block + 1 == blocks.count ? 0 : block % 7 ? 1 : 2;
    }
}

static void test_claims(const struct hslab_atlas *atlas)
{
    double(*points)[3] = room(held, sizeof *points);
    uint32_t *destinations = room(held, sizeof *destinations);
    struct hslab_routing *routing;
    size_t asked = 0;
    for (size_t i = 0; i < held; i++) {
        const struct hslab_bounds box = cube(blocks.local.begin + i);
        memcpy(points[i],
               (double[]){i % 100 ? box.low[0] : NAN, box.low[1] + 0.5, box.low[2] + 0.5},
               sizeof *points);
    }
    CHECK(!hslab_routing_create(&pool, &routing, &blocks, &err));
    CHECK(!hslab_routing_claim(routing, atlas, (double *)points, 3, held, claim, &asked,
                               destinations, &err));
    for (size_t i = 0; i < held; i++) {
        const size_t own = blocks.local.begin + i,
                     other = i % 100
                                 ? cube_at((double[]){points[i][0] - 1, points[i][1], points[i][2]})
                                 : own;
        const size_t low = hslab_min(own, other), high = hslab_max(own, other);
        CHECK(destinations[i] == (i % 100 == 0 ? blocks.count
                                  : high % 7 == 0 && low % 7 && high + 1 < blocks.count ? high
                                                                                        : low));
    }
    hslab_all_reduce(&world, &asked, 1, HSLAB_SUM);
    CHECK(asked <= 2 * blocks.count);
}

static void test_sort(void)
{
    int32_t *keys = room(held, sizeof *keys);
    struct hslab_sort *sort;
    for (size_t i = 0; i < held; i++)
        keys[i] = 5000 - (int32_t)((blocks.local.begin + i) / 4);
    CHECK(!hslab_sort_by_key(&pool, &sort, &blocks, &(struct hslab_array){keys, held, HSLAB_I32}, 1,
                             HSLAB_TIES_TOGETHER, &err));
    CHECK(!hslab_sort_carry(sort, keys, sizeof *keys, &err));
    for (size_t b = blocks.local.begin; b < blocks.local.end; b++) {
        const struct hslab_sorted part = hslab_sort_take(sort, b);
        CHECK(part.count <= 8 &&
              (!part.first || !part.count || (blocks.count - part.first) % 4 == 0));
        for (size_t i = 0; i < part.count; i++)
            CHECK(((const int32_t *)part.data)[i] ==
                  5000 - (int32_t)((blocks.count - 1 - part.first - i) / 4));
    }
}

static void test_huge_message(void)
{
    const size_t count = (HSLAB_GIB * 2 + 4096) / 8;
    struct hslab_message message = {
        0, blocks.count - 1, {NULL, world.rank ? 0 : count, HSLAB_U64, "huge"}};
    struct hslab_messages in;
    uint64_t *data = message.array.data = room(message.array.count, 8);
    for (size_t i = 0; i < message.array.count; i += 99991)
        data[count - 1 - i] = i + 1;
    CHECK(
        !hslab_exchange(&pool, &blocks, (struct hslab_messages){&message, !world.rank}, &in, &err));
    in = hslab_messages_for(in, blocks.count - 1);
    CHECK(in.count == (world.rank + 1 == world.size));
    for (size_t i = 0; in.count && i < count; i += 99991)
        CHECK(in.items->array.count == count &&
              ((uint64_t *)in.items->array.data)[count - 1 - i] == i + 1);
}

static void test_lattice(void)
{
    struct hslab_bounds *boxes = room(held, sizeof *boxes);
    struct hslab_atlas *atlas;
    struct hslab_neighbours *links;
    for (size_t i = 0; i < held; i++)
        boxes[i] = cube(blocks.local.begin + i);
    CHECK(!hslab_atlas_create(&pool, &atlas, &blocks, boxes, (double[]){SIDE, SIDE, SIDE}, &err));
    CHECK(!hslab_atlas_link(&pool, atlas, 0.5, &links, &err));
    for (size_t i = 0; i < held; i++) {
        CHECK(links[i].count == 26);
        for (const struct hslab_neighbour *n = links[i].items; n < links[i].items + 26; n++)
            for (size_t a = 0; a < 3; a++)
                CHECK(fabs(cube(n->block).low[a] + n->image[a] * (double)SIDE - boxes[i].low[a]) <=
                          1 &&
                      (n == links[i].items || n[-1].block < n->block));
    }
    test_collectives();
    test_plan(links);
    test_claims(atlas);
    test_sort();
}

int main(int argc, char **argv)
{
    (void)argv;
    CHECK(!hslab_world_start(&world, &err));
    /* With three ranks or more, rank 1 has no blocks. */
    const bool gap = world.size > 2;
    const struct hslab_range share =
        hslab_share(SIDE * SIDE * SIDE, world.rank - (gap && world.rank), world.size - gap);
    held = gap && world.rank == 1 ? 0 : share.end - share.begin;
    CHECK(!hslab_blocks_create(&pool, &blocks, &world, held, &err));
    (argc > 1 ? test_huge_message : test_lattice)();
    hslab_pool_release(&pool);
    hslab_world_stop(&world);
    return 0;
}
