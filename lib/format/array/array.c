#include "format/array/array.h"

#include <stdlib.h>

#include "format/array/npy.h"
#include "format/cf.h"
#include "format/native/geometry_read.h"
#include "io/cut.h"
#include "mesh/select/shape_parse.h"
#include "mesh/space/cut.h"
#include "mesh/view.h"
#include "table/region.h"

#define FEWEST_DECODED_CELLS ((size_t)1 << 17) /* in a block that is made of HDF5's chunks */

/* Every rank lists the blocks. Beyond this many they are made larger, up to a size. */
#define MOST_SMALL_BLOCKS ((size_t)1 << 18)
#define MOST_BLOCK_CELLS ((size_t)1 << 24)

bool hslab_arrays_have_same_shape(const struct hslab_dataset *a, const struct hslab_dataset *b)
{
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static enum hslab_status check_array(const struct hslab_dataset *dataset,
                                     const struct hslab_dataset *first, struct hslab_error *err)
{
    const char *problem = NULL;
    if (dataset->unreadable)
        problem = dataset->unreadable;
    else if (dataset->rank == 0)
        problem = "is a scalar, not an array";
    else if (dataset->type.kind == HSLAB_STRING)
        problem = "holds text, not numbers";
    if (problem)
        return hslab_fail(err, "%s:%s %s", dataset->file->name, dataset->path, problem);

    if (!hslab_arrays_have_same_shape(dataset, first))
        return hslab_fail(err, "%s:%s differs in shape from %s:%s", dataset->file->name,
                          dataset->path, first->file->name, first->path);
    return HSLAB_OK;
}

/* The datasets' axis for an axis of the array, and the reverse. */
static size_t stored_axis(const struct hslab_array_set *arrays, size_t axis)
{
    const size_t rank = arrays->list.items[0]->rank;
    return arrays->fortran_order ? rank - 1 - axis : axis;
}

/* Start the mesh as the part of the whole array that cuts take. */
static enum hslab_status start_part(struct hslab_mesh *mesh, const struct hslab_mesh *whole,
                                    const struct hslab_array_set *arrays,
                                    const struct hslab_array_shape *part, struct hslab_error *err)
{
    const struct hslab_cut *cuts = part->cuts;

    /* If every axis is dropped, these initial values make a mesh of one cell. */
    size_t shape[HSLAB_MAX_RANK] = {1};
    size_t kept_axes[HSLAB_MAX_RANK] = {0};
    size_t kept_count = 0;
    for (size_t axis = 0; axis < part->rank; axis++) {
        if (cuts[axis].dropped)
            continue;
        kept_axes[kept_count] = axis;
        shape[kept_count] = cuts[axis].count;
        kept_count++;
    }
    if (kept_count > 3)
        return hslab_fail(err,
                          "%s: has %zu dimensions, but a mesh has 1 to 3; drop some with --index",
                          mesh->name, kept_count);

    if (hslab_mesh_start(mesh, hslab_max(kept_count, 1), shape, arrays->fortran_order, err))
        return HSLAB_FAILED;
    memcpy(mesh->units, whole->units, sizeof mesh->units);
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        if (hslab_mesh_cut_axis(mesh, axis, whole, kept_axes[axis], &cuts[kept_axes[axis]], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Give the whole array the geometry that its files record. Where they differ, --domain decides. */
static enum hslab_status read_geometry(struct hslab_mesh *whole,
                                       const struct hslab_array_set *arrays,
                                       const struct hslab_view *view, struct hslab_error *err)
{
    struct hslab_file *const *files = arrays->geometry_files;
    if (arrays->geometry_file_count == 0)
        return HSLAB_OK;
    const struct hslab_mesh bare = *whole;
    if (hslab_mesh_read_geometry(whole, files[0], err))
        return HSLAB_FAILED;

    struct hslab_mesh first = *whole;
    if (hslab_mesh_apply_view(&first, view, err))
        return HSLAB_FAILED;
    for (size_t i = 1; i < arrays->geometry_file_count; i++) {
        struct hslab_mesh other = bare;
        if (hslab_mesh_read_geometry(&other, files[i], err) ||
            hslab_mesh_apply_view(&other, view, err))
            return HSLAB_FAILED;
        if (!hslab_mesh_same_domain(&first, &other))
            return hslab_fail(err,
                              "%s and %s are not in the same domain; give --domain and --periodic",
                              files[0]->name, files[i]->name);

        for (size_t unit = 0; unit < HSLAB_UNITS; unit++)
            if (other.units[unit] != first.units[unit])
                memset(whole->units, 0, sizeof whole->units);
        if (strcmp(other.labels, first.labels) != 0)
            memset(whole->labels, 0, sizeof whole->labels);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_array_start_mesh(struct hslab_mesh *mesh,
                                         const struct hslab_array_set *arrays,
                                         const struct hslab_array_shape *shape,
                                         const struct hslab_view *view, struct hslab_error *err)
{
    const size_t rank = shape->rank;

    /* whole holds only the geometry of the array before --index. */
    struct hslab_mesh whole = {.pool = mesh->pool, .name = mesh->name};
    const bool is_mesh = rank >= 1 && rank <= 3;
    if (is_mesh && hslab_mesh_start(&whole, rank, shape->cells, false, err))
        return HSLAB_FAILED;

    /* --domain and --periodic describe the whole array if they can, and otherwise the part. */
    const bool domain_fits_whole = !view->domain || hslab_count_items(view->domain) == rank;
    const struct hslab_view no_view = {0};
    if (read_geometry(&whole, arrays, domain_fits_whole ? view : &no_view, err))
        return HSLAB_FAILED;
    if (is_mesh && domain_fits_whole)
        return hslab_mesh_apply_view(&whole, view, err) ||
               start_part(mesh, &whole, arrays, shape, err);
    return start_part(mesh, &whole, arrays, shape, err) || hslab_mesh_apply_view(mesh, view, err);
}

/* Narrow a cut to its items whose indices in the whole axis are from low to before high. */
static void keep_between(struct hslab_cut *cut, int64_t low, int64_t high)
{
    /* These are distances from the first item, in the cut's direction. */
    const int64_t first = (int64_t)cut->first;
    const int64_t near = cut->step > 0 ? low - first : first - (high - 1);
    const int64_t beyond = near + high - low;

    const size_t step = (size_t)llabs(cut->step);
    const size_t begin = near > 0 ? hslab_ceil_div((size_t)near, step) : 0;
    const size_t end = beyond > 0 ? hslab_min(hslab_ceil_div((size_t)beyond, step), cut->count) : 0;
    cut->count = end > begin ? end - begin : 0;
    cut->first = cut->count > 0 ? (size_t)(first + (int64_t)begin * cut->step) : 0;
}

/* Narrow the cuts of a whole array by a --sel. Its coordinates are the centres of its cells. */
static enum hslab_status apply_sel(struct hslab_cut *cuts, const struct hslab_mesh *whole,
                                   const char *text, struct hslab_error *err)
{
    struct hslab_box span = hslab_mesh_domain(whole, 0);
    struct hslab_axis_choice choice;
    if (hslab_parse_sel(&span, &choice, whole, text, err))
        return HSLAB_FAILED;
    struct hslab_cut *cut = &cuts[choice.axis];
    if (cut->dropped)
        return hslab_fail(err, "--sel %s: that axis has been dropped", text);
    keep_between(cut, span.low[choice.axis], span.high[choice.axis]);
    if (choice.single && cut->count == 0)
        return hslab_fail(err, "--sel %s: no cell has its centre there; use --slice or --index",
                          text);
    cut->dropped = choice.single;
    return HSLAB_OK;
}

/* Give a shape the cuts that the view's --index and --sel options leave of its axes. */
static enum hslab_status find_cuts(struct hslab_array_shape *shape, const struct hslab_mesh *mesh,
                                   const struct hslab_array_set *arrays,
                                   const struct hslab_view *view, struct hslab_error *err)
{
    hslab_cuts_start(shape->cuts, shape->rank, shape->cells);
    struct hslab_mesh whole = *mesh;
    if (hslab_view_has(view, "sel") && hslab_array_start_mesh(&whole, arrays, shape, view, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < view->step_count; i++) {
        const struct hslab_step step = view->steps[i];
        enum hslab_status status = HSLAB_OK;
        if (strcmp(step.name, "index") == 0)
            status = hslab_cuts_narrow(shape->cuts, shape->rank, step.value, err);
        else if (strcmp(step.name, "sel") == 0)
            status = apply_sel(shape->cuts, &whole, step.value, err);
        if (status)
            return hslab_fail_within(err, "%s", mesh->name);
    }
    return HSLAB_OK;
}

/* Let the axes keep the letters by which --sel knows them, though earlier axes are dropped. */
static void keep_letters(struct hslab_mesh *mesh, const struct hslab_array_shape *shape)
{
    static const char *const letters[] = {"x", "y", "z"};
    size_t kept = 0;
    for (size_t axis = 0; axis < shape->rank && axis < 3; axis++) {
        if (shape->cuts[axis].dropped)
            continue;
        if (mesh->dimensions < shape->rank && !mesh->axis[kept].name)
            mesh->axis[kept].name = letters[axis];
        kept++;
    }
}

static enum hslab_status find_repeated_name(const struct hslab_array_set *arrays, bool *repeated,
                                            struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_name_index earlier = {0};
    *repeated = false;
    for (size_t i = 0; i < arrays->list.count && arrays->list.items[i]->path; i++) {
        const char *name = hslab_base_name(arrays->list.items[i]->path);
        if (hslab_name_index_find(&earlier, name) != HSLAB_NO_NAME)
            *repeated = true;
        if (hslab_name_index_add(&local, &earlier, name, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A field is named after its dataset: NAME, or FILE:NAME if with_file is true. */
static enum hslab_status add_field(struct hslab_mesh *mesh, const struct hslab_dataset *dataset,
                                   bool with_file, struct hslab_error *err)
{
    if (!dataset->path) /* a raw or .npy file, which has no names or attributes */
        return hslab_mesh_add_field(mesh, "value", dataset->type, dataset->meaning, err);

    const char *name = hslab_h5_unescape(mesh->pool, hslab_base_name(dataset->path), err);
    if (!name)
        return HSLAB_FAILED;
    if (with_file) {
        const char *file = hslab_base_name(dataset->file->name);
        if (HSLAB_FORMAT(mesh->pool, name, err, "%s:%s", file, name))
            return HSLAB_FAILED;
    }

    struct hslab_meaning meaning = dataset->meaning;
    meaning.role = HSLAB_NO_ROLE; /* a column of a table may be read as an array */
    return hslab_mesh_add_field(mesh, name, dataset->type, meaning, err);
}

/* Replace each dataset by one that is cut, unless cuts is NULL, and unpacked; add it as a field. */
static enum hslab_status add_fields(struct hslab_mesh *mesh, const struct hslab_array_set *arrays,
                                    const struct hslab_cut *cuts, struct hslab_error *err)
{
    struct hslab_cut stored_cuts[HSLAB_MAX_RANK];
    if (cuts) {
        for (size_t axis = 0; axis < arrays->list.items[0]->rank; axis++)
            stored_cuts[axis] = cuts[stored_axis(arrays, axis)];
    }

    bool with_file;
    if (find_repeated_name(arrays, &with_file, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < arrays->list.count; i++) {
        struct hslab_dataset **dataset = &arrays->list.items[i];
        if (cuts && hslab_dataset_cut(mesh->pool, dataset, stored_cuts, err))
            return HSLAB_FAILED;
        if (hslab_npy_widen_halves(mesh->pool, dataset, err) ||
            hslab_dataset_unpack(mesh->pool, dataset, HSLAB_GENERAL_HDF5, err) ||
            add_field(mesh, *dataset, with_file, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Double the shortest side of a block that can still grow, until it has at least so many cells. */
static void grow_block(const struct hslab_mesh *mesh, size_t *shape, size_t cells)
{
    for (;;) {
        size_t volume = 1;
        size_t *shortest = NULL;
        for (size_t axis = 0; axis < 3; axis++) {
            const size_t extent = (size_t)mesh->levels[0].cells[axis];
            volume = hslab_saturating_product(volume, hslab_min(shape[axis], extent));
            if (shape[axis] >= extent)
                continue;
            if (!shortest || shape[axis] <= *shortest)
                shortest = &shape[axis];
        }
        if (volume >= cells || !shortest)
            return;
        *shortest *= 2;
    }
}

/* Adjust the default shape. A block is a whole number of HDF5's chunks, so each is decoded once. */
static void fit_blocks(const struct hslab_mesh *mesh, const size_t *chunk, size_t *shape)
{
    if (chunk[0] != 0) {
        for (size_t axis = 0; axis < mesh->dimensions; axis++)
            shape[axis] = chunk[axis];
        grow_block(mesh, shape, FEWEST_DECODED_CELLS);
    }
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    const size_t cells = hslab_ceil_div(hslab_box_volume(&domain), MOST_SMALL_BLOCKS);
    grow_block(mesh, shape, hslab_min(cells, MOST_BLOCK_CELLS));
}

/* mesh->reader is the list of datasets, by field. Each covers the whole domain. */
static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    (void)block;
    (void)err;
    struct hslab_dataset **datasets = mesh->reader;
    storage->dataset = datasets[field];
    storage->box = hslab_mesh_domain(mesh, 0);
    return HSLAB_OK;
}

enum hslab_status hslab_array_cut_blocks(struct hslab_mesh *mesh, struct hslab_dataset **datasets,
                                         const struct hslab_view *view, struct hslab_error *err)
{
    mesh->locate = locate;
    mesh->reader = datasets;

    size_t block_shape[3];
    if (hslab_block_shape(mesh, view->block, block_shape, err))
        return HSLAB_FAILED;
    if (!view->block)
        fit_blocks(mesh, datasets[0]->chunk, block_shape);
    for (size_t axis = 0; axis < 3; axis++)
        mesh->tile[axis] = (int64_t)block_shape[axis];
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    return hslab_mesh_tile(mesh, 0, &domain, block_shape, err);
}

enum hslab_status hslab_arrays_as_mesh(struct hslab_mesh *mesh,
                                       const struct hslab_array_set *arrays,
                                       const struct hslab_view *view, struct hslab_error *err)
{
    const struct hslab_dataset *first = arrays->list.items[0];
    for (size_t i = 0; i < arrays->list.count; i++)
        if (check_array(arrays->list.items[i], first, err))
            return HSLAB_FAILED;

    struct hslab_array_shape shape = {.rank = first->rank};
    for (size_t axis = 0; axis < shape.rank; axis++)
        shape.cells[axis] = first->shape[stored_axis(arrays, axis)];
    if (find_cuts(&shape, mesh, arrays, view, err) ||
        hslab_array_start_mesh(mesh, arrays, &shape, view, err))
        return HSLAB_FAILED;
    const bool has_sel = hslab_view_has(view, "sel");
    if (has_sel)
        keep_letters(mesh, &shape);

    const struct hslab_cut *cuts = has_sel || hslab_view_has(view, "index") ? shape.cuts : NULL;
    if (add_fields(mesh, arrays, cuts, err) ||
        hslab_mesh_read_placements(mesh, cuts, shape.rank, err))
        return HSLAB_FAILED;
    return hslab_array_cut_blocks(mesh, arrays->list.items, view, err);
}
