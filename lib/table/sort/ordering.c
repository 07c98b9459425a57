#include "table/sort/ordering.h"

#include "kernel/curve.h"
#include "kernel/radix.h"
#include "par/collective.h"
#include "par/sort.h"
#include "par/threads.h"
#include "table/region.h"
#include "table/sort/keys.h"

/* What is read at a time for each thread. Threads that shared a huge page would queue for it. */
#define THREAD_BYTES (2 * HSLAB_MIB)
#define LONE_BYTES (64 * HSLAB_KIB) /* the same for a single thread */

#define THREAD_ROWS ((size_t)1 << 17) /* the fewest that are worth a thread */

/* Measured from further away than this many voxels, a position loses digits that place it. */
#define FAR_VOXELS 0x1p32

enum hslab_status hslab_ordering_start(struct hslab_ordering *ordering, struct hslab_table *table,
                                       const char *list, bool directed, struct hslab_error *err)
{
    *ordering =
        (struct hslab_ordering){.table = table, .curve = HSLAB_NO_CURVE, .rows.pool = table->pool};
    if (hslab_table_key(table, list, directed, &ordering->key, err))
        return HSLAB_FAILED;
    ordering->words = ordering->key.words;
    return HSLAB_OK;
}

enum hslab_status hslab_ordering_start_with(struct hslab_ordering *ordering,
                                            struct hslab_table *table,
                                            const struct hslab_column *columns, size_t count,
                                            struct hslab_error *err)
{
    struct hslab_key *key = &ordering->key;
    if (hslab_ordering_start(ordering, table, NULL, false, err) ||
        HSLAB_NEW(table->pool, key->columns, count, err) ||
        HSLAB_NEW(table->pool, key->descending, count, err))
        return HSLAB_FAILED;

    for (; key->count < count; key->count++) {
        key->columns[key->count] = columns[key->count];
        key->words += hslab_key_words(columns[key->count].type);
    }
    ordering->words = key->words;
    return HSLAB_OK;
}

/*
 * Find the positions and the box around them, and put the grid's origin at its corner. Collective.
 */
static enum hslab_status place_grid(struct hslab_ordering *ordering,
                                    const struct hslab_world *world, const char *position,
                                    bool wrap, struct hslab_bounds *bounds, struct hslab_error *err)
{
    const enum hslab_status status =
        hslab_positions_find(&ordering->positions, ordering->table, position, 0, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_positions_bounds(world, &ordering->positions, wrap, bounds, err))
        return HSLAB_FAILED;

    memcpy(ordering->origin, bounds->low, sizeof ordering->origin);
    return HSLAB_OK;
}

enum hslab_status hslab_ordering_add_curve(struct hslab_ordering *ordering,
                                           const struct hslab_world *world,
                                           enum hslab_curve_kind curve, const char *position,
                                           struct hslab_error *err)
{
    struct hslab_bounds bounds;
    if (place_grid(ordering, world, position, true, &bounds, err))
        return HSLAB_FAILED;
    ordering->curve = curve;
    ordering->words++;

    /* The cube's side is cut into 2^bits cells. Half of the side is used, which cannot overflow. */
    double half_side = 0;
    for (size_t axis = 0; axis < 3; axis++)
        half_side = fmax(half_side, bounds.high[axis] / 2 - bounds.low[axis] / 2);
    ordering->width = ldexp(half_side, 1 - hslab_curve_bits(ordering->positions.dimensions));
    return HSLAB_OK;
}

/*
 * One stray point, such as a value that means "no data", can put the origin far from all the
 * others. Then move it by whole voxels, which is exact, to beside 0. Fail if voxels cannot be
 * numbered.
 */
