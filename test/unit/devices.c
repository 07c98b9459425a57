/*
 * Messages, plans, routing and sorting, for blocks that take turns on the host and on every device
 * that there is. Every value says where it came from, so arithmetic gives the right answers. With
 * an argument, the world is GPU-aware. Prints the number of devices.
 */
#include "check.h"
#include "kernel/device/diffuse.h"
#include "kernel/device/memory.h"

enum { HELD = 5 }; /* blocks on each rank, but that rank 1 of 3 or more has none */

static const struct hslab_world *world;
static struct hslab_blocks blocks;
static size_t held;

/* The host or a device, by turns. */
static hslab_device nth_place(size_t n)
{
    return (hslab_device)((n + 1) % (hslab_device_count() + 1));
}

static struct hslab_array put(hslab_device device, const void *values, size_t count,
                              struct hslab_type type)
{
    void *data = hslab_device_upload(&pool, device, values, count, type.size, &err);
    CHECK(data != NULL);
    return (struct hslab_array){.data = data, .count = count, .type = type, .device = device};
}

static void *get(struct hslab_array array)
{
    CHECK(hslab_array_move(&pool, &array, HSLAB_HOST, &err) == HSLAB_OK);
    return array.data;
}

/* What block g sends to block h: (g + h) % 4 numbers, so some messages are empty. */
static struct hslab_array greeting(size_t g, size_t h, size_t copy)
{
    int32_t values[3];
    for (size_t i = 0; i < 3; i++)
        values[i] = (int32_t)(10000 * g + 100 * h + 10 * copy + i);
    struct hslab_array array = put(blocks.devices[g], values, (g + h) % 4, HSLAB_I32);
    array.name = copy == 0 ? "first" : "second";
    return array;
}

/* Every block sends two messages to every block, starting with the last. */
static void test_exchange(void)
{
    struct hslab_messages out = {0};
    struct hslab_messages in;
    for (size_t g = blocks.local.begin; g < blocks.local.end; g++) {
        for (size_t k = 0; k < 2 * blocks.count; k++) {
            const size_t h = blocks.count - 1 - k / 2;
            const struct hslab_message message = {g, h, greeting(g, h, k % 2)};
            CHECK(hslab_messages_add(&pool, &out, message, &err) == HSLAB_OK);
        }
    }
    CHECK(hslab_exchange(&pool, &blocks, out, &in, &err) == HSLAB_OK);

    for (size_t h = blocks.local.begin; h < blocks.local.end; h++) {
        const struct hslab_messages mine = hslab_messages_for(in, h);
        CHECK(mine.count == 2 * blocks.count);
        for (size_t k = 0; k < mine.count; k++) {
            const size_t g = k / 2;
            const struct hslab_array *array = &mine.items[k].array;
            CHECK(mine.items[k].source == g && array->device == blocks.devices[h]);
            CHECK(array->count == (g + h) % 4 && array->type.kind == HSLAB_INT);
            CHECK(strcmp(array->name, k % 2 == 0 ? "first" : "second") == 0);
            const int32_t *values = get(*array);
            for (size_t i = 0; i < array->count; i++)
                CHECK(values[i] == (int32_t)(10000 * g + 100 * h + 10 * (k % 2) + i));

            if (!hslab_blocks_holds(&blocks, g))
                continue;
            const size_t sent = 2 * ((g - blocks.local.begin + 1) * blocks.count - 1 - h) + k % 2;
            CHECK(sent < out.count);
            const bool same_memory = array->data == out.items[sent].array.data;
            CHECK(same_memory == (blocks.devices[g] == blocks.devices[h]));
        }
    }
}

enum { CELLS = 50, PADDED = CELLS + 2, STEPS = 20 };

/* In a ring, each block sends its end cells to its neighbours' ghost cells. */
static struct hslab_plan *plan_ring(void)
{
    static const size_t ends[] = {1, CELLS};
    static const size_t ghosts[] = {CELLS + 1, 0};
    struct hslab_transfer sends[2 * HELD];
    struct hslab_transfer receives[2 * HELD];
    for (size_t k = 0; k < 2 * held; k++) {
        const size_t g = blocks.local.begin + k / 2;
        const size_t beside[] = {(g + blocks.count - 1) % blocks.count, (g + 1) % blocks.count};
        sends[k] = (struct hslab_transfer){g, beside[k % 2], &ends[k % 2], 1};
        receives[k] = (struct hslab_transfer){g, beside[1 - k % 2], &ghosts[k % 2], 1};
    }
    const struct hslab_transfers out = {.items = sends, .count = 2 * held};
    const struct hslab_transfers in = {.items = receives, .count = 2 * held};
    struct hslab_plan *plan;
    CHECK(hslab_plan_create(&pool, &plan, &blocks, out, in, &err) == HSLAB_OK);

