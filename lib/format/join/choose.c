#include "format/join/choose.h"

#include "format/join/naming.h"
#include "format/netcdf/stored.h"

/* What gives a variable its claim to lead, from the weightiest thing to the least. */
enum { NAMED_AXES, AXES_IN_COMMAND, IS_DATA, CELLS, AXES, CLAIM_PARTS };

struct claim {
    size_t parts[CLAIM_PARTS];
};

static struct claim claim_of(const struct hslab_variables *variables,
                             const struct hslab_variable *variable, const struct hslab_view *view)
{
    struct claim claim = {0};

    /* A scalar coordinate stands for a dropped axis, and leads only if it is asked for. */
    const bool is_dropped_axis = variable->auxiliary && variable->rank == 0 &&
                                 !hslab_command_reports(view, variable->column.name);
    claim.parts[NAMED_AXES] = variable->named && !is_dropped_axis ? variable->rank + 1 : 0;
    claim.parts[IS_DATA] = variable->auxiliary ? 0 : 2;
    if (hslab_is_coordinate_variable(variables, variable))
        claim.parts[IS_DATA] = 0;
    else if (variable->rank == 0 && !variable->auxiliary)
        claim.parts[IS_DATA] = 1;

    claim.parts[CELLS] = 1;
    claim.parts[AXES] = variable->rank;
    for (size_t axis = 0; axis < variable->rank; axis++) {
        const struct hslab_axis *dimension = &variables->dimensions[variable->dimensions[axis]];
        if (hslab_command_names(view, dimension->name))
            claim.parts[AXES_IN_COMMAND]++;
        claim.parts[CELLS] =
            hslab_saturating_product(claim.parts[CELLS], hslab_max(dimension->count, 1));
    }
    return claim;
}

static bool is_better(struct claim a, struct claim b)
{
    for (size_t i = 0; i < CLAIM_PARTS; i++)
        if (a.parts[i] != b.parts[i])
            return a.parts[i] > b.parts[i];
    return false;
}

bool hslab_leads_better(const struct hslab_variables *a, const struct hslab_variables *b,
                        const struct hslab_view *view)
{
    /* Files that join differ in length, which is no reason to prefer one. */
    struct claim first = claim_of(a, &a->items[a->leader], view);
    struct claim second = claim_of(b, &b->items[b->leader], view);
    first.parts[CELLS] = a->has_names;
    second.parts[CELLS] = b->has_names;
    if (first.parts[NAMED_AXES] == second.parts[NAMED_AXES] &&
        first.parts[AXES] != second.parts[AXES])
        return first.parts[AXES] > second.parts[AXES];
    return is_better(first, second);
}

/* Whether an attribute of a variable, which is a list of names between spaces, has a name. */
static bool refers_to(const struct hslab_variable *variable, const char *attribute,
                      const char *name)
{
    const char *list = hslab_attributes_text(variable->column.meaning.attributes, attribute);
    while (list && *list != '\0') {
        const size_t length = strcspn(list, " ");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length + strspn(list + length, " ");
    }
    return false;
}

static void mark_auxiliary(struct hslab_variables *variables)
{
    static const char *const attributes[] = {"bounds", "climatology", "coordinates"};
    for (size_t v = 0; v < variables->count; v++) {
        for (size_t a = 0; a < HSLAB_LENGTH(attributes); a++) {
            const struct hslab_variable *user = &variables->items[v];
            if (!hslab_attributes_has(user->column.meaning.attributes, attributes[a]))
                continue;
            for (size_t other = 0; other < variables->count; other++)
                if (refers_to(user, attributes[a], variables->items[other].column.name))
                    variables->items[other].auxiliary = true;
        }
    }
}

/* Whether a variable could be a field: the one of FILE:/VARIABLE, or any but unnamed text. */
static bool is_eligible(const struct hslab_variables *variables,
                        const struct hslab_variable *variable)
{
    if (variables->is_one)
        return strcmp(variable->path, variables->source->path) == 0;
    return variable->named || variable->column.type.kind != HSLAB_STRING;
}

/* The place of the leader, or the count of the variables if there is none. */
static size_t find_leader(const struct hslab_variables *variables, const struct hslab_view *view)
{
    size_t leader = variables->count;
    struct claim best = {0};
    for (size_t v = 0; v < variables->count; v++) {
        if (!is_eligible(variables, &variables->items[v]))
            continue;
        const struct claim claim = claim_of(variables, &variables->items[v], view);
        if (is_better(claim, best)) {
            leader = v;
            best = claim;
        }
    }
    return leader;
}

static bool is_chosen(const struct hslab_variables *variables, size_t v)
{
    const struct hslab_variable *variable = &variables->items[v];
    const struct hslab_variable *leader = &variables->items[variables->leader];
    if (v == variables->leader)
        return true;
    if (!is_eligible(variables, variable) || hslab_is_coordinate_variable(variables, variable))
        return false;
    if (variable->named)
        return true;
    return variable->rank == leader->rank && (variable->rank > 0 || !variable->auxiliary) &&
           hslab_has_dimensions_of(variables, leader, variables, variable);
}

