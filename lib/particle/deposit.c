/*
 * Particles go to slabs of a few planes, which are made one at a time and written at once, so the
 * mesh is never in memory. Sums are of integers, and so do not depend on their order.
 */
#include "particle/deposit.h"

#include "base/inline.h"
#include "format/native/mesh_write.h"
#include "kernel/exact.h"
#include "par/blocks.h"
#include "table/positions.h"
#include "table/scan.h"

#define SLAB_CELLS ((size_t)1 << 20)
#define STEP ((size_t)1024) /* particles in a batch */
#define MOST_SIZE ((size_t)1 << 24)

struct particle {
    double u[3]; /* in cells, from the first node; along an unused axis, 0 */
    double weight;
};

struct depositor {
    struct hslab_pool *pool;
    const struct hslab_deposit_params *params;
    struct hslab_positions positions;
    struct hslab_column weight;
    struct hslab_mesh mesh;
    size_t planes; /* in a slab */
    struct hslab_blocks slabs;
    struct hslab_routing *routing;

    struct hslab_range mine;
    struct hslab_rows rows;
    struct particle *batch; /* then copies of those that reach further slabs */
    uint32_t *destinations; /* of all the batches */
    size_t count;
    struct hslab_sum sums[3]; /* of w, |w| and w^2 */
    double unit;              /* the weight of 1 in a slab */
};

static enum hslab_status load_batch(struct depositor *d, size_t first, size_t n,
                                    struct hslab_error *err)
{
    struct hslab_table *table = d->positions.table;
    const size_t dimensions = d->positions.dimensions;
    double points[3 * STEP], scales[3];
    HSLAB_ASSUME(dimensions <= 3);
    for (size_t a = 0; a < dimensions; a++)
        scales[a] = (double)d->params->size / table->period[a];
    if (hslab_positions_read(&d->positions, first, n, points, err) ||
        (d->weight.name && hslab_table_read_doubles(table, &d->weight, first, n, &d->rows, err)))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        struct particle *p = &d->batch[i];
        p->weight = d->weight.name ? ((const double *)d->rows.values)[i] : 1;
        for (size_t a = 0; a < 3; a++)
            p->u[a] = a < dimensions
                          ? hslab_wrapped(points[i * dimensions + a], table->period[a]) * scales[a]
                          : 0;
        if (!isfinite(p->u[0] + p->u[1] + p->u[2] + p->weight))
            return hslab_fail(
                err, "%s: row %zu has no finite position or weight; leave it out with --where",
                table->name, first + i);
    }
    return HSLAB_OK;
}

static void add_weights(struct depositor *d, size_t n)
{
    const double *weights = d->rows.values;
    double terms[STEP] = {(double)n};
    for (size_t k = 0; k < 3; k++) {
        for (size_t i = 0; weights && i < n; i++)
            terms[i] = k == 0 ? weights[i] : k == 1 ? fabs(weights[i]) : weights[i] * weights[i];
        hslab_sum_add(&d->sums[k], terms, weights ? n : 1);
    }
}

/* The nodes that a coordinate reaches, and their shares. */
INLINE void spread(double u, size_t size, size_t reach, size_t *nodes, double *shares)
{
    const int64_t middle = (int64_t)(reach == 2 ? u : u + 0.5);
    const double t = u - (double)middle;
    shares[0] = reach == 1 ? 1 : reach == 2 ? 1 - t : (0.5 - t) * (0.5 - t) / 2;
    shares[1] = reach == 2 ? t : 0.75 - t * t;
    shares[2] = (0.5 + t) * (0.5 + t) / 2;
    for (size_t k = 0; k < reach; k++) {
        nodes[k] = (size_t)middle + k - (reach == 3);
        nodes[k] = nodes[k] < size ? nodes[k] : (nodes[k] + size) % size;
    }
}

/* Give the batch its copies and destinations. Returns its new length. */
static size_t address(struct depositor *d, size_t n, double shift, uint32_t *destinations)
{
    const size_t reach = d->params->scheme + 1U;
    const uint32_t planes = (uint32_t)d->planes;
    size_t count = n, nodes[3] = {0};
    double shares[3];
    for (size_t i = 0; i < n; i++) {
        spread(d->batch[i].u[0] + shift, d->params->size, reach, nodes, shares);
        destinations[i] = (uint32_t)nodes[0] / planes;
        for (uint32_t k = 1, last = destinations[i], slab; k < reach; k++, last = slab) {
            destinations[count] = slab = (uint32_t)nodes[k] / planes;
            d->batch[count] = d->batch[i];
            count += (slab != last) & (slab != destinations[i]);
        }
    }
    return count;
}

