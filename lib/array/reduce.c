#include "array/reduce.h"

#include <math.h>

#include "array/fold.h"
#include "array/rows.h"
#include "array/tiles.h"
#include "par/collective.h"
#include "table/reduce/aggregate.h"

#define MOST_RESULT_CELLS ((size_t)1 << 23) /* that a rank works on at once */

struct reducer {
    const struct hslab_world *world;
    struct hslab_ndarray
        *input; /* has the fields to reduce, and then the weight, if there is one */
    size_t axis;
    enum hslab_reduction_kind kind;
    bool has_weight; /* that is a field */
    double *widths;  /* by index along the axis, or NULL */
    struct hslab_buffer values, weights, results;
};

/* The box of the input that lies over a box of the result. It has no steps along the axis yet. */
static struct hslab_array_box box_over(const struct reducer *reducer,
                                       const struct hslab_array_box *box)
{
    struct hslab_array_box over = {0};
    for (size_t axis = 0; axis + 1 < reducer->input->rank; axis++) {
        const size_t own = axis < reducer->axis ? axis : axis + 1;
        over.start[own] = box->start[axis];
        over.count[own] = box->count[axis];
    }
    return over;
}

static enum hslab_status read_into(struct hslab_ndarray *input, size_t field,
                                   const struct hslab_array_box *box, struct hslab_buffer *buffer,
                                   struct hslab_error *err)
{
    const size_t bytes = hslab_array_box_size(box, 0, input->rank) * input->fields[field].type.size;
    return hslab_reserve(input->pool, buffer, bytes, err) ||
           input->read(input, field, box, buffer->data, err);
}

static enum hslab_status fold_box(struct reducer *reducer, const struct hslab_fold *fold,
                                  size_t field, const struct hslab_array_box *box,
                                  struct hslab_error *err)
{
    struct hslab_ndarray *input = reducer->input;
    if (read_into(input, field, box, &reducer->values, err))
        return HSLAB_FAILED;
    if (fold->weight && read_into(input, input->field_count - 1, box, &reducer->weights, err))
        return HSLAB_FAILED;
    const struct hslab_axis_stretch stretch = {
        .depth = box->count[reducer->axis],
        .values = reducer->values.data,
        .weights = reducer->weights.data,
        .widths = reducer->widths ? reducer->widths + box->start[reducer->axis] : NULL,
    };
    return hslab_fold_stretch(fold, &stretch, input->threads, err);
}

/* The result's read(). */
static enum hslab_status reduce_box(struct hslab_ndarray *result, size_t field,
                                    const struct hslab_array_box *box, void *out,
                                    struct hslab_error *err)
{
    struct reducer *reducer = result->reader;
    const struct hslab_ndarray *input = reducer->input;
    const size_t axis = reducer->axis;
    const size_t cells = hslab_array_box_size(box, 0, result->rank);
    if (hslab_reserve(result->pool, &reducer->results, 2 * cells * sizeof(double), err))
        return HSLAB_FAILED;
    double *results = reducer->results.data;
    memset(results, 0, 2 * cells * sizeof *results);
    const struct hslab_fold fold = {
        .kind = reducer->kind,
        .field = &input->fields[field],
        .weight = reducer->has_weight ? &input->fields[input->field_count - 1] : NULL,
        .outer = hslab_array_box_size(box, 0, axis),
        .inner = hslab_array_box_size(box, axis, result->rank),
        .totals = results,
        .weights = results + cells,
    };

    const struct hslab_array_box whole = hslab_array_whole(result);
    const bool is_only_box = cells == hslab_array_box_size(&whole, 0, result->rank);
    const size_t length = input->axes[axis].count;
    struct hslab_array_box over = box_over(reducer, box);
    while (over.start[axis] < length) {
        const size_t end =
            hslab_stretch_end(input, axis, over.start[axis], cells, input->tile_cells);
        over.count[axis] = end - over.start[axis];
        if (fold_box(reducer, &fold, field, &over, err))
            return HSLAB_FAILED;
        over.start[axis] = end;
        if (is_only_box)
            hslab_report_progress(reducer->world, result->activity, field * length + end,
                                  result->field_count * length);
    }
    hslab_fold_finish(&fold, reducer->kind == HSLAB_REDUCE_MEAN, &result->fields[field], out);
    return HSLAB_OK;
}

static enum hslab_status choose_axis(struct reducer *reducer, const struct hslab_ndarray *array,
                                     const char *name, struct hslab_error *err)
{
    if (name) {
        if (hslab_find_axis(array->axes, array->rank, name, &reducer->axis, err))
            return hslab_fail_within(err, "%s", array->name);
        return HSLAB_OK;
    }
    reducer->axis = HSLAB_INDEX_OF("z", array->axes, array->rank);
    if (reducer->axis == array->rank && array->rank == 3)
        reducer->axis = 2;
    if (reducer->axis < array->rank)
        return HSLAB_OK;

    const char *names = hslab_axis_names(array->pool, array->axes, array->rank, err);
    if (!names)
        return HSLAB_FAILED;
    return hslab_fail(err, "%s: has the axes (%s); choose one with --axis", array->name, names);
}

