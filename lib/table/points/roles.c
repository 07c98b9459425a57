#include "table/points/roles.h"

/* In order of preference. */
static const struct {
    enum hslab_role role;
    const char *names[3];
} usual[] = {
    {HSLAB_POSITION, {"position"}},
    {HSLAB_POSITION, {"Coordinates"}},
    {HSLAB_POSITION, {"x", "y", "z"}},
    {HSLAB_POSITION, {"X", "Y", "Z"}},
    {HSLAB_POSITION, {"position[0]", "position[1]", "position[2]"}}, /* as cat prints them */
    {HSLAB_POSITION, {"Coordinates[0]", "Coordinates[1]", "Coordinates[2]"}},
    {HSLAB_VELOCITY, {"velocity"}},
    {HSLAB_VELOCITY, {"Velocities"}},
    {HSLAB_VELOCITY, {"Velocity"}},
    {HSLAB_VELOCITY, {"velocities"}},
    {HSLAB_VELOCITY, {"vx", "vy", "vz"}},
    {HSLAB_VELOCITY, {"VX", "VY", "VZ"}},
    {HSLAB_VELOCITY, {"particle_velocity_x", "particle_velocity_y", "particle_velocity_z"}},
    {HSLAB_VELOCITY, {"velocity[0]", "velocity[1]", "velocity[2]"}},
    {HSLAB_VELOCITY, {"Velocities[0]", "Velocities[1]", "Velocities[2]"}},
    {HSLAB_VELOCITY, {"Velocity[0]", "Velocity[1]", "Velocity[2]"}},
    {HSLAB_MASS, {"mass"}},
    {HSLAB_MASS, {"Masses"}},
    {HSLAB_MASS, {"Mass"}},
    {HSLAB_MASS, {"masses"}},
    {HSLAB_MASS, {"MASS"}},
    {HSLAB_MASS, {"particle_mass"}},
    {HSLAB_MASS, {"cell_mass"}},
    {HSLAB_ID, {"id"}},
    {HSLAB_ID, {"ParticleIDs"}},
    {HSLAB_ID, {"particle_index"}},
    {HSLAB_ID, {"ID"}},
};

/*
 * How well a column serves, where several have one role. It matters most that it can be read, then
 * that it is shown, and then that it is a whole vector rather than a copy of one component.
 */
static int merit(const struct hslab_column *column)
{
    const bool readable = !column->unreadable && !column->conflict;
    return (readable ? 4 : 0) + (column->derived ? 0 : 2) + (column->components > 1 ? 1 : 0);
}

/* The best column that has a role for an axis, or NULL. The first wins a tie. */
static const struct hslab_column *best_with_role(const struct hslab_table *table,
                                                 enum hslab_role role, size_t axis)
{
    const struct hslab_column *best = NULL;
    for (size_t c = 0; c < table->column_count; c++) {
        const struct hslab_column *column = &table->columns[c];
        if (column->meaning.role != role || column->meaning.role_axis != axis)
            continue;
        if (!best || merit(column) > merit(best))
            best = column;
    }
    return best;
}

static struct hslab_role_names names_with_role(const struct hslab_table *table,
                                               enum hslab_role role)
{
    struct hslab_role_names names = {0};
    while (names.count < 3) {
        const struct hslab_column *column = best_with_role(table, role, names.count);
        if (!column)
            break;
        names.items[names.count++] = column->name;
        if (column->components > 1)
            break; /* a vector has all the axes */
    }
    return names;
}

static struct hslab_role_names usual_names(const struct hslab_table *table, enum hslab_role role)
{
    struct hslab_role_names names = {0};
    for (size_t i = 0; i < HSLAB_LENGTH(usual) && names.count == 0; i++) {
        if (usual[i].role != role)
            continue;
        for (size_t axis = 0; axis < 3; axis++) {
            const char *name = usual[i].names[axis];
            if (!name || !hslab_table_has(table, name))
                break;
            names.items[names.count++] = name;
        }
    }
    return names;
}

struct hslab_role_names hslab_role_names(const struct hslab_table *table, enum hslab_role role)
{
    const struct hslab_role_names marked = names_with_role(table, role);
    const struct hslab_role_names named = usual_names(table, role);
    if (marked.count == 0)
        return named;

    /* With x and z but no y, taking x alone would put the points on a line. */
    const bool is_one_axis = marked.count == 1 && best_with_role(table, role, 0)->components == 1;
    if (is_one_axis && named.count < 3 && best_with_role(table, role, 2))
        return (struct hslab_role_names){0};

    /* If x and y have the role, then a z that was added later belongs with them. */
    if (named.count > marked.count && strcmp(named.items[0], marked.items[0]) == 0)
        return named;
    return marked;
}

enum hslab_status hslab_table_find_role(const struct hslab_table *table, enum hslab_role role,
                                        const char *given, struct hslab_column *column,
                                        struct hslab_error *err)
{
    *column = (struct hslab_column){0};
    const char *name = given ? given : hslab_role_names(table, role).items[0];
    if (!name)
        return HSLAB_OK;
    return hslab_table_find_number(table, name, column, err);
}

static void assign_in_list(struct hslab_column *columns, size_t count, enum hslab_role role,
                           const struct hslab_role_names *names)
{
    for (size_t c = 0; c < count; c++) {
        struct hslab_meaning *meaning = &columns[c].meaning;
        const size_t axis = HSLAB_INDEX_OF(columns[c].name, names->items, names->count);
        if (axis < names->count) {
            meaning->role = role;
            meaning->role_axis = axis;
        } else if (meaning->role == role) {
            meaning->role = HSLAB_NO_ROLE;
            meaning->role_axis = 0;
        }
    }
}

void hslab_table_assign_role(struct hslab_table *table, enum hslab_role role,
                             struct hslab_role_names names)
{
    assign_in_list(table->columns, table->column_count, role, &names);
    assign_in_list(table->chosen, table->chosen_count, role, &names);
}
