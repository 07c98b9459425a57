#include "format/join/as_mesh.h"

#include "array/dates.h"
#include "array/tiles.h"
#include "format/array/array.h"
#include "format/join/naming.h"
#include "io/stored/strided.h"
#include "mesh/view.h"

enum hslab_status hslab_make_axes_rise(struct hslab_array_layout *layout,
                                       const struct hslab_view *view, bool *flipped,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    for (size_t a = 0; a < layout->rank && !view->domain; a++) {
        struct hslab_axis axis = layout->axes[a].axis;
        struct hslab_cut *cut = &layout->cuts[a];
        if (cut->dropped || !axis.values || axis.type.kind == HSLAB_STRING)
            continue;
        if (hslab_axis_cut(&local, &axis, cut, err))
            return HSLAB_FAILED;
        if (hslab_axis_need_order(&axis, "without --domain, a mesh", err))
            return HSLAB_FAILED;
        flipped[a] = hslab_axis_direction(&axis) < 0;
        if (flipped[a]) {
            cut->first = hslab_cut_index(cut, cut->count - 1);
            cut->step = -cut->step;
        }
    }
    return HSLAB_OK;
}

/* Whether some coordinates are evenly spaced, but for the rounding of the type that they had. */
static bool are_even(const double *centres, size_t count, struct hslab_type type)
{
    const double first = centres[0];
    const double last = centres[count - 1];
    const double width = (last - first) / (double)hslab_max(count - 1, 1);
    const double precision = hslab_same_type(type, HSLAB_F32) ? FLT_EPSILON : 1e-13;
    const double slack = fmin(precision * fmax(fabs(first), fabs(last)), width / 1000);
    for (size_t i = 0; i < count; i++)
        if (fabs(centres[i] - (first + (double)i * width)) > slack)
            return false;
    return true;
}

