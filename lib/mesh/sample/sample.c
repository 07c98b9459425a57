#include "mesh/sample/sample.h"

#include "base/inline.h"
#include "mesh/select/selection.h"

/* Well inside a cell of an array, no rule about faces or walls applies. Returns whether it is. */
INLINE bool place_plainly(const struct hslab_mesh *mesh, const double (*factors)[3],
                          const size_t *counts, double *point, size_t dimensions, size_t *block)
{
    double places[3];
    bool plain = true;
    *block = 0;
    for (size_t axis = 0; axis < dimensions; axis++) {
        const double u = places[axis] = (point[axis] - mesh->left[axis]) * factors[0][axis];
        if (!(u > 0 && u < (double)mesh->levels[0].cells[axis]))
            return false;
        const double cell = (double)(int64_t)u;
        plain &= fabs(u - cell - 0.5) < factors[2][axis];
        *block = *block * counts[axis] + (size_t)(int64_t)((cell + 0.5) * factors[1][axis]);
    }
    for (size_t axis = 0; plain && axis < dimensions; axis++)
        point[axis] = places[axis];
    return plain;
}

static size_t place(const struct hslab_mesh *mesh, double *point)
{
    int64_t cell[3] = {0};
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (!hslab_mesh_wrap(mesh, axis, &point[axis], &cell[axis]))
            return mesh->block_count;
    return hslab_mesh_block_at(mesh, cell);
}

void hslab_mesh_place(const struct hslab_mesh *mesh, double *points, size_t n, uint32_t *blocks)
{
    const bool many = n > 1 && mesh->tile[0] && mesh->dimensions == 3;
    /* Cells in a length, blocks in a cell, and how far is well inside. */
    double factors[3][3] = {{0}};
    size_t counts[3] = {0};
    for (size_t axis = 0; many && axis < 3; axis++) {
        const double cells = (double)mesh->levels[0].cells[axis];
        factors[0][axis] = cells / (mesh->right[axis] - mesh->left[axis]);
        factors[1][axis] = 1 / (double)mesh->tile[axis];
        factors[2][axis] = 0.5 - 8 * DBL_EPSILON *
                                     (fabs(mesh->left[axis]) + fabs(mesh->right[axis])) *
                                     factors[0][axis];
        counts[axis] = hslab_ceil_div((size_t)cells, (size_t)mesh->tile[axis]);
    }
    for (size_t i = 0, block; i < n; i++, points += mesh->dimensions) {
        if (!many || !place_plainly(mesh, factors, counts, points, 3, &block))
            block = place(mesh, points);
        blocks[i] = (uint32_t)(block < mesh->block_count &&
                                       mesh->selection->chunk_of[block] != HSLAB_NO_CHUNK
                                   ? block
                                   : mesh->block_count);
    }
}

enum hslab_status hslab_lookup_open(struct hslab_lookup *lookup, struct hslab_ghost_filler *halo,
                                    size_t field, size_t block, enum hslab_sampling sampling,
                                    struct hslab_pool *pool, struct hslab_buffer *room,
                                    struct hslab_error *err)
{
    struct hslab_mesh *mesh = halo->mesh;
    const struct hslab_block *b = &mesh->blocks[block];
    const bool linear = sampling == HSLAB_SAMPLE_LINEAR && !mesh->fields[field].tests;
    const struct hslab_box box = hslab_box_grow(&b->box, linear, mesh->dimensions);
    struct hslab_patch stored = {0};
    *lookup = (struct hslab_lookup){.type = mesh->fields[field].type,
                                    &b->box,
                                    hslab_mesh_scale(mesh, b->level, mesh->level_count - 1),
                                    mesh->dimensions,
                                    linear};
    if ((!linear || mesh->ghost_width) && hslab_mesh_read(mesh, field, block, &stored, err))
        return HSLAB_FAILED;
    lookup->patch = stored;
    if (stored.mapped)
        return HSLAB_OK;
    if (hslab_reserve(pool, room,
                      hslab_saturating_product(hslab_box_volume(&box), lookup->type.size), err))
        return HSLAB_FAILED;
    lookup->patch = hslab_patch_over(room->data, &box, mesh->axes, lookup->type.size);
    halo->params = (struct hslab_ghost_params){.width = 1, .interpolation = HSLAB_LINEAR};
    if (!stored.data)
        return hslab_fill_block(halo, field, block, room->data, err);
    hslab_patch_copy(&lookup->patch, &stored, &box, mesh->axes);
    return HSLAB_OK;
}

