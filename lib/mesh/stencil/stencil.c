#include "mesh/stencil/stencil.h"

#include "mesh/computed.h"
#include "mesh/copy/copy.h"
#include "mesh/space/system.h"
#include "mesh/stencil/centred.h"
#include "mesh/stencil/surroundings.h"
#include "par/collective.h"

#define NO_BLOCK SIZE_MAX

/* A field that is differentiated. Its latest block is kept, since several derivatives need it. */
struct input {
    const char *name;
    struct hslab_surroundings surroundings;
    size_t block; /* of the result, that has been loaded */
};

struct stencil {
    struct hslab_pool *pool;
    struct hslab_stencil_params params;
    struct hslab_mesh *source;
    struct hslab_mesh_copy *copy; /* the result */
    struct hslab_ghost_filler filler;
    struct input *inputs;
    size_t input_count;
};

/* The derivative of one input along one axis, times a sign of 1 or -1. */
struct term {
    size_t input;
    size_t axis;
    double sign;
};

/* An added field, which is a sum of terms. */
struct derivative {
    struct stencil *stencil;
    struct term terms[3];
    size_t term_count;
};

/* Load an input around a block of the result, which has the cells box. */
static enum hslab_status load_input(const struct stencil *stencil, struct input *input,
                                    size_t block, const struct hslab_box *box,
                                    struct hslab_error *err)
{
    if (input->block == block)
        return HSLAB_OK;
    input->block = block;
    if (stencil->copy->mesh->saves_as_array)
        return hslab_surroundings_of_box(&input->surroundings, box, err);
    return hslab_surroundings_of_block(&input->surroundings, stencil->copy->source_blocks[block],
                                       err);
}

