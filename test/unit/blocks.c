/*
 * The public collectives, links, plans, claims and sort, on over 100,000 blocks. The blocks are the
 * unit cubes of a periodic lattice, so arithmetic gives the right answers. With any argument, the
 * program tests a message of over 2 GiB instead.
 */
#include <math.h>

#include "check.h"

#define SIDE ((size_t)47)       /* cubes along each axis */
#define NEIGHBOURS ((size_t)26) /* of each cube */

static struct hslab_world world;
static struct hslab_blocks blocks;
static size_t held; /* blocks on this rank */

/* The block that contains a position, which may lie up to a period below the lattice. */
static size_t cube_at(const double *position)
{
    size_t id = 0;
    for (size_t axis = 0; axis < 3; axis++)
        id = id * SIDE + (size_t)(floor(position[axis]) + SIDE) % SIDE;
    return id;
}

static struct hslab_bounds box_of(size_t id)
{
    const size_t cell[] = {id / SIDE / SIDE, id / SIDE % SIDE, id % SIDE};
    struct hslab_bounds box;
    for (size_t axis = 0; axis < 3; axis++) {
        box.low[axis] = (double)cell[axis];
        box.high[axis] = box.low[axis] + 1;
    }
    return box;
}

/* Each block has one random value, and gives it to the gather only if the block's id is odd. */
static void test_collectives(void)
{
    double *values = room(held, sizeof *values);
    struct hslab_array *mine = room(held, sizeof *mine);
    for (size_t i = 0; i < held; i++) {
        const size_t block = blocks.local.begin + i;
        values[i] = hslab_random_normal(1, block);
        mine[i] = (struct hslab_array){
            .data = &values[i],
            .count = block % 2,
            .type = HSLAB_F64,
            .name = "v",
        };
    }

    const struct hslab_array *all;
    double least, total;
    CHECK(hslab_blocks_gather(&pool, &blocks, mine, &all, &err) == HSLAB_OK);
    CHECK(hslab_blocks_reduce(&blocks, HSLAB_MIN, HSLAB_F64, 1, values, &least, &err) == HSLAB_OK);
    CHECK(hslab_blocks_scan(&blocks, HSLAB_F64, 1, values, &total, &err) == HSLAB_OK);

    double sum_so_far = 0;
    double least_so_far = INFINITY;
    for (size_t block = 0; block < blocks.count; block++) {
        const double value = hslab_random_normal(1, block);
        if (hslab_blocks_holds(&blocks, block))
            CHECK(values[block - blocks.local.begin] == sum_so_far);
        CHECK(all[block].count == block % 2);
        CHECK(strcmp(all[block].name, "v") == 0);
        if (all[block].count > 0)
            CHECK(*(double *)all[block].data == value);
        sum_so_far += value;
        least_so_far = fmin(least_so_far, value);
    }
    CHECK(total == sum_so_far && least == least_so_far);
}

/* Block 0's first send, and its first receive, are each refused without the other. */
static void test_unmatched_transfers(const struct hslab_transfer *sends,
                                     struct hslab_transfer *receives)
{
    const size_t count = hslab_blocks_holds(&blocks, 0) ? 1 : 0;
    const struct hslab_transfers none = {0};
    const struct hslab_transfers first_send = {.items = sends, .count = count};
    const struct hslab_transfers first_receive = {.items = receives, .count = count};
    if (count > 0)
        receives[0].count = 2;

    struct hslab_plan *plan;
    CHECK(hslab_plan_create(&pool, &plan, &blocks, none, first_receive, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "block 1 sends 0 elements to block 0, which expects 2"));
    CHECK(hslab_plan_create(&pool, &plan, &blocks, first_send, none, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "block 0 sends 1 elements to block 1, which expects 0"));
}

/*
 * Each block has an array of floats and one of integers. It keeps its own id in the last slot of
 * both, and receives the id of its k-th neighbour in slot k.
 */
