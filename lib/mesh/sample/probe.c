#include "mesh/sample/probe.h"

#include "mesh/computed.h"
#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "mesh/sample/pass.h"
#include "mesh/sample/points.h"
#include "mesh/stencil/centred.h"
#include "par/collective.h"
#include "table/scan.h"
#include "table/sort/sort.h"

/* Samples are float64, but for the nearest values of integers that would lose by that. */
static enum hslab_status choose_reading(struct hslab_probe *probe, size_t f,
                                        struct hslab_error *err)
{
    const struct hslab_field *field = &probe->mesh->fields[probe->fields[f]];
    if (!hslab_is_integer(field->type))
        return HSLAB_OK;
    const bool would_lose =
        field->type.size == sizeof(int64_t) || field->meaning.logical != HSLAB_PLAIN;
    probe->keeps_integers[f] = would_lose && probe->params.sampling == HSLAB_SAMPLE_NEAREST;
    if (probe->keeps_integers[f] || !field->meaning.has_missing)
        return HSLAB_OK;
    return hslab_mesh_real_field(probe->mesh, field->name, &probe->fields[f], err);
}

/* Choose the mesh's fields, and list those to sample. */
static enum hslab_status list_fields(struct hslab_pool *pool, struct hslab_probe *probe,
                                     struct hslab_error *err)
{
    struct hslab_mesh *mesh = probe->mesh;
    const bool is_linear = probe->params.sampling == HSLAB_SAMPLE_LINEAR;
    const bool needs_neighbours = is_linear && mesh->ghost_width == 0;
    if (needs_neighbours && hslab_mesh_need_whole(mesh, "linear samples need", err))
        return HSLAB_FAILED;
    if (hslab_mesh_choose(mesh, err) ||
        HSLAB_NEW(pool, probe->fields, mesh->chosen_count + 1, err) ||
        HSLAB_NEW(pool, probe->fill, mesh->chosen_count + 1, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, probe->keeps_integers, mesh->chosen_count + 1, err))
        return HSLAB_FAILED;

    for (size_t f = 0; f < mesh->chosen_count; f++) {
        probe->fields[f] = mesh->chosen[f];
        probe->fill[f] = probe->params.fill;
        if (choose_reading(probe, f, err))
            return HSLAB_FAILED;
        if (is_linear && hslab_mesh_place_field(mesh, &probe->fields[f], err))
            return HSLAB_FAILED;
    }
    probe->field_count = mesh->chosen_count;
    if (!hslab_mesh_is_narrowed(mesh))
        return HSLAB_OK;
    probe->field_count++;
    return hslab_mesh_add_mask(mesh, HSLAB_SELECTED, &probe->fields[mesh->chosen_count], err);
}

/* Add the i-th added column to the overlay, with room for its values if they are to be sorted. */
static enum hslab_status add_column(struct hslab_pool *pool, struct hslab_probe *probe, size_t i,
                                    struct hslab_column column, struct hslab_error *err)
{
    if (probe->params.deliver) {
        const struct hslab_range own = probe->overlay.table.own;
        if (HSLAB_BULK(pool, probe->held[i], (own.end - own.begin) * column.type.size, err))
            return HSLAB_FAILED;
    }
    return hslab_overlay_add(&probe->overlay, column, probe->held[i], err);
}

/* Set the fill of a column of integers: --fill, or else the mark of a missing value. */
static enum hslab_status choose_integer_fill(const struct hslab_probe *probe,
                                             struct hslab_column *column, double *fill,
                                             struct hslab_error *err)
{
    const double given = probe->params.fill;
    if (isnan(given)) {
        if (!column->meaning.has_missing)
            column->meaning.missing_integer = hslab_usual_missing_integer(column->type);
        column->meaning.has_missing = true;
        memcpy(fill, &column->meaning.missing_integer, sizeof *fill);
        return HSLAB_OK;
    }

    const bool is_signed = column->type.kind == HSLAB_INT;
    const double end = ldexp(1, 8 * (int)column->type.size - (is_signed ? 1 : 0));
    if (given != floor(given) || given >= end || given < (is_signed ? -end : 0))
        return hslab_misuse(err, "--fill %g is no value of '%s', which is %s", given, column->name,
                            hslab_type_name(column->type).text);
    const uint64_t bits = is_signed ? (uint64_t)(int64_t)given : (uint64_t)given;
    memcpy(fill, &bits, sizeof *fill);
    return HSLAB_OK;
}

