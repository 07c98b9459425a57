#include "mesh/sample/probe.h"

#include "kernel/move.h"
#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "par/blocks.h"
#include "table/hdf5/write.h"
#include "table/overlay.h"
#include "table/scan.h"
#include "table/sort/sort.h"

#define MOST_POINTS ((size_t)1 << 21) /* in a rank's batch */
#define FEWEST_POINTS ((size_t)1 << 10)

struct probe {
    struct hslab_pool *pool;
    struct hslab_output *out;
    struct hslab_mesh *mesh;
    struct hslab_table *points;
    const struct hslab_probe_params *params;
    struct hslab_positions positions;
    struct hslab_overlay result;
    char **held;                 /* to deliver: the added columns of this rank's rows */
    size_t *fields, field_count; /* the chosen ones, then the mask of a selection */

    struct hslab_blocks blocks;
    struct hslab_routing *routing;
    struct hslab_ghost_filler halo;

    /* For each point of a batch. */
    double *places, *values;
    uint32_t *destinations;
    double *fill; /* for each field */
    struct hslab_buffer arrived, answers, room;
};

static enum hslab_status add_column(struct probe *p, size_t index, struct hslab_column column,
                                    struct hslab_error *err)
{
    const struct hslab_range own = p->result.table.own;
    return (p->params->deliver &&
            HSLAB_BULK(p->pool, p->held[index], (own.end - own.begin) * sizeof(double), err)) ||
           hslab_overlay_add(&p->result, column, p->held[index], err);
}

static enum hslab_status name_columns(struct probe *p, struct hslab_error *err)
{
    const struct hslab_probe_params *params = p->params;
    struct hslab_mesh *mesh = p->mesh;
    if ((params->sampling == HSLAB_SAMPLE_LINEAR && !mesh->ghost_width &&
         hslab_mesh_need_whole(mesh, "linear samples need", err)) ||
        hslab_mesh_choose(mesh, err) ||
        hslab_positions_find(&p->positions, p->points, params->position, mesh->dimensions, err))
        return HSLAB_FAILED;
    p->points->chosen_count = params->bare ? 0 : p->points->chosen_count;
    if ((params->deliver && hslab_table_number_rows(p->points, params->prefix, err)) ||
        hslab_overlay_start(&p->result, p->out->world, p->points, params->prefix, err) ||
        HSLAB_NEW(p->pool, p->held, mesh->chosen_count + 1, err) ||
        HSLAB_NEW(p->pool, p->fields, mesh->chosen_count + 1, err) ||
        HSLAB_NEW(p->pool, p->fill, mesh->chosen_count + 1, err))
        return HSLAB_FAILED;
    for (; p->field_count < mesh->chosen_count; p->field_count++) {
        const size_t f = p->fields[p->field_count] = mesh->chosen[p->field_count];
        struct hslab_column column = hslab_column(mesh->fields[f].name, HSLAB_F64, 1);
        column.origin = mesh->fields[f].origin;
        p->fill[p->field_count] = params->fill;
        if (add_column(p, p->field_count, column, err))
            return HSLAB_FAILED;
    }
    return add_column(p, p->field_count, hslab_column("block", HSLAB_I64, 1), err) ||
           (hslab_mesh_is_narrowed(mesh) &&
            hslab_mesh_add_mask(mesh, HSLAB_SELECTED, &p->fields[p->field_count++], err));
}

static enum hslab_status place_points(struct probe *p, size_t first, size_t n,
                                      struct hslab_error *err)
{
    for (size_t done = 0; done < n; done += HSLAB_BATCH) {
        double *places = p->places + done * p->mesh->dimensions;
        if (hslab_positions_read(&p->positions, first + done, hslab_min(n - done, HSLAB_BATCH),
                                 places, err))
            return HSLAB_FAILED;
        hslab_mesh_place(p->mesh, places, hslab_min(n - done, HSLAB_BATCH), p->destinations + done);
    }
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
        for (size_t f = 0; n && f < p->field_count; f++) {
            struct hslab_lookup lookup;
            if (hslab_lookup_open(&lookup, &p->halo, p->fields[f], b, p->params->sampling, p->pool,
                                  &p->room, err))
                return HSLAB_FAILED;
            hslab_lookup_sample(&lookup, p->arrived.data, n, (double *)p->answers.data + f,
                                p->field_count);
        }
        hslab_routing_answer(p->routing, b, p->answers.data);
    }
    return HSLAB_OK;
}