static enum hslab_status bring_origin_near(struct hslab_ordering *ordering,
                                           const struct hslab_bounds *bounds,
                                           struct hslab_error *err)
{
    const double size = ordering->width;
    for (size_t axis = 0; axis < ordering->positions.dimensions; axis++) {
        double *origin = &ordering->origin[axis];
        const double low = bounds->low[axis];
        const double high = bounds->high[axis];
        const double farthest = fmax(fabs(low - *origin), fabs(high - *origin));
        if (fmin(fabs(*origin), farthest) > FAR_VOXELS * size)
            *origin = fmod(*origin, size);

        const double extreme = fabs(low) > fabs(high) ? low : high;
        if (ordering->table->rows > 0 && isinf((extreme - *origin) / size))
            return hslab_fail(err,
                              "%s: a coordinate of %g is too far out for --voxel %g; "
                              "leave such rows out with --where",
                              ordering->table->name, extreme, size);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_ordering_add_voxels(struct hslab_ordering *ordering,
                                            const struct hslab_world *world, double size,
                                            const char *origin, const char *position,
                                            struct hslab_error *err)
{
    if (!isfinite(size) || size <= 0)
        return hslab_misuse(err, "--voxel needs a size above 0, not %g", size);

    struct hslab_bounds bounds;
    if (place_grid(ordering, world, position, false, &bounds, err))
        return HSLAB_FAILED;
    const size_t dimensions = ordering->positions.dimensions;
    ordering->curve = HSLAB_VOXELS;
    ordering->words += dimensions;
    ordering->width = size;

    enum hslab_status status = HSLAB_OK;
    if (origin)
        status =
            hslab_parse_coordinates("--origin", origin, ordering->origin, dimensions, false, err);
    if (status == HSLAB_OK)
        status = bring_origin_near(ordering, &bounds, err);
    return hslab_agree(world, status, err);
}

static uint64_t place_on_curve(const struct hslab_ordering *ordering, const double *point)
{
    const size_t dimensions = ordering->positions.dimensions;
    if (!hslab_is_finite_point(point, dimensions))
        return UINT64_MAX;

    const double last_cell = (double)(((uint64_t)1 << hslab_curve_bits(dimensions)) - 1);
    uint64_t cell[3] = {0};
    for (size_t axis = 0; axis < dimensions; axis++) {
        const double x = hslab_wrap_into_box(ordering->table, axis, point[axis]);
        const double index = (x - ordering->origin[axis]) / ordering->width;
        cell[axis] = (uint64_t)(index < last_cell ? index : last_cell);
    }

    if (ordering->curve == HSLAB_HILBERT)
        return hslab_hilbert(cell, dimensions);
    return hslab_morton(cell, dimensions);
}

/* Replace a point's coordinates by the indices of its voxel. */
static void find_voxel(const struct hslab_ordering *ordering, double *point, size_t dimensions)
{
    const bool finite = hslab_is_finite_point(point, dimensions);
    for (size_t axis = 0; axis < dimensions; axis++)
        point[axis] =
            finite ? floor((point[axis] - ordering->origin[axis]) / ordering->width) : NAN;
}

/* Some rows that have been read, of which threads make keys. */
struct slab {
    const struct hslab_ordering *ordering;
    size_t n, task_rows;
    uint64_t *words; /* word w of row i goes to words[w * stride + i] */
    size_t stride;

    double *points;
    size_t k; /* the key column that ordering->rows has */
};

/* A task: make the words that come from some positions. */
static enum hslab_status make_position_words(void *context, size_t task, size_t thread,
                                             struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct slab *slab = context;
    const struct hslab_ordering *ordering = slab->ordering;
    const size_t dimensions = ordering->positions.dimensions;
    HSLAB_ASSUME(dimensions <= 3);
    const size_t first = task * slab->task_rows;
    const size_t n = hslab_min(slab->n - first, slab->task_rows);
    double *points = slab->points + first * dimensions;
    uint64_t *words = slab->words + first;

    if (ordering->curve != HSLAB_VOXELS) {
        for (size_t i = 0; i < n; i++)
            words[i] = place_on_curve(ordering, points + i * dimensions);
        return HSLAB_OK;
    }

    for (size_t i = 0; i < n; i++)
        find_voxel(ordering, points + i * dimensions, dimensions);
    for (size_t axis = 0; axis < dimensions; axis++)
        hslab_make_keys(words + axis * slab->stride, 0, points + axis, dimensions * sizeof *points,
                        n, HSLAB_F64);
    return HSLAB_OK;
}

/* A task: make the words that come from some values of a key column. */
static enum hslab_status make_column_words(void *context, size_t task, size_t thread,
                                           struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct slab *slab = context;
    const struct hslab_key *key = &slab->ordering->key;
    const struct hslab_column *column = &key->columns[slab->k];
    const size_t first = task * slab->task_rows;
    const size_t n = hslab_min(slab->n - first, slab->task_rows);
    const char *values = (const char *)slab->ordering->rows.values + first * column->type.size;
    for (size_t w = 0; w < hslab_key_words(column->type); w++)
        hslab_column_keys(slab->words + w * slab->stride + first, w, column,
                          key->descending[slab->k], values, n);
    return HSLAB_OK;
}

/*
 * Make the words of key column k or, if k is the number of those columns, of the positions. They
 * are laid out as for hslab_ordering_make_keys().
 */
static enum hslab_status make_words(struct hslab_ordering *ordering, size_t k, size_t first,
                                    size_t n, uint64_t *words, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_column *column = k < ordering->key.count ? &ordering->key.columns[k] : NULL;
    const size_t threads = hslab_max(hslab_min(ordering->threads, n / THREAD_ROWS), 1);
    struct slab slab = {.ordering = ordering, .stride = n, .k = k};
    const size_t row_bytes =
        column ? hslab_max(column->type.size, sizeof *words) : 3 * sizeof(double);
    slab.task_rows = hslab_ceil_div(threads > 1 ? THREAD_BYTES : LONE_BYTES, row_bytes);
    const size_t step = slab.task_rows * threads;
    if (!column && HSLAB_BULK(&local, slab.points, 3 * hslab_min(step, n), err))
        return HSLAB_FAILED;

    for (size_t done = 0; done < n; done += step) {
        slab.n = hslab_min(n - done, step);
        slab.words = words + done;
        const size_t row = first + done;
        const enum hslab_status status =
            column ? hslab_table_read(ordering->table, column, row, slab.n, &ordering->rows, err)
                   : hslab_positions_read(&ordering->positions, row, slab.n, slab.points, err);
        if (status ||
            hslab_parallel_for(threads, hslab_ceil_div(slab.n, slab.task_rows),
                               column ? make_column_words : make_position_words, &slab, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_ordering_make_keys(struct hslab_ordering *ordering, size_t first, size_t n,
                                           uint64_t *words, struct hslab_error *err)
{
    for (size_t k = 0; k < ordering->key.count; k++) {
        if (make_words(ordering, k, first, n, words, err))
            return HSLAB_FAILED;
        words += n * hslab_key_words(ordering->key.columns[k].type);
    }
    if (ordering->curve == HSLAB_NO_CURVE)
        return HSLAB_OK;
    return make_words(ordering, ordering->key.count, first, n, words, err);
}

enum hslab_status hslab_ordering_sort(struct hslab_pool *pool, struct hslab_sort **sort,
                                      const struct hslab_world *world,
                                      struct hslab_ordering *ordering, enum hslab_ties ties,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = hslab_table_share(world, ordering->table);
    const size_t n = mine.end - mine.begin;
    ordering->threads = hslab_thread_count(world);

    uint64_t *keys = NULL;
    const enum hslab_status status = HSLAB_BULK(&local, keys, n * ordering->words, err) ||
                                     hslab_ordering_make_keys(ordering, mine.begin, n, keys, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    return hslab_sort_words(pool, sort, world, keys, ordering->words, n, ties, err);
}
