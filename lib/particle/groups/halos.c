/* A stable sort brings each halo's members together, in the order of their rows. */
#include "particle/groups/halos.h"

#include <stdlib.h>

#include "par/sort.h"
#include "particle/groups/potential.h"
#include "table/hdf5/write.h"
#include "table/positions.h"
#include "table/scan.h"

enum { LABEL, COUNT, MASS, POSITION, VELOCITY, DISPERSION, RADIUS, MOST_BOUND, COLUMNS };

struct member {
    int64_t label;
    uint64_t id; /* in its own type */
    double mass, x[3], v[3];
};

struct catalogue {
    struct hslab_pool *pool;
    const struct hslab_halo_columns *params;
    struct hslab_positions positions, velocities; /* the latter may have no table */
    struct hslab_column label, mass, id;          /* mass may have no name */
    struct member *members;
    uint64_t *keys;
    size_t count;

    struct hslab_table result;
    char *columns[COLUMNS];
    struct hslab_buffer room;
};

/* The name given, or the first of the usual ones that the table has a column of, or NULL. */
static const char *usual(const struct hslab_table *table, const char *given,
                         const char *const *names)
{
    for (; !given && *names; names++)
        for (size_t c = 0, length = strcspn(*names, ","); c < table->column_count; c++)
            if (!strncmp(table->columns[c].name, *names, length) && !table->columns[c].name[length])
                return *names;
    return given;
}

/* A usual list is cut to the positions' dimensions. */
static enum hslab_status find_velocities(struct catalogue *c, struct hslab_table *table,
                                         const char *list, struct hslab_error *err)
{
    size_t length = strcspn(list, ",");
    for (size_t a = 1; list[length] && (c->params->velocity || a < c->positions.dimensions); a++)
        length += 1 + strcspn(list + length + 1, ",");
    return HSLAB_FORMAT(table->pool, list, err, "%.*s", (int)length, list) ||
           hslab_positions_find(&c->velocities, table, list, 0, err);
}

static enum hslab_status find_columns(struct catalogue *c, struct hslab_table *table,
                                      struct hslab_error *err)
{
    static const char *const velocities[] = {
        "velocity", "Velocities", "vx,vy,vz",
        "particle_velocity_x,particle_velocity_y,particle_velocity_z", NULL};
    static const char *const masses[] = {"mass", "Masses", "particle_mass", NULL};
    static const char *const ids[] = {"id", "ParticleIDs", "particle_index", NULL};
    const char *velocity = usual(table, c->params->velocity, velocities),
               *mass = usual(table, c->params->mass, masses);
    const char *id = usual(table, c->params->id, ids);
    c->id = hslab_column("row", HSLAB_I64, 1);
    c->id.numbers_rows = true;
    if (!(c->params->softening >= 0 && isfinite(c->params->softening)))
        return hslab_misuse(err, "--softening needs a length, not %g", c->params->softening);
    if (hslab_table_find_number(table, c->params->label ? c->params->label : "label", &c->label,
                                err) ||
        hslab_positions_find(&c->positions, table, c->params->position, 0, err) ||
        (velocity && find_velocities(c, table, velocity, err)) ||
        (mass && hslab_table_find_number(table, mass, &c->mass, err)) ||
        (id && hslab_table_find_number(table, id, &c->id, err)))
        return HSLAB_FAILED;
    if (!hslab_is_integer(c->label.type))
        return hslab_fail(err, "%s: '%s' is %s, but labels are integers", table->name,
                          c->label.name, hslab_type_name(c->label.type).text);
    return HSLAB_OK;
}

