/*
 * A slab adds up its weights as 64-bit integers, in a unit so small that all the weights together
 * just fit. Sums of integers do not depend on their order, so the bits are the same on any ranks.
 * That also lets other ranks add up parts of a crowded slab for its owner; see helpers.h.
 */
#include "particle/deposit/deposit.h"

#include "mesh/result.h"
#include "mesh/threads/results.h"
#include "par/threads.h"
#include "particle/deposit/send.h"
#include "table/points/roles.h"
#include "table/scan.h"

#define SLAB_CELLS ((size_t)1 << 20) /* about how many cells a slab has */
#define MOST_SIZE ((size_t)1 << 24)

#define TOTAL_BITS 62 /* the sum of the weights' sizes is just under 2^62 units */
#define LEAST_TOTAL 1e-280
#define MOST_TOTAL 1e280

/* The fields of the result. */
enum { DENSITY, DENSITY_SHIFTED, NO_FIELD };

struct depositor {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_table *table;
    struct hslab_spreading spreading;

    /* Sending the particles. */
    struct hslab_positions positions;
    struct hslab_column weight; /* it has no name if every weight is 1 */
    struct hslab_blocks slabs;
    struct hslab_particle_sender sender;
    size_t addressed_field; /* the field for which the sender's first pass is done, or NO_FIELD */

    /* Adding them up. */
    struct hslab_mesh grid;
    struct hslab_pool *field_pool; /* holds what is needed for the prepared field alone */
};

/* The producer's prepare(): send every particle to the slabs that it reaches. Collective. */
static enum hslab_status send_particles(void *context, size_t field, struct hslab_error *err)
{
    struct depositor *depositor = context;
    struct hslab_particle_sender *sender = &depositor->sender;
    struct hslab_pool *pool = depositor->field_pool;
    hslab_pool_release(pool);

    depositor->spreading.shift = field == DENSITY_SHIFTED ? 0.5 : 0;
    if (depositor->addressed_field != field && hslab_sender_address(sender, NULL, err))
        return HSLAB_FAILED;
    depositor->addressed_field = NO_FIELD;
    if (hslab_sender_send(pool, sender, &depositor->slabs, err))
        return HSLAB_FAILED;
    return hslab_help_slabs(&sender->tasks, &sender->arrivals, &depositor->spreading, err);
}

/* The producer's fill(). The patch holds the integer sums first, and then their densities. */
static enum hslab_status fill_slab(void *context, size_t field, size_t slab,
                                   const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field; /* the particles that have arrived are those of the prepared field */
    const struct depositor *depositor = context;
    const size_t dimensions = depositor->grid.dimensions;
    const size_t cell_count = hslab_box_volume(&patch->box);
    const size_t first_plane = (size_t)patch->box.low[0];
    const struct hslab_particle_sender *sender = &depositor->sender;
    const size_t task = hslab_task_of_slab(&sender->tasks, slab);
    union cell {
        int64_t sum;
        double density;
    };
    union cell *cells = (union cell *)patch->data;

    memset(cells, 0, cell_count * sizeof *cells);
    hslab_add_arrivals(&sender->arrivals, task, &depositor->spreading, &cells->sum, first_plane);
    if (hslab_add_help(&sender->tasks, slab, &cells->sum, err))
        return HSLAB_FAILED;

    double unit_density = depositor->spreading.unit;
    for (size_t axis = 0; axis < dimensions; axis++)
        unit_density /= depositor->table->period[axis] / (double)depositor->spreading.size;
    for (size_t i = 0; i < cell_count; i++)
        cells[i].density = (double)cells[i].sum * unit_density;
    return HSLAB_OK;
}

static enum hslab_status find_columns(struct depositor *depositor,
                                      const struct hslab_deposit_params *params,
                                      struct hslab_error *err)
{
    struct hslab_table *table = depositor->table;
    if (hslab_positions_find(&depositor->positions, table, params->position, 0, err) ||
        hslab_table_need_box(table, err))
        return HSLAB_FAILED;

