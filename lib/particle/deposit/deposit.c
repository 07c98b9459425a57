/*
 * The table is read twice for each field, which is cheaper than holding it: first to find the slabs
 * that each particle reaches, so that the routing can be planned, and then to send the particles.
 *
 * A slab adds up its weights as 64-bit integers, in a unit so small that all the weights together
 * just fit. Sums of integers do not depend on their order, so the bits are the same on any ranks.
 * That also lets other ranks add up parts of a crowded slab for its owner; see helpers.h.
 */
#include "particle/deposit/deposit.h"

#include "kernel/exact.h"
#include "mesh/result.h"
#include "par/blocks/routing.h"
#include "particle/deposit/helpers.h"
#include "table/points/roles.h"
#include "table/positions.h"
#include "table/scan.h"

#define SLAB_CELLS ((size_t)1 << 20) /* about how many cells a slab has */
#define BATCH ((size_t)1024)         /* particles that are read together */
#define MOST_SIZE ((size_t)1 << 24)

#define TOTAL_BITS 62 /* the sum of the weights' sizes is just under 2^62 units */
#define LEAST_TOTAL 1e-280
#define MOST_TOTAL 1e280

/* The fields of the result. */
enum { DENSITY, DENSITY_SHIFTED, NO_FIELD };

/* The sums over all particles: of w, |w| and w^2. */
enum { WEIGHTS, SIZES, SQUARES, SUM_COUNT };

struct depositor {
    struct hslab_pool *pool;
    const struct hslab_world *world;
    struct hslab_table *table;
    struct hslab_spreading spreading;

    /* Reading the particles. */
    struct hslab_range own_rows;
    struct hslab_positions positions;
    struct hslab_column weight; /* it has no name if every weight is 1 */
    struct hslab_rows weights;  /* of the batch */
    struct hslab_grid_particle
        *batch; /* then a copy of a particle for each further slab that it reaches */
    struct hslab_sum sums[SUM_COUNT];

    /* Sending them. */
    struct hslab_blocks slabs;
    struct hslab_deposit_tasks tasks;
    struct hslab_routing *routing; /* to the tasks */
    uint32_t *destinations;        /* of each particle and copy, for all this rank's batches */
    size_t destination_count;
    size_t addressed_field; /* the field whose addresses the destinations are, or NO_FIELD */

    /* Adding them up. */
    struct hslab_mesh grid;
    struct hslab_pool *field_pool;       /* holds what is needed for the prepared field alone */
    struct hslab_grid_particle *arrived; /* room for the particles of any one task */
};

/* Read rows [first, first + n) into the batch. */
static enum hslab_status load_batch(struct depositor *depositor, size_t first, size_t n,
                                    struct hslab_error *err)
{
    struct hslab_table *table = depositor->table;
    const size_t dimensions = depositor->positions.dimensions;
    const bool weighted = depositor->weight.name != NULL;
    double points[3 * BATCH];
    if (hslab_positions_read(&depositor->positions, first, n, points, err))
        return HSLAB_FAILED;
    if (weighted &&
        hslab_table_read_doubles(table, &depositor->weight, first, n, &depositor->weights, err))
        return HSLAB_FAILED;

    double cells_per_length[3];
    HSLAB_ASSUME(dimensions <= 3);
    for (size_t axis = 0; axis < dimensions; axis++)
        cells_per_length[axis] = (double)depositor->spreading.size / table->period[axis];

    const double *weights = depositor->weights.values;
    for (size_t i = 0; i < n; i++) {
        struct hslab_grid_particle *particle = &depositor->batch[i];
        *particle = (struct hslab_grid_particle){.weight = weighted ? weights[i] : 1};
        double *place = particle->place;
        for (size_t axis = 0; axis < dimensions; axis++) {
            const double x = points[i * dimensions + axis] - table->box_low[axis];
            place[axis] = hslab_wrapped(x, table->period[axis]) * cells_per_length[axis];
        }
        if (!isfinite(place[0] + place[1] + place[2] + particle->weight))
            return hslab_fail(
                err, "%s: row %zu has no finite position or weight; leave it out with --where",
                table->name, first + i);
    }
    return HSLAB_OK;
}

