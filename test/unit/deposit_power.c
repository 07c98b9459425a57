/*
 * A deposit can feed a power spectrum with no file between them. The spectra must have the same
 * bits as those of a copy of the whole grid that every rank holds, which is read as a file would
 * be.
 */
#include "check.h"
#include "mesh/result.h"
#include "particle/deposit/deposit.h"
#include "spectra/power.h"

#define PARTICLES 3000
#define BOX_SIDE 7.5
#define MEMORY (64 * HSLAB_MIB)

static struct hslab_world world;

/* Each column, the weight among them, is uniform over the side of the box. */
static enum hslab_status read_particles(struct hslab_table *table, size_t index, size_t first,
                                        size_t n, void *buffer, const void **values,
                                        struct hslab_error *error)
{
    (void)table;
    (void)error;
    double *out = buffer;
    for (size_t i = 0; i < n; i++)
        out[i] = BOX_SIDE * hslab_random_uniform(hslab_random(1, index), first + i);
    *values = buffer;
    return HSLAB_OK;
}

static struct hslab_mesh *deposit(size_t dimensions, const struct hslab_deposit_params *params)
{
    static const char *const names[] = {"w", "x", "y", "z"};
    struct hslab_table *table = room(1, sizeof *table);
    *table = (struct hslab_table){
        .pool = &pool,
        .name = "particles",
        .rows = PARTICLES,
        .period = {BOX_SIDE, BOX_SIDE, BOX_SIDE},
        .read = read_particles,
    };
    for (size_t c = 0; c <= dimensions; c++)
        CHECK(!hslab_table_add(table, hslab_column(names[c], HSLAB_F64, 1), &err));

    struct hslab_mesh *grid;
    CHECK(!hslab_deposit(&pool, &grid, &world, table, params, &err));
    CHECK(grid->dimensions == dimensions);
    return grid;
}

/* All the values of a field, on every rank. The slabs are in order of rank. */
static struct hslab_patch gather_field(struct hslab_mesh *grid, size_t field)
{
    const struct hslab_box domain = hslab_mesh_domain(grid, 0);
    char *own = room(hslab_box_volume(&domain), sizeof(double));
    struct hslab_span mine = {.data = own};
    CHECK(!hslab_mesh_prepare_field(grid, field, &err));
    for (size_t slab = grid->owners->local.begin; slab < grid->owners->local.end; slab++) {
        const struct hslab_box box = hslab_mesh_block_box(grid, slab);
        const struct hslab_patch patch =
            hslab_patch_over(own + mine.bytes, &box, grid->axes, sizeof(double));
        CHECK(!hslab_mesh_read_into(grid, field, slab, &patch, &err));
        mine.bytes += hslab_box_volume(&box) * sizeof(double);
    }

    struct hslab_span all;
    CHECK(!hslab_all_gather(&pool, &world, mine, &all, &err));
    CHECK(all.bytes == hslab_box_volume(&domain) * sizeof(double));
    void *aligned = room(all.bytes, 1);
    memcpy(aligned, all.data, all.bytes);
    return hslab_patch_over(aligned, &domain, grid->axes, sizeof(double));
}

static void lend_whole_field(void *context, size_t field, size_t block, struct hslab_patch *patch)
{
    (void)block;
    const struct hslab_patch *fields = context;
    *patch = fields[field];
}

/* A mesh with the grid's values, in other blocks, of which any rank can read any. */
static struct hslab_mesh *copy_in_memory(struct hslab_mesh *grid)
{
    const struct hslab_box domain = hslab_mesh_domain(grid, 0);
    const size_t shape[] = {5, 4, 3};
    struct hslab_mesh *copy;
    CHECK(!hslab_array_create_over(&pool, &copy, grid, 0, &domain, &err));
    hslab_array_cut_tiles(copy, shape);

