#include "mesh/stencil/stencil.h"

#include "mesh/computed.h"
#include "mesh/copy/copy.h"
#include "par/collective.h"

#define NO_BLOCK SIZE_MAX

/* A field that is differentiated. Its latest block is kept, since several derivatives need it. */
struct input {
    const char *name;
    size_t field; /* of the source, in float64 */
    enum hslab_boundary boundary;
    size_t block;             /* of the result, that patch is for */
    struct hslab_patch patch; /* the block with one layer of ghost cells */
    struct hslab_buffer memory;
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

enum order { FIRST_DERIVATIVE, SECOND_DERIVATIVE };

/* The derivative of one input along one axis, times a sign of 1 or -1. */
struct term {
    size_t input;
    size_t axis;
    double sign;
};

/* An added field, which is a sum of terms of the same order. */
struct derivative {
    struct stencil *stencil;
    enum order order;
    struct term terms[3];
    size_t term_count;
};

/* Whether the source's own ghost cells serve, so that no neighbouring block has to be read. */
static bool uses_stored_ghosts(const struct stencil *stencil)
{
    return stencil->source->ghost_width > 0 && stencil->params.ghosts.boundary == HSLAB_NATURAL;
}

/* Make input->patch cover a block of the result, which has the cells box, and one cell around it.
 */
static enum hslab_status load_input(struct stencil *stencil, struct input *input, size_t block,
                                    const struct hslab_box *box, struct hslab_error *err)
{
    struct hslab_mesh *source = stencil->source;
    const size_t *source_blocks = stencil->copy->source_blocks;
    if (uses_stored_ghosts(stencil))
        return hslab_mesh_read(source, input->field, source_blocks[block], &input->patch, err);
    if (input->block == block)
        return HSLAB_OK;

    const struct hslab_box grown = hslab_box_grow(box, 1, source->dimensions);
    if (hslab_patch_reserve(stencil->pool, &input->patch, &input->memory, &grown, source->axes,
                            sizeof(double), err))
        return HSLAB_FAILED;
    input->block = block;

    struct hslab_ghost_filler *filler = &stencil->filler;
    filler->params.boundary = input->boundary;
    if (stencil->copy->mesh->saves_as_array)
        return hslab_fill_patch(filler, input->field, 0, &input->patch, err);
    return hslab_fill_block(filler, input->field, source_blocks[block], input->patch.data, err);
}

/* In both of these, a value's neighbours along the axis are step values before and after it. */
static void add_first_differences(double *restrict out, const double *restrict in, int64_t step,
                                  int64_t n, double divisor)
{
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        out[i] += (in[i + step] - in[i - step]) / divisor;
}

static void add_second_differences(double *restrict out, const double *restrict in, int64_t step,
                                   int64_t n, double divisor)
{
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        out[i] += (in[i - step] - 2 * in[i] + in[i + step]) / divisor;
}

/* Add a term to sums, which are cells of a level. The term's input has been loaded. */
static void add_term(const struct derivative *derivative, const struct term *term, size_t level,
                     const struct hslab_patch *sums)
{
    const struct hslab_mesh *source = derivative->stencil->source;
    const struct hslab_patch *values = &derivative->stencil->inputs[term->input].patch;
    const struct hslab_box *box = &sums->box;
    const double width = hslab_mesh_width(source, level, term->axis);
    const int64_t step = values->stride[term->axis] / (int64_t)sizeof(double);
    const int64_t length = (int64_t)hslab_box_extent(box, source->axes[2]);

    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        double *out = (double *)hslab_patch_at(sums, cell);
        const double *in = (const double *)hslab_patch_at(values, cell);
        if (derivative->order == FIRST_DERIVATIVE)
            add_first_differences(out, in, step, length, term->sign * width * 2);
        else
            add_second_differences(out, in, step, length, term->sign * width * width);
    } while (hslab_next_row(cell, box, source->axes));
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
        if (load_input(stencil, &stencil->inputs[term->input], block, &patch->box, err))
            return HSLAB_FAILED;
        add_term(derivative, term, level, patch);
    }
    return HSLAB_OK;
}

/* Append an input for each named field, and set *added to their numbers. */
static enum hslab_status add_inputs(struct stencil *stencil, const struct hslab_names *names,
                                    enum order order, struct hslab_range *added,
                                    struct hslab_error *err)
{
    /* At a wall, extrapolating makes a first derivative the one-sided difference. */
    enum hslab_boundary boundary = stencil->params.ghosts.boundary;
    if (boundary == HSLAB_NATURAL && order == FIRST_DERIVATIVE)
        boundary = HSLAB_NATURAL_SLOPE;