/* Add the n weights of the batch to the sums. */
static void sum_weights(struct depositor *depositor, size_t n)
{
    struct hslab_sum *sums = depositor->sums;
    if (!depositor->weight.name) {
        const double count = (double)n;
        for (size_t s = 0; s < SUM_COUNT; s++)
            hslab_sum_add(&sums[s], &count, 1);
        return;
    }

    const double *weights = depositor->weights.values;
    double terms[BATCH];
    hslab_sum_add(&sums[WEIGHTS], weights, n);
    for (size_t i = 0; i < n; i++)
        terms[i] = fabs(weights[i]);
    hslab_sum_add(&sums[SIZES], terms, n);
    for (size_t i = 0; i < n; i++)
        terms[i] = weights[i] * weights[i];
    hslab_sum_add(&sums[SQUARES], terms, n);
}

/* The first pass over this rank's rows: find their destinations, and perhaps sum their weights. */
static enum hslab_status address_particles(struct depositor *depositor, size_t field, bool sums,
                                           struct hslab_error *err)
{
    const struct hslab_range rows = depositor->own_rows;
    depositor->addressed_field = field;
    depositor->spreading.shift = field == DENSITY_SHIFTED ? 0.5 : 0;
    depositor->destination_count = 0;
    for (size_t first = rows.begin; first < rows.end; first += BATCH) {
        const size_t n = hslab_min(rows.end - first, BATCH);
        if (load_batch(depositor, first, n, err))
            return HSLAB_FAILED;
        if (sums)
            sum_weights(depositor, n);
        uint32_t *destinations = depositor->destinations + depositor->destination_count;
        const size_t count =
            hslab_find_slabs(&depositor->spreading, depositor->batch, n, destinations);
        if (depositor->world->size > 1)
            hslab_add_bands(&depositor->spreading, depositor->batch, count, destinations);
        depositor->destination_count += count;
    }
    return HSLAB_OK;
}

/* The second pass: hand the particles and their copies to the routing, in the same order. */
static enum hslab_status pack_particles(struct depositor *depositor, struct hslab_error *err)
{
    const struct hslab_range rows = depositor->own_rows;
    uint32_t unused[HSLAB_MOST_REACH * BATCH]; /* the routing has the destinations already */
    size_t packed = 0;
    for (size_t first = rows.begin; first < rows.end; first += BATCH) {
        const size_t n = hslab_min(rows.end - first, BATCH);
        if (load_batch(depositor, first, n, err))
            return HSLAB_FAILED;
        const size_t count = hslab_find_slabs(&depositor->spreading, depositor->batch, n, unused);
        hslab_routing_add(depositor->routing, depositor->batch, packed, count);
        packed += count;
    }
    return HSLAB_OK;
}

/* Choose the task of each particle of a field, and plan the routing. Collective. */
static enum hslab_status plan_field(struct depositor *depositor, size_t field,
                                    struct hslab_error *err)
{
    struct hslab_pool *pool = depositor->field_pool;
    enum hslab_status status = HSLAB_OK;
    if (depositor->addressed_field != field)
        status = address_particles(depositor, field, false, err);
    if (hslab_agree(depositor->world, status, err))
        return HSLAB_FAILED;

    depositor->addressed_field = NO_FIELD;
    if (hslab_plan_tasks(pool, &depositor->tasks, &depositor->slabs, depositor->destinations,
                         depositor->destination_count, err))
        return HSLAB_FAILED;
    if (hslab_routing_create(pool, &depositor->routing, &depositor->tasks.blocks, err))
        return HSLAB_FAILED;
    return hslab_routing_plan(depositor->routing, depositor->destinations,
                              depositor->destination_count, err);
}

