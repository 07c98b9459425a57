#include "particle/groups/members.h"

/* What simulation codes call these columns, in order of preference. */
static const char *const usual_velocities[] = {
    "velocity", "Velocities", "vx,vy,vz",
    "particle_velocity_x,particle_velocity_y,particle_velocity_z", NULL};
static const char *const usual_masses[] = {"mass", "Masses", "particle_mass", NULL};
static const char *const usual_ids[] = {"id", "ParticleIDs", "particle_index", NULL};

/* The values of consecutive rows, as the table has them. */
struct batch {
    struct hslab_rows labels;
    struct hslab_rows ids;
    struct hslab_rows masses;
    double *positions;
    double *velocities;
};

/* Whether a table has the first column of a comma-separated list. */
static bool has_first_column(const struct hslab_table *table, const char *list)
{
    const size_t length = strcspn(list, ",");
    for (size_t c = 0; c < table->column_count; c++) {
        const char *name = table->columns[c].name;
        if (strncmp(name, list, length) == 0 && name[length] == '\0')
            return true;
    }
    return false;
}

/* The name that was given, or else the first usual one that the table has, or else NULL. */
static const char *choose_name(const struct hslab_table *table, const char *given,
                               const char *const *usual)
{
    if (given)
        return given;
    for (size_t i = 0; usual[i]; i++) {
        if (has_first_column(table, usual[i]))
            return usual[i];
    }
    return NULL;
}

static enum hslab_status find_velocities(struct hslab_member_columns *columns,
                                         struct hslab_table *table, const char *given,
                                         struct hslab_error *err)
{
    const char *list = choose_name(table, given, usual_velocities);
    if (!list)
        return HSLAB_OK;
    if (!given) {
        /* A usual list is cut to as many columns as the positions have dimensions. */
        size_t length = strcspn(list, ",");
        for (size_t axis = 1; axis < columns->positions.dimensions && list[length] == ','; axis++)
            length += 1 + strcspn(list + length + 1, ",");
        if (HSLAB_FORMAT(table->pool, list, err, "%.*s", (int)length, list))
            return HSLAB_FAILED;
    }
    return hslab_positions_find(&columns->velocities, table, list, 0, err);
}

enum hslab_status hslab_find_member_columns(struct hslab_member_columns *columns,
                                            struct hslab_table *table,
                                            const struct hslab_member_names *names,
                                            struct hslab_error *err)
{
    const char *label = names->label ? names->label : "label";
    const char *mass = choose_name(table, names->mass, usual_masses);
    const char *id = choose_name(table, names->id, usual_ids);
    *columns = (struct hslab_member_columns){.id = hslab_column("row", HSLAB_I64, 1)};
    columns->id.numbers_rows = true;

    if (hslab_table_find_number(table, label, &columns->label, err) ||
        hslab_positions_find(&columns->positions, table, names->position, 0, err) ||
        find_velocities(columns, table, names->velocity, err))
        return HSLAB_FAILED;
    if (mass && hslab_table_find_number(table, mass, &columns->mass, err))
        return HSLAB_FAILED;
    if (id && hslab_table_find_number(table, id, &columns->id, err))
        return HSLAB_FAILED;
    if (!hslab_is_integer(columns->label.type))
        return hslab_fail(err, "%s: '%s' is %s, but labels are integers", table->name,
                          columns->label.name, hslab_type_name(columns->label.type).text);
    return HSLAB_OK;
}

static enum hslab_status read_batch(struct batch *batch, struct hslab_member_columns *columns,
                                    size_t first, size_t n, struct hslab_error *err)
{
    struct hslab_table *table = columns->positions.table;
    if (hslab_table_read(table, &columns->label, first, n, &batch->labels, err) ||
        hslab_table_read(table, &columns->id, first, n, &batch->ids, err))
        return HSLAB_FAILED;
    if (columns->mass.name &&
        hslab_table_read_doubles(table, &columns->mass, first, n, &batch->masses, err))
        return HSLAB_FAILED;
    if (hslab_positions_read(&columns->positions, first, n, batch->positions, err))
        return HSLAB_FAILED;
    if (!columns->velocities.table)
        return HSLAB_OK;
    return hslab_positions_read(&columns->velocities, first, n, batch->velocities, err);
}

/* Append the members in a batch of n rows, which starts at the row first. */
static enum hslab_status add_members(struct hslab_pool *pool, struct hslab_members *members,
                                     const struct hslab_member_columns *columns,
                                     const struct batch *batch, size_t first, size_t n,
                                     struct hslab_error *err)
{
    const struct hslab_type label_type = columns->label.type;
    const size_t id_size = columns->id.type.size;
    const size_t x_count = columns->positions.dimensions;
    const size_t v_count = columns->velocities.dimensions;
    const char *labels = batch->labels.values;
    const char *ids = batch->ids.values;
    const double *masses = batch->masses.values;

    /* Flipping the sign bit makes signed integers sort as unsigned ones. */
    const uint64_t sign_bit = label_type.kind == HSLAB_INT ? (uint64_t)1 << 63 : 0;

    for (size_t i = 0; i < n; i++) {
        const int64_t label = (int64_t)hslab_load_integer(label_type, labels + i * label_type.size);
        if (label == -1)
            continue;
        struct hslab_member member = {.label = label, .mass = masses ? masses[i] : 1};
        memcpy(&member.id, ids + i * id_size, id_size);
        memcpy(member.x, batch->positions + i * x_count, x_count * sizeof(double));
        memcpy(member.v, batch->velocities + i * v_count, v_count * sizeof(double));
        if (!hslab_is_finite_point(member.x, 3) || !isfinite(member.mass) || member.mass < 0)
            return hslab_fail(
                err, "%s: row %zu is in a halo, but has no finite position or a mass of %g",
                columns->positions.table->name, first + i, member.mass);

        if (HSLAB_GROW(pool, members->items, members->count, err) ||
            HSLAB_GROW(pool, members->keys, members->count, err))
            return HSLAB_FAILED;
        members->items[members->count] = member;
        members->keys[members->count] = (uint64_t)label ^ sign_bit;
        members->count++;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_read_members(struct hslab_pool *pool, struct hslab_members *members,
                                     struct hslab_member_columns *columns, struct hslab_range rows,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct batch batch = {.labels.pool = &local, .ids.pool = &local, .masses.pool = &local};
    if (HSLAB_BULK(&local, batch.positions, 3 * HSLAB_BATCH, err) ||
        HSLAB_BULK(&local, batch.velocities, 3 * HSLAB_BATCH, err))
        return HSLAB_FAILED;

    *members = (struct hslab_members){0};
    for (size_t first = rows.begin; first < rows.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(rows.end - first, HSLAB_BATCH);
        if (read_batch(&batch, columns, first, n, err) ||
            add_members(pool, members, columns, &batch, first, n, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
