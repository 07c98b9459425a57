/* Arrays as meshes of one level: in HDF5 and NetCDF-4 datasets, in .npy files, and raw. */
#include "format/array/binary.h"
#include "format/cf.h"
#include "format/format.h"
#include "format/native/mesh_write.h"
#include "io/cut.h"
#include "mesh/view.h"
#include "table/region.h"

#define FEWEST_DECODED ((size_t)1 << 17) /* cells in a block that is made of HDF5's chunks */

struct arrays {
    struct hslab_dataset **items; /* by field */
    size_t count;
    bool fortran;                 /* the datasets' axes are the array's in reverse */
    struct hslab_file *described; /* a file of hslab's, which records its domain, or NULL */
};

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    (void)block, (void)err;
    storage->dataset = ((struct hslab_dataset **)mesh->reader)[field];
    storage->box = hslab_mesh_domain(mesh, 0);
    return HSLAB_OK;
}

static bool same_shape(const struct hslab_dataset *a, const struct hslab_dataset *b)
{
    return a->rank == b->rank && !memcmp(a->shape, b->shape, a->rank * sizeof *a->shape);
}

static enum hslab_status check_array(const struct hslab_dataset *d,
                                     const struct hslab_dataset *first, struct hslab_error *err)
{
    if (d->unreadable || d->type.kind == HSLAB_STRING || !d->rank)
        return hslab_fail(err, "%s:%s %s", d->file->name, d->path,
                          d->unreadable ? d->unreadable
                          : d->rank     ? "holds text, not numbers"
                                        : "is a scalar, not an array");
    if (!same_shape(d, first))
        return hslab_fail(err, "%s:%s differs in shape from %s:%s", d->file->name, d->path,
                          first->file->name, first->path);
    return HSLAB_OK;
}

static enum hslab_status add_field(struct hslab_mesh *mesh, struct hslab_dataset **dataset,
                                   const struct hslab_cut *cuts, bool qualified,
                                   struct hslab_error *err)
{
    if ((cuts && hslab_dataset_cut(mesh->pool, dataset, cuts, err)) ||
        hslab_dataset_unpack(mesh->pool, dataset, err))
        return HSLAB_FAILED;
    const struct hslab_dataset *d = *dataset;
    if (!d->path)
        return hslab_mesh_add_field(mesh, "value", d->type, (struct hslab_origin){0}, err);
    const char *name = hslab_h5_unescape(mesh->pool, hslab_base_name(d->path), err);
    return !name ||
           (qualified &&
            HSLAB_FORMAT(mesh->pool, name, err, "%s:%s", hslab_base_name(d->file->name), name)) ||
           hslab_mesh_add_field(mesh, name, d->type,
                                (struct hslab_origin){d->file, d->path, d->masked}, err);
}

/* Start the mesh as what cuts take of an array, with its cells where they are in the whole. */
static enum hslab_status start_part(struct hslab_mesh *mesh, const struct hslab_mesh *whole,
                                    const struct hslab_cut *cuts, size_t rank, bool fortran,
                                    struct hslab_error *err)
{
    size_t shape[HSLAB_MAX_RANK] = {1}, kept[HSLAB_MAX_RANK] = {0}, count = 0;
    for (size_t axis = 0; axis < rank; axis++)
        if (!cuts[axis].dropped) {
            kept[count] = axis;
            shape[count++] = cuts[axis].count;
        }
    if (count > 3)
        return hslab_fail(err,
                          "%s: has %zu dimensions, but a mesh has 1 to 3; drop some with --index",
                          mesh->name, count);
    if (hslab_mesh_start(mesh, hslab_max(count, 1), shape, fortran, err))
        return HSLAB_FAILED;
    memcpy(mesh->units, whole->units, sizeof mesh->units);
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const size_t from = kept[axis];
        const struct hslab_cut *cut = &cuts[from];
        const bool known = from < whole->dimensions;
        const bool all = known && cut->count == (size_t)whole->levels[0].cells[from];
        const double width = known && cut->count ? hslab_mesh_width(whole, 0, from) : 1;
        const double step = fabs((double)cut->step), n = (double)hslab_max(cut->count, 1);
        const double low =
            (double)cut->first - (cut->step < 0 ? (n - 1) * step : 0) + (1 - step) / 2;
        const double left = known ? whole->left[from] : 0;
        mesh->left[axis] = left + low * width;
        mesh->right[axis] = all ? whole->right[from] : left + (low + n * step) * width;
        mesh->periodic[axis] = all && whole->periodic[from];
        mesh->labels[axis] = (char)(known ? whole->labels[from] : 0);
    }
    return HSLAB_OK;
}

