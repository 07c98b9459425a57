#include "array/array.h"

#define CELLS_PER_THREAD ((size_t)1 << 20)
#define FEWEST_TILE_CELLS ((size_t)1 << 21)
#define MOST_TILE_CELLS ((size_t)1 << 26)

struct hslab_array_box hslab_array_whole(const struct hslab_ndarray *array)
{
    struct hslab_array_box box = {0};
    for (size_t axis = 0; axis < array->rank; axis++)
        box.count[axis] = array->axes[axis].count;
    return box;
}

size_t hslab_array_box_size(const struct hslab_array_box *box, size_t first, size_t end)
{
    size_t size = 1;
    for (size_t axis = first; axis < end; axis++)
        size = hslab_saturating_product(size, box->count[axis]);
    return size;
}

void hslab_array_use_threads(struct hslab_ndarray *array, size_t threads)
{
    const size_t cells = hslab_max(threads * CELLS_PER_THREAD, FEWEST_TILE_CELLS);
    array->threads = threads;
    array->tile_cells = hslab_min(cells, MOST_TILE_CELLS);
}

enum hslab_status hslab_array_new_like(struct hslab_pool *pool, struct hslab_ndarray **result,
                                       const struct hslab_ndarray *input, struct hslab_error *err)
{
    struct hslab_ndarray *array;
    if (HSLAB_NEW(pool, array, 1, err))
        return HSLAB_FAILED;
    *array = *input;
    array->pool = pool;
    array->fields = NULL;
    array->field_count = 0;
    array->read = NULL;
    array->reader = NULL;
    array->table = NULL;
    *result = array;
    return HSLAB_OK;
}

enum hslab_status hslab_array_add_field(struct hslab_ndarray *array, struct hslab_column field,
                                        struct hslab_error *err)
{
    if (HSLAB_GROW(array->pool, array->fields, array->field_count, err))
        return HSLAB_FAILED;
    array->fields[array->field_count++] = field;
    return HSLAB_OK;
}

void hslab_array_remove_axis(struct hslab_ndarray *array, size_t axis)
{
    array->rank--;
    for (; axis < array->rank; axis++) {
        array->axes[axis] = array->axes[axis + 1];
        array->edges[axis] = array->edges[axis + 1];
    }
}

void hslab_allow_missing(struct hslab_column *column)
{
    struct hslab_meaning *meaning = &column->meaning;
    if (meaning->has_missing)
        return;
    meaning->has_missing = true;
    if (!hslab_is_integer(column->type))
        return;
    if (meaning->logical == HSLAB_PLAIN && column->type.size < sizeof(int64_t))
        column->type = HSLAB_I64;
    meaning->missing_integer = hslab_usual_missing_integer(column->type);
}