static void test_plan(const struct hslab_neighbours *links)
{
    enum { OWN_SLOT = NEIGHBOURS, SLOTS };
    size_t slots[SLOTS];
    for (size_t k = 0; k < SLOTS; k++)
        slots[k] = k;

    struct hslab_transfer *sends = room(NEIGHBOURS * held, sizeof *sends);
    struct hslab_transfer *receives = room(NEIGHBOURS * held, sizeof *receives);
    struct hslab_array *arrays = room(2 * held, sizeof *arrays);
    float(*floats)[SLOTS] = room(held, sizeof *floats);
    uint64_t(*integers)[SLOTS] = room(held, sizeof *integers);
    for (size_t i = 0; i < held; i++) {
        const size_t block = blocks.local.begin + i;
        floats[i][OWN_SLOT] = (float)block;
        integers[i][OWN_SLOT] = block;
        arrays[2 * i] = (struct hslab_array){.data = floats[i], .count = SLOTS, .type = HSLAB_F32};
        arrays[2 * i + 1] =
            (struct hslab_array){.data = integers[i], .count = SLOTS, .type = HSLAB_U64};
        for (size_t k = 0; k < NEIGHBOURS; k++) {
            struct hslab_transfer transfer = {
                .block = block,
                .other = links[i].items[k].block,
                .count = 1,
            };
            transfer.indices = &slots[OWN_SLOT];
            sends[NEIGHBOURS * i + k] = transfer;
            transfer.indices = &slots[k];
            receives[NEIGHBOURS * i + k] = transfer;
        }
    }

    const struct hslab_transfers out = {.items = sends, .count = NEIGHBOURS * held};
    const struct hslab_transfers in = {.items = receives, .count = NEIGHBOURS * held};
    struct hslab_plan *plan;
    CHECK(hslab_plan_create(&pool, &plan, &blocks, out, in, &err) == HSLAB_OK);
    CHECK(hslab_plan_run(plan, arrays, 2, &err) == HSLAB_OK);
    for (size_t i = 0; i < held; i++) {
        for (size_t k = 0; k < NEIGHBOURS; k++) {
            const size_t neighbour = links[i].items[k].block;
            CHECK(integers[i][k] == neighbour && floats[i][k] == (float)neighbour);
        }
    }

    /* An array that is too short on one block fails the run on every rank. */
    if (hslab_blocks_holds(&blocks, 0))
        arrays[0].count--;
    CHECK(hslab_plan_run(plan, arrays, 2, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "element 26 of block 0, whose array has 26"));

    test_unmatched_transfers(sends, receives);
}

/* The last block claims nothing, and those with an id divisible by 7 claim more strongly. */
static uint32_t strength_of(size_t block)
{
    if (block == blocks.count - 1)
        return 0;
    return block % 7 == 0 ? 2 : 1;
}

/* context counts the points that were offered. */
static void claim(void *context, size_t block, const double *points, size_t n, uint32_t *strengths)
{
    size_t *offered = context;
    *offered += n;
    const struct hslab_bounds box = box_of(block);
    for (size_t i = 0; i < n; i++) {
        CHECK(points[3 * i] >= box.low[0] && points[3 * i] <= box.high[0]);
        strengths[i] = strength_of(block);
    }
}

/* The block that should win a point on the low x face of a block. */
static size_t expected_winner(size_t block, const double *point)
{
    if (isnan(point[0]))
        return blocks.count;
    const double behind[] = {point[0] - 1, point[1], point[2]};
    const size_t low = hslab_min(block, cube_at(behind));
    const size_t high = hslab_max(block, cube_at(behind));
    return strength_of(high) > strength_of(low) ? high : low;
}

/* Each block has a point on a face that it shares with another. One point in 100 is NaN instead. */
static void test_claims(const struct hslab_atlas *atlas)
{
    double(*points)[3] = room(held, sizeof *points);
    for (size_t i = 0; i < held; i++) {
        const struct hslab_bounds box = box_of(blocks.local.begin + i);
        points[i][0] = i % 100 == 0 ? NAN : box.low[0];
        points[i][1] = box.low[1] + 0.5;
        points[i][2] = box.low[2] + 0.5;
    }

    struct hslab_routing *routing;
    uint32_t *destinations = room(held, sizeof *destinations);
    size_t offered = 0;
    CHECK(hslab_routing_create(&pool, &routing, &blocks, &err) == HSLAB_OK);
    CHECK(hslab_routing_claim(routing, atlas, (double *)points, 3, held, claim, &offered,
                              destinations, &err) == HSLAB_OK);
    for (size_t i = 0; i < held; i++)
        CHECK(destinations[i] == expected_winner(blocks.local.begin + i, points[i]));

    hslab_all_reduce(&world, &offered, 1, HSLAB_SUM);
    CHECK(offered <= 2 * blocks.count);
}

/* Keys descend, through positive and negative values, and come in fours. */
static int32_t key_of(size_t row)
{
    return 5000 - (int32_t)(row / 4);
}