/* --domain and --periodic describe the whole array if they can, and otherwise the part. */
static enum hslab_status start_mesh(struct hslab_mesh *mesh, const struct arrays *arrays,
                                    struct hslab_cut *cuts, const struct hslab_view *view,
                                    struct hslab_error *err)
{
    const struct hslab_dataset *d = arrays->items[0];
    const bool early =
        d->rank <= 3 && (!view->domain || hslab_count_items(view->domain) == d->rank);
    struct hslab_mesh whole = {mesh->pool, mesh->name};
    size_t shape[HSLAB_MAX_RANK] = {0};
    for (size_t axis = 0; axis < d->rank; axis++)
        shape[axis] = d->shape[arrays->fortran ? d->rank - 1 - axis : axis];
    hslab_cuts_start(cuts, d->rank, shape);
    for (size_t i = 0; i < view->step_count; i++)
        if (!strcmp(view->steps[i].name, "index") &&
            hslab_cuts_narrow(cuts, d->rank, view->steps[i].value, err))
            return hslab_fail_within(err, "%s", mesh->name);
    return (d->rank <= 3 && hslab_mesh_start(&whole, d->rank, shape, false, err)) ||
           (arrays->described && hslab_mesh_read_geometry(&whole, arrays->described, err)) ||
           (early && hslab_mesh_apply_view(&whole, view, err)) ||
           start_part(mesh, &whole, cuts, d->rank, arrays->fortran, err) ||
           (!early && hslab_mesh_apply_view(mesh, view, err));
}

/* Blocks of whole chunks decode each chunk once. */
static void fit_chunks(const struct hslab_mesh *mesh, const size_t *chunk, size_t *shape)
{
    const size_t *cells = (const size_t *)mesh->levels[0].cells;
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        shape[axis] = chunk[axis];
    while (hslab_saturating_product(hslab_saturating_product(shape[0], shape[1]), shape[2]) <
           FEWEST_DECODED) {
        size_t *shortest = NULL;
        for (size_t axis = 0; axis < 3; axis++)
            if (shape[axis] < cells[axis] && (!shortest || shape[axis] <= *shortest))
                shortest = &shape[axis];
        if (!shortest)
            return;
        *shortest *= 2;
    }
}

static enum hslab_status build(struct hslab_mesh *mesh, const struct arrays *arrays,
                               const struct hslab_view *view, struct hslab_error *err)
{
    struct hslab_cut cuts[HSLAB_MAX_RANK], stored[HSLAB_MAX_RANK];
    const size_t rank = arrays->items[0]->rank;
    size_t shape[3];
    bool qualified = false; /* names need their files' */
    for (size_t i = 0; i < arrays->count; i++) {
        if (check_array(arrays->items[i], arrays->items[0], err))
            return HSLAB_FAILED;
        for (size_t j = 0; j < i; j++)
            qualified |= !strcmp(hslab_base_name(arrays->items[i]->path),
                                 hslab_base_name(arrays->items[j]->path));
    }
    if (start_mesh(mesh, arrays, cuts, view, err) ||
        hslab_block_shape(mesh, view->block, shape, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < rank; axis++)
        stored[axis] = cuts[arrays->fortran ? rank - 1 - axis : axis];
    for (size_t i = 0; i < arrays->count; i++)
        if (add_field(mesh, &arrays->items[i], hslab_view_has(view, "index") ? stored : NULL,
                      qualified, err))
            return HSLAB_FAILED;
    if (!view->block && arrays->items[0]->chunk[0])
        fit_chunks(mesh, arrays->items[0]->chunk, shape);
    for (size_t axis = 0; axis < 3; axis++)
        mesh->tile[axis] = (int64_t)shape[axis];
    mesh->locate = locate;
    mesh->reader = arrays->items;
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    return hslab_mesh_tile(mesh, 0, &domain, shape, err);
}

static struct hslab_dataset **one_more(struct hslab_pool *pool, struct arrays *arrays,
                                       struct hslab_error *err)
{
    arrays->items = hslab_grow(pool, arrays->items, arrays->count, sizeof(void *), err);
    return arrays->items ? &arrays->items[arrays->count++] : NULL;
}

static enum hslab_status open_binary(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    struct arrays arrays = {0};
    struct hslab_dataset **dataset = one_more(mesh->pool, &arrays, err);
    return !dataset || hslab_sources_single(manifest, err) ||
           hslab_binary_open(mesh->pool, dataset, &arrays.fortran, manifest->sources[0].file,
                             &manifest->view, 0, err) ||
           build(mesh, &arrays, &manifest->view, err);
}

static enum hslab_match recognise_raw(const struct hslab_evidence *evidence)
{
    const struct hslab_view *view = evidence->view;
    if (!hslab_view_option(view, hslab_dtype_option.name) || !hslab_is_binary_array(evidence))
        return HSLAB_NO_MATCH;
    if (hslab_view_option(view, "columns"))
        return HSLAB_NO_MATCH; /* the user asks for a table; see matrix.c */
    return HSLAB_MATCH_REQUESTED;
}

static enum hslab_match recognise_npy(const struct hslab_evidence *evidence)
{
    return hslab_is_binary_array(evidence) ? HSLAB_MATCH_SIGNATURE : HSLAB_NO_MATCH;
}

static const struct hslab_format_option *const raw_options[] = {
    &hslab_dtype_option, &hslab_shape_option, &hslab_offset_option, &hslab_order_option, NULL};

const struct hslab_format hslab_raw_format = {
    .name = "raw",
    .kind = HSLAB_MESH,
    .recognise = recognise_raw,
    .open_mesh = open_binary,
    .options = raw_options,
};

const struct hslab_format hslab_npy_format = {
    .name = "npy",
    .kind = HSLAB_MESH,
    .recognise = recognise_npy,
    .open_mesh = open_binary,
};

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (strcmp(evidence->written, "array") == 0)
        return HSLAB_MATCH_WRITTEN;
    if (evidence->object == H5I_DATASET)
        return HSLAB_MATCH_GENERIC;
    const bool is_netcdf = evidence->id >= 0 && H5Aexists(evidence->id, "_NCProperties") > 0;
    return is_netcdf && !evidence->path ? HSLAB_MATCH_SIGNATURE : HSLAB_NO_MATCH;
}

