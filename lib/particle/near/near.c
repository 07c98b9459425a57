/*
 * A search finds only which rows each point has: within.c for a radius, and nearest.c for a number.
 * rows.c then fetches their values as the result is written.
 */
#include "particle/near/near.h"

#include <math.h>

#include "base/number.h"
#include "par/threads.h"
#include "particle/near/nearest.h"
#include "particle/near/rows.h"
#include "particle/near/within.h"
#include "table/points/roles.h"
#include "table/points/uncut.h"
#include "table/scan.h"

/* The result's stream(). Collective. */
static enum hslab_status stream_near(struct hslab_table *table, struct hslab_sink sink,
                                     struct hslab_error *err)
{
    struct hslab_near *near = table->reader;
    const size_t chosen_count = near->layout.bare ? 0 : near->search.particles.table->chosen_count;
    return hslab_stream_pairs(&near->search, &near->pairs, chosen_count, sink, err);
}

static enum hslab_status find_positions(struct hslab_search *search, struct hslab_table *table,
                                        struct hslab_table *points, const char *list,
                                        struct hslab_error *err)
{
    if (hslab_positions_find(&search->particles, table, NULL, 0, err) ||
        hslab_table_need_box(table, err))
        return HSLAB_FAILED;
    search->space = hslab_space_of(&search->particles);

    /* The first columns of text with no header are its positions, whatever follows them. */
    const size_t dimensions = search->space.dimensions;
    if (hslab_positions_find(&search->points, points, list, points->unnamed ? dimensions : 0,
                             err)) {
        if (list)
            return hslab_fail_within(err, "--points-position %s", list);
        return hslab_fail(
            err, "%s: has no positions by the usual names; name them with --points-position",
            points->name);
    }
    if (search->points.dimensions != dimensions)
        return hslab_fail(
            err,
            "%s: its positions have %zu axes, but those of %s have %zu; name the columns with "
            "--points-position or --position",
            points->name, search->points.dimensions, table->name, dimensions);
    return HSLAB_OK;
}

/* Refuse points in another unit. A comoving one has one name, but a factor that changes in time. */
static enum hslab_status check_units(const struct hslab_search *search, struct hslab_error *err)
{
    const struct hslab_meaning *points = &search->points.axes[0].meaning;
    const struct hslab_meaning *particles = &search->particles.axes[0].meaning;
    if (!points->unit || !particles->unit || strcmp(points->unit, particles->unit) == 0)
        return HSLAB_OK;
    if (points->to_cgs == 0 || particles->to_cgs == 0)
        return HSLAB_OK; /* the names may be two spellings of one unit */
    const double factor = points->to_cgs / particles->to_cgs;
    if (fabs(factor - 1) < 1e-3)
        return HSLAB_OK; /* codes round their constants differently */
    return hslab_fail(err,
                      "%s: its positions are in %s, but those of %s are in %s; convert them with "
                      "hslab save --define, and name the new columns with --points-position",
                      search->points.table->name, points->unit, search->particles.table->name,
                      particles->unit);
}

static enum hslab_status find_radius(struct hslab_search *search, const char *text,
                                     struct hslab_error *err)
{
    if (!text)
        return HSLAB_OK;
    if (!hslab_parse_real(text, &search->radius)) {
        search->radius = 0;
        if (hslab_table_find_number(search->points.table, text, &search->radii, err))
            return hslab_fail_within(err, "--radius is a length or a column of the points");
        return HSLAB_OK;
    }
    if (!isfinite(search->radius) || search->radius < 0)
        return hslab_misuse(err, "--radius needs a length, not %s", text);
    return HSLAB_OK;
}