/* The particles are read twice, to plan and then to send, which is cheaper than holding them. */
static enum hslab_status go_through(struct depositor *d, size_t field, bool sends,
                                    struct hslab_error *err)
{
    uint32_t again[3 * STEP];
    d->count = 0;
    for (size_t first = d->mine.begin; first < d->mine.end; first += STEP) {
        const size_t n = hslab_min(d->mine.end - first, STEP);
        if (load_batch(d, first, n, err))
            return HSLAB_FAILED;
        if (!field && !sends)
            add_weights(d, n);
        const size_t count =
            address(d, n, field ? 0.5 : 0, sends ? again : d->destinations + d->count);
        if (sends)
            hslab_routing_add(d->routing, d->batch, d->count, count);
        d->count += count;
    }
    return HSLAB_OK;
}

/* After the first pass for a field. Collective. */
static enum hslab_status send(struct depositor *d, size_t field, struct hslab_error *err)
{
    if (hslab_routing_plan(d->routing, d->destinations, d->count, err) ||
        hslab_routing_start(d->routing, sizeof *d->batch, err) ||
        hslab_agree(d->slabs.world, go_through(d, field, true, err), err))
        return HSLAB_FAILED;
    hslab_routing_finish(d->routing);
    return HSLAB_OK;
}

INLINE void add_particles(const struct depositor *d, int64_t *cells, size_t first,
                          const struct particle *particles, size_t n, double shift, size_t reach,
                          size_t dimensions)
{
    const size_t size = d->params->size, rows = dimensions > 1 ? size : 1,
                 length = dimensions > 2 ? size : 1;
    const double scale = 1 / d->unit;
    for (const struct particle *p = particles; p < particles + n; p++) {
        size_t nodes[3][3] = {{0}};
        double shares[3][3] = {{1}, {1}, {1}};
        for (size_t a = 0; a < dimensions; a++)
            spread(p->u[a] + shift, size, reach, nodes[a], shares[a]);
        for (size_t i = 0; i < reach; i++)
            for (size_t j = 0; nodes[0][i] - first < d->planes && j < (dimensions > 1 ? reach : 1);
                 j++) {
                int64_t *row = cells + ((nodes[0][i] - first) * rows + nodes[1][j]) * length;
                const double weight = p->weight * scale * shares[0][i] * shares[1][j];
                for (size_t k = 0; k < (dimensions > 2 ? reach : 1); k++)
                    row[nodes[2][k]] += (int64_t)(weight * shares[2][k] + copysign(0.5, weight));
            }
    }
}

static enum hslab_status write_slabs(struct depositor *d, struct hslab_output *out, size_t field,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_mesh *mesh = &d->mesh;
    const size_t plane = (size_t)(mesh->levels[0].cells[1] * mesh->levels[0].cells[2]),
                 reach = d->params->scheme + 1U;
    const double shift = field ? 0.5 : 0;
    double density = d->unit;
    struct particle *arrived;
    union {
        int64_t whole;
        double real;
    } * cells;
    for (size_t a = 0; a < mesh->dimensions; a++)
        density /= d->positions.table->period[a] / (double)d->params->size;
    if (HSLAB_BULK(&local, arrived, hslab_routing_most_arrivals(d->routing), err) ||
        HSLAB_BULK(&local, cells, d->planes * plane, err))
        return HSLAB_FAILED;
    for (size_t slab = d->slabs.local.begin; slab < d->slabs.local.end; slab++) {
        const size_t first = slab * d->planes,
                     planes = hslab_min(d->planes, d->params->size - first);
        const size_t n = hslab_routing_arrivals(d->routing, slab);
        hslab_routing_take(d->routing, slab, arrived);
        memset(cells, 0, planes * plane * sizeof *cells);
        if (mesh->dimensions == 3 && reach == 2)
            add_particles(d, &cells->whole, first, arrived, n, shift, 2, 3);
        else
            add_particles(d, &cells->whole, first, arrived, n, shift, hslab_min(reach, 3),
                          hslab_min(mesh->dimensions, 3));
        for (size_t i = 0; i < planes * plane; i++)
            cells[i].real = (double)cells[i].whole * density;
        if (hslab_skeleton_write(out->skeleton, field, first, planes, cells, err))
            return HSLAB_FAILED;
        hslab_report_progress(out->world, "depositing", slab - d->slabs.local.begin,
                              hslab_blocks_held(&d->slabs));
    }
    return HSLAB_OK;
}

