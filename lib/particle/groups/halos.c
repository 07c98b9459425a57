/*
 * A stable sort by label brings all the members of a halo to one rank, in the order of their rows.
 * That rank measures the halo alone, so the sums do not depend on the number of ranks. Its threads
 * each take small halos of their own, and share the search for a large halo's most bound member.
 */
#include "particle/groups/halos.h"

#include <stdlib.h>

#include "par/sort.h"
#include "par/threads.h"
#include "particle/groups/potential.h"
#include "table/points/uncut.h"
#include "table/scan.h"

#define THREAD_MEMBERS ((size_t)1 << 12) /* the fewest that are worth a thread */
#define MOST_IN_SMALL ((size_t)1 << 14)  /* members of a halo that one thread measures alone */
#define ROUND_MEMBERS ((size_t)1 << 18)  /* for each thread, between two reports of progress */

enum { LABEL, COUNT, MASS, POSITION, VELOCITY, DISPERSION, RADIUS, MOST_BOUND, DEEPEST, COLUMNS };

/* The result. Each rank holds the rows of the halos that it measured. */
struct catalogue {
    struct hslab_table table;
    char *values[COLUMNS];
};

/* One row of the catalogue. */
struct halo {
    int64_t label;
    size_t count;
    double mass;
    double centre[3];
    double velocity[3];
    double dispersion;
    double radius;
    uint64_t most_bound; /* the id of that member */
    double deepest[3];   /* and its position */
};

struct measurer {
    struct hslab_member_columns columns;
    double softening;
    size_t threads;
    struct hslab_buffer *scratch; /* by thread: for one halo's unwrapped positions and its masses */

    const struct hslab_member *members; /* on this rank, sorted by label */
    size_t *starts;                     /* by halo: its first member; then their end */
    size_t halo_count;
    size_t first_of_round; /* the halo that the threads start from */
    struct catalogue *catalogue;
};

/* How many components the catalogue's velocities have. They are NaN if the input has none. */
static size_t velocity_dimensions(const struct hslab_member_columns *columns)
{
    if (columns->velocities.table)
        return columns->velocities.dimensions;
    return columns->positions.dimensions;
}

/*
 * Make a halo contiguous along one periodic axis: cut the box at the widest gap between members,
 * and move those below the cut up by a period. Coordinate i is x[3 * i]. scratch has room for n.
 */
static void unwrap_axis(double *x, size_t n, const struct hslab_table *table, size_t axis,
                        double *scratch)
{
    const double period = table->period[axis];
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < n; i++) {
        const double wrapped = hslab_wrap_into_box(table, axis, x[3 * i]);
        x[3 * i] = wrapped;
        scratch[i] = wrapped;
        low = fmin(low, wrapped);
        high = fmax(high, wrapped);
    }
    if (high - low <= period / 2)
        return; /* the widest gap is the one across the wall */

    qsort(scratch, n, sizeof *scratch, hslab_compare_doubles);
    double widest_gap = low + period - high;
    double cut = low;
    for (size_t i = 1; i < n; i++) {
        if (scratch[i] - scratch[i - 1] > widest_gap) {
            widest_gap = scratch[i] - scratch[i - 1];
            cut = scratch[i];
        }
    }
    for (size_t i = 0; i < n; i++)
        x[3 * i] += x[3 * i] < cut ? period : 0;
}

static double squared_distance(const double *a, const double *b)
{
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
}

/* Find a halo's mass, centre of mass and mean velocity. points are the unwrapped positions. */
static void measure_means(struct halo *halo, const struct hslab_member *members,
                          const double *points, bool has_velocities)
{
    /* Summing offsets from the first member loses fewer digits than summing positions. */
    double mass = 0;
    double weighted_offset[3] = {0};
    double momentum[3] = {0};
    for (size_t i = 0; i < halo->count; i++) {
        mass += members[i].mass;
        for (size_t axis = 0; axis < 3; axis++) {
            weighted_offset[axis] += members[i].mass * (points[3 * i + axis] - points[axis]);
            momentum[axis] += members[i].mass * members[i].v[axis];
        }
    }

    halo->mass = mass;
    for (size_t axis = 0; axis < 3; axis++) {
        halo->centre[axis] = points[axis] + weighted_offset[axis] / mass;
        halo->velocity[axis] = has_velocities ? momentum[axis] / mass : NAN;
    }
}

