#include "mesh/generate.h"

#include "base/number.h"
#include "base/random.h"
#include "mesh/result.h"
#include "mesh/threads/results.h"
#include "mesh/view.h"
#include "par/collective.h"

#define NOISE_BLOCK_CELLS ((size_t)1 << 17) /* about how many cells a block of noise has */
#define DEFAULT_NESTED_BLOCK "16"

/* The fields of a nested mesh. */
enum { DENSITY, LINEAR };

static const struct hslab_meaning meaning;

struct noise {
    struct hslab_mesh mesh;
    uint64_t stream; /* of random numbers, of which a cell takes the one at its place in C order */
};

/* Give a zeroed mesh its level 0, with cells of width 1. */
static enum hslab_status start_mesh(struct hslab_pool *pool, struct hslab_mesh *mesh,
                                    const struct hslab_generate_mesh_params *params,
                                    struct hslab_error *err)
{
    size_t shape[3];
    size_t dimensions;
    mesh->pool = pool;
    mesh->name = params->name;
    return hslab_parse_shape("--shape", params->shape, 3, shape, &dimensions, err) ||
           hslab_mesh_start(mesh, dimensions, shape, false, err);
}

/*
 * Cut an array into blocks that are each one stretch of it in C order. An axis is only cut where
 * one index of the axis before it has enough cells for two blocks.
 */
static void cut_into_stretches(struct hslab_mesh *array)
{
    size_t shape[3];
    size_t cells_per_index = 1;
    for (int axis = 2; axis >= 0; axis--) {
        const size_t extent = hslab_max((size_t)array->levels[0].cells[axis], 1);
        const size_t least = hslab_ceil_div(NOISE_BLOCK_CELLS, cells_per_index);
        const size_t parts = hslab_max(extent / least, 1);
        shape[axis] = hslab_ceil_div(extent, parts);
        cells_per_index *= extent;
    }
    hslab_array_cut_tiles(array, shape);
}

static enum hslab_status fill_noise(void *context, size_t field, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field;
    (void)block;
    (void)err;
    const struct noise *noise = context;
    const int64_t *cells = noise->mesh.levels[0].cells;
    const int64_t *low = patch->box.low;
    const size_t first = (size_t)((low[0] * cells[1] + low[1]) * cells[2] + low[2]);
    const size_t count = hslab_box_volume(&patch->box);
    const uint64_t stream = noise->stream;

    double *values = (double *)patch->data;
    for (size_t i = 0; i < count; i++)
        values[i] = hslab_random_uniform(stream, first + i);
    return HSLAB_OK;
}

static enum hslab_status create_noise(struct hslab_pool *pool, struct hslab_mesh **result,
                                      const struct hslab_generate_mesh_params *params,
                                      struct hslab_error *err)
{
    struct noise *noise;
    if (HSLAB_NEW(pool, noise, 1, err))
        return HSLAB_FAILED;
    noise->stream = hslab_random(params->seed, 0);

    struct hslab_mesh *mesh = &noise->mesh;
    if (start_mesh(pool, mesh, params, err) || hslab_mesh_apply_view(mesh, params->view, err))
        return HSLAB_FAILED;
    cut_into_stretches(mesh);

    const struct hslab_producer producer = {.fill = fill_noise, .context = noise};
    *result = mesh;
    return hslab_mesh_add_computed(mesh, "value", HSLAB_F64, meaning, producer, err);
}

enum hslab_status hslab_generate_noise(struct hslab_pool *pool, struct hslab_mesh **result,
                                       const struct hslab_world *world,
                                       const struct hslab_generate_mesh_params *params,
                                       struct hslab_error *err)
{
    const enum hslab_status status =
        create_noise(pool, result, params, err) || hslab_mesh_allow_threads(*result, world, 0, err);
    return hslab_agree(world, status, err);
}

static enum hslab_status add_nested_levels(struct hslab_mesh *mesh, const char *block_text,
                                           size_t level_count, struct hslab_error *err)
{
    struct hslab_box box = hslab_mesh_domain(mesh, 0);
    size_t shape[3];
    if (hslab_block_shape(mesh, block_text, shape, err) ||
        hslab_mesh_tile(mesh, 0, &box, shape, err))
        return HSLAB_FAILED;

    for (size_t level = 1; level < level_count; level++) {
        if (hslab_mesh_refine(mesh, 2, err))
            return HSLAB_FAILED;
        for (size_t axis = 0; axis < mesh->dimensions; axis++) {
            const int64_t quarter = (box.high[axis] - box.low[axis]) / 4;
            box.low[axis] += quarter;
            box.high[axis] -= quarter;
            shape[axis] += shape[axis] % 2; /* finer blocks must cover whole coarser cells */
        }
        box = hslab_mesh_finer(mesh, level - 1, &box);
        if (hslab_mesh_tile(mesh, level, &box, shape, err))
            return HSLAB_FAILED;
    }
    return hslab_mesh_index(mesh, err);
}

static double nested_value(const struct hslab_mesh *mesh, size_t field, size_t level,
                           const int64_t *cell)
{
    double linear = 1;
    double softened_square = 0.01;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        HSLAB_ASSUME(axis < 3);
        const double x = hslab_mesh_centre(mesh, level, axis, cell[axis]);
        const double offset = x - (mesh->left[axis] + mesh->right[axis]) / 2;
        linear += (double)(axis + 1) * x;
        softened_square += offset * offset;
    }
    return field == DENSITY ? 1 / softened_square : linear;
}

static enum hslab_status fill_nested(void *context, size_t field, size_t block,
                                     const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)err;
    const struct hslab_mesh *mesh = context;
    const size_t level = mesh->blocks[block].level;
    const struct hslab_box *box = &patch->box;

    double *next = (double *)patch->data;
    int64_t cell[3];
    for (cell[0] = box->low[0]; cell[0] < box->high[0]; cell[0]++) {
        for (cell[1] = box->low[1]; cell[1] < box->high[1]; cell[1]++) {
            for (cell[2] = box->low[2]; cell[2] < box->high[2]; cell[2]++)
                *next++ = nested_value(mesh, field, level, cell);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status create_nested(struct hslab_pool *pool, struct hslab_mesh **result,
                                       const struct hslab_generate_mesh_params *params,
                                       struct hslab_error *err)
{
    struct hslab_mesh *mesh;
    if (HSLAB_NEW(pool, mesh, 1, err) || start_mesh(pool, mesh, params, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < 3; axis++)
        mesh->right[axis] = 1;

    const char *block_text = params->view->block ? params->view->block : DEFAULT_NESTED_BLOCK;
    if (hslab_mesh_apply_view(mesh, params->view, err) ||
        add_nested_levels(mesh, block_text, params->levels, err))
        return HSLAB_FAILED;

    const struct hslab_producer producer = {.fill = fill_nested, .context = mesh};
    *result = mesh;
    return hslab_mesh_add_computed(mesh, "Density", HSLAB_F64, meaning, producer, err) ||
           hslab_mesh_add_computed(mesh, "Linear", HSLAB_F64, meaning, producer, err);
}

enum hslab_status hslab_generate_nested(struct hslab_pool *pool, struct hslab_mesh **result,
                                        const struct hslab_world *world,
                                        const struct hslab_generate_mesh_params *params,
                                        struct hslab_error *err)
{
    const enum hslab_status status = create_nested(pool, result, params, err) ||
                                     hslab_mesh_allow_threads(*result, world, 0, err);
    return hslab_agree(world, status, err);
}
