#include "mesh/probe.h"

#include "kernel/move.h"
#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "par/routing.h"
#include "table/scan.h"
#include "table/write.h"

#define MOST_POINTS ((size_t)1 << 21) /* in a rank's batch */
#define FEWEST_POINTS ((size_t)1 << 10)

struct probe {
    struct hslab_pool *pool;
    struct hslab_output *out;
    struct hslab_mesh *mesh;
    struct hslab_table *points;
    struct hslab_column axes[3];
    struct hslab_column *columns; /* of the output */
    size_t *fields, field_count;  /* the chosen ones, then the mask of a selection */

    struct hslab_blocks blocks;
    struct hslab_routing *routing;
    struct hslab_sampler sampler;
    struct hslab_rows rows;

    /* For each point of a batch. */
    double *places, *values, *column;
    uint32_t *destinations;
    double *fill; /* for each field */
    struct hslab_buffer arrived, answers;
};

static enum hslab_status add_column(struct probe *p, size_t index, const char *prefix,
                                    struct hslab_column column, struct hslab_error *err)
{
    if (HSLAB_FORMAT(p->pool, column.name, err, "%s%s", prefix ? prefix : "", column.name))
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(column.name, p->columns, index) < index)
        return hslab_fail(err, "%s: already has a column '%s'; give a --prefix for the new ones",
                          p->points->name, column.name);
    p->columns[index] = column;
    return HSLAB_OK;
}

static enum hslab_status name_columns(struct probe *p, const struct hslab_probe_params *params,
                                      struct hslab_error *err)
{
    struct hslab_mesh *mesh = p->mesh;
    const size_t kept = p->points->chosen_count;
    if ((params->sampling == HSLAB_SAMPLE_LINEAR && !mesh->halo &&
         hslab_mesh_need_whole(mesh, "linear samples need", err)) ||
        hslab_mesh_choose(mesh, err) ||
        hslab_table_positions(p->points, params->position, mesh->dimensions, p->axes, err) ||
        HSLAB_NEW(p->pool, p->columns, kept + mesh->chosen_count + 1, err) ||
        HSLAB_NEW(p->pool, p->fields, mesh->chosen_count + 1, err) ||
        HSLAB_NEW(p->pool, p->fill, mesh->chosen_count + 1, err))
        return HSLAB_FAILED;
    memcpy(p->columns, p->points->chosen, kept * sizeof *p->columns);
    for (; p->field_count < mesh->chosen_count; p->field_count++) {
        const size_t f = p->fields[p->field_count] = mesh->chosen[p->field_count];
        struct hslab_column column = hslab_column(mesh->fields[f].name, HSLAB_F64, 1);
        column.origin = mesh->fields[f].origin;
        p->fill[p->field_count] = params->fill;
        if (add_column(p, kept + p->field_count, params->prefix, column, err))
            return HSLAB_FAILED;
    }
    return add_column(p, kept + p->field_count, params->prefix, hslab_column("block", HSLAB_I64, 1),
                      err) ||
           (hslab_mesh_is_narrowed(mesh) &&
            hslab_mesh_add_mask(mesh, HSLAB_SELECTED, &p->fields[p->field_count++], err));
}

static enum hslab_status place_points(struct probe *p, size_t first, size_t n,
                                      struct hslab_error *err)
{
    const size_t d = p->mesh->dimensions;
    for (size_t axis = 0; axis < d; axis++) {
        if (hslab_table_read_doubles(p->points, &p->axes[axis], first, n, &p->rows, err))
            return HSLAB_FAILED;
        hslab_copy_strided(p->places + axis, d * sizeof(double), p->rows.values, sizeof(double), n,
                           sizeof(double));
    }
    for (size_t i = 0; i < n; i++)
        p->destinations[i] = (uint32_t)hslab_mesh_place(p->mesh, p->places + i * d);
    return HSLAB_OK;
}

static enum hslab_status answer_points(struct probe *p, struct hslab_error *err)
{
    const size_t most = hslab_routing_most_arrivals(p->routing);
    if (hslab_reserve(p->pool, &p->arrived, most * p->mesh->dimensions * sizeof(double), err) ||
        hslab_reserve(p->pool, &p->answers, most * p->field_count * sizeof(double), err))
        return HSLAB_FAILED;
    for (size_t b = p->blocks.local.begin; b < p->blocks.local.end; b++) {
        const size_t n = hslab_routing_arrivals(p->routing, b);
        hslab_routing_take(p->routing, b, p->arrived.data);
        for (size_t f = 0; n && f < p->field_count; f++)
            if (hslab_sample(&p->sampler, p->fields[f], b, p->arrived.data, n,
                             (double *)p->answers.data + f, p->field_count, err))
                return HSLAB_FAILED;
        hslab_routing_answer(p->routing, b, p->answers.data);
    }
    return HSLAB_OK;
}

