#include "format/native/array_write.h"

#include "io/stored/strided.h"
#include "kernel/move.h"

#define LARGE_WRITE (256 * HSLAB_KIB)
#define MOST_JOINED_BYTES (8 * HSLAB_MIB)

/* Copy a region between patches whose fastest axes differ. fast is that of the patch to. */
static void transpose(const struct hslab_patch *to, const struct hslab_patch *from,
                      const struct hslab_box *region, size_t fast)
{
    /* With x as the middle axis, consecutive rows come from the same cache lines. */
    const size_t order[] = {3 - fast, 0, fast};
    const size_t length = hslab_box_extent(region, fast);
    int64_t cell[3] = {region->low[0], region->low[1], region->low[2]};
    do {
        hslab_copy_strided(hslab_patch_at(to, cell), from->size, hslab_patch_at(from, cell),
                           (size_t)from->stride[fast], length, from->size);
    } while (hslab_next_row(cell, region, order));
}

/* Copy a region into a patch whose order of axes is axes, from a patch in any order. */
static void copy_into_order(const struct hslab_patch *to, const struct hslab_patch *from,
                            const struct hslab_box *region, const size_t *axes)
{
    if (from->stride[axes[2]] == (int64_t)from->size)
        hslab_patch_copy(to, from, region, axes);
    else
        transpose(to, from, region, axes[2]);
}

static bool has_falling_axis(const struct hslab_mesh *array)
{
    return array->axis[0].falling || array->axis[1].falling || array->axis[2].falling;
}

/* Turn a region, and its values in C order, round along each axis that is written backwards. */
static void mirror(const struct hslab_mesh *array, struct hslab_box *region, char *values,
                   size_t size)
{
    size_t rows = 1;
    size_t item_bytes = hslab_box_volume(region) * size;
    for (size_t axis = 0; axis < array->dimensions; axis++) {
        const size_t extent = hslab_box_extent(region, axis);
        HSLAB_ASSUME(extent > 0);
        item_bytes /= extent;
        if (array->axis[axis].falling) {
            hslab_reverse_axis(values, rows, extent, item_bytes);
            region->low[axis] = array->levels[0].cells[axis] - region->high[axis];
            region->high[axis] = region->low[axis] + (int64_t)extent;
        }
        rows *= extent;
    }
}

/*
 * Point *values at the cells of a region in the file's order, copying them only if the patch
 * differs. The region becomes their place in the file.
 */
static enum hslab_status put_in_order(struct hslab_region_writer *writer, const char **values,
                                      const struct hslab_patch *patch, struct hslab_box *region,
                                      struct hslab_error *err)
{
    const size_t dimensions = writer->array->dimensions;
    size_t axes[3];
    hslab_c_order(axes, dimensions);

    struct hslab_patch ordered = hslab_patch_over(patch->data, region, axes, patch->size);
    const bool same_box = memcmp(&patch->box, region, sizeof *region) == 0;
    const bool same_order =
        memcmp(patch->stride, ordered.stride, dimensions * sizeof *ordered.stride) == 0;
    if (!same_box || !same_order || has_falling_axis(writer->array)) {
        if (hslab_patch_reserve(writer->pool, &ordered, &writer->reordered, region, axes,
                                patch->size, err))
            return HSLAB_FAILED;
        copy_into_order(&ordered, patch, region, axes);
        mirror(writer->array, region, ordered.data, patch->size);
    }
    *values = ordered.data;
    return HSLAB_OK;
}

/* How many cells of a region at a time are consecutive in an array of this shape. */
static size_t consecutive_cells(const struct hslab_box *region, const int64_t *shape)
{
    const size_t row = hslab_box_extent(region, 2);
    if (row != (size_t)shape[2])
        return row;
    const size_t rows = hslab_box_extent(region, 1);
    if (rows != (size_t)shape[1])
        return rows * row;
    return hslab_box_volume(region);
}