    const char *weight = params->weight;
    if (weight && strcmp(weight, "1") == 0)
        return HSLAB_OK;
    if (hslab_table_find_role(table, HSLAB_MASS, weight, &depositor->weight, err) == HSLAB_OK)
        return HSLAB_OK;
    if (weight)
        return HSLAB_FAILED;
    return hslab_fail_within(err, "without --weight, particles bring their masses");
}

/* Give the grid its geometry, and cut it into slabs: more of them, if that lets each rank have one.
 */
static enum hslab_status start_grid(struct depositor *depositor, struct hslab_error *err)
{
    const struct hslab_table *table = depositor->table;
    const size_t size = depositor->spreading.size;
    const size_t cells[] = {size, size, size};
    struct hslab_mesh *grid = &depositor->grid;
    if (hslab_mesh_start(grid, depositor->positions.dimensions, cells, false, err))
        return HSLAB_FAILED;

    for (size_t axis = 0; axis < grid->dimensions; axis++) {
        if (!(table->period[axis] > 0))
            return hslab_fail(err,
                              "%s: does not say how large its periodic box is; give --box-size",
                              table->name);
        grid->left[axis] = table->box_low[axis] - table->period[axis] / (double)(2 * size);
        grid->right[axis] = grid->left[axis] + table->period[axis];
        grid->periodic[axis] = true;
    }

    depositor->spreading.dimensions = grid->dimensions;
    const size_t y_cells = (size_t)grid->levels[0].cells[1];
    const size_t z_cells = (size_t)grid->levels[0].cells[2];
    depositor->spreading.slab_planes = hslab_min(hslab_ceil_div(SLAB_CELLS, y_cells * z_cells),
                                                 hslab_ceil_div(size, depositor->world->size));
    const size_t slab_shape[] = {depositor->spreading.slab_planes, y_cells, z_cells};
    hslab_array_cut_tiles(grid, slab_shape);
    return HSLAB_OK;
}

/* Weight per volume is known in cgs if both the weights and the lengths are. */
static enum hslab_status describe_density(const struct depositor *depositor,
                                          struct hslab_meaning *meaning, struct hslab_error *err)
{
    const struct hslab_meaning *weight = &depositor->weight.meaning;
    const struct hslab_meaning *length = &depositor->positions.axes[0].meaning;
    const size_t dimensions = depositor->positions.dimensions;
    const bool counts = !depositor->weight.name;
    *meaning = (struct hslab_meaning){0};
    if (length->to_cgs != 0)
        meaning->to_cgs = (counts ? 1 : weight->to_cgs) / pow(length->to_cgs, (double)dimensions);
    if (!length->unit || !(counts || weight->unit))
        return HSLAB_OK;
    return HSLAB_FORMAT(depositor->pool, meaning->unit, err, "%s / (%s)^%zu",
                        counts ? "1" : weight->unit, length->unit, dimensions);
}

static enum hslab_status add_fields(struct depositor *depositor, bool interlace,
                                    struct hslab_error *err)
{
    struct hslab_mesh *grid = &depositor->grid;
    struct hslab_meaning meaning;
    if (describe_density(depositor, &meaning, err))
        return HSLAB_FAILED;
    const struct hslab_producer producer = {
        .prepare = send_particles,
        .fill = fill_slab,
        .context = depositor,
    };
    if (hslab_mesh_add_computed(grid, "density", HSLAB_F64, meaning, producer, err))
        return HSLAB_FAILED;
    if (!interlace)
        return HSLAB_OK;
    return hslab_mesh_add_computed(grid, "density" HSLAB_SHIFTED, HSLAB_F64, meaning, producer,
                                   err);
}