/* With one row for each block, sorting reverses the rows and keeps each four on one block. */
static void test_sort(void)
{
    int32_t *keys = room(held, sizeof *keys);
    for (size_t i = 0; i < held; i++)
        keys[i] = key_of(blocks.local.begin + i);

    const struct hslab_array array = {.data = keys, .count = held, .type = HSLAB_I32};
    struct hslab_sort *sort;
    CHECK(hslab_sort_by_key(&pool, &sort, &blocks, &array, 1, HSLAB_TIES_TOGETHER, &err) ==
          HSLAB_OK);
    CHECK(hslab_sort_carry(sort, keys, sizeof *keys, &err) == HSLAB_OK);

    for (size_t block = blocks.local.begin; block < blocks.local.end; block++) {
        const struct hslab_sorted part = hslab_sort_take(sort, block);
        const int32_t *sorted = part.data;
        CHECK(part.count <= 8);
        if (part.first > 0 && part.count > 0)
            CHECK((blocks.count - part.first) % 4 == 0);
        for (size_t i = 0; i < part.count; i++)
            CHECK(sorted[i] == key_of(blocks.count - 1 - (part.first + i)));
    }
}

/* Rank 0 sends the last block more bytes than an int can count. Only a few of them are set. */
static void test_huge_message(void)
{
    const size_t count = (2 * HSLAB_GIB + 4096) / sizeof(uint64_t);
    const size_t spacing = 99991;
    const size_t last_block = blocks.count - 1;
    struct hslab_messages out = {0};
    if (world.rank == 0) {
        uint64_t *data = room(count, sizeof *data);
        for (size_t i = 0; i < count; i += spacing)
            data[count - 1 - i] = i + 1;
        const struct hslab_message message = {
            .source = 0,
            .destination = last_block,
            .array = {.data = data, .count = count, .type = HSLAB_U64, .name = "huge"},
        };
        CHECK(hslab_messages_add(&pool, &out, message, &err) == HSLAB_OK);
    }

    struct hslab_messages in;
    CHECK(hslab_exchange(&pool, &blocks, out, &in, &err) == HSLAB_OK);
    in = hslab_messages_for(in, last_block);
    if (world.rank != world.size - 1) {
        CHECK(in.count == 0);
        return;
    }

    CHECK(in.count == 1 && in.items[0].array.count == count);
    const uint64_t *received = in.items[0].array.data;
    for (size_t i = 0; i < count; i += spacing)
        CHECK(received[count - 1 - i] == i + 1);
}

/* A cube's neighbours are 26 different blocks, in order, whose images are next to it. */
static void check_neighbours(struct hslab_bounds box, struct hslab_neighbours neighbours)
{
    CHECK(neighbours.count == NEIGHBOURS);
    for (size_t k = 0; k < NEIGHBOURS; k++) {
        const struct hslab_neighbour *neighbour = &neighbours.items[k];
        if (k > 0)
            CHECK(neighbours.items[k - 1].block < neighbour->block);
        for (size_t axis = 0; axis < 3; axis++) {
            const double low =
                box_of(neighbour->block).low[axis] + neighbour->image[axis] * (double)SIDE;
            CHECK(fabs(low - box.low[axis]) <= 1);
        }
    }
}

static void test_lattice(void)
{
    const double period[] = {SIDE, SIDE, SIDE};
    struct hslab_bounds *boxes = room(held, sizeof *boxes);
    for (size_t i = 0; i < held; i++)
        boxes[i] = box_of(blocks.local.begin + i);

    struct hslab_atlas *atlas;
    struct hslab_neighbours *links;
    CHECK(hslab_atlas_create(&pool, &atlas, &blocks, boxes, period, &err) == HSLAB_OK);
    CHECK(hslab_atlas_link(&pool, atlas, 0.5, &links, &err) == HSLAB_OK);
    for (size_t i = 0; i < held; i++)
        check_neighbours(boxes[i], links[i]);

    test_collectives();
    test_plan(links);
    test_claims(atlas);
    test_sort();
}

/* How many blocks this rank holds. With three ranks or more, rank 1 holds none. */
static size_t count_my_blocks(void)
{
    size_t part = world.rank;
    size_t parts = world.size;
    if (world.size > 2) {
        if (world.rank == 1)
            return 0;
        if (world.rank > 1)
            part--;
        parts--;
    }
    const struct hslab_range share = hslab_share(SIDE * SIDE * SIDE, part, parts);
    return share.end - share.begin;
}

int main(int argc, char **argv)
{
    (void)argv;
    CHECK(hslab_world_start(&world, &err) == HSLAB_OK);
    held = count_my_blocks();
    CHECK(hslab_blocks_create(&pool, &blocks, &world, held, &err) == HSLAB_OK);
    if (argc > 1)
        test_huge_message();
    else
        test_lattice();
    hslab_pool_release(&pool);
    hslab_world_stop(&world);
    return 0;
}
