#include "mesh/ghost/fill.h"

#include "base/half.h"
#include "mesh/ghost/interpolate.h"
#include "mesh/ghost/retype.h"
#include "mesh/ghost/walls.h"

/* A patch of one field that is being filled, on one level. */
struct target {
    struct hslab_ghost_filler *filler;
    size_t field;
    size_t level;
    struct hslab_patch patch;
};

/* Filling a level may first need the level below to be filled. */
static enum hslab_status fill(const struct target *target, const struct hslab_box *block_box,
                              struct hslab_error *err);

/*
 * A periodic image of the domain is named by three integers, and the domain itself is (0, 0, 0).
 * This gives the box of the images that a region of a level overlaps.
 */
static struct hslab_box images_of(const struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *region)
{
    const int64_t *cells = mesh->levels[level].cells;
    struct hslab_box images;
    for (size_t axis = 0; axis < 3; axis++) {
        images.low[axis] = hslab_floor_div(region->low[axis], cells[axis]);
        images.high[axis] = hslab_floor_div(region->high[axis] - 1, cells[axis]) + 1;
    }
    return images;
}

/* What visit_level() does for the part of its region in one periodic image. */
static enum hslab_status visit_image(const struct target *target, const struct hslab_box *region,
                                     const int64_t *image, size_t *count, struct hslab_error *err)
{
    struct hslab_mesh *mesh = target->filler->mesh;

    /* Move the region and the patch by whole periods, so that the image becomes the domain. */
    struct hslab_box wanted = *region;
    struct hslab_patch to = target->patch;
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t shift = -image[axis] * mesh->levels[target->level].cells[axis];
        wanted.low[axis] += shift;
        wanted.high[axis] += shift;
        hslab_patch_shift(&to, axis, shift);
    }

    struct hslab_block_search search;
    size_t block;
    hslab_mesh_search(&search, mesh, target->level, &wanted);
    while (hslab_mesh_next(&search, &block)) {
        const struct hslab_box overlap = hslab_box_intersect(&wanted, &mesh->blocks[block].box);
        if (count) {
            *count += hslab_box_volume(&overlap);
            continue;
        }
        struct hslab_patch from;
        if (hslab_mesh_read(mesh, target->field, block, &from, err))
            return HSLAB_FAILED;
        hslab_patch_copy(&to, &from, &overlap, mesh->axes);
    }
    return HSLAB_OK;
}

/*
 * Find the cells of a region that the blocks of the target's level have. If count is NULL, copy
 * them into the target. Otherwise only add their number to *count.
 */