    added->begin = stencil->input_count;
    added->end = stencil->input_count + names->count;
    for (size_t i = 0; i < names->count; i++) {
        if (HSLAB_GROW(stencil->pool, stencil->inputs, stencil->input_count, err))
            return HSLAB_FAILED;
        struct input *input = &stencil->inputs[stencil->input_count++];
        *input = (struct input){.name = names->items[i], .boundary = boundary, .block = NO_BLOCK};
        if (hslab_mesh_real_field(stencil->source, input->name, &input->field, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The same for a list as it was typed, which may be NULL. */
static enum hslab_status add_scalar_inputs(struct stencil *stencil, const char *list,
                                           enum order order, struct hslab_range *added,
                                           struct hslab_error *err)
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
    return add_inputs(stencil, &names, FIRST_DERIVATIVE, added, err);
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
        if (stencil->source->fields[input->field].meaning.has_missing)
            field.meaning.has_missing = true;
    }
    return hslab_copy_add_field(stencil->copy, stencil->params.prefix, field, err);
}

static enum hslab_status add_gradient(struct stencil *stencil, size_t input,
                                      struct hslab_error *err)
{
    static const char *const endings[] = {"_dx", "_dy", "_dz"};
    const size_t dimensions = stencil->source->dimensions;
    HSLAB_ASSUME(dimensions <= 3);
    for (size_t axis = 0; axis < dimensions; axis++) {
        const struct derivative slope = {
            .order = FIRST_DERIVATIVE,
            .terms = {{.input = input, .axis = axis, .sign = 1}},
            .term_count = 1,
        };
        if (add_derivative(stencil, stencil->inputs[input].name, endings[axis], &slope, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add_laplacian(struct stencil *stencil, size_t input,
                                       struct hslab_error *err)
{
    struct derivative sum = {.order = SECOND_DERIVATIVE, .term_count = stencil->source->dimensions};
    for (size_t axis = 0; axis < 3; axis++)
        sum.terms[axis] = (struct term){.input = input, .axis = axis, .sign = 1};
    return add_derivative(stencil, stencil->inputs[input].name, "_laplacian", &sum, err);
}

/* Here and in add_curl(), the vector's components are the inputs from first on. */
static enum hslab_status add_divergence(struct stencil *stencil, size_t first,
                                        struct hslab_error *err)
{
    struct derivative sum = {.order = FIRST_DERIVATIVE, .term_count = stencil->source->dimensions};
    for (size_t axis = 0; axis < 3; axis++)
        sum.terms[axis] = (struct term){.input = first + axis, .axis = axis, .sign = 1};
    return add_derivative(stencil, "divergence", "", &sum, err);
}

static enum hslab_status add_curl(struct stencil *stencil, size_t first, struct hslab_error *err)
{
    static const char *const endings[] = {"_x", "_y", "_z"};
    const struct hslab_mesh *source = stencil->source;
    if (source->dimensions == 1)
        return hslab_fail(err, "%s: has one dimension, and so no curl", source->name);

    const size_t first_axis = source->dimensions == 3 ? 0 : 2; /* a plane has only curl_z */
    for (size_t axis = first_axis; axis < 3; axis++) {
        const size_t next = (axis + 1) % 3;
        const size_t last = (axis + 2) % 3;
        const struct derivative component = {
            .order = FIRST_DERIVATIVE,
            .terms = {{.input = first + last, .axis = next, .sign = 1},
                      {.input = first + next, .axis = last, .sign = -1}},
            .term_count = 2,
        };
        if (add_derivative(stencil, "curl", endings[axis], &component, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status differentiate_scalars(struct stencil *stencil, struct hslab_error *err)
{
    const struct hslab_stencil_params *params = &stencil->params;
    struct hslab_range gradients, laplacians;
    if (add_scalar_inputs(stencil, params->gradient, FIRST_DERIVATIVE, &gradients, err) ||
        add_scalar_inputs(stencil, params->laplacian, SECOND_DERIVATIVE, &laplacians, err))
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
        .filler = {.pool = pool, .mesh = source, .params = params->ghosts},
    };
    stencil->filler.params.width = 1;
    if (!uses_stored_ghosts(stencil) && hslab_mesh_need_whole(source, "derivatives need", err))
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
