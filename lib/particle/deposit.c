/*
 * Particles go to slabs of a few planes, which are made one at a time and written at once, so the
 * mesh is never in memory. Sums are of integers, and so do not depend on their order.
 */
#include "particle/deposit.h"

#include "kernel/exact.h"
#include "mesh/write.h"
#include "par/blocks.h"
#include "table/positions.h"
#include "table/scan.h"

#define SLAB_CELLS ((size_t)1 << 20)
#define MOST_SIZE ((size_t)1 << 24)
#define INLINE static inline __attribute__((always_inline))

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

    struct particle *particles; /* this rank's, then copies for the further slabs that they reach */
    size_t own;
    struct hslab_sum sums[3]; /* of w, |w| and w^2 */
    double unit;              /* the weight of 1 in a slab */
};

static enum hslab_status load_batch(struct depositor *d, size_t first, size_t n,
                                    struct particle *out, struct hslab_rows *rows,
                                    struct hslab_error *err)
{
    struct hslab_table *table = d->positions.table;
    const size_t dimensions = d->positions.dimensions;
    double points[3 * HSLAB_BATCH];
    HSLAB_ASSUME(dimensions <= 3);
    if (hslab_positions_read(&d->positions, first, n, points, err) ||
        (d->weight.name && hslab_table_read_doubles(table, &d->weight, first, n, rows, err)))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        out[i] =
            (struct particle){.weight = d->weight.name ? ((const double *)rows->values)[i] : 1};
        for (size_t a = 0; a < dimensions; a++)
            out[i].u[a] = hslab_wrapped(points[i * dimensions + a], table->period[a]) /
                          table->period[a] * (double)d->params->size;
        if (!isfinite(out[i].u[0] + out[i].u[1] + out[i].u[2] + out[i].weight))
            return hslab_fail(
                err, "%s: row %zu has no finite position or weight; leave it out with --where",
                table->name, first + i);
    }
    for (size_t k = 0; k < 3; k++) {
        for (size_t i = 0; i < n; i++)
            points[i] = k == 0   ? out[i].weight
                        : k == 1 ? fabs(out[i].weight)
                                 : out[i].weight * out[i].weight;
        hslab_sum_add(&d->sums[k], points, n);
    }
    return HSLAB_OK;
}

static enum hslab_status load(struct depositor *d, struct hslab_range mine, struct hslab_error *err)
{
    struct hslab_rows rows = {.pool = d->pool};
    d->own = mine.end - mine.begin;
    /* Room for copies costs nothing until it is touched. */
    if (HSLAB_BULK(d->pool, d->particles, d->own * (d->params->scheme + 1U), err))
        return HSLAB_FAILED;
    for (size_t first = mine.begin; first < mine.end; first += HSLAB_BATCH)
        if (load_batch(d, first, hslab_min(mine.end - first, HSLAB_BATCH),
                       d->particles + (first - mine.begin), &rows, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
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

/* Collective. */
static enum hslab_status send(struct depositor *d, double shift, uint32_t *destinations,
                              struct hslab_error *err)
{
    const size_t reach = d->params->scheme + 1U;
    const uint32_t planes = (uint32_t)d->planes;
    size_t count = d->own, nodes[3] = {0};
    double shares[3];
    for (size_t i = 0; i < d->own; i++) {
        spread(d->particles[i].u[0] + shift, d->params->size, reach, nodes, shares);
        destinations[i] = (uint32_t)nodes[0] / planes;
        for (uint32_t k = 1, last = destinations[i], slab; k < reach; k++, last = slab)
            if ((slab = (uint32_t)nodes[k] / planes) != last && slab != destinations[i]) {
                d->particles[count] = d->particles[i];
                destinations[count++] = slab;
            }
    }
    return hslab_routing_plan(d->routing, destinations, count, err) ||
           hslab_routing_send(d->routing, d->particles, sizeof *d->particles, err);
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
        hslab_report(out->world, "depositing", slab - d->slabs.local.begin,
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
        (params->weight && (hslab_table_find(table, params->weight, &d->weight, err) ||
                            hslab_table_need_number(table, &d->weight, err))) ||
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
        d->mesh.fields[f].deposit = (struct hslab_deposit_note){d->params->scheme + 1U, noise};
    return HSLAB_OK;
}

enum hslab_status hslab_deposit(struct hslab_output *out, struct hslab_table *table,
                                const struct hslab_deposit_params *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct depositor d = {&local, params, .mesh = {&local, table->name}};
    uint32_t *destinations = NULL;
    if (hslab_table_settle(world, table, err) ||
        hslab_agree(world,
                    prepare(&d, table, err) || load(&d, hslab_table_share(world, table), err) ||
                        HSLAB_BULK(&local, destinations, d.own * (params->scheme + 1U), err),
                    err) ||
        weigh(&d, world, err))
        return HSLAB_FAILED;
    const size_t plane = (size_t)(d.mesh.levels[0].cells[1] * d.mesh.levels[0].cells[2]);
    d.planes =
        hslab_min(hslab_ceil_div(SLAB_CELLS, plane), hslab_ceil_div(params->size, world->size));
    if (hslab_array_create(out, &d.mesh, err) ||
        hslab_blocks_share(&local, &d.slabs, world, hslab_ceil_div(params->size, d.planes), err) ||
        hslab_routing_create(&local, &d.routing, &d.slabs, err))
        return HSLAB_FAILED;
    for (size_t field = 0; field < d.mesh.field_count; field++)
        if (send(&d, field ? 0.5 : 0, destinations, err) ||
            hslab_agree(world, write_slabs(&d, out, field, err), err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