/* Hand on a batch of the added column of this index. */
static enum hslab_status put_column(struct probe *p, size_t index, const void *values, size_t first,
                                    size_t n, struct hslab_error *err)
{
    if (!p->params->deliver)
        return hslab_skeleton_write(p->out->skeleton, p->points->chosen_count + index, first, n,
                                    values, err);
    memcpy(p->held[index] + (first - p->result.table.own.begin) * sizeof(double), values,
           n * sizeof(double));
    return HSLAB_OK;
}

static enum hslab_status write_batch(struct probe *p, size_t first, size_t n,
                                     struct hslab_error *err)
{

    const size_t shown = p->mesh->chosen_count;
    for (size_t i = 0; shown < p->field_count && i < n; i++)
        if (p->values[i * p->field_count + shown] == 0) {
            memcpy(p->values + i * p->field_count, p->fill, shown * sizeof *p->fill);
            p->destinations[i] = (uint32_t)p->blocks.count;
        }
    for (size_t f = 0; f < shown; f++) {
        double *column = p->field_count > 1 ? p->places : p->values; /* places have been sent */
        if (p->field_count > 1)
            hslab_copy_strided(column, sizeof(double), p->values + f,
                               p->field_count * sizeof(double), n, sizeof(double));
        if (put_column(p, f, column, first, n, err))
            return HSLAB_FAILED;
    }
    int64_t *blocks = (int64_t *)p->places;
    for (size_t i = 0; i < n; i++)
        blocks[i] = p->destinations[i] < p->blocks.count ? (int64_t)p->destinations[i] : -1;
    return put_column(p, shown, blocks, first, n, err) ||
           (!p->params->deliver && hslab_table_copy(p->out->skeleton, 0, first, p->points,
                                                    (struct hslab_range){first, first + n}, err));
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

/* Collective. */
static enum hslab_status deliver(struct probe *p, size_t memory, struct hslab_error *err)
{
    struct hslab_table *result = &p->result.table;
    struct hslab_ordering ordering = {
        result,
        1,
        {&result->columns[result->column_count - 1], &(bool){false}, 1, 1},
        HSLAB_NO_CURVE,
        .rows.pool = p->pool};
    return hslab_write_sorted(p->out, &ordering, memory, err);
}

enum hslab_status hslab_probe(struct hslab_output *out, struct hslab_mesh *mesh,
                              struct hslab_table *points, const struct hslab_probe_params *params,
                              size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    if (hslab_table_apply_filter(world, points, err))
        return HSLAB_FAILED;
    const struct hslab_range mine = hslab_my_share(world, points->rows);
    struct probe p = {&local, out, mesh, points, params, .halo = {&local, mesh}};
    if (hslab_agree(world, name_columns(&p, err), err))
        return HSLAB_FAILED;

    /* Places and values each exist as made, as sent, as received and as taken. */
    const size_t point_bytes = 4 * (mesh->dimensions + p.field_count + 1) * sizeof(double);
    size_t batch = hslab_min(hslab_max(memory / 2 / point_bytes, FEWEST_POINTS), MOST_POINTS);
    hslab_all_reduce(world, &batch, 1, HSLAB_MIN);
    hslab_mesh_allow_cache(mesh, memory / 2);
    if (hslab_agree(world,
                    HSLAB_BULK(&local, p.places, batch * mesh->dimensions, err) ||
                        HSLAB_BULK(&local, p.values, batch * p.field_count, err) ||

                        HSLAB_BULK(&local, p.destinations, batch, err),
                    err) ||
        (!params->deliver && hslab_table_create(out, &p.result.table, err)) ||
        hslab_blocks_share(&local, &p.blocks, world, mesh->block_count, err) ||
        hslab_routing_create(&local, &p.routing, &p.blocks, err))
        return HSLAB_FAILED;
    const size_t longest = hslab_ceil_div(points->rows, world->size);
    for (size_t done = 0; done < longest; done += batch) {
        const size_t first = hslab_min(mine.begin + done, mine.end);
        hslab_report_progress(world, "sampling", done, longest);
        if (probe_batch(&p, first, hslab_min(mine.end - first, batch), err))
            return HSLAB_FAILED;
    }
    return params->deliver && deliver(&p, memory, err);
}
