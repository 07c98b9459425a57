#include "mesh/generate.h"

#include "base/number.h"
#include "base/random.h"
#include "format/native/mesh_write.h"
#include "mesh/view.h"
#include "par/collective.h"

#define BATCH ((size_t)1 << 17)

enum { DENSITY, LINEAR };

static enum hslab_status start(struct hslab_mesh *mesh, const char *shape_text,
                               const struct hslab_view *view, bool unit_cube,
                               struct hslab_error *err)
{
    size_t shape[3], dimensions;
    if (hslab_parse_shape("--shape", shape_text, 3, shape, &dimensions, err) ||
        hslab_mesh_start(mesh, dimensions, shape, false, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; unit_cube && axis < 3; axis++)
        mesh->right[axis] = 1;
    return hslab_mesh_apply_view(mesh, view, err);
}

static enum hslab_status write_noise(struct hslab_pool *pool, struct hslab_output *out,
                                     size_t cells, uint64_t stream, struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(out->world, cells);
    double *values;
    if (HSLAB_BULK(pool, values, BATCH, err))
        return HSLAB_FAILED;
    for (size_t first = mine.begin; first < mine.end; first += BATCH) {
        const size_t n = hslab_min(mine.end - first, BATCH);
        for (size_t i = 0; i < n; i++)
            values[i] = hslab_random_uniform(stream, first + i);
        if (hslab_skeleton_write_flat(out->skeleton, 0, first, n, values, err))
            return HSLAB_FAILED;
        hslab_report_progress(out->world, "writing", first - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_generate_array(struct hslab_output *out, const char *shape_text,
                                       const struct hslab_view *view, uint64_t seed,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_mesh mesh = {.pool = &local, .name = out->name};
    if (hslab_agree(
            out->world,
            start(&mesh, shape_text, view, false, err) ||
                hslab_mesh_add_field(&mesh, "value", HSLAB_F64, (struct hslab_origin){0}, err),
            err) ||
        hslab_array_create(out, &mesh, err))
        return HSLAB_FAILED;
    const struct hslab_box domain = hslab_mesh_domain(&mesh, 0);
    return hslab_agree(
        out->world, write_noise(&local, out, hslab_box_volume(&domain), hslab_random(seed, 0), err),
        err);
}

static enum hslab_status nest_levels(struct hslab_mesh *mesh, const char *block, size_t levels,
                                     struct hslab_error *err)
{
    struct hslab_box box = hslab_mesh_domain(mesh, 0);
    size_t shape[3];
    if (hslab_block_shape(mesh, block ? block : "16", shape, err))
        return HSLAB_FAILED;
    for (size_t level = 0;; level++) {
        if (hslab_mesh_tile(mesh, level, &box, shape, err))
            return HSLAB_FAILED;
        if (level + 1 >= levels)
            return hslab_mesh_index(mesh, err);
        if (hslab_mesh_refine(mesh, 2, err))
            return HSLAB_FAILED;
        for (size_t axis = 0; axis < mesh->dimensions; axis++) {
            const int64_t quarter = (box.high[axis] - box.low[axis]) / 4;
            box.low[axis] += quarter;
            box.high[axis] -= quarter;
            shape[axis] += shape[axis] % 2; /* finer blocks cover whole coarser cells */
        }
        box = hslab_mesh_finer(mesh, level, &box);
    }
}

static double evaluate(const struct hslab_mesh *mesh, size_t field, size_t level,
                       const int64_t *cell)
{
    double linear = 1, square = 0.01;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double x = hslab_mesh_centre(mesh, level, axis, cell[axis]);
        const double offset = x - (mesh->left[axis] + mesh->right[axis]) / 2;
        linear += (double)(axis + 1) * x;
        square += offset * offset;
    }
    return field == DENSITY ? 1 / square : linear;
}

static enum hslab_status fill_block(void *context, size_t field, size_t block, void *out,
                                    struct hslab_error *err)
{
    (void)err;
    const struct hslab_mesh *mesh = context;
    const struct hslab_block *b = &mesh->blocks[block];
    HSLAB_ASSUME(mesh->dimensions <= 3);
    double *value = out;
    int64_t cell[3];
    for (cell[0] = b->box.low[0]; cell[0] < b->box.high[0]; cell[0]++)
        for (cell[1] = b->box.low[1]; cell[1] < b->box.high[1]; cell[1]++)
            for (cell[2] = b->box.low[2]; cell[2] < b->box.high[2]; cell[2]++)
                *value++ = evaluate(mesh, field, b->level, cell);
    return HSLAB_OK;
}

enum hslab_status hslab_generate_amr(struct hslab_output *out, const char *shape_text,
                                     const struct hslab_view *view, size_t levels,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_mesh mesh = {.pool = &local, .name = out->name};
    const struct hslab_origin none = {0};
    return hslab_agree(out->world,
                       start(&mesh, shape_text, view, true, err) ||
                           nest_levels(&mesh, view->block, levels, err) ||
                           hslab_mesh_add_field(&mesh, "Density", HSLAB_F64, none, err) ||
                           hslab_mesh_add_field(&mesh, "Linear", HSLAB_F64, none, err),
                       err) ||
           hslab_write_blocks(out, &mesh, &(struct hslab_block_source){fill_block, &mesh, 0}, err);
}
