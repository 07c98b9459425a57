#include "format/native/axes_write.h"

#include "array/tiles.h"
#include "format/native/facts_io.h"
#include "format/native/scales.h"

#define MOST_TILE_CELLS ((size_t)1 << 24)

static bool lists_coordinates(const struct hslab_attribute *attribute)
{
    return strcmp(attribute->name, "coordinates") == 0;
}

static bool has_field(const struct hslab_ndarray *array, const char *name)
{
    return HSLAB_INDEX_OF(name, array->fields, array->field_count) < array->field_count;
}

/* Whether a dropped axis is written, as a scalar. */
static bool keeps_scalar(const struct hslab_ndarray *array, const struct hslab_axis *dropped)
{
    return dropped->values && !has_field(array, dropped->name);
}

/*
 * A variable's attribute "coordinates" names the variables that are its coordinates, other than
 * those of its axes. List the ones that the output has.
 */
static enum hslab_status list_coordinates(struct hslab_pool *pool, const char **list,
                                          const struct hslab_ndarray *array,
                                          const struct hslab_column *field, struct hslab_error *err)
{
    const char *earlier = hslab_attributes_text(field->meaning.attributes, "coordinates");
    struct hslab_names names = {0};
    if (earlier && hslab_names_split(pool, &names, earlier, ' ', err))
        return HSLAB_FAILED;

    *list = "";
    for (size_t i = 0; i < names.count; i++) {
        if (!has_field(array, names.items[i]))
            continue;
        if (HSLAB_FORMAT(pool, *list, err, "%s %s", *list, names.items[i]))
            return HSLAB_FAILED;
    }
    for (size_t i = 0; i < array->dropped_count; i++) {
        if (!keeps_scalar(array, &array->dropped[i]))
            continue;
        if (HSLAB_FORMAT(pool, *list, err, "%s %s", *list, array->dropped[i].name))
            return HSLAB_FAILED;
    }
    *list += strspn(*list, " ");
    return HSLAB_OK;
}

static enum hslab_status declare_field(struct hslab_skeleton *skeleton,
                                       const struct hslab_ndarray *array,
                                       const struct hslab_column *field, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *path = hslab_h5_member_path(&local, "/", field->name, err);
    const char *coordinates;
    struct hslab_meaning meaning = field->meaning;
    if (!path || list_coordinates(&local, &coordinates, array, field, err) ||
        hslab_attributes_remove(&local, &meaning.attributes, lists_coordinates, err))
        return HSLAB_FAILED;

    struct hslab_array_box whole = hslab_array_whole(array);
    if (array->rank == 0)
        whole.count[0] = 1; /* a scalar has one row */
    if (hslab_skeleton_meaningful(skeleton, path, field->type, &meaning, array->rank, whole.count,
                                  err))
        return HSLAB_FAILED;
    if (*coordinates == '\0')
        return HSLAB_OK;
    return hslab_skeleton_text(skeleton, path, "coordinates", coordinates, err);
}

static enum hslab_status declare(struct hslab_output *out, const struct hslab_ndarray *array,
                                 struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_output_begin(out, HSLAB_MESH, "array", err) ||
        hslab_declare_facts(out->skeleton, &array->facts, err))
        return HSLAB_FAILED;

    struct hslab_names names = {0};
    for (size_t f = 0; f < array->field_count; f++) {
        if (declare_field(out->skeleton, array, &array->fields[f], err) ||
            hslab_names_add(&local, &names, array->fields[f].name, err))
            return HSLAB_FAILED;
    }
    for (size_t i = 0; i < array->dropped_count; i++) {
        const struct hslab_axis *dropped = &array->dropped[i];
        if (keeps_scalar(array, dropped) && hslab_declare_scalar_coordinate(out, dropped, err))
            return HSLAB_FAILED;
    }

    int32_t periodic[HSLAB_MAX_RANK];
    bool wraps = false;
    for (size_t axis = 0; axis < array->rank; axis++) {
        periodic[axis] = array->axes[axis].periodic;
        wraps |= array->axes[axis].periodic;
    }
    if (wraps && hslab_skeleton_attribute(out->skeleton, "/", "periodic", HSLAB_I32, array->rank,
                                          periodic, err))
        return HSLAB_FAILED;
    return hslab_declare_scales(out, array->axes, array->rank, names, err);
}

static enum hslab_status write_box(struct hslab_skeleton *skeleton, struct hslab_ndarray *array,
                                   size_t field, const struct hslab_array_box *box, char *values,
                                   struct hslab_error *err)
{
    if (array->read(array, field, box, values, err))
        return HSLAB_FAILED;
    const size_t size = array->fields[field].type.size;
    const size_t cells = hslab_array_box_size(box, 0, array->rank);
    const size_t run = hslab_box_run(array, box);
    for (size_t done = 0; done < cells; done += run) {
        const size_t first = hslab_array_place(array, box, done);
        if (hslab_skeleton_write_flat(skeleton, field, first, run, values + done * size, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status write_own_tiles(const struct hslab_output *out,
                                         struct hslab_ndarray *array, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    const struct hslab_array_box whole = hslab_array_whole(array);
    const size_t cells = hslab_array_box_size(&whole, 0, array->rank);
    if (cells == 0)
        return HSLAB_OK;

    struct hslab_array_tiles tiles;
    const size_t share = hslab_ceil_div(cells, world->size);
    if (hslab_tiles_plan(&local, &tiles, array, hslab_min(array->tile_cells, share), err))
        return HSLAB_FAILED;

    struct hslab_buffer values = {0};
    const struct hslab_range mine = hslab_my_share(world, tiles.count);
    for (size_t tile = mine.begin; tile < mine.end; tile++) {
        const struct hslab_array_box box = hslab_tile(&tiles, tile);
        for (size_t f = 0; f < array->field_count; f++) {
            const size_t size = array->fields[f].type.size;
            if (hslab_reserve(&local, &values, hslab_array_box_size(&box, 0, array->rank) * size,
                              err) ||
                write_box(out->skeleton, array, f, &box, values.data, err))
                return HSLAB_FAILED;
        }
        hslab_report_progress(world, array->activity ? array->activity : "writing",
                              tile + 1 - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

static enum hslab_status write_array(struct hslab_output *out, void *data, struct hslab_error *err)
{
    struct hslab_ndarray *array = data;
    if (hslab_agree(out->world, declare(out, array, err), err))
        return HSLAB_FAILED;
    if (hslab_skeleton_fill(out->skeleton, err))
        return HSLAB_FAILED;

    /* All ranks have to cut the array alike, though their memory and threads may differ. */
    array->tile_cells = hslab_min(array->tile_cells, MOST_TILE_CELLS);
    hslab_all_reduce(out->world, &array->tile_cells, 1, HSLAB_MIN);
    return hslab_agree(out->world, write_own_tiles(out, array, err), err);
}

struct hslab_result hslab_array_result(struct hslab_ndarray *array)
{
    return (struct hslab_result){
        .write = write_array, .data = array, .content = HSLAB_RESULT_ARRAY};
}