/* After the means, find the velocity dispersion along one axis and the farthest member's radius. */
static void measure_spread(struct halo *halo, const struct hslab_member *members,
                           const double *points, size_t velocity_count)
{
    double weighted_squares = 0;
    double radius_squared = 0;
    for (size_t i = 0; i < halo->count; i++) {
        weighted_squares += members[i].mass * squared_distance(members[i].v, halo->velocity);
        radius_squared = fmax(radius_squared, squared_distance(points + 3 * i, halo->centre));
    }
    halo->dispersion = sqrt(weighted_squares / ((double)velocity_count * halo->mass));

    /* A halo with no mass has no centre, which fmax() has hidden. */
    halo->radius = isnan(halo->centre[0]) ? NAN : sqrt(radius_squared);
}

static enum hslab_status measure_halo(const struct measurer *measurer, struct halo *halo,
                                      const struct hslab_member *members, size_t n,
                                      struct hslab_buffer *scratch, struct hslab_error *err)
{
    const struct hslab_member_columns *columns = &measurer->columns;
    const struct hslab_table *table = columns->positions.table;
    if (hslab_reserve(scratch->pool, scratch, 4 * n * sizeof(double), err))
        return HSLAB_FAILED;
    double *points = scratch->data;
    double *masses = points + 3 * n; /* which is unwrap_axis()'s scratch until it is filled */

    for (size_t i = 0; i < n; i++)
        memcpy(points + 3 * i, members[i].x, sizeof members[i].x);
    for (size_t axis = 0; axis < columns->positions.dimensions; axis++) {
        if (table->period[axis] > 0)
            unwrap_axis(points + axis, n, table, axis, masses);
    }

    *halo = (struct halo){.label = members[0].label, .count = n};
    measure_means(halo, members, points, columns->velocities.table != NULL);
    measure_spread(halo, members, points, velocity_dimensions(columns));
    for (size_t axis = 0; axis < 3; axis++)
        halo->centre[axis] = hslab_wrap_into_box(table, axis, halo->centre[axis]);

    for (size_t i = 0; i < n; i++)
        masses[i] = members[i].mass;
    size_t deepest;
    const size_t threads = n > MOST_IN_SMALL ? measurer->threads : 1;
    if (hslab_most_bound(&deepest, points, masses, n, measurer->softening, threads, err))
        return HSLAB_FAILED;
    halo->most_bound = members[deepest].id;
    for (size_t axis = 0; axis < 3; axis++)
        halo->deepest[axis] = hslab_wrap_into_box(table, axis, members[deepest].x[axis]);
    return HSLAB_OK;
}

/* The catalogue's read(). */
static enum hslab_status read_catalogue(struct hslab_table *table, size_t index, size_t first,
                                        size_t n, void *buffer, const void **values,
                                        struct hslab_error *err)
{
    (void)n;
    (void)buffer;
    (void)err;
    const struct catalogue *catalogue = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    *values = catalogue->values[index] + (first - table->own.begin) * bytes;
    return HSLAB_OK;
}

/* The meaning of a column of the catalogue that is in the unit of one of the input. */
static struct hslab_meaning in_unit_of(const struct hslab_column *input, enum hslab_role role)
{
    return (struct hslab_meaning){
        .unit = input->meaning.unit,
        .to_cgs = input->meaning.to_cgs,
        .role = role,
    };
}