static enum hslab_status write_batch(struct probe *p, size_t first, size_t n,
                                     struct hslab_error *err)
{
    struct hslab_skeleton *skeleton = p->out->skeleton;
    size_t dataset = p->points->chosen_count;
    const size_t shown = p->mesh->chosen_count;
    for (size_t i = 0; shown < p->field_count && i < n; i++)
        if (p->values[i * p->field_count + shown] == 0) {
            memcpy(p->values + i * p->field_count, p->fill, shown * sizeof *p->fill);
            p->destinations[i] = (uint32_t)p->blocks.count;
        }
    for (size_t f = 0; f < shown; f++) {
        hslab_copy_strided(p->column, sizeof(double), p->values + f,
                           p->field_count * sizeof(double), n, sizeof(double));
        if (hslab_skeleton_write(skeleton, dataset++, first, n, p->column, err))
            return HSLAB_FAILED;
    }
    int64_t *blocks = (int64_t *)p->column;
    for (size_t i = 0; i < n; i++)
        blocks[i] = p->destinations[i] < p->blocks.count ? (int64_t)p->destinations[i] : -1;
    return hslab_skeleton_write(skeleton, dataset, first, n, blocks, err) ||
           hslab_table_copy(skeleton, 0, first, p->points, (struct hslab_range){first, first + n},
                            err);
}

/* Collective. */
static enum hslab_status probe_batch(struct probe *p, size_t first, size_t n,
                                     struct hslab_error *err)
{
    const struct hslab_world *world = p->out->world;
    if (hslab_agree(world, place_points(p, first, n, err), err) ||
        hslab_routing_plan(p->routing, p->destinations, n, err) ||
        hslab_routing_send(p->routing, p->places, p->mesh->dimensions * sizeof(double), err) ||
        hslab_routing_expect(p->routing, p->field_count * sizeof(double), err) ||
        hslab_agree(world, answer_points(p, err), err))
        return HSLAB_FAILED;
    hslab_routing_reply(p->routing, p->values, p->fill);
    return hslab_agree(world, write_batch(p, first, n, err), err);
}

enum hslab_status hslab_probe(struct hslab_output *out, struct hslab_mesh *mesh,
                              struct hslab_table *points, const struct hslab_probe_params *params,
                              size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    if (hslab_table_settle(world, points, err))
        return HSLAB_FAILED;
    const struct hslab_range mine = hslab_my_share(world, points->rows),
                             owned = hslab_my_share(world, mesh->block_count);
    struct probe p = {
        .pool = &local,
        .out = out,
        .mesh = mesh,
        .points = points,
        .rows.pool = &local,
        .sampler = {.halo = {.pool = &local, .mesh = mesh}, .sampling = params->sampling}};
    if (hslab_agree(world, name_columns(&p, params, err), err))
        return HSLAB_FAILED;

    /* Places and values each exist as made, as sent, as received and as taken. */
    const size_t point_bytes = 4 * (mesh->dimensions + p.field_count + 1) * sizeof(double);
    size_t batch = hslab_min(hslab_max(memory / 2 / point_bytes, FEWEST_POINTS), MOST_POINTS);
    hslab_all_reduce(world, &batch, 1, HSLAB_MIN);
    hslab_mesh_allow_cache(mesh, memory / 2);
    if (hslab_agree(world,
                    HSLAB_BULK(&local, p.places, batch * mesh->dimensions, err) ||
                        HSLAB_BULK(&local, p.values, batch * p.field_count, err) ||
                        HSLAB_BULK(&local, p.column, batch, err) ||
                        HSLAB_BULK(&local, p.destinations, batch, err),
                    err) ||
        hslab_table_create(out, p.columns, points->chosen_count + mesh->chosen_count + 1,
                           points->rows, err) ||
        hslab_blocks_create(&local, &p.blocks, world, owned.end - owned.begin, err) ||
        hslab_routing_create(&local, &p.routing, &p.blocks, err))
        return HSLAB_FAILED;
    const size_t longest = hslab_ceil_div(points->rows, world->size);
    for (size_t done = 0; done < longest; done += batch) {
        const size_t first = hslab_min(mine.begin + done, mine.end);
        hslab_report(world, "sampling", done, longest);
        if (probe_batch(&p, first, hslab_min(mine.end - first, batch), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
