/*
 * The rows are in order of point, so they are read some whole points at a time. A rank measures the
 * points whose first rows are in its share, and lists the points with no rows that precede those.
 */
#include "particle/groups/overdensity.h"

#include <math.h>

#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/threads.h"
#include "particle/groups/surroundings.h"
#include "table/expr/expression.h"
#include "table/scan.h"

#define THREAD_ROWS ((size_t)1 << 17) /* that are read together, for each thread */

enum { POINT, SO_MASS, SO_RADIUS, COLUMNS };

/* One row of the result. Each of its members is a column, and has 8 bytes. */
struct sphere {
    int64_t point;
    double mass, radius;
};

/* One thread's memory for sorting a point's members. */
struct sorter {
    struct hslab_radix *radix;
    uint64_t *keys;
    uint32_t *order;
};

struct measurer {
    struct hslab_pool *pool; /* the result's */
    struct hslab_point_surroundings input;
    double density;
    size_t threads;

    /* This rank's rows of the result. */
    struct sphere *spheres;
    size_t sphere_count;
    int64_t last_point; /* on this rank or a lower one, or -1 */

    /* The points that are measured together. */
    struct member_list {
        struct hslab_range rows;
        size_t sphere;
    } * lists;
    size_t list_count;
    struct hslab_rows radii, masses, reaches; /* from the first of their rows on */
    struct hslab_pool *sorter_pool;
    struct sorter *sorters; /* by thread */
    size_t sorter_capacity;
};

static enum hslab_status evaluate_density(const struct hslab_table *input, const char *text,
                                          double *density, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table constants = {
        .pool = &local, .name = input->name, .rows = 1, .facts = input->facts};
    struct hslab_rows value = {.pool = &local};
    const char *definition;
    if (HSLAB_FORMAT(&local, definition, err, "density = %s", text))
        return HSLAB_FAILED;
    if (hslab_table_define(&constants, definition, err) ||
        hslab_table_read_doubles(&constants, &constants.columns[0], 0, 1, &value, err))
        return hslab_fail_within(err, "--overdensity takes numbers and @CONSTANTS, like --define");

    *density = *(const double *)value.values;
    if (!isfinite(*density) || *density <= 0)
        return hslab_misuse(err, "--overdensity needs a density above 0, not %g", *density);
    return HSLAB_OK;
}

/* Whether a mass within a radius has at least the density. */
static bool is_dense(const struct measurer *measurer, double mass, double radius)
{
    double volume = 4 * M_PI / 3 * (radius * radius * radius);
    if (measurer->input.dimensions == 2)
        volume = M_PI * (radius * radius);
    else if (measurer->input.dimensions == 1)
        volume = 2 * radius;
    return mass >= measurer->density * volume;
}

/* masses may be NULL. order lists the members from the centre out, and all within reach are there.
 */
static void find_sphere(const struct measurer *measurer, struct sphere *sphere, const double *radii,
                        const double *masses, const uint32_t *order, size_t n, double reach)
{
    double mass = 0;
    sphere->mass = 0;
    sphere->radius = 0;
    for (size_t i = 0; i < n && radii[order[i]] <= reach; i++) {
        mass += masses ? masses[order[i]] : 1;
        if (is_dense(measurer, mass, radii[order[i]])) {
            sphere->mass = mass;
            sphere->radius = radii[order[i]];
        }
    }

    /* If all that was searched is dense enough, the sphere may go on beyond it. */
    if (is_dense(measurer, mass, reach)) {
        sphere->mass = NAN;
        sphere->radius = NAN;
    }
}

/* The values of a point's first row and those after it, or NULL if the column has not been read. */
static const double *values_of(const struct measurer *measurer, const struct hslab_rows *rows,
                               const struct member_list *list)
{
    if (!rows->values)
        return NULL;
    return (const double *)rows->values + (list->rows.begin - measurer->lists[0].rows.begin);
}

/* A task. */
static enum hslab_status measure_point(void *context, size_t item, size_t thread,
                                       struct hslab_error *err)
{
    const struct measurer *measurer = context;
    const struct member_list *list = &measurer->lists[item];
    const size_t n = list->rows.end - list->rows.begin;
    const double *radii = values_of(measurer, &measurer->radii, list);
    const double *masses = values_of(measurer, &measurer->masses, list);
    const double *reaches = values_of(measurer, &measurer->reaches, list);

