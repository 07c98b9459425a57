#include "array/tiles.h"

#define MOST_BOX_CELLS ((size_t)1 << 26) /* even if chunks then have to be decoded again */

/* The last index at or before the given one at which a chunk starts. */
static size_t edge_before(const struct hslab_ndarray *array, size_t axis, size_t index)
{
    const struct hslab_edges *edges = &array->edges[axis];
    if (edges->count == 0)
        return index;
    return edges->starts[hslab_find_interval(edges->starts, edges->count, index)];
}

/* The end of the chunk that has an index. */
static size_t edge_after(const struct hslab_ndarray *array, size_t axis, size_t index)
{
    const struct hslab_edges *edges = &array->edges[axis];
    if (edges->count == 0)
        return index + 1;
    const size_t next = hslab_find_interval(edges->starts, edges->count, index) + 1;
    return next < edges->count ? edges->starts[next] : array->axes[axis].count;
}

size_t hslab_chunk_extent(const struct hslab_ndarray *array, size_t axis)
{
    const struct hslab_edges *edges = &array->edges[axis];
    size_t extent = 1;
    for (size_t i = 0; i < edges->count; i++)
        extent = hslab_max(extent, edge_after(array, axis, edges->starts[i]) - edges->starts[i]);
    return extent;
}

size_t hslab_stretch_end(const struct hslab_ndarray *array, size_t axis, size_t start,
                         size_t across, size_t cells)
{
    const size_t wanted_end = start + hslab_max(cells / across, 1);
    if (wanted_end >= array->axes[axis].count)
        return array->axes[axis].count;
    const size_t end = edge_before(array, axis, wanted_end);
    if (end > start)
        return end;
    const size_t furthest = start + hslab_max(MOST_BOX_CELLS / across, 1);
    return hslab_min(edge_after(array, axis, start), furthest);
}

/* List where the tiles start along an axis, and give the extent of the largest. */
static enum hslab_status plan_axis(struct hslab_pool *pool, struct hslab_array_tiles *tiles,
                                   const struct hslab_ndarray *array, size_t axis, size_t across,
                                   size_t cells, size_t *extent, struct hslab_error *err)
{
    size_t start = 0;
    for (size_t i = 0;; i++) {
        if (HSLAB_GROW(pool, tiles->starts[axis], i, err))
            return HSLAB_FAILED;
        tiles->starts[axis][i] = start;
        tiles->across[axis] = i;
        if (start == array->axes[axis].count)
            return HSLAB_OK;
        const size_t end = hslab_stretch_end(array, axis, start, across, cells);
        *extent = hslab_max(*extent, end - start);
        start = end;
    }
}

enum hslab_status hslab_tiles_plan(struct hslab_pool *pool, struct hslab_array_tiles *tiles,
                                   const struct hslab_ndarray *array, size_t cells,
                                   struct hslab_error *err)
{
    const size_t rank = array->rank;
    *tiles = (struct hslab_array_tiles){.rank = rank, .count = 1};

    /* A tile starts as one chunk, and grows along the fastest axis first. */
    struct hslab_array_box largest = {0};
    for (size_t axis = 0; axis < rank; axis++)
        largest.count[axis] = hslab_chunk_extent(array, axis);
    for (size_t axis = rank; axis-- > 0;) {
        largest.count[axis] = 1;
        const size_t across = hslab_array_box_size(&largest, 0, rank);
        if (plan_axis(pool, tiles, array, axis, across, cells, &largest.count[axis], err))
            return HSLAB_FAILED;
        tiles->count *= tiles->across[axis];
    }
    return HSLAB_OK;
}

struct hslab_array_box hslab_tile(const struct hslab_array_tiles *tiles, size_t number)
{
    struct hslab_array_box box = {0};
    for (size_t axis = tiles->rank; axis-- > 0;) {
        const size_t *start = &tiles->starts[axis][number % tiles->across[axis]];
        box.start[axis] = start[0];
        box.count[axis] = start[1] - start[0];
        number /= tiles->across[axis];
    }
    return box;
}

struct hslab_array_box hslab_window_around(const struct hslab_ndarray *array, size_t cell)
{
    struct hslab_array_box box = hslab_array_whole(array);
    for (size_t axis = 0; axis < array->rank; axis++) {
        const size_t across = hslab_array_box_size(&box, axis + 1, array->rank);
        const size_t index = cell / across % box.count[axis];
        const size_t chunk_start = edge_before(array, axis, index);
        const size_t depth = edge_after(array, axis, index) - chunk_start;

        /* The window takes one index of this axis, if later axes are a better place to cut. */
        const size_t most_across = depth == 1 ? array->tile_cells : MOST_BOX_CELLS;
        box.start[axis] = index;
        box.count[axis] = 1;
        if (across > most_across)
            continue;

        if (depth * across <= MOST_BOX_CELLS)
            box.start[axis] = chunk_start;
        const size_t end =
            hslab_stretch_end(array, axis, box.start[axis], across, array->tile_cells);
        box.count[axis] = end - box.start[axis];
        break;
    }
    return box;
}

size_t hslab_array_place(const struct hslab_ndarray *array, const struct hslab_array_box *box,
                         size_t n)
{
    size_t number = 0;
    size_t stride = 1;
    for (size_t axis = array->rank; axis-- > 0;) {
        number += (box->start[axis] + n % box->count[axis]) * stride;
        n /= box->count[axis];
        stride *= array->axes[axis].count;
    }
    return number;
}

size_t hslab_box_run(const struct hslab_ndarray *array, const struct hslab_array_box *box)
{
    size_t run = 1;
    for (size_t axis = array->rank; axis-- > 0;) {
        run *= box->count[axis];
        if (box->count[axis] != array->axes[axis].count)
            break;
    }
    return run;
}