/* The producer's prepare(): send every particle to the slabs that it reaches. Collective. */
static enum hslab_status send_particles(void *context, size_t field, struct hslab_error *err)
{
    struct depositor *depositor = context;
    hslab_pool_release(depositor->field_pool);
    if (plan_field(depositor, field, err))
        return HSLAB_FAILED;
    struct hslab_routing *routing = depositor->routing;
    if (hslab_routing_start(routing, sizeof(struct hslab_grid_particle), err))
        return HSLAB_FAILED;

    const size_t most = hslab_routing_most_arrivals(routing);
    const enum hslab_status status =
        pack_particles(depositor, err) ||
        HSLAB_BULK(depositor->field_pool, depositor->arrived, most, err);
    if (hslab_agree(depositor->world, status, err))
        return HSLAB_FAILED;
    hslab_routing_finish(routing);
    return hslab_help_slabs(&depositor->tasks, routing, &depositor->spreading, depositor->arrived,
                            err);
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
    const size_t task = hslab_task_of_slab(&depositor->tasks, slab);
    const size_t n = hslab_routing_arrivals(depositor->routing, task);
    union cell {
        int64_t sum;
        double density;
    };
    union cell *cells = (union cell *)patch->data;

    hslab_routing_take(depositor->routing, task, depositor->arrived);
    memset(cells, 0, cell_count * sizeof *cells);
    hslab_add_to_slab(&depositor->spreading, depositor->arrived, n, &cells->sum, first_plane);
    if (hslab_add_help(&depositor->tasks, slab, &cells->sum, err))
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
                                          const struct hslab_deposit_params *params,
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
        .own_rows = hslab_table_share(world, table),
        .weights = {.pool = pool},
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
    const size_t rows = depositor->own_rows.end - depositor->own_rows.begin;
    return HSLAB_BULK(pool, depositor->batch, HSLAB_MOST_REACH * BATCH, err) ||
           HSLAB_BULK(pool, depositor->destinations, HSLAB_MOST_REACH * rows, err);
}

/* From the sums of the weights, choose the unit and give each field its note. Collective. */
static enum hslab_status choose_unit(struct depositor *depositor, struct hslab_error *err)
{
    hslab_all_reduce(depositor->world, depositor->sums, SUM_COUNT * HSLAB_SUM_WORDS, HSLAB_SUM);
    const double sizes = hslab_sum_value(&depositor->sums[SIZES]);
    const bool in_range = sizes > LEAST_TOTAL && sizes < MOST_TOTAL;
    if (!in_range && sizes != 0)
        return hslab_fail(err, "%s: its weights add up to %g; scale them with --define",
                          depositor->table->name, sizes);
    int exponent;
    frexp(sizes, &exponent);
    depositor->spreading.unit = ldexp(1, exponent - TOTAL_BITS);

    struct hslab_mesh *grid = &depositor->grid;
    const struct hslab_box domain = hslab_mesh_domain(grid, 0);
    const double total = hslab_sum_value(&depositor->sums[WEIGHTS]);
    struct hslab_deposit_note note = {
        .cells = (double)hslab_box_volume(&domain),
        .reach = depositor->spreading.reach,
        .shot_noise = hslab_sum_value(&depositor->sums[SQUARES]) / total / total,
        .squares = hslab_sum_value(&depositor->sums[SQUARES]),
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
    struct depositor *depositor = NULL;
    enum hslab_status status = create_depositor(pool, &depositor, world, table, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (hslab_blocks_share(pool, &depositor->slabs, world, depositor->grid.block_count, err))
        return HSLAB_FAILED;
    depositor->grid.owners = &depositor->slabs;
    *result = &depositor->grid;

    /* The notes need the sums of the weights, so the first pass for the first field is made now. */
    status = address_particles(depositor, DENSITY, true, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    return choose_unit(depositor, err);
}
