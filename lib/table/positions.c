#include "table/positions.h"

#include "kernel/move.h"
#include "par/collective.h"
#include "table/points/roles.h"

/* Rows whose axes are interleaved at a time, so that they stay in the nearest cache. */
#define INTERLEAVED_ROWS ((size_t)1024)

/* Take all the axes from one column. If positions->dimensions is 0, the column decides it. */
static enum hslab_status use_vector(struct hslab_positions *positions,
                                    const struct hslab_column *vector, struct hslab_error *err)
{
    const struct hslab_table *table = positions->table;
    if (positions->dimensions == 0)
        positions->dimensions = hslab_min(hslab_max(vector->components, 1), 3);
    if (vector->components != positions->dimensions)
        return hslab_fail(err, "%s: '%s' has %zu components, but positions need %zu", table->name,
                          vector->name, vector->components, positions->dimensions);

    positions->vector = *vector;
    HSLAB_ASSUME(positions->dimensions <= 3);
    for (size_t axis = 0; axis < positions->dimensions; axis++) {
        positions->axes[axis] = hslab_column_component(vector, axis);
        if (hslab_table_need_number(table, &positions->axes[axis], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Take the axes from one vector, or from count columns. */
static enum hslab_status use_columns(struct hslab_positions *positions, const char *const *names,
                                     size_t count, struct hslab_error *err)
{
    const struct hslab_table *table = positions->table;
    struct hslab_column first;
    if (hslab_table_find(table, names[0], &first, err))
        return HSLAB_FAILED;
    if (count == 1)
        return use_vector(positions, &first, err);

    if (positions->dimensions == 0)
        positions->dimensions = hslab_min(count, 3);
    if (count != positions->dimensions)
        return hslab_misuse(err, "--position needs one vector or %zu columns, not %zu",
                            positions->dimensions, count);

    HSLAB_ASSUME(count <= 3);
    for (size_t axis = 0; axis < count; axis++)
        if (hslab_table_find_number(table, names[axis], &positions->axes[axis], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Call the first columns of text with no header x, y and z, where those names are free. */
static void name_leading_columns(struct hslab_table *table, size_t count)
{
    static const char *const axis_names[] = {"x", "y", "z"};
    HSLAB_ASSUME(count <= 3);
    for (size_t axis = 0; axis < count && axis < table->column_count; axis++) {
        struct hslab_column *column = &table->columns[axis];
        const char *name = axis_names[axis];
        if (column->expression || hslab_table_has(table, name))
            continue;

        for (size_t c = 0; c < table->chosen_count; c++)
            if (strcmp(table->chosen[c].name, column->name) == 0)
                table->chosen[c].name = name;
        column->name = name;
    }
}

static enum hslab_status use_usual_names(struct hslab_positions *positions, struct hslab_error *err)
{
    struct hslab_table *table = positions->table;
    const size_t dimensions = positions->dimensions;
    HSLAB_ASSUME(dimensions <= 3);
    if (table->unnamed)
        name_leading_columns(table, dimensions > 0 ? dimensions : 3);

    const struct hslab_role_names names = hslab_role_names(table, HSLAB_POSITION);
    if (names.count == 0)
        return hslab_fail(err,
                          "%s: no positions among its columns, which start with '%s': call them "
                          "x, y and z, or name them with --position",
                          table->name, table->column_count > 0 ? table->columns[0].name : "");

    struct hslab_column first;
    if (hslab_table_find(table, names.items[0], &first, err))
        return HSLAB_FAILED;
    if (first.components == 1 && names.count < dimensions)
        return hslab_fail(err,
                          "%s: its positions, which start with '%s', have %zu of the %zu axes that "
                          "are needed; name them with --position",
                          table->name, first.name, names.count, dimensions);
    const size_t count = dimensions > 0 ? hslab_min(dimensions, names.count) : names.count;
    return use_columns(positions, names.items, count, err);
}

enum hslab_status hslab_positions_find(struct hslab_positions *positions, struct hslab_table *table,
                                       const char *list, size_t dimensions, struct hslab_error *err)
{
    *positions = (struct hslab_positions){
        .table = table, .dimensions = dimensions, .rows.pool = table->pool};
    if (!list)
        list = table->position_list;
    if (!list)
        return use_usual_names(positions, err);

    struct hslab_names names = {0};
    return hslab_names_split(table->pool, &names, list, ',', err) ||
           use_columns(positions, names.items, names.count, err);
}

enum hslab_status hslab_velocities_find(struct hslab_positions *velocities,
                                        struct hslab_table *table, const char *list,
                                        size_t most_columns, struct hslab_error *err)
{
    if (list)
        return hslab_positions_find(velocities, table, list, 0, err);

    const struct hslab_role_names names = hslab_role_names(table, HSLAB_VELOCITY);
    *velocities = (struct hslab_positions){0};
    if (names.count == 0)
        return HSLAB_OK;
    *velocities = (struct hslab_positions){.table = table, .rows.pool = table->pool};
    return use_columns(velocities, names.items, hslab_min(names.count, most_columns), err);
}

enum hslab_status hslab_positions_include(const struct hslab_positions *positions,
                                          struct hslab_error *err)
{
    if (positions->vector.name)
        return hslab_table_include(positions->table, &positions->vector, err);

    for (size_t axis = 0; axis < positions->dimensions; axis++)
        if (hslab_table_include(positions->table, &positions->axes[axis], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Copy n rows of the vector, or of one axis, to their places among the points that start at out. */
static enum hslab_status read_coordinates(struct hslab_positions *positions,
                                          const struct hslab_column *column, size_t first, size_t n,
                                          double *out, struct hslab_error *err)
{
    if (hslab_table_read_doubles(positions->table, column, first, n, &positions->rows, err))
        return HSLAB_FAILED;

    const size_t point_bytes = positions->dimensions * sizeof(double);
    const size_t bytes = column->components * sizeof(double);
    hslab_copy_strided(out, point_bytes, positions->rows.values, bytes, n, bytes);
    return HSLAB_OK;
}

enum hslab_status hslab_positions_read(struct hslab_positions *positions, size_t first, size_t n,
                                       double *out, struct hslab_error *err)
{
    const bool is_vector = positions->vector.name != NULL;
    const struct hslab_column *columns = is_vector ? &positions->vector : positions->axes;
    const size_t column_count = is_vector ? 1 : positions->dimensions;

    for (size_t done = 0; done < n; done += INTERLEAVED_ROWS) {
        const size_t count = hslab_min(n - done, INTERLEAVED_ROWS);
        double *points = out + done * positions->dimensions;
        for (size_t c = 0; c < column_count; c++)
            if (read_coordinates(positions, &columns[c], first + done, count, points + c, err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_positions_load(struct hslab_pool *pool, double **out,
                                       struct hslab_positions *positions, struct hslab_range rows,
                                       bool wrap, struct hslab_error *err)
{
    const size_t n = rows.end - rows.begin;
    const size_t dimensions = positions->dimensions;
    if (HSLAB_BULK(pool, *out, hslab_saturating_product(n, dimensions), err) ||
        hslab_positions_read(positions, rows.begin, n, *out, err))
        return HSLAB_FAILED;
    if (!wrap)
        return HSLAB_OK;

    for (size_t i = 0; i < n; i++) {
        double *point = *out + i * dimensions;
        for (size_t axis = 0; axis < dimensions; axis++)
            point[axis] = hslab_wrap_into_box(positions->table, axis, point[axis]);
    }
    return HSLAB_OK;
}

/* The extreme coordinates. The greatest are negated, so that one minimum over ranks finds all six.
 */
struct extremes {
    double least[3];
    double negated_greatest[3];
};

static void extend_extremes(struct extremes *extremes, const double *points, size_t n,
                            size_t dimensions)
{
    HSLAB_ASSUME(dimensions <= 3);
    for (size_t axis = 0; axis < dimensions; axis++) {
        double least = extremes->least[axis];
        double negated_greatest = extremes->negated_greatest[axis];
        for (size_t i = 0; i < n; i++) {
            const double x = points[i * dimensions + axis];
            if (!isfinite(x))
                continue;
            if (x < least)
                least = x;
            if (-x < negated_greatest)
                negated_greatest = -x;
        }
        extremes->least[axis] = least;
        extremes->negated_greatest[axis] = negated_greatest;
    }
}

static enum hslab_status find_extremes(struct hslab_positions *positions, struct hslab_range rows,
                                       struct extremes *extremes, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    double *points;
    if (HSLAB_BULK(&local, points, 3 * HSLAB_BATCH, err))
        return HSLAB_FAILED;

    for (size_t first = rows.begin; first < rows.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(rows.end - first, HSLAB_BATCH);
        if (hslab_positions_read(positions, first, n, points, err))
            return HSLAB_FAILED;
        extend_extremes(extremes, points, n, positions->dimensions);
    }
    return HSLAB_OK;
}

bool hslab_all_axes_wrap(const struct hslab_positions *positions)
{
    for (size_t axis = 0; axis < positions->dimensions; axis++)
        if (positions->table->period[axis] <= 0)
            return false;
    return true;
}

enum hslab_status hslab_positions_bounds(const struct hslab_world *world,
                                         struct hslab_positions *positions, bool wrap,
                                         struct hslab_bounds *bounds, struct hslab_error *err)
{
    const struct hslab_table *table = positions->table;
    struct extremes extremes = {.least = {INFINITY, INFINITY, INFINITY},
                                .negated_greatest = {INFINITY, INFINITY, INFINITY}};

    /* No row needs to be read if the periods give the whole box. */
    enum hslab_status status = HSLAB_OK;
    if (wrap)
        status = hslab_table_need_box(table, err);
    if (status == HSLAB_OK && !(wrap && hslab_all_axes_wrap(positions)))
        status = find_extremes(positions, hslab_table_share(world, table), &extremes, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_all_least(world, &extremes, sizeof extremes / sizeof(double));

    *bounds = (struct hslab_bounds){0};
    HSLAB_ASSUME(positions->dimensions <= 3);
    for (size_t axis = 0; axis < positions->dimensions; axis++) {
        if (wrap && table->period[axis] > 0) {
            bounds->low[axis] = table->box_low[axis];
            bounds->high[axis] = table->box_low[axis] + table->period[axis];
        } else if (isfinite(extremes.least[axis])) {
            bounds->low[axis] = extremes.least[axis];
            bounds->high[axis] = -extremes.negated_greatest[axis];
        }
    }
    return HSLAB_OK;
}