/* Where a region's cell number n, in C order, lies in an array of this shape. */
static size_t place_in_array(const struct hslab_box *region, const int64_t *shape, size_t n)
{
    const size_t row = hslab_box_extent(region, 2);
    const size_t rows = hslab_box_extent(region, 1);
    HSLAB_ASSUME(row > 0 && rows > 0);
    const size_t x = (size_t)region->low[0] + n / row / rows;
    const size_t y = (size_t)region->low[1] + n / row % rows;
    const size_t z = (size_t)region->low[2] + n % row;
    return (x * (size_t)shape[1] + y) * (size_t)shape[2] + z;
}

static enum hslab_status write_now(struct hslab_region_writer *writer, size_t dataset,
                                   const struct hslab_patch *patch, const struct hslab_box *region,
                                   struct hslab_error *err)
{
    const char *values;
    struct hslab_box place = *region;
    if (put_in_order(writer, &values, patch, &place, err))
        return HSLAB_FAILED;

    const int64_t *shape = writer->array->levels[0].cells;
    const size_t volume = hslab_box_volume(region);
    const size_t step = consecutive_cells(&place, shape);
    for (size_t done = 0; done < volume; done += step) {
        const size_t first = place_in_array(&place, shape, done);
        if (writer->write(writer->context, dataset, first, step, values + done * patch->size, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_finish_regions(struct hslab_region_writer *writer, struct hslab_error *err)
{
    if (!writer->joining)
        return HSLAB_OK;
    writer->joining = false;
    return write_now(writer, writer->joined_dataset, &writer->room, &writer->joined, err);
}

/* Whether a region continues the rows that are being joined, and there is room for it. */
static bool continues_rows(const struct hslab_region_writer *writer, size_t dataset,
                           const struct hslab_box *region)
{
    const size_t last = writer->array->dimensions - 1;
    if (!writer->joining || dataset != writer->joined_dataset)
        return false;
    for (size_t axis = 0; axis < last; axis++) {
        if (region->low[axis] != writer->joined.low[axis] ||
            region->high[axis] != writer->joined.high[axis])
            return false;
    }
    return region->low[last] == writer->joined.high[last] &&
           region->high[last] <= writer->room.box.high[last];
}

/* How far along the last axis it pays to join rows that start with a region's. */
static int64_t end_of_joining(const struct hslab_region_writer *writer,
                              const struct hslab_box *region, size_t size)
{
    const size_t last = writer->array->dimensions - 1;
    const size_t length = hslab_box_extent(region, last);
    HSLAB_ASSUME(length > 0);
    if (length * size >= LARGE_WRITE)
        return region->high[last];
    const size_t bytes_across = hslab_box_volume(region) / length * size;
    const int64_t end = region->low[last] + (int64_t)(MOST_JOINED_BYTES / bytes_across);
    const int64_t cells = writer->array->levels[0].cells[last];
    return end < cells ? end : cells;
}

enum hslab_status hslab_write_region(struct hslab_region_writer *writer, size_t dataset,
                                     const struct hslab_patch *patch,
                                     const struct hslab_box *region, struct hslab_error *err)
{
    const size_t last = writer->array->dimensions - 1;
    size_t axes[3];
    hslab_c_order(axes, writer->array->dimensions);

    if (!continues_rows(writer, dataset, region)) {
        if (hslab_finish_regions(writer, err))
            return HSLAB_FAILED;
        struct hslab_box room = *region;
        room.high[last] = end_of_joining(writer, region, patch->size);
        if (room.high[last] <= region->high[last])
            return write_now(writer, dataset, patch, region, err);

        if (hslab_patch_reserve(writer->pool, &writer->room, &writer->room_memory, &room, axes,
                                patch->size, err))
            return HSLAB_FAILED;
        writer->joining = true;
        writer->joined_dataset = dataset;
        writer->joined = *region;
    }
    copy_into_order(&writer->room, patch, region, axes);
    writer->joined.high[last] = region->high[last];
    return HSLAB_OK;
}