    struct hslab_plan *refused;
    receives[0].indices = &ghosts[1];
    CHECK(hslab_plan_create(&pool, &refused, &blocks, out, in, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "writes element 0 of block 0 twice"));
    return plan;
}

/* The ring of cells after the steps, as one array. */
static double *diffuse_whole(void)
{
    const size_t n = CELLS * blocks.count;
    double *u = room(n, sizeof *u);
    for (size_t i = 0; i < n; i++)
        u[i] = hslab_random_normal(1, i);
    for (size_t step = 0; step < STEPS; step++) {
        double *next = room(n, sizeof *next);
        for (size_t i = 0; i < n; i++)
            next[i] = u[i] + 0.3 * (u[(i + n - 1) % n] - 2 * u[i] + u[(i + 1) % n]);
        u = next;
    }
    return u;
}

/* Each block has an array of 3-byte tags, which the plan also moves, and one of doubles. */
static void test_plan(void)
{
    struct hslab_plan *plan = plan_ring();
    struct hslab_array arrays[HELD][2];
    struct hslab_array spare[HELD] = {0};
    for (size_t i = 0; i < held; i++) {
        const size_t g = blocks.local.begin + i;
        double values[PADDED];
        uint8_t tags[PADDED][3];
        for (size_t cell = 0; cell < PADDED; cell++) {
            values[cell] = hslab_random_normal(1, g * CELLS + cell - 1);
            memcpy(tags[cell], (uint8_t[]){7, (uint8_t)g, (uint8_t)cell}, 3);
        }
        arrays[i][0] = put(blocks.devices[g], tags, PADDED, HSLAB_RAW(3));
        arrays[i][1] = put(blocks.devices[g], values, PADDED, HSLAB_F64);
        spare[i] = put(blocks.devices[g], values, PADDED, HSLAB_F64);
    }

    const ptrdiff_t steps[3] = {1};
    for (size_t step = 0; step < STEPS; step++) {
        CHECK(hslab_plan_run(plan, &arrays[0][0], 2, &err) == HSLAB_OK);
        for (size_t i = 0; i < held; i++) {
            const struct hslab_array old = arrays[i][1];
            hslab_device_diffuse(old.device, spare[i].data, old.data, steps, 1, 0.3, PADDED);
            arrays[i][1] = spare[i];
            spare[i] = old;
        }
    }

    const double *whole = diffuse_whole();
    for (size_t i = 0; i < held; i++) {
        const size_t g = blocks.local.begin + i;
        const double *values = get(arrays[i][1]);
        for (size_t cell = 0; cell < CELLS; cell++)
            CHECK(values[cell + 1] == whole[g * CELLS + cell]);
        const uint8_t(*tags)[3] = get(arrays[i][0]);
        const uint8_t expected[] = {7, (uint8_t)((g + 1) % blocks.count), 1};
        CHECK(memcmp(tags[CELLS + 1], expected, 3) == 0);
    }

    if (hslab_blocks_holds(&blocks, 0))
        arrays[0][1].device++;
    CHECK(hslab_plan_run(plan, &arrays[0][0], 2, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "block 0 gives a plan an array on another device"));
}

enum { ROWS = 300 }; /* on each rank */