static enum hslab_status prepare(struct depositor *d, struct hslab_table *table,
                                 struct hslab_error *err)
{
    const struct hslab_deposit_params *params = d->params;
    struct hslab_mesh *mesh = &d->mesh;
    if (params->size > MOST_SIZE)
        return hslab_misuse(err, "--size can be at most %zu", MOST_SIZE);
    if (hslab_positions_find(&d->positions, table, params->position, 0, err) ||
        (params->weight && hslab_table_find_number(table, params->weight, &d->weight, err)) ||
        hslab_mesh_start(mesh, d->positions.dimensions,
                         (size_t[]){params->size, params->size, params->size}, false, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < mesh->dimensions; a++) {
        if (!(table->period[a] > 0))
            return hslab_fail(err,
                              "%s: does not say how large its periodic box is; give --box-size",
                              table->name);
        mesh->left[a] = -table->period[a] / (double)(2 * params->size);
        mesh->right[a] = mesh->left[a] + table->period[a];
        mesh->periodic[a] = true;
    }
    return hslab_mesh_add_field(mesh, "density", HSLAB_F64, (struct hslab_origin){0}, err) ||
           (params->interlace && hslab_mesh_add_field(mesh, "density" HSLAB_SHIFTED, HSLAB_F64,
                                                      (struct hslab_origin){0}, err));
}

/* Collective. */
static enum hslab_status weigh(struct depositor *d, const struct hslab_world *world,
                               struct hslab_error *err)
{
    int exponent;
    hslab_all_reduce(world, d->sums, 3 * HSLAB_SUM_WORDS, HSLAB_SUM);
    const double total = hslab_sum_value(&d->sums[0]), size = hslab_sum_value(&d->sums[1]);
    if (!(size < 1e280 && (size > 1e-280 || size == 0)))
        return hslab_fail(err, "%s: its weights add up to %g; scale them with --define",
                          d->positions.table->name, size);
    frexp(size, &exponent);
    d->unit = ldexp(1, exponent - 62);
    double noise = hslab_sum_value(&d->sums[2]) / total / total;
    for (size_t a = 0; a < d->mesh.dimensions; a++)
        noise *= d->positions.table->period[a];
    for (size_t f = 0; f < d->mesh.field_count; f++)
        d->mesh.fields[f].deposit =
            (struct hslab_deposit_note){pow((double)d->params->size, (double)d->mesh.dimensions),
                                        d->params->scheme + 1U, noise};
    return HSLAB_OK;
}

enum hslab_status hslab_deposit(struct hslab_output *out, struct hslab_table *table,
                                const struct hslab_deposit_params *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct depositor d = {&local, params, .mesh = {&local, table->name}, .rows.pool = &local};
    if (hslab_table_apply_filter(world, table, err) ||
        hslab_agree(world, prepare(&d, table, err), err))
        return HSLAB_FAILED;
    const size_t plane = (size_t)(d.mesh.levels[0].cells[1] * d.mesh.levels[0].cells[2]);
    d.planes =
        hslab_min(hslab_ceil_div(SLAB_CELLS, plane), hslab_ceil_div(params->size, world->size));
    d.mine = hslab_table_share(world, table);
    if (hslab_blocks_share(&local, &d.slabs, world, hslab_ceil_div(params->size, d.planes), err) ||
        hslab_routing_create(&local, &d.routing, &d.slabs, err) ||
        hslab_agree(world,
                    HSLAB_BULK(&local, d.batch, 3 * STEP, err) ||
                        HSLAB_BULK(&local, d.destinations, 3 * (d.mine.end - d.mine.begin), err),
                    err))
        return HSLAB_FAILED;
    for (size_t field = 0; field < d.mesh.field_count; field++)
        if (hslab_agree(world, go_through(&d, field, false, err), err) ||
            (!field && (weigh(&d, world, err) || hslab_array_create(out, &d.mesh, err))) ||
            send(&d, field, err) || hslab_agree(world, write_slabs(&d, out, field, err), err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