/* Of the variables from first on, keep those shaped as the largest, which is not an axis's. */
static void keep_largest(struct arrays *arrays, size_t first)
{
    const struct hslab_dataset *largest = NULL;
    size_t count = first;
    for (size_t i = first; i < arrays->count; i++) {
        const struct hslab_dataset *d = arrays->items[i];
        if (!largest || hslab_dataset_size(d, 0) > hslab_dataset_size(largest, 0) ||
            (hslab_dataset_size(d, 0) == hslab_dataset_size(largest, 0) && d->rank > largest->rank))
            largest = d;
    }
    for (size_t i = first; i < arrays->count; i++)
        if (same_shape(arrays->items[i], largest))
            arrays->items[count++] = arrays->items[i];
    arrays->count = count;
}

static enum hslab_status add_root(struct hslab_pool *pool, struct arrays *arrays,
                                  struct hslab_file *file, struct hslab_error *err)
{
    const size_t first = arrays->count;
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(pool, &members, id, "/", file->name, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < members.count; i++) {
        const char *path = hslab_h5_join(pool, "/", members.items[i], err), *note;
        struct hslab_dataset **d;
        if (!path || hslab_file_hdf5(file, &id, err) ||
            hslab_h5_text(pool, &note, id, path, "NAME", file->name, err))
            return HSLAB_FAILED;
        if (hslab_h5_object_type(id, path) == H5I_GROUP ||
            (note && hslab_starts_with(note, "This is a netCDF dimension")))
            continue;
        if (!(d = one_more(pool, arrays, err)) || hslab_dataset_open(pool, d, file, path, err))
            return HSLAB_FAILED;
        arrays->count -= (*d)->unreadable || (*d)->type.kind == HSLAB_STRING || !(*d)->rank;
    }
    keep_largest(arrays, first);
    return HSLAB_OK;
}

static enum hslab_status open_arrays(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    struct arrays arrays = {0};
    struct hslab_manifest inside;
    for (const struct hslab_source *s = manifest->sources;
         s < manifest->sources + manifest->source_count; s++) {
        struct hslab_dataset **d;
        if (s->path ? !(d = one_more(mesh->pool, &arrays, err)) ||
                          hslab_dataset_open(mesh->pool, d, s->file, s->path, err)
                    : add_root(mesh->pool, &arrays, s->file, err))
            return HSLAB_FAILED;
    }
    if (!arrays.count)
        return hslab_fail(err, "%s: holds no array; name one as FILE:/DATASET", mesh->name);
    if (hslab_manifest_embedded(mesh->pool, &inside, manifest->sources[0].file, err))
        return HSLAB_FAILED;
    if (inside.format && !strcmp(inside.format, "array"))
        arrays.described = manifest->sources[0].file;
    return build(mesh, &arrays, &manifest->view, err);
}

const struct hslab_format hslab_array_format = {
    .name = "array",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_arrays,
};
