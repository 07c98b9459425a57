#include "format/native/array_write.h"

#include "kernel/move.h"

#define TILE_CELLS ((size_t)1 << 20)
#define PLANE_CELLS ((size_t)1 << 15) /* of one x in a tile, which are one stretch of the file */

enum hslab_status hslab_array_frame(struct hslab_array_writer *writer,
                                    const struct hslab_mesh *mesh, size_t level,
                                    const struct hslab_box *box, struct hslab_error *err)
{
    struct hslab_mesh *array = &writer->array;
    size_t shape[3];
    *array = (struct hslab_mesh){writer->pool, mesh->name};
    writer->box = *box;
    for (size_t axis = 0; axis < 3; axis++)
        shape[axis] = hslab_box_extent(box, axis);
    if (hslab_mesh_start(array, mesh->dimensions, shape, false, err))
        return hslab_fail(err, "%s: level %zu has too many cells for an array; select a part",
                          mesh->name, level);
    memcpy(array->units, mesh->units, sizeof array->units);
    memcpy(array->labels, mesh->labels, sizeof array->labels);
    for (size_t axis = 0; axis < 3; axis++) {
        const bool all = !shape[axis] || shape[axis] == (size_t)mesh->levels[level].cells[axis];
        array->left[axis] =
            all ? mesh->left[axis] : hslab_mesh_face(mesh, level, axis, box->low[axis]);
        array->right[axis] =
            all ? mesh->right[axis] : hslab_mesh_face(mesh, level, axis, box->high[axis]);
        array->periodic[axis] = all && mesh->periodic[axis];
    }
    return HSLAB_OK;
}

void hslab_array_tile(const struct hslab_box *box, size_t *tile)
{
    for (size_t axis = 3, inner = 1; axis--; inner *= tile[axis])
        tile[axis] = hslab_max(
            hslab_min(hslab_box_extent(box, axis), (axis == 1 ? PLANE_CELLS : TILE_CELLS) / inner),
            1);
}

static enum hslab_status put_in_order(struct hslab_array_writer *w, struct hslab_patch *patch,
                                      const struct hslab_box *region, struct hslab_error *err)
{
    const struct hslab_patch from = *patch,
                             same = hslab_patch_over(from.data, region, w->array.axes, from.size);
    const size_t *axes = w->array.axes, fast = axes[2];
    if (!memcmp(&from.box, region, sizeof *region) &&
        !memcmp(from.stride, same.stride, w->array.dimensions * sizeof *same.stride))
        return HSLAB_OK;
    if (hslab_reserve(w->pool, &w->ordered, hslab_box_volume(region) * from.size, err))
        return HSLAB_FAILED;
    *patch = hslab_patch_over(w->ordered.data, region, axes, from.size);
    if (from.stride[fast] == (int64_t)from.size) {
        hslab_patch_copy(patch, &from, region, axes);
        return HSLAB_OK;
    }
    /* With x in the middle, consecutive rows come from the same cache lines. */
    const size_t order[] = {3 - fast, 0, fast};
    int64_t cell[3] = {region->low[0], region->low[1], region->low[2]};
    do
        hslab_copy_strided(hslab_patch_at(patch, cell), from.size, hslab_patch_at(&from, cell),
                           (size_t)from.stride[fast], hslab_box_extent(region, fast), from.size);
    while (hslab_next_row(cell, region, order));
    return HSLAB_OK;
}

enum hslab_status hslab_array_put(struct hslab_array_writer *writer,
                                  struct hslab_skeleton *skeleton, size_t dataset,
                                  const struct hslab_patch *patch, const struct hslab_box *region,
                                  struct hslab_error *err)
{
    const size_t *shape = (const size_t *)writer->array.levels[0].cells,
                 all = hslab_box_volume(region);
    struct hslab_patch ordered = *patch;
    size_t stretch = 1;
    if (put_in_order(writer, &ordered, region, err))
        return HSLAB_FAILED;
    for (size_t axis = 3, whole = true; whole && axis--;
         whole = hslab_box_extent(region, axis) == shape[axis])
        stretch *= hslab_box_extent(region, axis);
    for (size_t done = 0; done < all; done += stretch) {
        size_t first = 0;
        for (size_t axis = 3, rest = done, inner = 1; axis--; inner *= shape[axis]) {
            HSLAB_ASSUME(hslab_box_extent(region, axis));
            first += inner * ((size_t)(region->low[axis] - writer->box.low[axis]) +
                              rest % hslab_box_extent(region, axis));
            rest /= hslab_box_extent(region, axis);
        }
        if (hslab_skeleton_write_flat(skeleton, dataset, first, stretch,
                                      ordered.data + done * ordered.size, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