static enum hslab_status visit_level(const struct target *target, const struct hslab_box *region,
                                     size_t *count, struct hslab_error *err)
{
    const struct hslab_box images = images_of(target->filler->mesh, target->level, region);
    int64_t image[3];
    for (image[0] = images.low[0]; image[0] < images.high[0]; image[0]++)
        for (image[1] = images.low[1]; image[1] < images.high[1]; image[1]++)
            for (image[2] = images.low[2]; image[2] < images.high[2]; image[2]++)
                if (visit_image(target, region, image, count, err))
                    return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Set *patch to the target's field over a box of the level below, in the filler's work space. */
static enum hslab_status read_coarse(const struct target *target, const struct hslab_box *box,
                                     struct hslab_patch *patch, struct hslab_error *err)
{
    struct hslab_ghost_filler *filler = target->filler;
    struct target coarse = {.filler = filler, .field = target->field, .level = target->level - 1};
    if (hslab_patch_reserve(filler->pool, &coarse.patch, &filler->coarse[coarse.level], box,
                            filler->mesh->axes, target->patch.size, err))
        return HSLAB_FAILED;
    *patch = coarse.patch;
    return fill(&coarse, NULL, err);
}

static enum hslab_status repeat_from_below(const struct target *target,
                                           const struct hslab_box *region, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = target->filler->mesh;
    const struct hslab_box box = hslab_mesh_coarser(mesh, target->level, region);
    struct hslab_patch coarse;
    if (read_coarse(target, &box, &coarse, err))
        return HSLAB_FAILED;
    hslab_repeat_coarse(mesh, target->level, region, &target->patch, &coarse);
    return HSLAB_OK;
}

static enum hslab_status interpolate_from_below(const struct target *target,
                                                const struct hslab_box *region,
                                                struct hslab_error *err)
{
    struct hslab_ghost_filler *filler = target->filler;
    const struct hslab_mesh *mesh = filler->mesh;
    const struct hslab_box box = hslab_interpolation_support(mesh, target->level, region);
    struct hslab_patch coarse;
    if (read_coarse(target, &box, &coarse, err))
        return HSLAB_FAILED;

    /* All levels share these two buffers, so they are reserved only after the recursion. */
    const size_t row_bytes = hslab_box_extent(region, mesh->axes[2]) * sizeof(double);
    struct hslab_patch widened;
    if (hslab_reserve(filler->pool, &filler->row, row_bytes, err) ||
        hslab_patch_reserve(filler->pool, &widened, &filler->widened, &box, mesh->axes,
                            sizeof(double), err))
        return HSLAB_FAILED;

    const struct hslab_field *field = &mesh->fields[target->field];
    hslab_field_load(field, coarse.data, hslab_box_volume(&box), filler->widened.data);
    hslab_interpolate_coarse(mesh, target->level, region, &target->patch, field, &widened,
                             filler->row.data);
    return HSLAB_OK;
}

/* Fill all of a region from the level below, unless the target's own level has every cell of it. */
static enum hslab_status fill_from_below(const struct target *target,
                                         const struct hslab_box *region, struct hslab_error *err)
{
    const size_t volume = hslab_box_volume(region);
    if (volume == 0)
        return HSLAB_OK;
    size_t covered = 0;
    if (visit_level(target, region, &covered, err))
        return HSLAB_FAILED;
    if (covered == volume)
        return HSLAB_OK;

    if (target->filler->params.interpolation == HSLAB_LINEAR)
        return interpolate_from_below(target, region, err);
    return repeat_from_below(target, region, err);
}

/* The same for the shell between two boxes, which is peeled off as two slabs for each axis. */
static enum hslab_status fill_shell_from_below(const struct target *target, struct hslab_box outer,
                                               const struct hslab_box *inner,
                                               struct hslab_error *err)
{
    for (size_t axis = 0; axis < 3; axis++) {
        struct hslab_box lower_slab = outer;
        struct hslab_box upper_slab = outer;
        lower_slab.high[axis] = inner->low[axis];
        upper_slab.low[axis] = inner->high[axis];
        if (fill_from_below(target, &lower_slab, err) || fill_from_below(target, &upper_slab, err))
            return HSLAB_FAILED;
        outer.low[axis] = inner->low[axis];
        outer.high[axis] = inner->high[axis];
    }
    return HSLAB_OK;
}

static bool wraps(const struct hslab_ghost_filler *filler, size_t axis)
{
    const enum hslab_boundary boundary = filler->params.boundary;
    if (boundary == HSLAB_NATURAL || boundary == HSLAB_NATURAL_SLOPE)
        return filler->mesh->periodic[axis];
    return boundary == HSLAB_PERIODIC;
}

/* The part of the target that lies in the domain, or in a periodic image of the domain. */
static struct hslab_box part_within_walls(const struct target *target)
{
    const struct hslab_box *all = &target->patch.box;
    const struct hslab_box domain = hslab_mesh_domain(target->filler->mesh, target->level);
    struct hslab_box part = hslab_box_intersect(all, &domain);
    for (size_t axis = 0; axis < 3; axis++) {
        if (wraps(target->filler, axis)) {
            part.low[axis] = all->low[axis];
            part.high[axis] = all->high[axis];
        }
    }
    return part;
}

/*
 * Fill the whole target: first from the level below, then with the better values that its own
 * level has, and last beyond the walls. If block_box is not NULL, the level is known to have those
 * cells, which saves making them from below.
 */
static enum hslab_status fill(const struct target *target, const struct hslab_box *block_box,
                              struct hslab_error *err)
{
    const struct hslab_mesh *mesh = target->filler->mesh;
    const struct hslab_patch *patch = &target->patch;
    const struct hslab_box inside = part_within_walls(target);

    if (target->level > 0) {
        enum hslab_status status;
        if (block_box)
            status = fill_shell_from_below(target, inside, block_box, err);
        else
            status = fill_from_below(target, &inside, err);
        if (status)
            return HSLAB_FAILED;
    } else if (mesh->partial) {
        memset(patch->data, 0, hslab_box_volume(&patch->box) * patch->size);
    }

    if (visit_level(target, &inside, NULL, err))
        return HSLAB_FAILED;
    const struct hslab_field *field = &mesh->fields[target->field];
    const struct hslab_ghost_params *params = &target->filler->params;
    if (!hslab_fill_beyond_walls(mesh, target->level, patch, field, inside, params))
        return hslab_fail(
            err,
            "%s: '%s' is %s, which lacks an extrapolated value; use --define to make it a float",
            mesh->name, field->name, hslab_type_name(field->type).text);
    return HSLAB_OK;
}

struct hslab_meaning hslab_filled_meaning(const struct hslab_ghost_filler *filler, size_t field)
{
    const struct hslab_ghost_params *params = &filler->params;
    struct hslab_meaning meaning = filler->mesh->fields[field].meaning;
    const bool interpolates =
        params->interpolation == HSLAB_LINEAR && filler->mesh->level_count > 1;
    const bool extrapolates =
        params->boundary == HSLAB_EXTRAPOLATE || params->boundary == HSLAB_NATURAL_SLOPE;

    const double value = params->value;
    bool has_value = params->boundary != HSLAB_VALUE || isnan(value);
    if (!has_value && meaning.logical == HSLAB_HALF)
        has_value = hslab_half_to_float(hslab_float_to_half((float)value)) == value;
    else if (!has_value)
        has_value = meaning.logical != HSLAB_BOOL || value == 0 || value == 1;

    if (interpolates || extrapolates || !has_value) {
        meaning.logical = HSLAB_PLAIN;
        meaning.enumeration = NULL;
    }
    return meaning;
}

enum hslab_status hslab_fill_block(struct hslab_ghost_filler *filler, size_t field, size_t block,
                                   void *out, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = filler->mesh;
    const struct hslab_box *block_box = &mesh->blocks[block].box;
    const struct hslab_box box = hslab_box_grow(block_box, filler->params.width, mesh->dimensions);
    const struct target target = {
        .filler = filler,
        .field = field,
        .level = mesh->blocks[block].level,
        .patch = hslab_patch_over(out, &box, mesh->axes, mesh->fields[field].type.size),
    };
    return fill(&target, block_box, err);
}

enum hslab_status hslab_fill_patch(struct hslab_ghost_filler *filler, size_t field, size_t level,
                                   const struct hslab_patch *patch, struct hslab_error *err)
{
    const struct target target = {
        .filler = filler, .field = field, .level = level, .patch = *patch};
    return fill(&target, NULL, err);
}