static enum hslab_status find_widths(struct hslab_pool *pool, struct reducer *reducer,
                                     const struct hslab_ndarray *array, struct hslab_error *err)
{
    const struct hslab_axis *axis = &array->axes[reducer->axis];
    if (hslab_axis_need_order(axis, "without --mean, --min or --max, project", err))
        return hslab_fail_within(err, "%s", array->name);
    if (HSLAB_NEW(pool, reducer->widths, axis->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < axis->count; i++)
        reducer->widths[i] = fabs(hslab_axis_face(axis, i + 1) - hslab_axis_face(axis, i));
    return HSLAB_OK;
}

/* Make reducer->input from the chosen columns and the weight. */
static enum hslab_status gather_input(struct hslab_pool *pool, struct reducer *reducer,
                                      struct hslab_ndarray *array, const char *weight,
                                      struct hslab_error *err)
{
    const struct hslab_table *table = array->table;
    bool equal;
    struct hslab_column *columns;
    if (hslab_weighs_equally(table, weight, &equal, err) ||
        HSLAB_NEW(pool, columns, table->chosen_count + 1, err))
        return HSLAB_FAILED;

    size_t count = 0;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const bool is_of_axis = strcmp(column->name, array->axes[reducer->axis].name) == 0;
        if (hslab_is_coordinate(array, column) && !is_of_axis)
            continue; /* the result keeps it as it is */
        if (hslab_table_need_number(table, column, err))
            return HSLAB_FAILED;
        columns[count++] = *column;
    }
    reducer->has_weight = weight && !equal;
    if (reducer->has_weight) {
        if (hslab_table_find_number(table, weight, &columns[count], err))
            return HSLAB_FAILED;
        count++;
    }
    return hslab_array_of_columns(pool, &reducer->input, array, columns, count, err);
}

/* Only the attributes that say what a quantity is still hold for its mean or its extremes. */
static bool is_lost_in_reduction(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "long_name") != 0 &&
           strcmp(attribute->name, "standard_name") != 0 &&
           strcmp(attribute->name, "calendar") != 0;
}

static enum hslab_status add_result_field(struct hslab_ndarray *result,
                                          const struct reducer *reducer,
                                          const struct hslab_column *input, struct hslab_error *err)
{
    struct hslab_column field = hslab_column(input->name, HSLAB_F64, 1);
    if (reducer->kind == HSLAB_REDUCE_MEAN) {
        field.meaning = hslab_meaning_same_unit(input->meaning);
        field.meaning.has_missing = true;
        field.meaning.attributes = input->meaning.attributes;
    } else if (reducer->kind != HSLAB_REDUCE_INTEGRAL) {
        field = *input;
        if (field.type.kind == HSLAB_FLOAT || reducer->input->axes[reducer->axis].count == 0)
            hslab_allow_missing(&field);
    }
    return hslab_attributes_remove(result->pool, &field.meaning.attributes, is_lost_in_reduction,
                                   err) ||
           hslab_array_add_field(result, field, err);
}

static enum hslab_status start_reduction(struct hslab_pool *pool, struct hslab_ndarray **result,
                                         const struct hslab_world *world,
                                         struct hslab_ndarray *array,
                                         const struct hslab_reduction *how, struct hslab_error *err)
{
    struct reducer *reducer;
    if (HSLAB_NEW(pool, reducer, 1, err) || choose_axis(reducer, array, how->axis, err) ||
        gather_input(pool, reducer, array, how->weight, err))
        return HSLAB_FAILED;
    reducer->world = world;
    reducer->kind = how->weight ? HSLAB_REDUCE_MEAN : how->kind;
    if (reducer->kind == HSLAB_REDUCE_INTEGRAL && find_widths(pool, reducer, array, err))
        return HSLAB_FAILED;

    if (hslab_array_new_like(pool, result, array, err))
        return HSLAB_FAILED;
    struct hslab_ndarray *reduced = *result;
    hslab_array_remove_axis(reduced, reducer->axis);
    reduced->read = reduce_box;
    reduced->reader = reducer;
    reduced->activity = "projecting";

    /* A tile of the result is read a chunk's depth at a time. */
    const size_t depth = hslab_chunk_extent(array, reducer->axis);
    reduced->tile_cells = hslab_min(hslab_ceil_div(array->tile_cells, depth), MOST_RESULT_CELLS);

    const size_t count = reducer->input->field_count - (reducer->has_weight ? 1 : 0);
    for (size_t c = 0; c < count; c++)
        if (add_result_field(reduced, reducer, &reducer->input->fields[c], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_array_reduce(struct hslab_pool *pool, struct hslab_ndarray **result,
                                     const struct hslab_world *world, struct hslab_ndarray *array,
                                     const struct hslab_reduction *how, struct hslab_error *err)
{
    return hslab_agree(world, start_reduction(pool, result, world, array, how, err), err);
}