static enum hslab_status load_batch(struct catalogue *c, size_t first, size_t n,
                                    struct hslab_rows *rows, struct hslab_error *err)
{
    struct hslab_table *table = c->positions.table;
    const size_t d = c->positions.dimensions, e = c->velocities.dimensions;
    double *x = c->room.data, *v = x + 3 * HSLAB_BATCH;
    if (hslab_table_read(table, &c->label, first, n, &rows[0], err) ||
        hslab_table_read(table, &c->id, first, n, &rows[1], err) ||
        (c->mass.name && hslab_table_read_doubles(table, &c->mass, first, n, &rows[2], err)) ||
        hslab_positions_read(&c->positions, first, n, x, err) ||
        (e && hslab_positions_read(&c->velocities, first, n, v, err)))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        struct member m = {(int64_t)hslab_load_integer(c->label.type, (const char *)rows[0].values +
                                                                          i * c->label.type.size),
                           .mass = c->mass.name ? ((const double *)rows[2].values)[i] : 1};
        if (m.label == -1)
            continue;
        memcpy(&m.id, (const char *)rows[1].values + i * c->id.type.size, c->id.type.size);
        memcpy(m.x, x + i * d, d * sizeof *x);
        memcpy(m.v, v + i * e, e * sizeof *v);
        if (!hslab_is_finite_point(m.x, 3) || !(m.mass >= 0 && isfinite(m.mass)))
            return hslab_fail(
                err, "%s: row %zu is in a halo, but has no finite position or a mass of %g",
                table->name, first + i, m.mass);
        if (HSLAB_GROW(c->pool, c->members, c->count, err) ||
            HSLAB_GROW(c->pool, c->keys, c->count, err))
            return HSLAB_FAILED;
        c->keys[c->count] = (uint64_t)m.label ^ (uint64_t)(c->label.type.kind == HSLAB_INT) << 63;
        c->members[c->count++] = m;
    }
    return HSLAB_OK;
}

