#include "mesh/ghost/fill.h"

#include "kernel/kernel.h"
#include "kernel/move.h"

/* A patch of one field that is being filled, on one level. */
struct target {
    struct hslab_ghost_filler *halo;
    size_t field, level;
    struct hslab_patch patch;
};

static enum hslab_status fill(const struct target *target, const struct hslab_box *known,
                              struct hslab_error *err);

static bool wraps(const struct hslab_ghost_filler *halo, size_t axis)
{
    return halo->params.boundary == HSLAB_NATURAL || halo->params.boundary == HSLAB_NATURAL_SLOPE
               ? halo->mesh->periodic[axis]
               : halo->params.boundary == HSLAB_PERIODIC;
}

static struct hslab_type type_of(const struct target *target)
{
    return target->halo->mesh->fields[target->field].type;
}

/* Go through the blocks that overlap region in one periodic image of the domain. */
static enum hslab_status visit_image(const struct target *target, const struct hslab_box *region,
                                     const int64_t *image, size_t *covered, struct hslab_error *err)
{
    struct hslab_mesh *mesh = target->halo->mesh;
    struct hslab_patch to = target->patch, from;
    struct hslab_block_search search;
    struct hslab_box wanted = *region;
    size_t block;
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t shift = -image[axis] * mesh->levels[target->level].cells[axis];
        wanted.low[axis] += shift;
        wanted.high[axis] += shift;
        hslab_patch_shift(&to, axis, shift);
    }
    for (hslab_mesh_search(&search, mesh, target->level, &wanted);
         hslab_mesh_next(&search, &block);) {
        const struct hslab_box both = hslab_box_intersect(&wanted, &mesh->blocks[block].box);
        if (covered)
            *covered += hslab_box_volume(&both);
        else if (hslab_mesh_read(mesh, target->field, block, &from, err))
            return HSLAB_FAILED;
        else
            hslab_patch_copy(&to, &from, &both, mesh->axes);
    }
    return HSLAB_OK;
}

/* Copy the cells of region that the target's level has or, given covered, only count them. */
static enum hslab_status visit_level(const struct target *target, const struct hslab_box *region,
                                     size_t *covered, struct hslab_error *err)
{
    const int64_t *cells = target->halo->mesh->levels[target->level].cells;
    int64_t first[3], last[3], image[3];
    for (size_t axis = 0; axis < 3; axis++) {
        first[axis] = hslab_floor_div(region->low[axis], cells[axis]);
        last[axis] = hslab_floor_div(region->high[axis] - 1, cells[axis]);
    }
    for (image[0] = first[0]; image[0] <= last[0]; image[0]++)
        for (image[1] = first[1]; image[1] <= last[1]; image[1]++)
            for (image[2] = first[2]; image[2] <= last[2]; image[2]++)
                if (visit_image(target, region, image, covered, err))
                    return HSLAB_FAILED;
    return HSLAB_OK;
}

/* The coarse centre at or below a fine cell's, and how far on towards the next the fine one is. */
static int64_t centre_below(int64_t fine, int64_t ratio, double *fraction)
{
    const int64_t half_cells = 2 * fine + 1 - ratio,
                  coarse = hslab_floor_div(half_cells, 2 * ratio);
    *fraction = (double)(half_cells - coarse * 2 * ratio) / (double)(2 * ratio);
    return coarse;
}

static struct hslab_box linear_support(const struct target *target, const struct hslab_box *region)
{
    const struct hslab_mesh *mesh = target->halo->mesh;
    const int64_t ratio = hslab_mesh_ratio(mesh, target->level),
                  *cells = mesh->levels[target->level - 1].cells;
    struct hslab_box box = *region;
    double unused;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        box.low[axis] = centre_below(region->low[axis], ratio, &unused);
        box.high[axis] = centre_below(region->high[axis] - 1, ratio, &unused) + 2;
        /* Extrapolating through a wall takes two cells inside it. */
        box.high[axis] += box.high[axis] == 1;
        box.low[axis] -= box.low[axis] == cells[axis] - 1;
    }
    return box;
}

static void repeat_row(const struct target *target, const struct hslab_patch *coarse,
                       const int64_t *start, size_t n)
{
    const struct hslab_mesh *mesh = target->halo->mesh;
    const int64_t ratio = hslab_mesh_ratio(mesh, target->level);
    char *out = hslab_patch_at(&target->patch, start);
    int64_t parent[3];
    for (size_t axis = 0; axis < 3; axis++)
        parent[axis] = hslab_floor_div(start[axis], ratio);
    const char *in = hslab_patch_at(coarse, parent);
    size_t copies = (size_t)((parent[mesh->axes[2]] + 1) * ratio - start[mesh->axes[2]]);
    for (size_t done = 0; done < n; done += copies, copies = (size_t)ratio, in += coarse->size)
        hslab_copy_strided(out + done * coarse->size, coarse->size, in, 0,
                           hslab_min(copies, n - done), coarse->size);
}