/* The producer of an added field. */
static enum hslab_status fill_derivative(void *context, size_t field, size_t block,
                                         const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field;
    const struct derivative *derivative = context;
    struct stencil *stencil = derivative->stencil;
    const struct hslab_mesh *result = stencil->copy->mesh;
    const size_t level = result->saves_as_array ? 0 : result->blocks[block].level;

    memset(patch->data, 0, hslab_box_volume(&patch->box) * sizeof(double));
    for (size_t t = 0; t < derivative->term_count; t++) {
        const struct term *term = &derivative->terms[t];
        struct input *input = &stencil->inputs[term->input];
        const struct hslab_difference_term differences = {
            .mesh = stencil->source,
            .field = &stencil->source->fields[input->surroundings.field],
            .level = level,
            .axis = term->axis,
            .order = input->surroundings.order,
            .sign = term->sign,
        };
        if (load_input(stencil, input, block, &patch->box, err) ||
            hslab_add_differences(patch, &input->surroundings.patch, &differences, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Append an input for each named field, and set *added to their numbers. */
static enum hslab_status add_inputs(struct stencil *stencil, const struct hslab_names *names,
                                    enum hslab_derivative_order order, struct hslab_range *added,
                                    struct hslab_error *err)
{
    added->begin = stencil->input_count;
    added->end = stencil->input_count + names->count;
    for (size_t i = 0; i < names->count; i++) {
        if (HSLAB_GROW(stencil->pool, stencil->inputs, stencil->input_count, err))
            return HSLAB_FAILED;
        struct input *input = &stencil->inputs[stencil->input_count++];
        *input = (struct input){
            .name = names->items[i],
            .surroundings = {.filler = &stencil->filler,
                             .order = order,
                             .walls = stencil->params.ghosts},
            .block = NO_BLOCK,
        };
        if (hslab_mesh_real_field(stencil->source, input->name, &input->surroundings.field, err) ||
            hslab_mesh_place_field(stencil->source, &input->surroundings.field, err) ||
            hslab_surroundings_check(&input->surroundings, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The same for a list as it was typed, which may be NULL. */
static enum hslab_status add_scalar_inputs(struct stencil *stencil, const char *list,
                                           enum hslab_derivative_order order,
                                           struct hslab_range *added, struct hslab_error *err)
{
    struct hslab_names names = {0};
    if (list && hslab_names_split(stencil->pool, &names, list, ',', err))
        return HSLAB_FAILED;
    return add_inputs(stencil, &names, order, added, err);
}

/* The same for the components of a vector, which must be one for each axis. */
static enum hslab_status add_vector_inputs(struct stencil *stencil, const char *option,
                                           const char *list, struct hslab_range *added,
                                           struct hslab_error *err)
{
    const struct hslab_mesh *source = stencil->source;
    struct hslab_names names = {0};
    if (list && hslab_names_split(stencil->pool, &names, list, ',', err))
        return HSLAB_FAILED;
    if (list && names.count != source->dimensions)
        return hslab_fail(err, "%s: has %zu dimensions, but %s %s has %zu fields", source->name,
                          source->dimensions, option, list, names.count);
    return add_inputs(stencil, &names, HSLAB_FIRST_DERIVATIVE, added, err);
}

/* Add a field to the result, whose name is stem followed by ending. */
static enum hslab_status add_derivative(struct stencil *stencil, const char *stem,
                                        const char *ending, const struct derivative *derivative,
                                        struct hslab_error *err)
{
    struct hslab_field field = {.type = HSLAB_F64};
    struct derivative *kept;
    if (HSLAB_NEW(stencil->pool, kept, 1, err) ||
        HSLAB_FORMAT(stencil->pool, field.name, err, "%s%s", stem, ending))
        return HSLAB_FAILED;
    *kept = *derivative;
    kept->stencil = stencil;
    field.producer = (struct hslab_producer){.fill = fill_derivative, .context = kept};

    HSLAB_ASSUME(stencil->inputs);
    for (size_t t = 0; t < kept->term_count; t++) {
        const struct input *input = &stencil->inputs[kept->terms[t].input];
        if (stencil->source->fields[input->surroundings.field].meaning.has_missing)
            field.meaning.has_missing = true;
    }
    return hslab_copy_add_field(stencil->copy, stencil->params.prefix, field, err);
}

static enum hslab_status add_gradient(struct stencil *stencil, size_t input,
                                      struct hslab_error *err)
{
    const size_t dimensions = stencil->source->dimensions;
    const char *stem;
    if (HSLAB_FORMAT(stencil->pool, stem, err, "%s_d", stencil->inputs[input].name))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < dimensions; axis++) {
        const struct derivative slope = {
            .terms = {{.input = input, .axis = axis, .sign = 1}},
            .term_count = 1,
        };
        if (add_derivative(stencil, stem, hslab_mesh_axis_name(stencil->source, axis), &slope, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add_laplacian(struct stencil *stencil, size_t input,
                                       struct hslab_error *err)
{
    struct derivative sum = {.term_count = stencil->source->dimensions};
    for (size_t axis = 0; axis < 3; axis++)
        sum.terms[axis] = (struct term){.input = input, .axis = axis, .sign = 1};
    return add_derivative(stencil, stencil->inputs[input].name, "_laplacian", &sum, err);
}

/* Here and in add_curl(), the vector's components are the inputs from first on. */
static enum hslab_status add_divergence(struct stencil *stencil, size_t first,
                                        struct hslab_error *err)
{
    struct derivative sum = {.term_count = stencil->source->dimensions};
    for (size_t axis = 0; axis < 3; axis++)
        sum.terms[axis] = (struct term){.input = first + axis, .axis = axis, .sign = 1};
    return add_derivative(stencil, "divergence", "", &sum, err);
}

/* Which of x, y and z each axis is, from 0. Axes with other names take those that are left. */
static void find_directions(const struct hslab_mesh *mesh, size_t *directions)
{
    static const char *const letters[] = {"x", "y", "z"};
    bool taken[4] = {false};
    for (size_t axis = 0; axis < 3; axis++) {
        const char *name = axis < mesh->dimensions ? hslab_mesh_axis_name(mesh, axis) : "";
        directions[axis] = HSLAB_INDEX_OF(name, letters, 3);
        taken[directions[axis]] = true;
    }
    size_t next = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        while (next < 2 && taken[next])
            next++;
        if (directions[axis] == 3)
            directions[axis] = next++;
    }
}

static enum hslab_status add_curl(struct stencil *stencil, size_t first, struct hslab_error *err)
{
    const struct hslab_mesh *source = stencil->source;
    if (source->dimensions == 1)
        return hslab_fail(err, "%s: has one dimension, and so no curl", source->name);

    /* Axes in an order such as (z, y, x) are left-handed. */
    size_t directions[3];
    find_directions(source, directions);
    const double sign = directions[1] == (directions[0] + 1) % 3 ? 1 : -1;
    const char normal[] = {"xyz"[directions[2]], '\0'};

    const size_t first_axis = source->dimensions == 3 ? 0 : 2; /* a plane has only one component */
    for (size_t axis = first_axis; axis < 3; axis++) {
        const size_t next = (axis + 1) % 3;
        const size_t last = (axis + 2) % 3;
        const struct derivative component = {
            .terms = {{.input = first + last, .axis = next, .sign = sign},
                      {.input = first + next, .axis = last, .sign = -sign}},
            .term_count = 2,
        };
        const char *name = axis < source->dimensions ? hslab_mesh_axis_name(source, axis) : normal;
        if (add_derivative(stencil, "curl_", name, &component, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status differentiate_scalars(struct stencil *stencil, struct hslab_error *err)
{
    const struct hslab_stencil_params *params = &stencil->params;
    struct hslab_range gradients, laplacians;
    if (add_scalar_inputs(stencil, params->gradient, HSLAB_FIRST_DERIVATIVE, &gradients, err) ||
        add_scalar_inputs(stencil, params->laplacian, HSLAB_SECOND_DERIVATIVE, &laplacians, err))
        return HSLAB_FAILED;

    for (size_t input = gradients.begin; input < gradients.end; input++) {
        if (add_gradient(stencil, input, err))
            return HSLAB_FAILED;
    }
    for (size_t input = laplacians.begin; input < laplacians.end; input++) {
        if (add_laplacian(stencil, input, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status differentiate_vectors(struct stencil *stencil, struct hslab_error *err)
{
    const struct hslab_stencil_params *params = &stencil->params;
    struct hslab_range divergence, curl;
    if (add_vector_inputs(stencil, "--divergence", params->divergence, &divergence, err) ||
        add_vector_inputs(stencil, "--curl", params->curl, &curl, err))
        return HSLAB_FAILED;

    if (params->divergence && add_divergence(stencil, divergence.begin, err))
        return HSLAB_FAILED;
    if (params->curl && add_curl(stencil, curl.begin, err))
        return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status create_result(struct hslab_pool *pool, struct hslab_mesh_copy **copy,
                                       struct hslab_mesh *source,
                                       const struct hslab_stencil_params *params,
                                       struct hslab_error *err)
{
    struct stencil *stencil;
    if (HSLAB_NEW(pool, stencil, 1, err))
        return HSLAB_FAILED;
    *stencil = (struct stencil){
        .pool = pool,
        .params = *params,
        .source = source,
        .filler = {.pool = pool, .mesh = source},
    };
    if (hslab_mesh_allow_traits(source, HSLAB_STRETCHED | HSLAB_UNEQUAL_RATIOS, "a derivative",
                                err))
        return HSLAB_FAILED;

    if (params->bare)
        source->table->chosen_count = 0;
    if (hslab_mesh_choose(source, err) || hslab_mesh_copy(pool, &stencil->copy, source, err))
        return HSLAB_FAILED;
    *copy = stencil->copy;
    return differentiate_scalars(stencil, err) || differentiate_vectors(stencil, err);
}

enum hslab_status hslab_add_derivatives(struct hslab_pool *pool, struct hslab_mesh **result,
                                        const struct hslab_world *world, struct hslab_mesh *mesh,
                                        const struct hslab_stencil_params *params, size_t memory,
                                        struct hslab_error *err)
{
    struct hslab_mesh_copy *copy = NULL;
    const enum hslab_status status = create_result(pool, &copy, mesh, params, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    hslab_copy_allow_cache(copy, memory / 2);
    *result = copy->mesh;
    return HSLAB_OK;
}
