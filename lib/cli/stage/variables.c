#include "cli/stage/variables.h"

#include "base/random.h"
#include "par/pack.h"
#include "pipe/paged.h"

static enum hslab_status describe(struct hslab_pool *pool, struct hslab_stage_variable *variable,
                                  const struct hslab_column *column, const struct hslab_mesh *mesh,
                                  struct hslab_error *err)
{
    *variable = (struct hslab_stage_variable){
        .name = column->name,
        .type = column->type,
        .components = column->components,
        .unit = column->meaning.unit,
    };
    if (mesh) {
        const size_t f = HSLAB_INDEX_OF(column->name, mesh->fields, mesh->field_count);
        if (f < mesh->field_count && mesh->fields[f].lower_faces != HSLAB_NO_ONE_PLACE)
            variable->lower_faces = mesh->fields[f].lower_faces;
    }
    if (!column->meaning.has_missing)
        return HSLAB_OK;

    void *missing = hslab_alloc(pool, 1, column->type.size, err);
    if (!missing)
        return HSLAB_FAILED;
    hslab_store_missing(&column->meaning, column->type, missing);
    variable->missing = missing;
    return HSLAB_OK;
}

enum hslab_status hslab_list_variables(const struct hslab_stage_state *state,
                                       struct hslab_stage_variables *variables,
                                       struct hslab_error *err)
{
    struct hslab_pool *pool = state->job->pool;
    const struct hslab_input *input = &state->job->input;
    struct hslab_stage_variable *items;
    if (HSLAB_NEW(pool, items, input->table->chosen_count, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < input->table->chosen_count; c++) {
        if (describe(pool, &items[c], &input->table->chosen[c], input->mesh, err))
            return HSLAB_FAILED;
    }
    *variables =
        (struct hslab_stage_variables){.items = items, .count = input->table->chosen_count};
    return HSLAB_OK;
}

static bool is_known_type(struct hslab_type type)
{
    if (type.kind == HSLAB_STRING)
        return type.size > 0;
    const bool is_wide = type.size == 4 || type.size == 8;
    if (type.kind == HSLAB_FLOAT)
        return is_wide;
    return hslab_is_integer(type) && (is_wide || type.size == 1 || type.size == 2);
}

/* An integer column can choose the value that stands for a missing one. The others cannot. */
static enum hslab_status set_missing(struct hslab_column *column, const void *missing,
                                     struct hslab_error *err)
{
    column->meaning.has_missing = true;
    if (hslab_is_integer(column->type))
        column->meaning.missing_integer = hslab_load_integer(column->type, missing);
    else if (!hslab_is_missing(&column->meaning, column->type, missing))
        return hslab_misuse(err, "'%s': a missing float is NaN, and a missing text is empty",
                            column->name);
    return HSLAB_OK;
}

enum hslab_status hslab_describe_variable(struct hslab_pool *pool, struct hslab_column *column,
                                          const struct hslab_stage_variable *variable,
                                          struct hslab_error *err)
{
    if (!variable->name || variable->name[0] == '\0' || !is_known_type(variable->type))
        return hslab_misuse(err, "a column or a field needs a name and a type");

    const char *name;
    if (HSLAB_FORMAT(pool, name, err, "%s", variable->name))
        return HSLAB_FAILED;
    *column = hslab_column(name, variable->type, hslab_max(variable->components, 1));
    if (variable->unit && HSLAB_FORMAT(pool, column->meaning.unit, err, "%s", variable->unit))
        return HSLAB_FAILED;
    return variable->missing ? set_missing(column, variable->missing, err) : HSLAB_OK;
}

uint64_t hslab_hash_column(const struct hslab_column *column)
{
    uint64_t hash = hslab_random(4 * column->type.size + column->type.kind, column->components);
    hash = hslab_random(hash, column->meaning.missing_integer);
    return hslab_hash_bytes(hash, column->name, strlen(column->name));
}

enum hslab_status hslab_column_of_variable(const struct hslab_stage_state *state,
                                           struct hslab_column *column,
                                           const struct hslab_stage_variable *variable,
                                           struct hslab_error *err)
{
    const struct hslab_world *world = state->job->world;
    if (!state->definition->writes)
        return hslab_misuse(err, "a stage that adds to an output needs .writes in its definition");
    const enum hslab_status status =
        hslab_describe_variable(state->job->pool, column, variable, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (!hslab_all_equal(world, hslab_hash_column(column)))
        return hslab_misuse(err, "the ranks add different variables to the output");
    return HSLAB_OK;
}

void *hslab_room_for_values(struct hslab_stage_state *state, size_t count, size_t size,
                            struct hslab_error *err)
{
    const size_t bytes = hslab_saturating_product(count, size);
    struct hslab_paged room;
    if (hslab_paged_create(state->job->pool, &room, bytes, state->memory_left, err))
        return NULL;
    if (room.in_file)
        return room.data; /* a new file reads as zeros */
    state->memory_left -= hslab_min(bytes, state->memory_left);
    return memset(room.data, 0, bytes);
}

enum hslab_status hslab_check_wanted_type(const struct hslab_column *column,
                                          struct hslab_type wanted, struct hslab_error *err)
{
    if (hslab_same_type(wanted, column->type))
        return HSLAB_OK;
    if (hslab_same_type(wanted, HSLAB_F64) && column->type.kind != HSLAB_STRING)
        return HSLAB_OK;
    return hslab_fail(err, "'%s' is %s, and cannot be read as %s", column->name,
                      hslab_type_name(column->type).text, hslab_type_name(wanted).text);
}