/* coarse holds doubles. */
static void interpolate_row(const struct target *target, const struct hslab_patch *coarse,
                            const int64_t *start, size_t n)
{
    const struct hslab_mesh *mesh = target->halo->mesh;
    const size_t fast = mesh->axes[2], corner_count = (size_t)1 << mesh->dimensions;
    const int64_t ratio = hslab_mesh_ratio(mesh, target->level);
    HSLAB_ASSUME(mesh->dimensions <= 3);
    int64_t below[3] = {0}, offsets[8] = {0};
    double t[3] = {0}, corners[8] = {0}, *row = target->halo->row.data;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        below[axis] = centre_below(start[axis], ratio, &t[axis]);
        for (size_t k = 0; k < corner_count; k++)
            offsets[k] += k >> axis & 1 ? coarse->stride[axis] : 0;
    }
    for (size_t i = 0; i < n; i++) {
        below[fast] = centre_below(start[fast] + (int64_t)i, ratio, &t[fast]);
        const char *base = hslab_patch_at(coarse, below);
        for (size_t k = 0; k < corner_count; k++)
            corners[k] = *(const double *)(base + offsets[k]);
        row[i] = hslab_multilinear(corners, t, mesh->dimensions);
    }
    hslab_narrow(hslab_patch_at(&target->patch, start), type_of(target), row, n);
}

/* Unless the target's own level has all of region, fill it from the level below. */
static enum hslab_status fill_from_below(const struct target *target,
                                         const struct hslab_box *region, struct hslab_error *err)
{
    struct hslab_ghost_filler *halo = target->halo;
    const struct hslab_mesh *mesh = halo->mesh;
    size_t covered = 0;
    if (!target->level || !hslab_box_volume(region))
        return HSLAB_OK;
    if (visit_level(target, region, &covered, err))
        return HSLAB_FAILED;
    if (covered == hslab_box_volume(region))
        return HSLAB_OK;

    const bool linear = halo->params.interpolation == HSLAB_LINEAR;
    const struct hslab_box box =
        linear ? linear_support(target, region) : hslab_mesh_coarser(mesh, target->level, region);
    const size_t volume = hslab_box_volume(&box), n = hslab_box_extent(region, mesh->axes[2]);
    struct target coarse = {halo, target->field, .level = target->level - 1};
    if (hslab_reserve(halo->pool, &halo->coarse[coarse.level],
                      hslab_saturating_product(volume, target->patch.size), err))
        return HSLAB_FAILED;
    coarse.patch =
        hslab_patch_over(halo->coarse[coarse.level].data, &box, mesh->axes, target->patch.size);
    if (fill(&coarse, NULL, err) ||
        hslab_reserve(halo->pool, &halo->row, n * sizeof(double), err) ||
        hslab_reserve(halo->pool, &halo->widened, hslab_saturating_product(volume, sizeof(double)),
                      err))
        return HSLAB_FAILED;
    if (linear) {
        hslab_kernels->widen(halo->widened.data, coarse.patch.data, volume, type_of(target), false);
        coarse.patch = hslab_patch_over(halo->widened.data, &box, mesh->axes, sizeof(double));
    }
    int64_t cell[3] = {region->low[0], region->low[1], region->low[2]};
    do
        (linear ? interpolate_row : repeat_row)(target, &coarse.patch, cell, n);
    while (hslab_next_row(cell, region, mesh->axes));
    return HSLAB_OK;
}

/* Fill a plane beyond a wall with computed values. */
static void compute_plane(const struct target *target, const struct hslab_box *plane, size_t axis)
{
    const struct hslab_mesh *mesh = target->halo->mesh;
    const int64_t cells = mesh->levels[target->level].cells[axis], at = plane->low[axis];
    const int64_t to_edge = (at < 0 ? 0 : cells - 1) - at, stride = target->patch.stride[axis];
    const int64_t inward = cells == 1 ? 0 : at < 0 ? stride : -stride;
    int64_t cell[3] = {plane->low[0], plane->low[1], plane->low[2]};
    do {
        char *out = hslab_patch_at(&target->patch, cell);
        for (size_t i = hslab_box_extent(plane, mesh->axes[2]); i--; out += target->patch.size) {
            double value = target->halo->params.value, inner;
            if (target->halo->params.boundary != HSLAB_VALUE) {
                hslab_kernels->widen(&value, out + to_edge * stride, 1, type_of(target), false);
                hslab_kernels->widen(&inner, out + to_edge * stride + inward, 1, type_of(target),
                                     false);
                value += (double)(to_edge < 0 ? -to_edge : to_edge) * (value - inner);
            }
            hslab_narrow(out, type_of(target), &value, 1);
        }
    } while (hslab_next_row(cell, plane, mesh->axes));
}

