/*
 * The particles of the crowded slabs are thought of as one line, in order of slab, band and rank.
 * Counts alone give each particle its place in that line. Every rank takes a stretch of the line
 * that fills it up to the mean load, and the stretch's part of each slab is a piece.
 */
#include "particle/deposit/helpers.h"

#include "par/blocks/routing.h"

#define BAND_BITS 8 /* the low bits of an address */
#define BANDS ((size_t)1 << BAND_BITS)

/* A rank is overloaded if it would have a quarter more particles than the mean, and this many. */
#define LEAST_EXCESS 4096

#define UNCROWDED SIZE_MAX

/* What a piece adds to one cell of its slab. */
struct contribution {
    size_t cell;
    int64_t sum;
};

struct contributions {
    struct contribution *items;
    uint32_t *slabs;
    size_t count;
};

/* Every rank works out the same plan, but for next_places. */
struct plan {
    struct hslab_pool *pool;
    const struct hslab_blocks *slabs;

    size_t *loads;         /* by slab: its particles, from all ranks */
    size_t *first_bands;   /* by slab: the index of its band 0 in next_places, or UNCROWDED */
    size_t band_count;     /* of all the crowded slabs */
    size_t *next_places;   /* by such band: the place in the line of this rank's next particle */
    size_t *stretch_ends;  /* by rank: where its stretch of the line ends */
    uint32_t *slab_tasks;  /* by slab */
    size_t *piece_starts;  /* by piece: its first place in the line */
    uint32_t *piece_tasks; /* by piece */
    size_t piece_count;
};

void hslab_add_bands(const struct hslab_spreading *spreading,
                     const struct hslab_grid_particle *particles, size_t n, uint32_t *slabs)
{
    const double bands_per_cell = (double)BANDS / (double)spreading->size;
    for (size_t i = 0; i < n; i++) {
        const uint32_t band = (uint32_t)(particles[i].place[1] * bands_per_cell) % BANDS;
        slabs[i] = slabs[i] << BAND_BITS | band;
    }
}

static size_t load_of_rank(const struct plan *plan, size_t rank)
{
    size_t load = 0;
    for (size_t slab = plan->slabs->starts[rank]; slab < plan->slabs->starts[rank + 1]; slab++)
        load += plan->loads[slab];
    return load;
}

/* Mark the slabs of the overloaded ranks as crowded, and give every rank its stretch. */
static enum hslab_status find_crowded_slabs(struct plan *plan, struct hslab_error *err)
{
    const struct hslab_blocks *slabs = plan->slabs;
    const size_t ranks = slabs->world->size;
    if (HSLAB_NEW(plan->pool, plan->first_bands, slabs->count, err) ||
        HSLAB_NEW(plan->pool, plan->stretch_ends, ranks, err))
        return HSLAB_FAILED;

    size_t total = 0;
    for (size_t slab = 0; slab < slabs->count; slab++)
        total += plan->loads[slab];
    const size_t mean = hslab_ceil_div(total, ranks);

    size_t end = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const size_t load = load_of_rank(plan, rank);
        const bool overloaded = load > mean + mean / 4 + LEAST_EXCESS;
        for (size_t slab = slabs->starts[rank]; slab < slabs->starts[rank + 1]; slab++) {
            plan->first_bands[slab] = overloaded ? plan->band_count : UNCROWDED;
            plan->band_count += overloaded ? BANDS : 0;
        }
        const size_t kept = overloaded ? 0 : load;
        end += mean - hslab_min(kept, mean);
        plan->stretch_ends[rank] = end;
    }
    return HSLAB_NEW(plan->pool, plan->next_places, 2 * plan->band_count, err);
}