static enum hslab_status open_whole(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                    const struct hslab_variables *variables,
                                    const struct hslab_variable *variable,
                                    const struct hslab_view *view, struct hslab_error *err)
{
    const struct hslab_variable_request request = {.file = variables->source->file,
                                                   .variables = variables,
                                                   .variable = variable,
                                                   .view = view};
    if (hslab_open_variable(pool, dataset, &request, err))
        return HSLAB_FAILED;
    (*dataset)->meaning.role = HSLAB_NO_ROLE; /* a column of a table may be read as an array */
    (*dataset)->meaning.origin = (struct hslab_origin){0};
    return HSLAB_OK;
}

/* These name variables that an output does not have. */
static bool names_bounds(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "bounds") == 0 || strcmp(attribute->name, "climatology") == 0;
}

/* Give an axis the values of a variable as its coordinates. */
static enum hslab_status load_coordinates(struct hslab_pool *pool, struct hslab_axis *axis,
                                          const struct hslab_variables *variables,
                                          const struct hslab_variable *variable,
                                          const struct hslab_view *view, struct hslab_error *err)
{
    struct hslab_dataset *dataset;
    if (open_whole(pool, &dataset, variables, variable, view, err))
        return HSLAB_FAILED;
    char *values = hslab_alloc(pool, axis->count, dataset->type.size, err);
    if (!values || hslab_dataset_rows(dataset, 0, axis->count, values, err))
        return HSLAB_FAILED;
    axis->type = dataset->type;
    axis->meaning = dataset->meaning;
    axis->values = values;

    axis->meaning.has_missing = false;
    for (size_t i = 0; i < axis->count; i++)
        if (hslab_is_missing(&dataset->meaning, axis->type, values + i * axis->type.size))
            axis->meaning.has_missing = true;
    return hslab_attributes_remove(pool, &axis->meaning.attributes, names_bounds, err);
}

static bool is_in_use(const struct hslab_variables *variables, size_t dimension)
{
    for (size_t v = 0; v < variables->count; v++) {
        const struct hslab_variable *variable = &variables->items[v];
        for (size_t axis = 0; axis < variable->rank; axis++)
            if (variable->dimensions[axis] == dimension && is_chosen(variables, v))
                return true;
    }
    return false;
}

/* Take what a variable gives the chosen ones: coordinates, or else a mention as one left out. */
static enum hslab_status use_other(struct hslab_pool *pool, struct hslab_variables *variables,
                                   size_t v, const struct hslab_view *view, struct hslab_error *err)
{
    const struct hslab_variable *variable = &variables->items[v];
    const char *name = variable->column.name;
    if (hslab_is_coordinate_variable(variables, variable)) {
        const size_t d = variable->dimensions[0];
        if (!is_in_use(variables, d))
            return HSLAB_OK;
        return load_coordinates(pool, &variables->dimensions[d], variables, variable, view, err);
    }
    if (is_chosen(variables, v))
        return HSLAB_OK;

    const struct hslab_variable *leader = &variables->items[variables->leader];
    if (variable->rank == 0 && refers_to(leader, "coordinates", name)) {
        if (HSLAB_GROW(pool, variables->scalars, variables->scalar_count, err))
            return HSLAB_FAILED;
        struct hslab_axis *scalar = &variables->scalars[variables->scalar_count++];
        *scalar = hslab_numbered_axis(name, 1);
        return load_coordinates(pool, scalar, variables, variable, view, err);
    }
    if (variables->is_one)
        return HSLAB_OK;
    if (!variables->others) {
        variables->others = name;
        return HSLAB_OK;
    }
    return HSLAB_FORMAT(pool, variables->others, err, "%s, %s", variables->others, name);
}

enum hslab_status hslab_choose_variables(struct hslab_pool *pool, struct hslab_variables *variables,
                                         const struct hslab_view *view, struct hslab_error *err)
{
    for (size_t v = 0; v < variables->count; v++) {
        struct hslab_variable *variable = &variables->items[v];
        variable->named = !hslab_is_coordinate_variable(variables, variable) &&
                          hslab_command_uses(view, variable->column.name);
    }
    mark_auxiliary(variables);
    variables->leader = find_leader(variables, view);
    if (variables->leader == variables->count) {
        variables->count = 0;
        return HSLAB_OK;
    }

    struct hslab_variable *chosen;
    size_t count = 0;
    size_t leader = 0;
    if (HSLAB_NEW(pool, chosen, variables->count, err))
        return HSLAB_FAILED;
    for (size_t v = 0; v < variables->count; v++) {
        if (use_other(pool, variables, v, view, err))
            return HSLAB_FAILED;
        if (!is_chosen(variables, v))
            continue;
        struct hslab_dataset *dataset;
        if (open_whole(pool, &dataset, variables, &variables->items[v], view, err))
            return HSLAB_FAILED;
        if (v == variables->leader)
            leader = count;
        chosen[count] = variables->items[v];
        chosen[count].column.type = dataset->type;
        chosen[count].column.meaning = dataset->meaning;
        count++;
    }
    variables->items = chosen;
    variables->count = count;
    variables->leader = leader;
    return HSLAB_OK;
}
