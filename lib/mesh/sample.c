#include "mesh/sample.h"

#include "mesh/selection.h"

size_t hslab_mesh_place(const struct hslab_mesh *mesh, double *point)
{
    int64_t cell[3] = {0};
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (!hslab_mesh_wrap(mesh, axis, &point[axis], &cell[axis]))
            return mesh->block_count;
    const size_t block = hslab_mesh_block_at(mesh, cell);
    return block < mesh->block_count && mesh->selection->chunk_of[block] != HSLAB_NO_CHUNK
               ? block
               : mesh->block_count;
}

static inline double value_at(const char *value, struct hslab_type type)
{
    if (type.class == HSLAB_FLOAT)
        return type.size == sizeof(float) ? *(const float *)value : *(const double *)value;
    const uint64_t bits = hslab_load_integer(type, value);
    return type.class == HSLAB_INT ? (double)(int64_t)bits : (double)bits;
}

struct lookup {
    struct hslab_patch patch;
    struct hslab_type type;
    const struct hslab_box *box;
    int64_t scale; /* cells of the finest level in one of the block's */
    size_t dimensions;
};

static double nearest(const struct lookup *l, const double *place)
{
    int64_t cell[3] = {0};
    for (size_t axis = 0; axis < l->dimensions; axis++) {
        cell[axis] = (int64_t)place[axis] / l->scale;
        cell[axis] -= cell[axis] == l->box->high[axis];
    }
    return value_at(hslab_patch_at(&l->patch, cell), l->type);
}

static double linear(const struct lookup *l, const double *place)
{
    int64_t below[3] = {0};
    double t[3] = {0}, corners[8] = {0};
    for (size_t axis = 0; axis < l->dimensions; axis++) {
        const double centres = place[axis] / (double)l->scale - 0.5;
        below[axis] = (int64_t)(centres + 1) - 1;
        below[axis] -= below[axis] == l->box->high[axis];
        t[axis] = centres - (double)below[axis];
    }
    const char *base = hslab_patch_at(&l->patch, below);
    const int64_t *stride = l->patch.stride;
    for (int64_t k = 0; k < 1 << l->dimensions; k++)
        corners[k] = value_at(
            base + (k & 1) * stride[0] + (k >> 1 & 1) * stride[1] + (k >> 2) * stride[2], l->type);
    return hslab_multilinear(corners, t, l->dimensions);
}

static enum hslab_status make_halo(struct hslab_sampler *sampler, size_t field, size_t block,
                                   struct hslab_patch *patch, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = sampler->halo.mesh;
    const struct hslab_box box = hslab_box_grow(&mesh->blocks[block].box, 1, mesh->dimensions);
    const size_t size = mesh->fields[field].type.size;
    sampler->halo.params = (struct hslab_halo_params){.width = 1, .interpolation = HSLAB_LINEAR};
    if (hslab_reserve(sampler->halo.pool, &sampler->padded,
                      hslab_times(hslab_box_volume(&box), size), err))
        return HSLAB_FAILED;
    *patch = hslab_patch_over(sampler->padded.data, &box, mesh->axes, size);
    return hslab_halo_fill(&sampler->halo, field, block, patch->data, err);
}

enum hslab_status hslab_sample(struct hslab_sampler *sampler, size_t field, size_t block,
                               const double *places, size_t n, double *out, size_t stride,
                               struct hslab_error *err)
{
    struct hslab_mesh *mesh = sampler->halo.mesh;
    const bool interpolates =
        sampler->sampling == HSLAB_SAMPLE_LINEAR && !mesh->fields[field].tests;
    struct lookup lookup = {
        .type = mesh->fields[field].type,
        .box = &mesh->blocks[block].box,
        .scale = hslab_mesh_scale(mesh, mesh->blocks[block].level, mesh->level_count - 1),
        .dimensions = mesh->dimensions,
    };
    if (interpolates && !mesh->halo ? make_halo(sampler, field, block, &lookup.patch, err)
                                    : hslab_mesh_read(mesh, field, block, &lookup.patch, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++, places += mesh->dimensions)
        out[i * stride] = interpolates ? linear(&lookup, places) : nearest(&lookup, places);
    return HSLAB_OK;
}