static enum hslab_status load(struct catalogue *c, struct hslab_range mine, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows[] = {{&local}, {&local}, {&local}};
    if (hslab_reserve(c->pool, &c->room, 6 * HSLAB_BATCH * sizeof(double), err))
        return HSLAB_FAILED;
    for (size_t first = mine.begin; first < mine.end; first += HSLAB_BATCH)
        if (load_batch(c, first, hslab_min(mine.end - first, HSLAB_BATCH), rows, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Cut the box at the widest gap between n coordinates, which are three apart, and mend the halo. */
static void unwrap(double *x, size_t n, double period, double *room)
{
    double low = INFINITY, high = -INFINITY, cut = 0;
    for (size_t i = 0; i < n; i++) {
        room[i] = x[3 * i] = hslab_wrapped(x[3 * i], period);
        low = fmin(low, room[i]);
        high = fmax(high, room[i]);
    }
    if (high - low <= period / 2)
        return;
    qsort(room, n, sizeof *room, hslab_compare_doubles);
    double widest = low + period - high;
    for (size_t i = 1; i < n; i++)
        if (room[i] - room[i - 1] > widest) {
            widest = room[i] - room[i - 1];
            cut = room[i];
        }
    for (size_t i = 0; i < n; i++)
        x[3 * i] += x[3 * i] < cut ? period : 0;
}

static double squared_distance(const double *a, const double *b)
{
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
}

static enum hslab_status describe_halo(struct catalogue *c, size_t row,
                                       const struct member *members, size_t n,
                                       struct hslab_error *err)
{
    const double *period = c->positions.table->period;
    double mass = 0, centre[3] = {0}, velocity[3] = {0}, spread = 0, radius = 0;
    size_t deepest;
    if (hslab_reserve(c->pool, &c->room, 4 * n * sizeof(double), err))
        return HSLAB_FAILED;
    double *points = c->room.data, *masses = points + 3 * n;
    for (size_t i = 0; i < n; i++)
        memcpy(points + 3 * i, members[i].x, sizeof members->x);
    for (size_t a = 0; a < c->positions.dimensions; a++)
        if (period[a] > 0)
            unwrap(points + a, n, period[a], masses);
    for (size_t i = 0; i < n; i++) {
        mass += masses[i] = members[i].mass;
        for (size_t a = 0; a < 3; a++) {
            centre[a] += masses[i] * (points[3 * i + a] - points[a]);
            velocity[a] += masses[i] * members[i].v[a];
        }
    }
    for (size_t a = 0; a < 3; a++) {
        centre[a] = points[a] + centre[a] / mass;
        velocity[a] = c->velocities.table ? velocity[a] / mass : NAN;
    }
    for (size_t i = 0; i < n; i++) {
        spread += masses[i] * squared_distance(members[i].v, velocity);
        radius = fmax(radius, squared_distance(points + 3 * i, centre));
    }
    spread = sqrt(spread / ((double)c->result.columns[VELOCITY].components * mass));
    radius = isnan(*centre) ? NAN : sqrt(radius); /* fmax() would hide that it has no mass */
    for (size_t a = 0; a < 3; a++)
        centre[a] = hslab_wrapped(centre[a], period[a]);
    if (hslab_most_bound(&deepest, points, masses, n, c->params->softening, err))
        return HSLAB_FAILED;
    const void *const values[COLUMNS] = {&members->label, &n,      &mass,   centre,
                                         velocity,        &spread, &radius, &members[deepest].id};
    for (size_t k = 0; k < COLUMNS; k++)
        memcpy(c->columns[k] + row * hslab_column_bytes(&c->result.columns[k]), values[k],
               hslab_column_bytes(&c->result.columns[k]));
    return HSLAB_OK;
}

static enum hslab_status name_columns(struct catalogue *c, size_t rows, struct hslab_error *err)
{
    const size_t d = c->positions.dimensions;
    const struct hslab_column columns[COLUMNS] = {
        hslab_column("label", c->label.type, 1),
        hslab_column("count", HSLAB_I64, 1),
        hslab_column("mass", HSLAB_F64, 1),
        hslab_column("position", HSLAB_F64, d),
        hslab_column("velocity", HSLAB_F64, c->velocities.table ? c->velocities.dimensions : d),
        hslab_column("dispersion", HSLAB_F64, 1),
        hslab_column("radius", HSLAB_F64, 1),
        hslab_column("most_bound", c->id.type, 1)};
    c->result = (struct hslab_table){c->pool, .rows = rows};
    memcpy(c->result.period, c->positions.table->period, sizeof c->result.period);
    for (size_t k = 0; k < COLUMNS; k++)
        if (hslab_table_add(&c->result, columns[k], err) ||
            HSLAB_BULK(c->pool, c->columns[k], rows * hslab_column_bytes(&columns[k]), err))
            return HSLAB_FAILED;
    return hslab_table_choose(&c->result, NULL, err);
}

static enum hslab_status describe_halos(struct catalogue *c, struct hslab_sort *sort,
                                        struct hslab_error *err)
{
    const struct member *members = hslab_sort_take_all(c->pool, sort, err);
    size_t rows = 0;
    for (size_t i = 0; members && i < sort->arrivals; i++)
        rows += !i || members[i].label != members[i - 1].label;
    if (!members || name_columns(c, rows, err))
        return HSLAB_FAILED;
    for (size_t row = 0, begin = 0, end = 0; row < rows; row++, begin = end) {
        while (end < sort->arrivals && members[end].label == members[begin].label)
            end++;
        if (describe_halo(c, row, members + begin, end - begin, err))
            return HSLAB_FAILED;
        hslab_report_progress(sort->buckets.world, "measuring halos", end, sort->arrivals);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_halos(struct hslab_output *out, struct hslab_table *table,
                              const struct hslab_halo_columns *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct catalogue c = {&local, params};
    struct hslab_sort *sort;
    if (hslab_table_apply_filter(world, table, err) ||
        hslab_agree(world,
                    find_columns(&c, table, err) || load(&c, hslab_table_share(world, table), err),
                    err) ||
        hslab_sort_words(&local, &sort, world, c.keys, 1, c.count, HSLAB_TIES_TOGETHER, err) ||
        hslab_sort_carry(sort, c.members, sizeof *c.members, err) ||
        hslab_agree(world, describe_halos(&c, sort, err), err))
        return HSLAB_FAILED;
    const size_t own = c.result.rows;
    const size_t first = hslab_rank_range(world, own, &c.result.rows).begin;
    if (hslab_table_create(out, &c.result, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    for (size_t k = 0; !status && k < COLUMNS; k++)
        status = hslab_skeleton_write(out->skeleton, k, first, own, c.columns[k], err);
    return hslab_agree(world, status, err);
}