/* Find where this rank's particles of each band begin in the line. Collective. */
static void find_places(struct plan *plan, const uint32_t *addresses, size_t n)
{
    size_t *places = plan->next_places;
    size_t *totals = places + plan->band_count;
    for (size_t i = 0; i < n; i++) {
        const size_t first_band = plan->first_bands[addresses[i] >> BAND_BITS];
        if (first_band != UNCROWDED)
            places[first_band + addresses[i] % BANDS]++;
    }
    memcpy(totals, places, plan->band_count * sizeof *totals);
    hslab_all_reduce(plan->slabs->world, totals, plan->band_count, HSLAB_SUM);
    hslab_exclusive_scan(plan->slabs->world, places, plan->band_count);

    size_t start = 0;
    for (size_t band = 0; band < plan->band_count; band++) {
        places[band] += start;
        start += totals[band];
    }
}

/* Cut the line into pieces, and number the tasks. Set *own_count to how many this rank has. */
static enum hslab_status list_tasks(struct plan *plan, struct hslab_deposit_tasks *tasks,
                                    size_t *own_count, struct hslab_error *err)
{
    const struct hslab_blocks *slabs = plan->slabs;
    const size_t most_pieces = slabs->count + slabs->world->size;
    if (HSLAB_NEW(plan->pool, plan->slab_tasks, slabs->count, err) ||
        HSLAB_NEW(plan->pool, plan->piece_starts, most_pieces, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(plan->pool, plan->piece_tasks, most_pieces, err) ||
        HSLAB_NEW(tasks->pool, tasks->piece_slabs, most_pieces, err))
        return HSLAB_FAILED;

    uint32_t task = 0;
    size_t place = 0;
    size_t slab = 0;     /* the one that place is in */
    size_t slab_cut = 0; /* how many of its particles come before place */
    size_t own_pieces = 0;
    for (size_t rank = 0; rank < slabs->world->size; rank++) {
        for (size_t own = slabs->starts[rank]; own < slabs->starts[rank + 1]; own++)
            plan->slab_tasks[own] = task++;

        while (place < plan->stretch_ends[rank] && slab < slabs->count) {
            if (plan->first_bands[slab] == UNCROWDED || slab_cut == plan->loads[slab]) {
                slab++;
                slab_cut = 0;
                continue;
            }
            plan->piece_starts[plan->piece_count] = place;
            plan->piece_tasks[plan->piece_count++] = task++;
            if (rank == slabs->world->rank)
                tasks->piece_slabs[own_pieces++] = slab;

            const size_t length =
                hslab_min(plan->loads[slab] - slab_cut, plan->stretch_ends[rank] - place);
            place += length;
            slab_cut += length;
        }
    }
    *own_count = hslab_blocks_held(slabs) + own_pieces;
    return HSLAB_OK;
}

static void address_to_tasks(struct plan *plan, uint32_t *destinations, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        const size_t slab = destinations[i] >> BAND_BITS;
        const size_t first_band = plan->first_bands[slab];
        if (first_band == UNCROWDED) {
            destinations[i] = plan->slab_tasks[slab];
            continue;
        }
        const size_t place = plan->next_places[first_band + destinations[i] % BANDS]++;
        const size_t piece = hslab_find_interval(plan->piece_starts, plan->piece_count, place);
        destinations[i] = plan->piece_tasks[piece];
    }
}

