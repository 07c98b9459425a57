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

/* Goes through the blocks of a level that overlap a region, in each periodic image of the domain.
 */
struct overlaps {
    const struct hslab_mesh *mesh;
    size_t level;
    struct hslab_box region;
    struct hslab_box images;
    int64_t image[3];
    struct hslab_block_search search;

    /* The current overlap. */
    size_t block;
    int64_t shift[3];       /* the cells by which the block is moved into the image */
    struct hslab_box cells; /* of the region */
};

static void search_image(struct overlaps *overlaps)
{
    struct hslab_box wanted = overlaps->region;
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t period = overlaps->mesh->levels[overlaps->level].cells[axis];
        overlaps->shift[axis] = overlaps->image[axis] * period;
        wanted.low[axis] -= overlaps->shift[axis];
        wanted.high[axis] -= overlaps->shift[axis];
    }
    hslab_mesh_search(&overlaps->search, overlaps->mesh, overlaps->level, &wanted);
}

static void start_overlaps(struct overlaps *overlaps, const struct hslab_mesh *mesh, size_t level,
                           const struct hslab_box *region)
{
    overlaps->mesh = mesh;
    overlaps->level = level;
    overlaps->region = *region;
    overlaps->images = images_of(mesh, level, region);
    memcpy(overlaps->image, overlaps->images.low, sizeof overlaps->image);
    search_image(overlaps);
}

static bool next_image(struct overlaps *overlaps)
{
    for (size_t axis = 0; axis < 3; axis++) {
        overlaps->image[axis]++;
        if (overlaps->image[axis] < overlaps->images.high[axis])
            return true;
        overlaps->image[axis] = overlaps->images.low[axis];
    }
    return false;
}

static bool next_overlap(struct overlaps *overlaps)
{
    while (!hslab_mesh_next(&overlaps->search, &overlaps->block)) {
        if (!next_image(overlaps))
            return false;
        search_image(overlaps);
    }
    struct hslab_box moved = overlaps->mesh->blocks[overlaps->block].box;
    for (size_t axis = 0; axis < 3; axis++) {
        moved.low[axis] += overlaps->shift[axis];
        moved.high[axis] += overlaps->shift[axis];
    }
    overlaps->cells = hslab_box_intersect(&overlaps->region, &moved);
    return true;
}

/* How many cells of a region the blocks of the target's level have. */
static size_t count_own_cells(const struct target *target, const struct hslab_box *region)
{
    size_t count = 0;
    struct overlaps overlaps;
    start_overlaps(&overlaps, target->filler->mesh, target->level, region);
    while (next_overlap(&overlaps))
        count += hslab_box_volume(&overlaps.cells);
    return count;
}

/* Copy those cells into the target. */
static enum hslab_status copy_own_cells(const struct target *target, const struct hslab_box *region,
                                        struct hslab_error *err)
{
    struct hslab_mesh *mesh = target->filler->mesh;
    struct overlaps overlaps;
    start_overlaps(&overlaps, mesh, target->level, region);
    while (next_overlap(&overlaps)) {
        struct hslab_patch from;
        if (hslab_mesh_read(mesh, target->field, overlaps.block, &from, err))
            return HSLAB_FAILED;
        for (size_t axis = 0; axis < 3; axis++)
            hslab_patch_shift(&from, axis, overlaps.shift[axis]);
        hslab_patch_copy(&target->patch, &from, &overlaps.cells, mesh->axes);
    }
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
    const struct hslab_field *field = &mesh->fields[target->field];
    const struct hslab_box box = hslab_interpolation_support(mesh, target->level, field, region);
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
    if (volume == 0 || count_own_cells(target, region) == volume)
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

struct hslab_box hslab_within_walls(const struct hslab_ghost_filler *filler, size_t level,
                                    const struct hslab_box *box)
{
    const struct hslab_box domain = hslab_mesh_domain(filler->mesh, level);
    struct hslab_box part = hslab_box_intersect(box, &domain);
    for (size_t axis = 0; axis < 3; axis++) {
        if (wraps(filler, axis)) {
            part.low[axis] = box->low[axis];
            part.high[axis] = box->high[axis];
        }
    }
    return part;
}

void hslab_mark_coarse_cells(const struct hslab_ghost_filler *filler, size_t level,
                             const struct hslab_patch *marks)
{
    const struct hslab_mesh *mesh = filler->mesh;
    const struct hslab_box inside = hslab_within_walls(filler, level, &marks->box);
    hslab_patch_set(marks, &marks->box, mesh->axes, 0);
    hslab_patch_set(marks, &inside, mesh->axes, 1);
    struct overlaps overlaps;
    start_overlaps(&overlaps, mesh, level, &inside);
    while (next_overlap(&overlaps))
        hslab_patch_set(marks, &overlaps.cells, mesh->axes, 0);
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
    const struct hslab_box inside = hslab_within_walls(target->filler, target->level, &patch->box);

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

    if (copy_own_cells(target, &inside, err))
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
