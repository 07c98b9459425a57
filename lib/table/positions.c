#include "table/positions.h"

#include "kernel/move.h"
#include "par/collective.h"

#define STEP ((size_t)1024) /* rows whose axes are woven together in the nearest cache */

enum { SCALARS = 2 }; /* the first spelling with a column for each axis */

static const char *const spellings[][3] = {
    {"position"},
    {"Coordinates"},
    {"x", "y", "z"},
    {"X", "Y", "Z"},
    {"position[0]", "position[1]", "position[2]"}, /* as cat prints them */
    {"Coordinates[0]", "Coordinates[1]", "Coordinates[2]"},
};

static bool has(const struct hslab_table *table, const char *name)
{
    return HSLAB_INDEX_OF(name, table->columns, table->column_count) < table->column_count;
}

static enum hslab_status take(struct hslab_positions *p, const char *const *names, size_t count,
                              struct hslab_error *err)
{
    const struct hslab_table *table = p->table;
    struct hslab_column first;
    if (hslab_table_find(table, names[0], &first, err))
        return HSLAB_FAILED;
    if (!p->dimensions)
        p->dimensions = hslab_min(hslab_max(count > 1 ? count : first.components, 1), 3);
    HSLAB_ASSUME(p->dimensions <= 3);
    if (count != 1 && count != p->dimensions)
        return hslab_misuse(err, "--position needs one vector or %zu columns, not %zu",
                            p->dimensions, count);
    if (count == 1 && first.components != p->dimensions)
        return hslab_fail(err, "%s: '%s' has %zu components, but positions need %zu", table->name,
                          first.name, first.components, p->dimensions);
    if (count == 1)
        p->vector = first;
    for (size_t a = 0; a < p->dimensions; a++) {
        HSLAB_ASSUME(a < 3);
        p->axes[a] = hslab_column_component(&first, a);
        if ((count > 1 && hslab_table_find(table, names[a], &p->axes[a], err)) ||
            hslab_table_need_number(table, &p->axes[a], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_positions_find(struct hslab_positions *positions, struct hslab_table *table,
                                       const char *list, size_t dimensions, struct hslab_error *err)
{
    struct hslab_names names = {0};
    *positions = (struct hslab_positions){table, dimensions, .rows.pool = table->pool};
    if (list)
        return hslab_names_split(table->pool, &names, list, ',', err) ||
               take(positions, names.items, names.count, err);
    HSLAB_ASSUME(dimensions <= 3);
    const size_t axes = table->unnamed ? (dimensions ? dimensions : 3) : 0;
    for (size_t a = 0; a < axes && a < table->column_count; a++) {
        if (table->columns[a].expression || has(table, spellings[SCALARS][a]))
            continue;
        for (size_t c = 0; c < table->chosen_count; c++)
            if (!strcmp(table->chosen[c].name, table->columns[a].name))
                table->chosen[c].name = spellings[SCALARS][a];
        table->columns[a].name = spellings[SCALARS][a];
    }
    for (size_t s = 0; s < HSLAB_LENGTH(spellings); s++) {
        size_t count = 1;
        while (s >= SCALARS && count < 3 &&
               (dimensions ? count < dimensions : has(table, spellings[s][count])))
            count++;
        if (has(table, spellings[s][0]))
            return take(positions, spellings[s], count, err);
    }
    return hslab_fail(err,
                      "%s: no positions among its columns, which start with '%s': call them "
                      "x, y and z, or name them with --position",
                      table->name, table->column_count ? table->columns[0].name : "");
}

enum hslab_status hslab_positions_include(const struct hslab_positions *positions,
                                          struct hslab_error *err)
{
    if (positions->vector.name)
        return hslab_table_include(positions->table, &positions->vector, err);
    for (size_t a = 0; a < positions->dimensions; a++)
        if (hslab_table_include(positions->table, &positions->axes[a], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_positions_read(struct hslab_positions *positions, size_t first, size_t n,
                                       double *out, struct hslab_error *err)
{
    struct hslab_positions *p = positions;
    const size_t bytes = p->dimensions * sizeof *out, parts = p->vector.name ? 1 : p->dimensions;
    for (size_t done = 0; done < n; done += STEP)
        for (size_t a = 0, count = hslab_min(n - done, STEP); a < parts; a++) {
            if (hslab_table_read_doubles(p->table, p->vector.name ? &p->vector : &p->axes[a],
                                         first + done, count, &p->rows, err))
                return HSLAB_FAILED;
            hslab_copy_strided(out + done * p->dimensions + a, bytes, p->rows.values, bytes / parts,
                               count, bytes / parts);
        }
    return HSLAB_OK;
}

enum hslab_status hslab_positions_load(struct hslab_pool *pool, double **out,
                                       struct hslab_positions *positions, struct hslab_range rows,
                                       bool wrap, struct hslab_error *err)
{
    const size_t n = rows.end - rows.begin, d = positions->dimensions;
    if (HSLAB_BULK(pool, *out, hslab_saturating_product(n, d), err) ||
        hslab_positions_read(positions, rows.begin, n, *out, err))
        return HSLAB_FAILED;
    for (double *point = *out; wrap && point < *out + n * d; point += d)
        for (size_t a = 0; a < d; a++)
            point[a] = hslab_wrapped(point[a], positions->table->period[a]);
    return HSLAB_OK;
}

/* Lower each of least[0] to the coordinates, and each of least[1] to their negatives. */
static enum hslab_status bound_share(struct hslab_positions *p, struct hslab_range rows,
                                     double (*least)[3], struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    double *points;
    if (HSLAB_BULK(&local, points, 3 * HSLAB_BATCH, err))
        return HSLAB_FAILED;
    for (size_t first = rows.begin; first < rows.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(rows.end - first, HSLAB_BATCH);
        if (hslab_positions_read(p, first, n, points, err))
            return HSLAB_FAILED;
        for (size_t a = 0; a < p->dimensions; a++)
            for (const double *x = points + a; x < points + n * p->dimensions; x += p->dimensions) {
                least[0][a] = isfinite(*x) && *x < least[0][a] ? *x : least[0][a];
                least[1][a] = isfinite(*x) && -*x < least[1][a] ? -*x : least[1][a];
            }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_positions_bounds(const struct hslab_world *world,
                                         struct hslab_positions *positions, bool wrap,
                                         struct hslab_bounds *bounds, struct hslab_error *err)
{
    const double *period = positions->table->period;
    double least[2][3] = {{INFINITY, INFINITY, INFINITY}, {INFINITY, INFINITY, INFINITY}};
    bool known = wrap;
    HSLAB_ASSUME(positions->dimensions <= 3);
    for (size_t a = 0; a < positions->dimensions; a++)
        known &= period[a] > 0;
    if (hslab_agree(world,
                    !known && bound_share(positions, hslab_table_share(world, positions->table),
                                          least, err),
                    err))
        return HSLAB_FAILED;
    hslab_all_least(world, least, 6);
    *bounds = (struct hslab_bounds){0};
    for (size_t a = 0; a < positions->dimensions; a++)
        if (wrap && period[a] > 0) {
            bounds->high[a] = period[a];
        } else if (isfinite(least[0][a])) {
            bounds->low[a] = least[0][a];
            bounds->high[a] = -least[1][a];
        }
    return HSLAB_OK;
}