static void describe_columns(struct hslab_column *columns, const struct hslab_member_columns *input)
{
    const struct hslab_column *x = &input->positions.axes[0];
    const struct hslab_column *v = &input->velocities.axes[0];
    columns[MASS].meaning = in_unit_of(&input->mass, HSLAB_MASS);
    columns[POSITION].meaning = in_unit_of(x, HSLAB_POSITION);
    columns[VELOCITY].meaning = in_unit_of(v, HSLAB_VELOCITY);
    columns[DISPERSION].meaning = in_unit_of(v, HSLAB_NO_ROLE);
    columns[RADIUS].meaning = in_unit_of(x, HSLAB_NO_ROLE);
    columns[DEEPEST].meaning = in_unit_of(x, HSLAB_NO_ROLE);
    columns[MOST_BOUND].meaning.has_missing = input->id.meaning.has_missing;
    columns[MOST_BOUND].meaning.missing_integer = input->id.meaning.missing_integer;
}

/* Make a catalogue with room for this rank's halos. Its rows have yet to be numbered. */
static enum hslab_status start_catalogue(struct hslab_pool *pool, struct catalogue *catalogue,
                                         const struct hslab_member_columns *input,
                                         size_t halo_count, struct hslab_error *err)
{
    struct hslab_column columns[COLUMNS] = {
        [LABEL] = hslab_column("label", input->label.type, 1),
        [COUNT] = hslab_column("count", HSLAB_I64, 1),
        [MASS] = hslab_column("mass", HSLAB_F64, 1),
        [POSITION] = hslab_column("position", HSLAB_F64, input->positions.dimensions),
        [VELOCITY] = hslab_column("velocity", HSLAB_F64, velocity_dimensions(input)),
        [DISPERSION] = hslab_column("dispersion", HSLAB_F64, 1),
        [RADIUS] = hslab_column("radius", HSLAB_F64, 1),
        [MOST_BOUND] = hslab_column("most_bound", input->id.type, 1),
        [DEEPEST] = hslab_column("most_bound_position", HSLAB_F64, input->positions.dimensions),
    };
    describe_columns(columns, input);

    struct hslab_table *table = &catalogue->table;
    *table = (struct hslab_table){
        .pool = pool,
        .name = input->positions.table->name,
        .divided = true,
        .read = read_catalogue,
        .reader = catalogue,
    };
    hslab_table_inherit_facts(table, input->positions.table);
    if (hslab_forget_uncut_rows(table, err))
        return HSLAB_FAILED;

    for (size_t c = 0; c < COLUMNS; c++) {
        const size_t bytes = halo_count * hslab_column_bytes(&columns[c]);
        if (hslab_table_add(table, columns[c], err) ||
            HSLAB_BULK(pool, catalogue->values[c], bytes, err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(table, NULL, err);
}

/* Each column takes the leading bytes of its value: the low ones of a label, or the used axes. */
static void store_halo(struct catalogue *catalogue, size_t row, const struct halo *halo)
{
    const void *const values[COLUMNS] = {
        [LABEL] = &halo->label,      [COUNT] = &halo->count,
        [MASS] = &halo->mass,        [POSITION] = halo->centre,
        [VELOCITY] = halo->velocity, [DISPERSION] = &halo->dispersion,
        [RADIUS] = &halo->radius,    [MOST_BOUND] = &halo->most_bound,
        [DEEPEST] = halo->deepest,
    };
    for (size_t c = 0; c < COLUMNS; c++) {
        const size_t bytes = hslab_column_bytes(&catalogue->table.columns[c]);
        memcpy(catalogue->values[c] + row * bytes, values[c], bytes);
    }
}

/* Find where each halo starts among n members. */
static enum hslab_status find_starts(struct hslab_pool *pool, struct measurer *measurer, size_t n,
                                     struct hslab_error *err)
{
    const struct hslab_member *members = measurer->members;
    size_t count = 0;
    for (size_t i = 0; i <= n; i++) {
        if (i > 0 && i < n && members[i].label == members[i - 1].label)
            continue;
        if (HSLAB_GROW(pool, measurer->starts, count, err))
            return HSLAB_FAILED;
        measurer->starts[count++] = i;
    }
    measurer->halo_count = count - 1;
    return HSLAB_OK;
}

static size_t size_of_halo(const struct measurer *measurer, size_t row)
{
    return measurer->starts[row + 1] - measurer->starts[row];
}

static enum hslab_status fill_row(const struct measurer *measurer, size_t row, size_t thread,
                                  struct hslab_error *err)
{
    struct halo halo;
    if (measure_halo(measurer, &halo, measurer->members + measurer->starts[row],
                     size_of_halo(measurer, row), &measurer->scratch[thread], err))
        return HSLAB_FAILED;
    store_halo(measurer->catalogue, row, &halo);
    return HSLAB_OK;
}

/* A task: measure one halo of a round, if it is small. */
static enum hslab_status fill_row_if_small(void *context, size_t item, size_t thread,
                                           struct hslab_error *err)
{
    const struct measurer *measurer = context;
    const size_t row = measurer->first_of_round + item;
    if (size_of_halo(measurer, row) > MOST_IN_SMALL)
        return HSLAB_OK;
    return fill_row(measurer, row, thread, err);
}

static enum hslab_status fill_rows(struct measurer *measurer, const struct hslab_world *world,
                                   struct hslab_error *err)
{
    const size_t *starts = measurer->starts;
    const size_t count = measurer->halo_count;
    size_t end = 0;
    while (end < count) {
        const size_t first = end;
        while (end < count && starts[end] - starts[first] < measurer->threads * ROUND_MEMBERS)
            end++;
        measurer->first_of_round = first;
        if (hslab_parallel_for(measurer->threads, end - first, fill_row_if_small, measurer, err))
            return HSLAB_FAILED;
        for (size_t row = first; row < end; row++) {
            if (size_of_halo(measurer, row) > MOST_IN_SMALL && fill_row(measurer, row, 0, err))
                return HSLAB_FAILED;
        }
        hslab_report_progress(world, "measuring halos", starts[end], starts[count]);
    }
    return HSLAB_OK;
}

/* Fill the catalogue, in pool, with the halos whose members the sort has brought to this rank. */
static enum hslab_status measure_halos(struct hslab_pool *pool, struct measurer *measurer,
                                       struct hslab_sort *sort, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = sort->buckets.world;
    const size_t n = sort->arrivals;
    measurer->members = hslab_sort_take_all(&local, sort, err);
    if (!measurer->members)
        return HSLAB_FAILED;
    if (find_starts(&local, measurer, n, err) ||
        start_catalogue(pool, measurer->catalogue, &measurer->columns, measurer->halo_count, err))
        return HSLAB_FAILED;

    measurer->threads = hslab_min(hslab_thread_count(world), hslab_max(n / THREAD_MEMBERS, 1));
    if (HSLAB_NEW(&local, measurer->scratch, measurer->threads, err))
        return HSLAB_FAILED;
    for (size_t t = 0; t < measurer->threads; t++) {
        /* After this, a thread can enlarge its buffer without touching the shared pool. */
        if (hslab_reserve(&local, &measurer->scratch[t], 1, err))
            return HSLAB_FAILED;
    }
    return fill_rows(measurer, world, err);
}

enum hslab_status hslab_halos(struct hslab_pool *pool, struct hslab_table **result,
                              const struct hslab_world *world, struct hslab_table *table,
                              const struct hslab_halo_params *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    if (!isfinite(params->softening) || params->softening < 0)
        return hslab_misuse(err, "--softening needs a length, not %g", params->softening);

    struct measurer measurer = {.softening = params->softening};
    struct hslab_members members = {0};
    const struct hslab_range rows = hslab_table_share(world, table);
    enum hslab_status status =
        hslab_find_member_columns(&measurer.columns, table, &params->columns, err) ||
        hslab_read_members(&local, &members, &measurer.columns, rows, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_sort *sort;
    if (hslab_sort_words(&local, &sort, world, members.keys, 1, members.count, HSLAB_TIES_TOGETHER,
                         err))
        return HSLAB_FAILED;
    if (hslab_sort_carry(sort, members.items, sizeof *members.items, err))
        return HSLAB_FAILED;

    status =
        HSLAB_NEW(pool, measurer.catalogue, 1, err) || measure_halos(pool, &measurer, sort, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    struct catalogue *catalogue = measurer.catalogue;
    catalogue->table.own = hslab_rank_range(world, measurer.halo_count, &catalogue->table.rows);
    *result = &catalogue->table;
    return HSLAB_OK;
}
