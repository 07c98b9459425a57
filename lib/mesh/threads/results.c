#include "mesh/threads/results.h"

#include "mesh/threads/twins.h"
#include "par/collective.h"
#include "par/threads.h"

#define THREAD_CELLS ((size_t)1 << 18) /* the fewest that are worth a thread */

/* A thread needs at least this much memory, and room for this many blocks of doubles. */
#define THREAD_BYTES (32 * HSLAB_MIB)
#define THREAD_BLOCKS 4

static size_t largest_block(const struct hslab_mesh *mesh)
{
    const bool all_alike = mesh->tile[0] != 0;
    const size_t count = all_alike ? hslab_min(mesh->block_count, 1) : mesh->block_count;
    size_t most_cells = 0;
    for (size_t block = 0; block < count; block++) {
        const struct hslab_box box = hslab_mesh_ghosted_box(mesh, block);
        most_cells = hslab_max(most_cells, hslab_box_volume(&box));
    }
    return most_cells;
}

/* How many threads suit work on so many cells, in blocks like those of a mesh. */
static size_t count_threads(const struct hslab_world *world, const struct hslab_mesh *mesh,
                            size_t cells, size_t memory)
{
    size_t threads = hslab_min(hslab_thread_count(world), cells / world->size / THREAD_CELLS);
    if (threads > 1 && memory > 0) {
        const size_t bytes =
            hslab_saturating_product(largest_block(mesh), THREAD_BLOCKS * sizeof(double));
        threads = hslab_min(threads, memory / hslab_max(bytes, THREAD_BYTES));
    }
    return hslab_max(threads, 1);
}

size_t hslab_twin_count(const struct hslab_world *world, struct hslab_mesh *mesh, size_t cells,
                        size_t memory)
{
    const struct hslab_table *table = mesh->table;
    const size_t threads = count_threads(world, mesh, hslab_max(cells, table->rows), memory);
    if (threads > 1 && !hslab_mesh_suits_twins(mesh, table->chosen, table->chosen_count))
        return 1;
    return threads;
}

static size_t count_cells(const struct hslab_mesh *result)
{
    if (result->saves_as_array) {
        const struct hslab_box domain = hslab_mesh_domain(result, 0);
        return hslab_box_volume(&domain);
    }
    size_t cells = 0;
    for (size_t block = 0; block < result->block_count; block++) {
        const struct hslab_box box = hslab_mesh_ghosted_box(result, block);
        cells = hslab_saturating_sum(cells, hslab_box_volume(&box));
    }
    return cells;
}

enum hslab_status hslab_mesh_reserve_twins(struct hslab_mesh *result, size_t count,
                                           struct hslab_error *err)
{
    result->twins = hslab_alloc(result->pool, count, sizeof(struct hslab_mesh *), err);
    result->twin_count = count;
    return HSLAB_CHECK_POINTER(result->twins);
}

/* Give a result its twins. unused is a twin of the input on which no algorithm has run. */
static enum hslab_status add_twins(struct hslab_mesh *result, const struct hslab_world *world,
                                   struct hslab_mesh *unused, hslab_mesh_maker *make,
                                   const void *params, size_t memory, struct hslab_error *err)
{
    size_t threads = hslab_twin_count(world, unused, count_cells(result), memory);
    threads = hslab_min(threads, result->block_count);
    if (threads <= 1)
        return HSLAB_OK;

    struct hslab_world *alone;
    if (HSLAB_NEW(result->pool, alone, 1, err) || hslab_mesh_reserve_twins(result, threads, err))
        return HSLAB_FAILED;
    *alone = HSLAB_ALONE;
    for (size_t t = 0; t < threads; t++) {
        struct hslab_mesh *twin;
        if (hslab_mesh_twin(result->pool, &twin, unused, err) ||
            make(twin->pool, &result->twins[t], alone, twin, params, memory / threads, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_make_with_twins(struct hslab_pool *pool, struct hslab_mesh **result,
                                        const struct hslab_world *world, struct hslab_mesh *mesh,
                                        hslab_mesh_maker *make, const void *params, size_t memory,
                                        struct hslab_error *err)
{
    /* The algorithm changes its input, but only its result tells how many twins are needed. */
    struct hslab_mesh *unused = NULL;
    if (hslab_agree(world, hslab_mesh_twin(pool, &unused, mesh, err), err))
        return HSLAB_FAILED;
    if (make(pool, result, world, mesh, params, memory, err))
        return HSLAB_FAILED;
    return hslab_agree(world, add_twins(*result, world, unused, make, params, memory, err), err);
}

enum hslab_status hslab_mesh_allow_threads(struct hslab_mesh *result,
                                           const struct hslab_world *world, size_t memory,
                                           struct hslab_error *err)
{
    const size_t threads = count_threads(world, result, count_cells(result), memory);
    if (hslab_mesh_reserve_twins(result, threads, err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < result->twin_count; t++)
        result->twins[t] = result;
    return HSLAB_OK;
}