static void fill_plane(const struct target *target, const struct hslab_box *plane, size_t axis)
{
    const enum hslab_boundary boundary = target->halo->params.boundary;
    const int64_t cells = target->halo->mesh->levels[target->level].cells[axis],
                  at = plane->low[axis];
    if (boundary == HSLAB_EXTRAPOLATE || boundary == HSLAB_NATURAL_SLOPE ||
        boundary == HSLAB_VALUE) {
        compute_plane(target, plane, axis);
        return;
    }
    const int64_t folded = at - hslab_floor_div(at, 2 * cells) * 2 * cells;
    const int64_t mirrored = folded < cells ? folded : 2 * cells - 1 - folded,
                  edge = at < 0 ? 0 : cells - 1;
    struct hslab_patch from = target->patch;
    hslab_patch_shift(&from, axis, at - (boundary == HSLAB_REFLECT ? mirrored : edge));
    hslab_patch_copy(&target->patch, &from, plane, target->halo->mesh->axes);
}

/* Pad axis by axis, as numpy does, so that corners come from planes that are already padded. */
static void fill_beyond_walls(const struct target *target, struct hslab_box filled)
{
    const struct hslab_box *all = &target->patch.box;
    for (size_t axis = 0; axis < 3; axis++) {
        struct hslab_box plane = filled;
        for (int64_t at = all->low[axis]; at < all->high[axis]; at++) {
            if (at == filled.low[axis])
                at = filled.high[axis];
            plane.low[axis] = at;
            plane.high[axis] = at + 1;
            if (at < all->high[axis])
                fill_plane(target, &plane, axis);
        }
        filled.low[axis] = all->low[axis];
        filled.high[axis] = all->high[axis];
    }
}

/* Fill the whole patch. If known is not NULL, the level is known to have those cells. */
static enum hslab_status fill(const struct target *target, const struct hslab_box *known,
                              struct hslab_error *err)
{
    const struct hslab_box domain = hslab_mesh_domain(target->halo->mesh, target->level);
    struct hslab_box inside = hslab_box_intersect(&target->patch.box, &domain);
    for (size_t axis = 0; axis < 3; axis++)
        if (wraps(target->halo, axis)) {
            inside.low[axis] = target->patch.box.low[axis];
            inside.high[axis] = target->patch.box.high[axis];
        }
    if (!target->level && target->halo->mesh->partial)
        memset(target->patch.data, 0, hslab_box_volume(&target->patch.box) * target->patch.size);
    /* Peel the shell around the known cells, a pair of slabs for each axis. */
    struct hslab_box rest = inside;
    for (size_t axis = 0; known && axis < 3; axis++) {
        struct hslab_box before = rest, after = rest;
        rest.low[axis] = before.high[axis] = known->low[axis];
        rest.high[axis] = after.low[axis] = known->high[axis];
        if (fill_from_below(target, &before, err) || fill_from_below(target, &after, err))
            return HSLAB_FAILED;
    }
    if ((!known && fill_from_below(target, &inside, err)) ||
        visit_level(target, &inside, NULL, err))
        return HSLAB_FAILED;
    fill_beyond_walls(target, inside);
    return HSLAB_OK;
}

enum hslab_status hslab_fill_block(struct hslab_ghost_filler *halo, size_t field, size_t block,
                                   void *out, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = halo->mesh;
    const struct hslab_block *b = &mesh->blocks[block];
    const struct hslab_box box = hslab_box_grow(&b->box, halo->params.width, mesh->dimensions);
    const struct target target = {
        halo, field, b->level,
        hslab_patch_over(out, &box, mesh->axes, mesh->fields[field].type.size)};
    return fill(&target, &b->box, err);
}

enum hslab_status hslab_fill_patch(struct hslab_ghost_filler *halo, size_t field, size_t level,
                                   const struct hslab_patch *patch, struct hslab_error *err)
{
    return fill(&(struct target){halo, field, level, *patch}, NULL, err);
}