    double reach = reaches ? INFINITY : measurer->input.common_reach;
    for (size_t i = 0; i < n; i++) {
        const double mass = masses ? masses[i] : 1;
        if (!isfinite(radii[i] + mass) || radii[i] < 0 || mass < 0)
            return hslab_fail(
                err, "%s: row %zu has a radius of %g and a mass of %g; leave it out with --where",
                measurer->input.table->name, list->rows.begin + i, radii[i], mass);
        if (reaches)
            reach = fmin(reach, isnan(reaches[i]) ? 0 : reaches[i]);
    }

    const struct sorter *sorter = &measurer->sorters[thread];
    hslab_make_keys(sorter->keys, 0, radii, sizeof *radii, n, HSLAB_F64);
    hslab_radix_order(sorter->radix, sorter->order, sorter->keys, 1, n);
    const double farthest = radii[sorter->order[n - 1]];
    if (reach == 0 || measurer->input.is_cut)
        reach = farthest; /* nothing is known of the space beyond it */
    reach = fmin(reach, measurer->input.greatest_reach);
    find_sphere(measurer, &measurer->spheres[list->sphere], radii, masses, sorter->order, n, reach);
    return HSLAB_OK;
}

/* Give each thread room for the longest list. */
static enum hslab_status reserve_sorters(struct measurer *measurer, struct hslab_error *err)
{
    size_t longest = 0;
    for (size_t i = 0; i < measurer->list_count; i++)
        longest = hslab_max(longest, measurer->lists[i].rows.end - measurer->lists[i].rows.begin);
    if (longest <= measurer->sorter_capacity)
        return HSLAB_OK;
    if (longest > UINT32_MAX)
        return hslab_fail(
            err,
            "%s: a point has %zu members, too many to sort; give hslab near a smaller --radius",
            measurer->input.table->name, longest);

