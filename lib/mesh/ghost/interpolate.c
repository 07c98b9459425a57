#include "mesh/ghost/interpolate.h"

#include "kernel/move.h"
#include "mesh/ghost/retype.h"

#define MOST_CORNERS 8

/* Fill the row of n fine cells from start on. */
static void repeat_row(const struct hslab_patch *fine, const struct hslab_patch *coarse,
                       const int64_t *ratios, size_t fast_axis, const int64_t *start, size_t n)
{
    int64_t parent[3];
    for (size_t axis = 0; axis < 3; axis++)
        parent[axis] = hslab_floor_div(start[axis], ratios[axis]);
    const char *in = hslab_patch_at(coarse, parent);
    char *out = hslab_patch_at(fine, start);
    const size_t size = coarse->size;
    const int64_t ratio = ratios[fast_axis];

    /* The row may start part of the way through its first coarse cell. */
    size_t copies = (size_t)((parent[fast_axis] + 1) * ratio - start[fast_axis]);
    size_t done = 0;
    while (done < n) {
        hslab_copy_strided(out + done * size, size, in, 0, hslab_min(copies, n - done), size);
        done += copies;
        in += size;
        copies = (size_t)ratio;
    }
}

void hslab_repeat_coarse(const struct hslab_mesh *mesh, size_t level,
                         const struct hslab_box *region, const struct hslab_patch *fine,
                         const struct hslab_patch *coarse)
{
    int64_t ratios[3];
    for (size_t axis = 0; axis < 3; axis++)
        ratios[axis] = hslab_mesh_ratio_along(mesh, level, axis);
    const size_t n = hslab_box_extent(region, mesh->axes[2]);
    int64_t cell[3] = {region->low[0], region->low[1], region->low[2]};
    do {
        repeat_row(fine, coarse, ratios, mesh->axes[2], cell, n);
    } while (hslab_next_row(cell, region, mesh->axes));
}

/* How a field's values on a level lie among those of the level below, along one axis. */
struct refinement {
    const struct hslab_mesh *mesh;
    const struct hslab_field *field;
    size_t level, axis;
    int64_t ratio;
    int64_t offset; /* halves of fine cells, from the first coarse value to the first fine one */
    bool uneven;
};

static struct refinement refinement_along(const struct hslab_mesh *mesh,
                                          const struct hslab_field *field, size_t level,
                                          size_t axis)
{
    const int64_t ratio = hslab_mesh_ratio_along(mesh, level, axis);
    return (struct refinement){
        .mesh = mesh,
        .field = field,
        .level = level,
        .axis = axis,
        .ratio = ratio,
        .offset = hslab_field_is_on_faces(field, axis) ? 0 : 1 - ratio,
        .uneven = hslab_axis_is_uneven(&mesh->axis[axis]),
    };
}

static double uneven_fraction(const struct refinement *along, int64_t fine, int64_t coarse)
{
    const struct hslab_mesh *mesh = along->mesh;
    const size_t axis = along->axis;
    const double x = hslab_value_coordinate(mesh, along->field, along->level, axis, fine);
    const double low = hslab_value_coordinate(mesh, along->field, along->level - 1, axis, coarse);
    const double high =
        hslab_value_coordinate(mesh, along->field, along->level - 1, axis, coarse + 1);
    return (x - low) / (high - low);
}

/*
 * The last coarse cell whose value sits at or below a fine cell's. *fraction becomes how far the
 * fine value is from there towards the next coarse one.
 */
static inline int64_t value_below(const struct refinement *along, int64_t fine, double *fraction)
{
    /* Count halves of fine cells, so that all is exact. */
    const int64_t halves = 2 * fine + along->offset;
    const int64_t coarse = hslab_floor_div(halves, 2 * along->ratio);
    if (along->uneven)
        *fraction = uneven_fraction(along, fine, coarse);
    else
        *fraction = (double)(halves - coarse * 2 * along->ratio) / (double)(2 * along->ratio);
    return coarse;
}

struct hslab_box hslab_interpolation_support(const struct hslab_mesh *mesh, size_t level,
                                             const struct hslab_field *field,
                                             const struct hslab_box *region)
{
    const int64_t *coarse_cells = mesh->levels[level - 1].cells;
    struct hslab_box box = *region;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const struct refinement along = refinement_along(mesh, field, level, axis);
        double unused;
        box.low[axis] = value_below(&along, region->low[axis], &unused);
        box.high[axis] = value_below(&along, region->high[axis] - 1, &unused) + 2;

        /* To be extrapolated through a wall, the box needs two cells inside the wall. */
        if (box.high[axis] == 1)
            box.high[axis]++;
        if (box.low[axis] == coarse_cells[axis] - 1)
            box.low[axis]--;
    }
    return box;
}

/*
 * Set row to the values of the n fine cells from start on. corner_offsets has the bytes in coarse
 * from the lowest corner of a cube of cells to each corner.
 */
static void interpolate_row(const struct hslab_mesh *mesh, const struct hslab_patch *coarse,
                            const struct refinement *along, const int64_t *corner_offsets,
                            const int64_t *start, size_t n, double *row)
{
    const size_t dimensions = mesh->dimensions;
    HSLAB_ASSUME(dimensions <= 3);
    const size_t corner_count = (size_t)1 << dimensions;
    const size_t fast = mesh->axes[2];
    int64_t below[3] = {0};
    double fractions[3] = {0};
    for (size_t axis = 0; axis < dimensions; axis++)
        below[axis] = value_below(&along[axis], start[axis], &fractions[axis]);

    double corners[MOST_CORNERS] = {0};
    for (size_t i = 0; i < n; i++) {
        below[fast] = value_below(&along[fast], start[fast] + (int64_t)i, &fractions[fast]);
        const char *lowest = hslab_patch_at(coarse, below);
        for (size_t k = 0; k < corner_count; k++)
            corners[k] = *(const double *)(lowest + corner_offsets[k]);
        row[i] = hslab_multilinear(corners, fractions, dimensions);
    }
}

void hslab_interpolate_coarse(const struct hslab_mesh *mesh, size_t level,
                              const struct hslab_box *region, const struct hslab_patch *fine,
                              const struct hslab_field *field, const struct hslab_patch *coarse,
                              double *row)
{
    int64_t corner_offsets[MOST_CORNERS] = {0};
    for (size_t k = 0; k < MOST_CORNERS; k++)
        for (size_t axis = 0; axis < 3; axis++)
            if (k & ((size_t)1 << axis))
                corner_offsets[k] += coarse->stride[axis];

    struct refinement along[3];
    for (size_t axis = 0; axis < 3; axis++)
        along[axis] = refinement_along(mesh, field, level, axis);
    const size_t n = hslab_box_extent(region, mesh->axes[2]);
    int64_t cell[3] = {region->low[0], region->low[1], region->low[2]};
    do {
        interpolate_row(mesh, coarse, along, corner_offsets, cell, n, row);
        hslab_field_store(field, row, n, hslab_patch_at(fine, cell));
    } while (hslab_next_row(cell, region, mesh->axes));
}