/* Describe the column of samples of chosen field f, and finish its fill. */
static enum hslab_status describe_samples(struct hslab_probe *probe, size_t f,
                                          struct hslab_column *column, struct hslab_error *err)
{
    const struct hslab_field *field = &probe->mesh->fields[probe->mesh->chosen[f]];
    *column = hslab_column(field->name, probe->keeps_integers[f] ? field->type : HSLAB_F64, 1);
    column->meaning = field->meaning;
    column->meaning.role = HSLAB_NO_ROLE; /* the rows are the points, and not the cells */
    if (probe->keeps_integers[f])
        return choose_integer_fill(probe, column, &probe->fill[f], err);
    column->meaning.logical = HSLAB_PLAIN;
    return HSLAB_OK;
}

/* Find the points' positions, and give the overlay the columns of the result. */
static enum hslab_status list_columns(struct hslab_pool *pool, struct hslab_probe *probe,
                                      struct hslab_error *err)
{
    const struct hslab_probe_params *params = &probe->params;
    const struct hslab_mesh *mesh = probe->mesh;
    struct hslab_table *points = probe->points;
    if (hslab_find_points_in_mesh(&probe->positions, points, params->position, mesh, err))
        return HSLAB_FAILED;
    if (params->bare)
        points->chosen_count = 0;
    if (params->deliver && hslab_table_number_rows(points, params->prefix, err))
        return HSLAB_FAILED;

    if (hslab_overlay_start(&probe->overlay, probe->world, points, params->prefix, err) ||
        HSLAB_NEW(pool, probe->held, mesh->chosen_count + 1, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < mesh->chosen_count; f++) {
        struct hslab_column column;
        if (describe_samples(probe, f, &column, err) || add_column(pool, probe, f, column, err))
            return HSLAB_FAILED;
    }
    return add_column(pool, probe, mesh->chosen_count, hslab_column("block", HSLAB_I64, 1), err);
}

/* The result's stream(). */
static enum hslab_status stream_samples(struct hslab_table *table, struct hslab_sink sink,
                                        struct hslab_error *err)
{
    return hslab_probe_pass(table->reader, sink, err);
}

/* Return the points in their own order. Nothing is sampled until they are streamed. Collective. */
static enum hslab_status return_in_order(struct hslab_pool *pool, struct hslab_table **result,
                                         struct hslab_probe *probe, struct hslab_error *err)
{
    const struct hslab_table *columns = &probe->overlay.table;
    const enum hslab_status status = hslab_table_new(pool, result, columns->name, columns->rows,
                                                     columns->chosen, columns->chosen_count, err);
    if (hslab_agree(probe->world, status, err))
        return HSLAB_FAILED;
    hslab_table_inherit(*result, columns);
    (*result)->stream = stream_samples;
    (*result)->reader = probe;
    return HSLAB_OK;
}

/* A sink's put() that keeps the added columns in probe->held. */
static enum hslab_status hold_rows(void *context, size_t c, size_t first, size_t n,
                                   const void *values, struct hslab_error *err)
{
    (void)err;
    const struct hslab_probe *probe = context;
    const struct hslab_table *table = &probe->overlay.table;
    const size_t size = table->chosen[c].type.size;
    char *held = probe->held[c - probe->points->chosen_count];
    memcpy(held + (first - table->own.begin) * size, values, n * size);
    return HSLAB_OK;
}

/* Sample all the points now, and return them sorted by block. Collective. */
static enum hslab_status return_by_block(struct hslab_pool *pool, struct hslab_table **result,
                                         struct hslab_probe *probe, struct hslab_error *err)
{
    if (hslab_probe_pass(probe, (struct hslab_sink){.put = hold_rows, .context = probe}, err))
        return HSLAB_FAILED;

    struct hslab_table *table = &probe->overlay.table;
    struct hslab_column *block = &table->columns[table->column_count - 1];
    const struct hslab_ordering ordering = {
        .table = table,
        .words = 1,
        .key = {.columns = block, .descending = &probe->descending, .count = 1, .words = 1},
        .curve = HSLAB_NO_CURVE,
        .rows = {.pool = pool},
    };
    return hslab_table_sort_by(pool, result, probe->world, &ordering, probe->memory, err);
}

enum hslab_status hslab_probe(struct hslab_pool *pool, struct hslab_table **result,
                              const struct hslab_world *world, struct hslab_mesh *mesh,
                              struct hslab_table *points, const struct hslab_probe_params *params,
                              size_t memory, struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, points, err))
        return HSLAB_FAILED;

    struct hslab_probe *probe;
    enum hslab_status status = HSLAB_NEW(pool, probe, 1, err);
    if (status == HSLAB_OK) {
        *probe = (struct hslab_probe){
            .world = world,
            .mesh = mesh,
            .points = points,
            .params = *params,
            .memory = memory,
        };
        status = list_fields(pool, probe, err) || list_columns(pool, probe, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (params->deliver)
        return return_by_block(pool, result, probe, err);
    return return_in_order(pool, result, probe, err);
}
