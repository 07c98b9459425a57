#include "format/netcdf/variables.h"

#include <stdio.h>

enum hslab_status hslab_add_variable(struct hslab_pool *pool, struct hslab_variables *variables,
                                     const char *name, const struct hslab_dataset *dataset,
                                     struct hslab_variable **added, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, variables->items, variables->count, err))
        return HSLAB_FAILED;
    struct hslab_variable *variable = &variables->items[variables->count++];
    variable->column = hslab_column(name, dataset->type, 1);
    variable->column.meaning = dataset->meaning;
    variable->path = dataset->path;
    variable->rank = dataset->rank;
    memcpy(variable->chunk, dataset->chunk, sizeof variable->chunk);
    *added = variable;
    return HSLAB_OK;
}

enum hslab_status hslab_add_dimension(struct hslab_pool *pool, struct hslab_variables *variables,
                                      const char *name, size_t length, size_t *place,
                                      struct hslab_error *err)
{
    const char *copy;
    if (HSLAB_FORMAT(pool, copy, err, "%s", name) ||
        HSLAB_GROW(pool, variables->dimensions, variables->dimension_count, err))
        return HSLAB_FAILED;
    *place = variables->dimension_count++;
    variables->dimensions[*place] = hslab_numbered_axis(copy, length);
    return HSLAB_OK;
}

enum hslab_status hslab_unnamed_dimension(struct hslab_pool *pool,
                                          struct hslab_variables *variables, size_t axis,
                                          size_t length, size_t *place, struct hslab_error *err)
{
    char name[32];
    snprintf(name, sizeof name, "dim_%zu", axis);
    for (*place = 0; *place < variables->dimension_count; (*place)++) {
        const struct hslab_axis *dimension = &variables->dimensions[*place];
        if (dimension->count == length && strcmp(dimension->name, name) == 0)
            return HSLAB_OK;
    }
    return hslab_add_dimension(pool, variables, name, length, place, err);
}

size_t hslab_variable_axis(const struct hslab_variables *variables,
                           const struct hslab_variable *variable, const char *name)
{
    for (size_t axis = 0; axis < variable->rank; axis++)
        if (strcmp(variables->dimensions[variable->dimensions[axis]].name, name) == 0)
            return axis;
    return variable->rank;
}

bool hslab_is_coordinate_variable(const struct hslab_variables *variables,
                                  const struct hslab_variable *variable)
{
    return variable->rank == 1 &&
           hslab_variable_axis(variables, variable, variable->column.name) == 0;
}

bool hslab_has_dimensions_of(const struct hslab_variables *a_file, const struct hslab_variable *a,
                             const struct hslab_variables *b_file, const struct hslab_variable *b)
{
    for (size_t axis = 0; axis < b->rank; axis++) {
        const char *name = b_file->dimensions[b->dimensions[axis]].name;
        const size_t own = hslab_variable_axis(a_file, a, name);
        if (own == a->rank)
            return false;
        if (a_file == b_file && a->dimensions[own] != b->dimensions[axis])
            return false; /* unnamed ones of different lengths */
    }
    return true;
}

void hslab_variable_axes(const struct hslab_variables *variables,
                         const struct hslab_variable *variable, struct hslab_axis *axes)
{
    for (size_t axis = 0; axis < variable->rank; axis++) {
        const size_t stored = variable->reversed ? variable->rank - 1 - axis : axis;
        axes[axis] = variables->dimensions[variable->dimensions[stored]];
    }
}