static enum hslab_status create_depositor(struct hslab_pool *pool, struct depositor **created,
                                          const struct hslab_world *world,
                                          struct hslab_table *table,
                                          const struct hslab_deposit_params *params, size_t threads,
                                          struct hslab_error *err)
{
    if (params->size > MOST_SIZE)
        return hslab_misuse(err, "--size can be at most %zu", MOST_SIZE);
    struct depositor *depositor;
    if (HSLAB_NEW(pool, depositor, 1, err))
        return HSLAB_FAILED;
    *created = depositor;
    *depositor = (struct depositor){
        .pool = pool,
        .world = world,
        .table = table,
        .spreading = {.size = params->size, .reach = (size_t)params->scheme + 1},
        .addressed_field = DENSITY,
        .grid = {.pool = pool, .name = table->name, .activity = "depositing"},
    };
    if (find_columns(depositor, params, err) || start_grid(depositor, err) ||
        add_fields(depositor, params->interlace, err))
        return HSLAB_FAILED;

    /* A note stays with its field. This stays with the grid, whatever is made of the field. */
    depositor->grid.facts = table->facts;
    const struct hslab_box domain = hslab_mesh_domain(&depositor->grid, 0);
    if (hslab_set_constant(pool, &depositor->grid.facts, HSLAB_DEPOSITED_CELLS,
                           (double)hslab_box_volume(&domain), err))
        return HSLAB_FAILED;

    depositor->field_pool = hslab_subpool(pool, err);
    if (!depositor->field_pool)
        return HSLAB_FAILED;
    const size_t memory = params->memory > 0 ? params->memory : SIZE_MAX;
    return hslab_sender_start(pool, &depositor->sender, world, &depositor->positions,
                              &depositor->weight, &depositor->spreading, threads, memory, err);
}

/* From the sums of the weights, choose the unit and give each field its note. */
static enum hslab_status choose_unit(struct depositor *depositor, const struct hslab_sum *sums,
                                     struct hslab_error *err)
{
    const double sizes = hslab_sum_value(&sums[HSLAB_WEIGHT_SIZES]);
    const bool in_range = sizes > LEAST_TOTAL && sizes < MOST_TOTAL;
    if (!in_range && sizes != 0)
        return hslab_fail(err, "%s: its weights add up to %g; scale them with --define",
                          depositor->table->name, sizes);
    int exponent;
    frexp(sizes, &exponent);
    depositor->spreading.unit = ldexp(1, exponent - TOTAL_BITS);

    struct hslab_mesh *grid = &depositor->grid;
    const struct hslab_box domain = hslab_mesh_domain(grid, 0);
    const double total = hslab_sum_value(&sums[HSLAB_WEIGHTS]);
    struct hslab_deposit_note note = {
        .cells = (double)hslab_box_volume(&domain),
        .reach = depositor->spreading.reach,
        .shot_noise = hslab_sum_value(&sums[HSLAB_WEIGHT_SQUARES]) / total / total,
        .squares = hslab_sum_value(&sums[HSLAB_WEIGHT_SQUARES]),
    };
    for (size_t axis = 0; axis < grid->dimensions; axis++)
        note.shot_noise *= depositor->table->period[axis];
    for (size_t f = 0; f < grid->field_count; f++)
        grid->fields[f].deposit = note;
    return HSLAB_OK;
}

enum hslab_status hslab_deposit(struct hslab_pool *pool, struct hslab_mesh **result,
                                const struct hslab_world *world, struct hslab_table *table,
                                const struct hslab_deposit_params *params, struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;

    /* Each thread has a routing, so all the ranks need the same number. */
    size_t threads = hslab_thread_count(world);
    hslab_all_reduce(world, &threads, 1, HSLAB_MAX);
    struct depositor *depositor = NULL;
    const enum hslab_status status =
        create_depositor(pool, &depositor, world, table, params, threads, err) ||
        hslab_mesh_allow_threads(&depositor->grid, world, params->memory, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (hslab_blocks_share(pool, &depositor->slabs, world, depositor->grid.block_count, err))
        return HSLAB_FAILED;
    depositor->grid.owners = &depositor->slabs;
    *result = &depositor->grid;

    /* The notes need the sums of the weights, so the first pass for the first field is made now. */
    struct hslab_sum sums[HSLAB_WEIGHT_SUMS];
    if (hslab_sender_address(&depositor->sender, sums, err))
        return HSLAB_FAILED;
    return choose_unit(depositor, sums, err);
}