static enum hslab_status add_own_columns(struct hslab_table *result,
                                         const struct hslab_table *input, struct hslab_error *err)
{
    for (size_t c = 0; c < input->chosen_count; c++) {
        if (hslab_table_need_readable(input, &input->chosen[c], err) ||
            hslab_table_add(result, hslab_column_plain(&input->chosen[c]), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add_pair_columns(struct hslab_table *result,
                                          const struct hslab_positions *particles,
                                          const struct hslab_near_layout *layout,
                                          struct hslab_error *err)
{
    struct hslab_column columns[HSLAB_PAIR_COLUMNS] = {
        [HSLAB_PAIR_POINT] = hslab_column("point", HSLAB_I64, 1),
        [HSLAB_PAIR_RADIUS] = hslab_column("radius", HSLAB_F64, 1),
        [HSLAB_PAIR_OFFSET] = hslab_column("offset", HSLAB_F64, particles->dimensions),
        [HSLAB_PAIR_REACH] = hslab_column(HSLAB_SEARCH_RADIUS, HSLAB_F64, 1),
    };
    const char *prefix = layout->prefix;
    const size_t count = layout->has_radii ? HSLAB_PAIR_COLUMNS : HSLAB_PAIR_REACH;
    for (size_t c = 0; c < count; c++) {
        struct hslab_column *column = &columns[c];
        if (c != HSLAB_PAIR_POINT) {
            column->meaning.unit = particles->axes[0].meaning.unit;
            column->meaning.to_cgs = particles->axes[0].meaning.to_cgs;
        }
        if (prefix && HSLAB_FORMAT(result->pool, column->name, err, "%s%s", prefix, column->name))
            return HSLAB_FAILED;
        if (hslab_table_has(result, column->name))
            return hslab_fail(err,
                              "%s: already has a column '%s'; give a --prefix for the new ones",
                              result->name, column->name);
        if (hslab_table_add(result, *column, err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(result, NULL, err);
}

static enum hslab_status add_constants(struct hslab_table *result,
                                       const struct hslab_positions *particles,
                                       const struct hslab_near_layout *layout,
                                       struct hslab_error *err)
{
    const char *masses = hslab_role_names(particles->table, HSLAB_MASS).items[0];
    const bool left_out = masses ? !hslab_table_has(result, masses) : layout->needs_masses;
    const struct hslab_constant constants[] = {
        {HSLAB_SEARCH_POINTS, (double)layout->point_count},
        {HSLAB_SEARCH_PAIRS, (double)result->rows},
        {HSLAB_SEARCH_RADIUS, layout->radius},
        {HSLAB_SEARCH_DIMENSIONS, (double)particles->dimensions},
        {HSLAB_MASSES_LEFT_OUT, left_out ? 1 : 0},
    };
    hslab_table_inherit_facts(result, particles->table);
    for (size_t c = 0; c < HSLAB_LENGTH(constants); c++) {
        if (hslab_set_constant(result->pool, &result->facts, constants[c].name, constants[c].value,
                               err))
            return HSLAB_FAILED;
    }
    return hslab_forget_uncut_rows(result, err);
}

enum hslab_status hslab_describe_pairs(struct hslab_table *result,
                                       const struct hslab_positions *particles,
                                       const struct hslab_near_layout *layout,
                                       struct hslab_error *err)
{
    if (!layout->bare && add_own_columns(result, particles->table, err))
        return HSLAB_FAILED;
    return add_pair_columns(result, particles, layout, err) ||
           add_constants(result, particles, layout, err);
}

/* Fill in all but the pairs, and their number. */
static enum hslab_status start_near(struct hslab_near *near, struct hslab_table *table,
                                    struct hslab_table *points,
                                    const struct hslab_near_params *params, struct hslab_error *err)
{
    struct hslab_search *search = &near->search;
    if (find_positions(search, table, points, params->points_position, err) ||
        check_units(search, err) || find_radius(search, params->radius, err))
        return HSLAB_FAILED;
    near->layout = (struct hslab_near_layout){
        .prefix = params->prefix,
        .bare = params->bare,
        .needs_masses = params->needs_masses,
        .point_count = points->rows,
        .has_radii = search->radii.name != NULL,
        .radius = search->radius,
    };
    return hslab_describe_pairs(&near->table, &search->particles, &near->layout, err);
}

enum hslab_status hslab_near(struct hslab_pool *pool, struct hslab_near **result,
                             const struct hslab_world *world, struct hslab_table *table,
                             struct hslab_table *points, const struct hslab_near_params *params,
                             size_t memory, struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    if (hslab_table_apply_filter(world, points, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, HSLAB_NEW(pool, *result, 1, err), err))
        return HSLAB_FAILED;

    struct hslab_near *near = *result;
    *near = (struct hslab_near){
        .table = {.pool = pool, .name = table->name, .stream = stream_near, .reader = near},
        .search = {.world = world, .threads = hslab_thread_count(world), .memory = memory},
        .pairs.memory_left = memory / 4,
    };
    if (hslab_agree(world, start_near(near, table, points, params, err), err))
        return HSLAB_FAILED;

    enum hslab_status status;
    if (params->radius)
        status = hslab_find_within(pool, &near->pairs, &near->search, err);
    else
        status = hslab_find_nearest(pool, &near->pairs, &near->search, params->nearest, err);
    if (status)
        return HSLAB_FAILED;

    /* The table was described before its rows had been counted. */
    near->table.rows = near->pairs.total;
    status = hslab_set_constant(pool, &near->table.facts, HSLAB_SEARCH_PAIRS,
                                (double)near->table.rows, err);
    return hslab_agree(world, status, err);
}
