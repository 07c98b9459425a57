#include "table/points.h"

#include "table/expr/expression.h"
#include "table/points/roles.h"
#include "table/points/uncut.h"
#include "table/region.h"

#define RADIUS "radius"

/* The point from which radius is measured. */
struct centre {
    double x[4];       /* a sphere's radius follows its centre */
    size_t dimensions; /* 0 if the view names no centre */
};

/* The centre is that of --center, or else of the last sphere. */
static enum hslab_status read_centre(struct centre *centre, const struct hslab_view *view,
                                     struct hslab_error *err)
{
    *centre = (struct centre){0};
    if (view->center) {
        centre->dimensions = hslab_min(hslab_count_items(view->center), 3);
        return hslab_parse_coordinates("--center", view->center, centre->x, centre->dimensions,
                                       false, err);
    }
    for (size_t i = view->step_count; i-- > 0;)
        if (strcmp(view->steps[i].name, "sphere") == 0)
            return hslab_parse_sphere(view->steps[i].value, centre->x, &centre->dimensions, err);
    return HSLAB_OK;
}

/* Take the middle of the box for the centre. Returns false unless all the axes wrap. */
static bool take_middle(struct centre *centre, const struct hslab_positions *positions)
{
    const struct hslab_table *table = positions->table;
    for (size_t axis = 0; axis < positions->dimensions; axis++) {
        if (table->period[axis] == 0)
            return false;
        centre->x[axis] = table->box_low[axis] + table->period[axis] / 2;
    }
    return true;
}

/* Whether a step of a view defines a column with a name. */
static enum hslab_status view_defines(bool *defines, const struct hslab_view *view,
                                      const char *wanted, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *defines = false;
    for (size_t i = 0; i < view->step_count && !*defines; i++) {
        if (strcmp(view->steps[i].name, "define") != 0 || !strstr(view->steps[i].value, wanted))
            continue;
        const char *name = hslab_defined_name(&local, view->steps[i].value, err);
        if (!name)
            return hslab_fail_within(err, "--define '%.80s'", view->steps[i].value);
        *defines = strcmp(name, wanted) == 0;
    }
    return HSLAB_OK;
}

/* Add a radius that says, if it is used, why it has no values. */
static enum hslab_status add_unreadable_radius(struct hslab_table *table, const char *reason,
                                               struct hslab_error *err)
{
    struct hslab_column column = hslab_column(RADIUS, HSLAB_F64, 1);
    column.derived = true;
    column.unreadable = reason;
    return hslab_table_add(table, column, err);
}

static enum hslab_status add_radius(struct hslab_table *table,
                                    const struct hslab_positions *positions, struct centre centre,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (table->box_conflict)
        return add_unreadable_radius(table, "needs one box for all the operands: give --box-size",
                                     err);
    if (centre.dimensions == 0 && !take_middle(&centre, positions))
        return add_unreadable_radius(table, "needs a centre: give --center or --sphere", err);

    const char *distance = hslab_distance_text(&local, positions, centre.x, err);
    if (!distance)
        return HSLAB_FAILED;
    const char *definition;
    if (HSLAB_FORMAT(&local, definition, err, RADIUS " = %s", distance) ||
        hslab_table_define(table, definition, err))
        return HSLAB_FAILED;

    struct hslab_column *radius = &table->columns[table->column_count - 1];
    radius->derived = true;
    radius->meaning.unit = positions->axes[0].meaning.unit;
    radius->meaning.to_cgs = positions->axes[0].meaning.to_cgs;
    return HSLAB_OK;
}

/* If required is true, fail where radius cannot be added. */
static enum hslab_status offer_radius(struct hslab_table *table, const struct hslab_view *view,
                                      bool required, struct hslab_error *err)
{
    const size_t place = hslab_table_index_of(table, RADIUS);
    if (place < table->column_count && table->columns[place].derived)
        return HSLAB_OK; /* it has been added */

    bool taken = place < table->column_count;
    if (!taken && view_defines(&taken, view, RADIUS, err))
        return HSLAB_FAILED;
    if (taken && required)
        return hslab_fail(err,
                          "%s: has a column 'radius' of its own, which --center cannot change; "
                          "leave it out first, with hslab save -f",
                          table->name);
    if (taken)
        return HSLAB_OK;

    struct centre centre;
    if (read_centre(&centre, view, err))
        return hslab_fail_within(err, "%s", table->name);

    /* Text with no header has positions only if the user treats it so, as that renames columns. */
    if (table->unnamed && centre.dimensions == 0)
        return HSLAB_OK;
    struct hslab_positions positions;
    if (hslab_positions_find(&positions, table, NULL, centre.dimensions, err))
        return required ? HSLAB_FAILED : HSLAB_OK;
    return add_radius(table, &positions, centre, err);
}

enum hslab_status hslab_table_offer_radius(struct hslab_table *table, const struct hslab_view *view,
                                           struct hslab_error *err)
{
    return offer_radius(table, view, false, err);
}

/* A column that the user defines under a role's own name takes that role from the file's. */
static enum hslab_status mark_defined_roles(struct hslab_table *table,
                                            const struct hslab_view *view, struct hslab_error *err)
{
    static const char *const names[] = {
        [HSLAB_POSITION] = "position",
        [HSLAB_VELOCITY] = "velocity",
        [HSLAB_MASS] = "mass",
        [HSLAB_ID] = "id",
    };
    for (enum hslab_role role = HSLAB_POSITION; role <= HSLAB_ID; role++) {
        bool defined;
        if (view_defines(&defined, view, names[role], err))
            return HSLAB_FAILED;
        if (defined)
            hslab_table_assign_role(table, role, (struct hslab_role_names){{names[role]}, 1});
    }
    return HSLAB_OK;
}

/* Give the columns of --position their role, so that the next tool of a pipe uses them too. */
static enum hslab_status mark_given_positions(struct hslab_table *table, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names given = {0};
    if (hslab_names_split(&local, &given, table->position_list, ',', err))
        return HSLAB_FAILED;

    struct hslab_role_names names = {.count = given.count};
    if (given.count > HSLAB_LENGTH(names.items))
        return HSLAB_OK; /* a tool that uses them refuses them */
    for (size_t axis = 0; axis < given.count; axis++) {
        if (!hslab_table_has(table, given.items[axis]))
            return HSLAB_OK; /* a component of a vector cannot have a role of its own */
        names.items[axis] = given.items[axis];
    }
    hslab_table_assign_role(table, HSLAB_POSITION, names);
    return HSLAB_OK;
}

enum hslab_status hslab_table_finish_points(struct hslab_table *table,
                                            const struct hslab_view *view, struct hslab_error *err)
{
    if (mark_defined_roles(table, view, err))
        return HSLAB_FAILED;
    if (table->position_list && mark_given_positions(table, err))
        return HSLAB_FAILED;
    if (offer_radius(table, view, view->center != NULL, err))
        return HSLAB_FAILED;
    return table->filter ? hslab_record_uncut_rows(table, err) : HSLAB_OK;
}