enum hslab_status hslab_plan_tasks(struct hslab_pool *pool, struct hslab_deposit_tasks *tasks,
                                   const struct hslab_blocks *slabs, uint32_t *destinations,
                                   size_t n, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = slabs->world;
    *tasks = (struct hslab_deposit_tasks){.blocks = *slabs, .pool = pool, .slabs = slabs};
    if (world->size == 1)
        return HSLAB_OK;

    struct plan plan = {.pool = &local, .slabs = slabs};
    if (hslab_agree(world, HSLAB_NEW(&local, plan.loads, slabs->count, err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++)
        plan.loads[destinations[i] >> BAND_BITS]++;
    hslab_all_reduce(world, plan.loads, slabs->count, HSLAB_SUM);

    size_t own_count = 0;
    const enum hslab_status status =
        find_crowded_slabs(&plan, err) || list_tasks(&plan, tasks, &own_count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    tasks->has_pieces = plan.piece_count > 0;
    if (tasks->has_pieces)
        find_places(&plan, destinations, n);
    address_to_tasks(&plan, destinations, n);
    return hslab_blocks_create(pool, &tasks->blocks, world, own_count, err);
}

size_t hslab_task_of_slab(const struct hslab_deposit_tasks *tasks, size_t slab)
{
    return tasks->blocks.local.begin + (slab - tasks->slabs->local.begin);
}

void hslab_add_arrivals(const struct hslab_deposit_arrivals *arrivals, size_t task,
                        const struct hslab_spreading *spreading, int64_t *cells, size_t first_plane)
{
    const struct hslab_grid_particle *particles = arrivals->particles.data;
    const size_t *start = arrivals->starts + (task - arrivals->first_task);
    hslab_add_to_slab(spreading, particles + start[0], start[1] - start[0], cells, first_plane);
    hslab_paged_drop(&arrivals->particles);
}

/* List the cells that are not 0 as contributions to a slab, and set them to 0 again. */
static enum hslab_status collect_cells(struct hslab_pool *pool, struct contributions *list,
                                       int64_t *cells, size_t cell_count, size_t slab,
                                       struct hslab_error *err)
{
    for (size_t cell = 0; cell < cell_count; cell++) {
        if (cells[cell] == 0)
            continue;
        if (HSLAB_GROW(pool, list->items, list->count, err) ||
            HSLAB_GROW(pool, list->slabs, list->count, err))
            return HSLAB_FAILED;
        list->items[list->count] = (struct contribution){.cell = cell, .sum = cells[cell]};
        list->slabs[list->count++] = (uint32_t)slab;
        cells[cell] = 0;
    }
    return HSLAB_OK;
}

static enum hslab_status add_up_pieces(struct hslab_pool *pool, struct contributions *list,
                                       const struct hslab_deposit_tasks *tasks,
                                       const struct hslab_deposit_arrivals *arrivals,
                                       const struct hslab_spreading *spreading,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t first_piece = tasks->blocks.local.begin + hslab_blocks_held(tasks->slabs);
    if (first_piece == tasks->blocks.local.end)
        return HSLAB_OK;

    size_t cell_count = spreading->slab_planes;
    for (size_t axis = 1; axis < spreading->dimensions; axis++)
        cell_count *= spreading->size;
    int64_t *cells;
    if (HSLAB_NEW(&local, cells, cell_count, err))
        return HSLAB_FAILED;

    for (size_t task = first_piece; task < tasks->blocks.local.end; task++) {
        const size_t slab = tasks->piece_slabs[task - first_piece];
        hslab_add_arrivals(arrivals, task, spreading, cells, slab * spreading->slab_planes);
        if (collect_cells(pool, list, cells, cell_count, slab, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_help_slabs(struct hslab_deposit_tasks *tasks,
                                   const struct hslab_deposit_arrivals *arrivals,
                                   const struct hslab_spreading *spreading, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (!tasks->has_pieces)
        return HSLAB_OK;
    struct contributions list = {0};
    const enum hslab_status status = add_up_pieces(&local, &list, tasks, arrivals, spreading, err);
    if (hslab_agree(tasks->slabs->world, status, err))
        return HSLAB_FAILED;

    if (hslab_routing_create(tasks->pool, &tasks->help, tasks->slabs, err))
        return HSLAB_FAILED;
    if (hslab_routing_plan(tasks->help, list.slabs, list.count, err))
        return HSLAB_FAILED;
    return hslab_routing_send(tasks->help, list.items, sizeof *list.items, err);
}

enum hslab_status hslab_add_help(const struct hslab_deposit_tasks *tasks, size_t slab,
                                 int64_t *cells, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (!tasks->has_pieces)
        return HSLAB_OK;
    const size_t n = hslab_routing_arrivals(tasks->help, slab);
    struct contribution *contributions;
    if (HSLAB_BULK(&local, contributions, n, err))
        return HSLAB_FAILED;

    hslab_routing_take(tasks->help, slab, contributions);
    for (size_t i = 0; i < n; i++)
        cells[contributions[i].cell] += contributions[i].sum;
    return HSLAB_OK;
}