/* Give an axis of a mesh the coordinates of an array's, which rise. */
static enum hslab_status set_coordinates(struct hslab_mesh *mesh, size_t a,
                                         const struct hslab_axis *axis, struct hslab_error *err)
{
    const size_t count = axis->count;
    double *centres, *faces;
    if (HSLAB_NEW(mesh->pool, centres, count, err) || HSLAB_NEW(mesh->pool, faces, count + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        centres[i] = hslab_axis_at(axis, i);
    mesh->axis[a].centres = centres;
    mesh->axis[a].meaning = hslab_meaning_as_doubles(axis->meaning);
    mesh->axis[a].meaning.has_missing = false;
    mesh->axis[a].meaning.attributes = axis->meaning.attributes;

    if (are_even(centres, count, axis->type)) {
        const double width =
            count > 1 ? (centres[count - 1] - centres[0]) / (double)(count - 1) : 1;
        mesh->left[a] = centres[0] - width / 2;
        mesh->right[a] = centres[count - 1] + width / 2;
        return HSLAB_OK;
    }
    for (size_t i = 0; i <= count; i++)
        faces[i] = hslab_axis_face(axis, i);
    mesh->axis[a].faces = faces;
    mesh->axis[a].face_count = count + 1;
    mesh->left[a] = faces[0];
    mesh->right[a] = faces[count];
    return HSLAB_OK;
}

static enum hslab_status start_mesh(struct hslab_mesh *mesh, const struct hslab_ndarray *array,
                                    const struct hslab_array_layout *layout, const bool *flipped,
                                    const struct hslab_view *view, struct hslab_error *err)
{
    struct hslab_array_shape shape = {.rank = layout->rank};
    for (size_t a = 0; a < layout->rank; a++) {
        shape.cells[a] = layout->axes[a].axis.count;
        shape.cuts[a] = layout->cuts[a];
    }
    const struct hslab_array_set no_files = {0};
    const struct hslab_view only_domain = {.domain = view->domain};
    if (hslab_array_start_mesh(mesh, &no_files, &shape, &only_domain, err))
        return HSLAB_FAILED;

    size_t kept = 0;
    for (size_t a = 0; a < layout->rank; a++) {
        if (layout->cuts[a].dropped)
            continue;
        const struct hslab_axis *axis = &array->axes[kept];
        mesh->axis[kept].name = axis->name;
        mesh->axis[kept].falling = flipped[a];
        mesh->periodic[kept] = axis->periodic;
        const bool has_numbers = axis->values && axis->type.kind != HSLAB_STRING && axis->count > 0;
        if (has_numbers && !view->domain && set_coordinates(mesh, kept, axis, err))
            return HSLAB_FAILED;
        kept++;
    }
    const struct hslab_view only_periodic = {.periodic = view->periodic};
    return hslab_mesh_apply_view(mesh, &only_periodic, err);
}

/* The read_context of a dataset that is a field of an array. */
struct field_source {
    struct hslab_ndarray *array;
    size_t field;
};

static enum hslab_status read_field(struct hslab_dataset *dataset, const size_t *start,
                                    const size_t *count, void *out, struct hslab_error *err)
{
    const struct field_source *source = dataset->read_context;
    struct hslab_array_box box = {0};
    memcpy(box.start, start, source->array->rank * sizeof *start);
    memcpy(box.count, count, source->array->rank * sizeof *count);
    return source->array->read(source->array, source->field, &box, out, err);
}

static enum hslab_status add_field(struct hslab_mesh *mesh, struct hslab_dataset_list *list,
                                   struct hslab_ndarray *array, size_t f, struct hslab_file *file,
                                   struct hslab_error *err)
{
    const struct hslab_column *field = &array->fields[f];
    struct hslab_dataset *dataset;
    struct field_source *source;
    if (HSLAB_NEW(mesh->pool, dataset, 1, err) || HSLAB_NEW(mesh->pool, source, 1, err))
        return HSLAB_FAILED;
    *source = (struct field_source){.array = array, .field = f};
    *dataset = (struct hslab_dataset){.file = file,
                                      .path = field->name,
                                      .type = field->type,
                                      .rank = mesh->dimensions,
                                      .shape = {1},
                                      .read = read_field,
                                      .read_context = source};
    for (size_t axis = 0; axis < array->rank; axis++) {
        dataset->shape[axis] = array->axes[axis].count;
        if (array->edges[0].count > 0)
            dataset->chunk[axis] = hslab_chunk_extent(array, axis);
    }
    return hslab_dataset_list_add(mesh->pool, list, dataset, err) ||
           hslab_mesh_add_field(mesh, field->name, field->type, field->meaning, err);
}

/* The context of a field that has a value for each cell along one axis, or one for all. */
struct along {
    const char *values;
    size_t axis;
    size_t count;
};

static enum hslab_status fill_along(void *context, size_t field, size_t block,
                                    const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field;
    (void)block;
    (void)err;
    const struct along *along = context;
    const int64_t count = (int64_t)along->count;
    struct hslab_box plane = patch->box;
    for (int64_t i = patch->box.low[along->axis]; i < patch->box.high[along->axis]; i++) {
        plane.low[along->axis] = i;
        plane.high[along->axis] = i + 1;
        const size_t index = hslab_min(i < 0 ? 0 : (size_t)i, (size_t)count - 1); /* for ghosts */
        const struct hslab_strided from = {.first = (char *)along->values + index * patch->size};
        struct hslab_strided to = {.first = hslab_patch_at(patch, plane.low)};
        size_t extents[3];
        for (size_t axis = 0; axis < 3; axis++) {
            to.strides[axis] = (size_t)patch->stride[axis];
            extents[axis] = hslab_box_extent(&plane, axis);
        }
        hslab_copy_box(&to, &from, 3, extents, patch->size);
    }
    return HSLAB_OK;
}

/* Append such a field, if the command uses it and nothing else has its name. */
static enum hslab_status add_along(struct hslab_mesh *mesh, const struct hslab_view *view,
                                   const struct hslab_column *column, struct along along,
                                   struct hslab_error *err)
{
    if (!hslab_command_uses(view, column->name) || column->type.kind == HSLAB_STRING ||
        HSLAB_INDEX_OF(column->name, mesh->fields, mesh->field_count) < mesh->field_count)
        return HSLAB_OK;
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (strcmp(hslab_mesh_axis_name(mesh, axis), column->name) == 0)
            return HSLAB_OK;
    if (column->conflict)
        return hslab_fail(err, "%s: %s", mesh->name, column->conflict);

    struct along *context;
    if (HSLAB_NEW(mesh->pool, context, 1, err))
        return HSLAB_FAILED;
    *context = along;
    const struct hslab_field field = {.name = column->name,
                                      .type = column->type,
                                      .meaning = column->meaning,
                                      .producer = {.fill = fill_along, .context = context}};
    return hslab_mesh_append_field(mesh, field, err);
}

static enum hslab_status add_dates_along(struct hslab_mesh *mesh, const struct hslab_view *view,
                                         const struct hslab_axis *time, size_t axis,
                                         struct hslab_error *err)
{
    struct hslab_column fields[HSLAB_DATE_FIELDS];
    int32_t *values[HSLAB_DATE_FIELDS];
    if (hslab_date_fields(mesh->pool, time, fields, values, err))
        return HSLAB_FAILED;
    for (size_t part = 0; part < HSLAB_DATE_FIELDS; part++) {
        const struct along along = {
            .values = (const char *)values[part], .axis = axis, .count = time->count};
        if (add_along(mesh, view, &fields[part], along, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_add_dates(struct hslab_mesh *mesh, const struct hslab_view *view,
                                       struct hslab_error *err)
{
    struct hslab_axis axes[3] = {0};
    for (size_t a = 0; a < mesh->dimensions; a++) {
        if (mesh->axis[a].centres)
            axes[a] = (struct hslab_axis){.name = hslab_mesh_axis_name(mesh, a),
                                          .count = (size_t)mesh->levels[0].cells[a],
                                          .type = HSLAB_F64,
                                          .meaning = mesh->axis[a].meaning,
                                          .values = mesh->axis[a].centres};
    }
    const struct hslab_axis *time = hslab_time_axis(axes, mesh->dimensions);
    return time ? add_dates_along(mesh, view, time, (size_t)(time - axes), err) : HSLAB_OK;
}

void hslab_mesh_hide_coordinates(struct hslab_mesh *mesh)
{
    for (size_t f = 0; f < mesh->field_count; f++)
        if (mesh->fields[f].producer.fill == fill_along)
            mesh->table->columns[f].derived = true;
}

static enum hslab_status add_dropped(struct hslab_mesh *mesh, const struct hslab_ndarray *array,
                                     const struct hslab_view *view, struct hslab_error *err)
{
    for (size_t i = 0; i < array->dropped_count; i++) {
        const struct hslab_axis *axis = &array->dropped[i];
        struct hslab_column column = hslab_column(axis->name, axis->type, 1);
        column.meaning = axis->meaning;
        const struct along along = {
            .values = axis->values ? axis->values : (const void *)&axis->first, .count = 1};
        if (add_along(mesh, view, &column, along, err))
            return HSLAB_FAILED;
    }
    const struct hslab_axis *time = hslab_time_axis(array->dropped, array->dropped_count);
    if (!time || hslab_time_axis(array->axes, array->rank))
        return HSLAB_OK;
    return add_dates_along(mesh, view, time, 0, err);
}

enum hslab_status hslab_array_as_mesh(struct hslab_mesh *mesh, struct hslab_ndarray *array,
                                      const struct hslab_array_layout *layout, const bool *flipped,
                                      const struct hslab_view *view, struct hslab_error *err)
{
    if (start_mesh(mesh, array, layout, flipped, view, err))
        return HSLAB_FAILED;
    mesh->facts = array->facts;

    struct hslab_dataset_list list = {0};
    for (size_t f = 0; f < array->field_count; f++) {
        const struct hslab_column *field = &array->fields[f];
        if (field->derived)
            continue;
        if (field->type.kind == HSLAB_STRING)
            return hslab_fail(err, "%s: '%s' holds text, not numbers", mesh->name, field->name);
        if (add_field(mesh, &list, array, f, layout->leading->source->file, err))
            return HSLAB_FAILED;
    }
    return hslab_array_cut_blocks(mesh, list.items, view, err) ||
           add_dropped(mesh, array, view, err);
}