    struct hslab_pool *pool = measurer->sorter_pool;
    hslab_pool_release(pool);
    measurer->sorter_capacity = longest;
    if (HSLAB_NEW(pool, measurer->sorters, measurer->threads, err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < measurer->threads; t++) {
        struct sorter *sorter = &measurer->sorters[t];
        if (hslab_radix_create(pool, &sorter->radix, longest, err) ||
            HSLAB_BULK(pool, sorter->keys, longest, err) ||
            HSLAB_BULK(pool, sorter->order, longest, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Read the members of the points that have been listed, and measure those. */
static enum hslab_status measure_listed(struct measurer *measurer, struct hslab_error *err)
{
    const struct hslab_point_surroundings *input = &measurer->input;
    const size_t first = measurer->lists[0].rows.begin;
    const size_t n = measurer->lists[measurer->list_count - 1].rows.end - first;
    if (hslab_table_read_doubles(input->table, &input->radius, first, n, &measurer->radii, err))
        return HSLAB_FAILED;
    if (input->mass.name &&
        hslab_table_read_doubles(input->table, &input->mass, first, n, &measurer->masses, err))
        return HSLAB_FAILED;
    if (input->reach.name &&
        hslab_table_read_doubles(input->table, &input->reach, first, n, &measurer->reaches, err))
        return HSLAB_FAILED;
    return reserve_sorters(measurer, err) ||
           hslab_parallel_for(measurer->threads, measurer->list_count, measure_point, measurer,
                              err);
}

/* Append a row to the result, with missing values. */
static enum hslab_status add_sphere(struct measurer *measurer, int64_t point,
                                    struct hslab_error *err)
{
    if (HSLAB_GROW(measurer->pool, measurer->spheres, measurer->sphere_count, err))
        return HSLAB_FAILED;
    measurer->spheres[measurer->sphere_count++] = (struct sphere){point, NAN, NAN};
    measurer->last_point = point;
    return HSLAB_OK;
}

/* Append the points below end that were searched around, and have no members. */
static enum hslab_status add_empty_points(struct measurer *measurer, int64_t end,
                                          struct hslab_error *err)
{
    const int64_t last = (int64_t)hslab_min((size_t)end, measurer->input.point_count) - 1;
    while (measurer->last_point < last) {
        if (add_sphere(measurer, measurer->last_point + 1, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* List the next points that start before end, until they have enough rows for the threads. */
static enum hslab_status list_points(struct hslab_pool *pool, struct measurer *measurer,
                                     struct hslab_point_cursor *cursor, size_t end,
                                     struct hslab_error *err)
{
    end = hslab_min(end, cursor->end + THREAD_ROWS * measurer->threads);
    measurer->list_count = 0;
    while (cursor->end < end) {
        struct hslab_point_rows found;
        if (hslab_next_point(cursor, measurer->input.table->rows, &found, err) ||
            add_empty_points(measurer, found.point, err) || add_sphere(measurer, found.point, err))
            return HSLAB_FAILED;
        if (HSLAB_GROW(pool, measurer->lists, measurer->list_count, err))
            return HSLAB_FAILED;
        measurer->lists[measurer->list_count++] =
            (struct member_list){found.rows, measurer->sphere_count - 1};
    }
    return HSLAB_OK;
}

static enum hslab_status measure_share(struct hslab_pool *work, struct measurer *measurer,
                                       const struct hslab_world *world, struct hslab_error *err)
{
    const struct hslab_range share = hslab_my_share(world, measurer->input.table->rows);
    struct hslab_point_cursor cursor = {.surroundings = &measurer->input, .read.pool = work};
    measurer->radii.pool = measurer->masses.pool = measurer->reaches.pool = work;
    measurer->sorter_pool = hslab_subpool(work, err);
    if (!measurer->sorter_pool)
        return HSLAB_FAILED;

    /* Pass over the point of the row before the share, which belongs to a lower rank. */
    if (share.begin > 0) {
        struct hslab_point_rows earlier;
        cursor.end = share.begin - 1;
        if (hslab_next_point(&cursor, share.end, &earlier, err))
            return HSLAB_FAILED;
        measurer->last_point = earlier.point;
    }

    while (cursor.end < share.end) {
        if (list_points(work, measurer, &cursor, share.end, err) || measure_listed(measurer, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "measuring spheres",
                              hslab_min(cursor.end, share.end) - share.begin,
                              share.end - share.begin);
    }
    if (world->rank + 1 == world->size)
        return add_empty_points(measurer, INT64_MAX, err);
    return HSLAB_OK;
}

/* The result's read(). */
static enum hslab_status read_spheres(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    (void)values;
    (void)err;
    const struct sphere *spheres = table->reader;
    const char *start =
        (const char *)(spheres + (first - table->own.begin)) + index * sizeof(double);
    hslab_copy_strided(buffer, sizeof(double), start, sizeof *spheres, n, sizeof(double));
    return HSLAB_OK;
}

/* Make the result. Its rows have yet to be numbered. */
static enum hslab_status describe(struct hslab_table **result, const struct measurer *measurer,
                                  struct hslab_error *err)
{
    const struct hslab_point_surroundings *input = &measurer->input;
    struct hslab_column columns[COLUMNS] = {
        [POINT] = hslab_column("point", HSLAB_I64, 1),
        [SO_MASS] = hslab_column("so_mass", HSLAB_F64, 1),
        [SO_RADIUS] = hslab_column("so_radius", HSLAB_F64, 1),
    };
    columns[SO_MASS].meaning = hslab_meaning_same_unit(input->mass.meaning);
    columns[SO_MASS].meaning.has_missing = true;
    columns[SO_RADIUS].meaning = hslab_meaning_same_unit(input->radius.meaning);
    columns[SO_RADIUS].meaning.has_missing = true;
    if (hslab_table_new(measurer->pool, result, input->table->name, 0, columns, COLUMNS, err))
        return HSLAB_FAILED;

    struct hslab_table *table = *result;
    hslab_table_inherit_facts(table, input->table);
    table->divided = true;
    table->read = read_spheres;
    table->reader = measurer->spheres;
    return HSLAB_OK;
}

enum hslab_status hslab_overdensity(struct hslab_pool *pool, struct hslab_table **result,
                                    const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_overdensity_params *params,
                                    struct hslab_error *err)
{
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct measurer measurer = {
        .pool = pool, .threads = hslab_thread_count(world), .last_point = -1};
    enum hslab_status status =
        hslab_find_surroundings(&measurer.input, table, params->mass, params->prefix, err) ||
        evaluate_density(table, params->density, &measurer.density, err);
    if (status == HSLAB_OK)
        status = measure_share(&local, &measurer, world, err) || describe(result, &measurer, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    (*result)->own = hslab_rank_range(world, measurer.sphere_count, &(*result)->rows);
    return HSLAB_OK;
}