    struct hslab_patch *values = room(grid->field_count, sizeof *values);
    const struct hslab_producer producer = {.lend = lend_whole_field, .context = values};
    for (size_t f = 0; f < grid->field_count; f++) {
        const struct hslab_field *field = &grid->fields[f];
        values[f] = gather_field(grid, f);
        CHECK(!hslab_mesh_add_computed(copy, field->name, field->type, field->meaning, producer,
                                       &err));
        copy->fields[f].deposit = field->deposit;
    }
    return copy;
}

/* Stands between a grid and its producer, to count the slabs that are computed. */
static struct hslab_producer real_producer;
static _Atomic size_t slabs_computed;

static enum hslab_status fill_and_count(void *context, size_t field, size_t block,
                                        const struct hslab_patch *patch, struct hslab_error *error)
{
    slabs_computed++;
    return real_producer.fill(context, field, block, patch, error);
}

static struct hslab_power *measure(struct hslab_mesh *grid)
{
    struct hslab_power *power;
    CHECK(!hslab_mesh_open_result(grid, &err));
    const struct hslab_power_params contrasts = {0};
    CHECK(!hslab_measure_power(&pool, &power, &world, grid, &contrasts, MEMORY, &err));
    return power;
}

static void test_same_spectra(size_t dimensions, struct hslab_deposit_params params)
{
    const struct hslab_power *expected = measure(copy_in_memory(deposit(dimensions, &params)));

    struct hslab_mesh *grid = deposit(dimensions, &params);
    real_producer = grid->fields[0].producer;
    for (size_t f = 0; f < grid->field_count; f++)
        grid->fields[f].producer.fill = fill_and_count;
    slabs_computed = 0;
    const struct hslab_power *power = measure(grid);

    /* Each rank has computed only its own slabs, once each, and kept only the latest. */
    CHECK(slabs_computed == grid->field_count * hslab_blocks_held(grid->owners));
    CHECK(grid->cache_bytes == 0);

    const size_t bins = expected->bin_count;
    CHECK(power->set_count == 1 && power->pair_count == 1 && power->bin_count == bins && bins > 0);
    CHECK(memcmp(power->k, expected->k, bins * sizeof(double)) == 0);
    CHECK(memcmp(power->modes, expected->modes, bins * sizeof(int64_t)) == 0);
    CHECK(memcmp(power->power, expected->power, bins * sizeof(double)) == 0);

    /* The note has arrived: equal weights have a shot noise of the volume over their number. */
    CHECK(power->shot_noise[0] == expected->shot_noise[0]);
    if (!params.weight)
        CHECK(fabs(power->shot_noise[0] * PARTICLES / pow(BOX_SIDE, (double)dimensions) - 1) <
              1e-12);
    hslab_pool_release(&pool);
}

static void test_refusals(void)
{
    const struct hslab_deposit_params params = {.size = 16, .interlace = true};
    struct hslab_mesh *grid = deposit(3, &params);
    struct hslab_patch patch;
    CHECK(!hslab_mesh_prepare_field(grid, 1, &err));
    for (size_t slab = 0; slab < grid->block_count; slab++) {
        const bool own = hslab_blocks_holds(grid->owners, slab);
        CHECK(hslab_mesh_read(grid, 0, slab, &patch, &err) == HSLAB_FAILED); /* not prepared */
        CHECK(hslab_mesh_read(grid, 1, slab, &patch, &err) == (own ? HSLAB_OK : HSLAB_FAILED));
    }
    hslab_pool_release(&pool);
}

int main(void)
{
    static const struct hslab_deposit_params cases[] = {
        {.size = 16, .scheme = HSLAB_CIC},
        {.size = 2, .scheme = HSLAB_NGP}, /* some ranks get no slab */
        {.size = 15, .scheme = HSLAB_TSC, .interlace = true, .weight = "w"},
    };
    CHECK(!hslab_world_start(&world, &err));
    for (size_t dimensions = 1; dimensions <= 3; dimensions++) {
        for (size_t c = 0; c < HSLAB_LENGTH(cases); c++)
            test_same_spectra(dimensions, cases[c]);
    }
    test_same_spectra(3, (struct hslab_deposit_params){.size = 150}); /* several slabs to a rank */
    test_refusals();
    hslab_world_stop(&world);
    return 0;
}