/* The numbers of this rank's rows, among those of all ranks. */
static struct hslab_array number_rows(void)
{
    int32_t numbers[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        numbers[row] = (int32_t)(world->rank * ROWS + row);
    return put(nth_place(world->rank), numbers, ROWS, HSLAB_I32);
}

/* Some rows stay behind, and none goes to block 1. */
static uint32_t destination_of(size_t number)
{
    const size_t block = hslab_random(2, number) % (blocks.count + 1);
    return block == 1 ? 0 : (uint32_t)block;
}

/* A block answers each row with half its number. */
static void test_routing(void)
{
    uint32_t destinations[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        destinations[row] = destination_of(world->rank * ROWS + row);
    struct hslab_routing *routing;
    const struct hslab_array rows = number_rows();
    struct hslab_array arrived[HELD];
    CHECK(hslab_routing_create(&pool, &routing, &blocks, &err) == HSLAB_OK);
    CHECK(hslab_routing_plan(routing, destinations, ROWS, &err) == HSLAB_OK);
    CHECK(hslab_routing_send_array(&pool, routing, &rows, arrived, &err) == HSLAB_OK);

    struct hslab_array answers[HELD];
    for (size_t i = 0; i < held; i++) {
        const size_t g = blocks.local.begin + i;
        const int32_t *numbers = get(arrived[i]);
        double *halves = room(arrived[i].count, sizeof *halves);
        size_t count = 0;
        for (size_t number = 0; number < world->size * ROWS; number++) {
            if (destination_of(number) != g)
                continue;
            CHECK(count < arrived[i].count && numbers[count] == (int32_t)number);
            halves[count++] = 0.5 * (double)number;
        }
        CHECK(count == arrived[i].count && arrived[i].device == blocks.devices[g]);
        answers[i] = put(blocks.devices[g], halves, count, HSLAB_F64);
    }

    const double missing = -1;
    const struct hslab_array replies = put(rows.device, room(ROWS, 8), ROWS, HSLAB_F64);
    CHECK(hslab_routing_reply_array(routing, answers, &replies, &missing, &err) == HSLAB_OK);
    const double *values = get(replies);
    for (size_t row = 0; row < ROWS; row++) {
        const double half = 0.5 * (double)(world->rank * ROWS + row);
        CHECK(values[row] == (destinations[row] == blocks.count ? missing : half));
    }

    if (hslab_blocks_holds(&blocks, 0))
        answers[0].count++;
    CHECK(hslab_routing_reply_array(routing, answers, &replies, NULL, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "block 0 gives"));
}

static int64_t key_of(size_t number)
{
    return (int64_t)(hslab_random(3, number) % 40) - 20;
}

/* Where a stable sort puts a row, by counting. */
static uint64_t place_of(size_t number)
{
    uint64_t place = 0;
    for (size_t other = 0; other < world->size * ROWS; other++)
        place +=
            key_of(other) < key_of(number) || (key_of(other) == key_of(number) && other < number);
    return place;
}

/* A block answers each row with its place in the whole order. */
static void test_sort(void)
{
    int64_t keys[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        keys[row] = key_of(world->rank * ROWS + row);
    const struct hslab_array rows = number_rows();
    const struct hslab_array key = put(rows.device, keys, ROWS, HSLAB_I64);
    struct hslab_sort *sort;
    struct hslab_array sorted[HELD];
    CHECK(hslab_sort_by_key(&pool, &sort, &blocks, &key, 1, HSLAB_TIES_TOGETHER, &err) == HSLAB_OK);
    CHECK(hslab_sort_carry_array(&pool, sort, &rows, sorted, &err) == HSLAB_OK);

    uint64_t firsts[HELD];
    for (size_t i = 0; i < held; i++)
        firsts[i] = sorted[i].count;
    CHECK(hslab_blocks_scan(&blocks, HSLAB_U64, 1, firsts, NULL, &err) == HSLAB_OK);
    struct hslab_array answers[HELD];
    for (size_t i = 0; i < held; i++) {
        CHECK(sorted[i].device == blocks.devices[blocks.local.begin + i]);
        const int32_t *numbers = get(sorted[i]);
        uint64_t *places = room(sorted[i].count, sizeof *places);
        for (size_t k = 0; k < sorted[i].count; k++) {
            places[k] = firsts[i] + k;
            CHECK(place_of((size_t)numbers[k]) == places[k]);
        }
        answers[i] = put(sorted[i].device, places, sorted[i].count, HSLAB_U64);
    }

    const struct hslab_array replies = put(rows.device, keys, ROWS, HSLAB_U64);
    CHECK(hslab_sort_reply(sort, answers, &replies, &err) == HSLAB_OK);
    const uint64_t *places = get(replies);
    for (size_t row = 0; row < ROWS; row++)
        CHECK(places[row] == place_of(world->rank * ROWS + row));
}

/* A device that is not there, on one rank, fails on all. */
static void create_blocks(void)
{
    held = world->size > 2 && world->rank == 1 ? 0 : HELD;
    hslab_device devices[HELD] = {0};
    if (world->rank == 0)
        devices[1] = HSLAB_DEVICE(hslab_device_count());
    CHECK(hslab_blocks_create_on(&pool, &blocks, world, held, devices, &err) == HSLAB_FAILED);
    CHECK(strstr(err.text, "there is no device"));

    /* The first two share a device. */
    for (size_t i = 0; i < HELD; i++)
        devices[i] = nth_place(2 * world->rank + hslab_max(i, 1));
    CHECK(hslab_blocks_create_on(&pool, &blocks, world, held, devices, &err) == HSLAB_OK);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc > 1)
        CHECK(hslab_world_create_gpu_aware(&pool, &world, MPI_COMM_WORLD, &err) == HSLAB_OK);
    else
        CHECK(hslab_world_create(&pool, &world, MPI_COMM_WORLD, &err) == HSLAB_OK);
    create_blocks();
    test_exchange();
    test_plan();
    test_routing();
    test_sort();
    if (world->rank == 0)
        printf("%zu\n", hslab_device_count());
    hslab_pool_release(&pool);
    MPI_Finalize();
    return 0;
}