INLINE double value_at(const char *value, struct hslab_type type)
{
    if (type.kind == HSLAB_FLOAT)
        return type.size == sizeof(float) ? *(const float *)value : *(const double *)value;
    const uint64_t bits = hslab_load_integer(type, value);
    return type.kind == HSLAB_INT ? (double)(int64_t)bits : (double)bits;
}

static double nearest(const struct hslab_lookup *l, const double *place)
{
    int64_t cell[3] = {0};
    HSLAB_ASSUME(l->dimensions <= 3);
    for (size_t axis = 0; axis < l->dimensions; axis++) {
        cell[axis] = (int64_t)place[axis] / l->scale;
        cell[axis] -= cell[axis] == l->box->high[axis];
    }
    return value_at(hslab_patch_at(&l->patch, cell), l->type);
}

INLINE double linear(const struct hslab_lookup *l, const double *place, struct hslab_type type,
                     size_t dimensions)
{
    int64_t below[3] = {0};
    double t[3] = {0}, corners[8] = {0}, plain[8];
    HSLAB_ASSUME(dimensions <= 3);
#pragma GCC unroll 3
    for (size_t axis = 0; axis < dimensions; axis++) {
        const double centres = (l->scale == 1 ? place[axis] : place[axis] / (double)l->scale) - 0.5;
        below[axis] = (int64_t)(centres + 1) - 1;
        below[axis] -= below[axis] == l->box->high[axis];
        t[axis] = centres - (double)below[axis];
    }
    const char *base = hslab_patch_at(&l->patch, below);
    const int64_t *stride = l->patch.stride;
#pragma GCC unroll 8
    for (int64_t k = 0; k < 1 << dimensions; k++)
        plain[k] = value_at(
            base + (k & 1) * stride[0] + (k >> 1 & 1) * stride[1] + (k >> 2) * stride[2], type);
        /* The care that hslab_multilinear() takes matters only if this is not finite. */
#pragma GCC unroll 8
    for (size_t k = 1; k < (size_t)1 << dimensions; k++) {
        const size_t node = ((size_t)1 << dimensions) - k, axis = node >= 4 ? 2 : node >= 2,
                     low = node - ((size_t)1 << axis);
        plain[low] += t[axis] * (plain[node] - plain[low]);
    }
    if (isfinite(plain[0]))
        return plain[0];
    for (int64_t k = 0; k < 1 << dimensions; k++)
        corners[k] = value_at(
            base + (k & 1) * stride[0] + (k >> 1 & 1) * stride[1] + (k >> 2) * stride[2], type);
    return hslab_multilinear(corners, t, dimensions);
}

void hslab_lookup_sample(const struct hslab_lookup *lookup, const double *places, size_t n,
                         double *out, size_t stride)
{
    const struct hslab_lookup l = *lookup;
    const bool usual = l.linear && l.dimensions == 3 && l.type.kind == HSLAB_FLOAT;
    for (size_t i = 0; usual && l.type.size == sizeof(double) && i < n; i++)
        out[i * stride] = linear(&l, places + 3 * i, HSLAB_F64, 3);
    for (size_t i = 0; usual && l.type.size == sizeof(float) && i < n; i++)
        out[i * stride] = linear(&l, places + 3 * i, HSLAB_F32, 3);
    for (size_t i = 0; !usual && i < n; i++, places += l.dimensions)
        out[i * stride] = l.linear ? linear(&l, places, l.type, l.dimensions) : nearest(&l, places);
}
