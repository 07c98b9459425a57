#include "particle/groups/members.h"

#include "table/points/roles.h"

/* The values of consecutive rows, as the table has them. */
struct batch {
    struct hslab_rows labels;
    struct hslab_rows ids;
    struct hslab_rows masses;
    double *positions;
    double *velocities;
};

static enum hslab_status find_ids(struct hslab_column *ids, const struct hslab_table *table,
                                  const char *given, struct hslab_error *err)
{
    if (hslab_table_find_role(table, HSLAB_ID, given, ids, err))
        return HSLAB_FAILED;
    if (!ids->name) {
        *ids = hslab_column("row", HSLAB_I64, 1);
        ids->numbers_rows = true;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_find_member_columns(struct hslab_member_columns *columns,
                                            struct hslab_table *table,
                                            const struct hslab_member_names *names,
                                            struct hslab_error *err)
{
    const char *label = names->label ? names->label : "label";
    *columns = (struct hslab_member_columns){0};
    if (hslab_table_find_number(table, label, &columns->label, err) ||
        hslab_positions_find(&columns->positions, table, names->position, 0, err) ||
        hslab_table_need_box(table, err))
        return HSLAB_FAILED;
    if (hslab_velocities_find(&columns->velocities, table, names->velocity,
                              columns->positions.dimensions, err) ||
        hslab_table_find_role(table, HSLAB_MASS, names->mass, &columns->mass, err) ||
        find_ids(&columns->id, table, names->id, err))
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
        const char *stored = labels + i * label_type.size;
        const int64_t label = (int64_t)hslab_load_integer(label_type, stored);
        if (label == -1 || hslab_is_missing(&columns->label.meaning, label_type, stored))
            continue;
        struct hslab_member member = {.label = label, .mass = masses ? masses[i] : 1};
        memcpy(&member.id, ids + i * id_size, id_size);
        memcpy(member.x, batch->positions + i * x_count, x_count * sizeof(double));
        memcpy(member.v, batch->velocities + i * v_count, v_count * sizeof(double));
        const char *name = columns->positions.table->name;
        if (!hslab_is_finite_point(member.x, 3))
            return hslab_fail(err, "%s: row %zu is in a halo, but has no finite position", name,
                              first + i);
        if (!isfinite(member.mass) || member.mass < 0)
            return hslab_fail(err, "%s: row %zu is in a halo, but has a mass of %g", name,
                              first + i, member.mass);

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
