/* Arrays as meshes of one level, and the reader of those in HDF5 datasets. */
#include "mesh/readers.h"
#include "mesh/view.h"

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    (void)block, (void)err;
    storage->dataset = ((struct hslab_dataset **)mesh->reader)[field];
    storage->box = hslab_mesh_domain(mesh, 0);
    return HSLAB_OK;
}

static enum hslab_status add_array(struct hslab_mesh *mesh, const struct hslab_dataset *d,
                                   const struct hslab_dataset *first, struct hslab_error *err)
{
    if (!d->path)
        return hslab_mesh_add_field(mesh, "value", d->type, (struct hslab_origin){0}, err);
    if (d->unreadable || d->type.class == HSLAB_STRING)
        return hslab_fail(err, "%s:%s %s", d->file->name, d->path,
                          d->unreadable ? d->unreadable : "holds text, not numbers");
    if (d->rank != first->rank || memcmp(d->shape, first->shape, d->rank * sizeof *d->shape) != 0)
        return hslab_fail(err, "%s:%s differs in shape from %s:%s", d->file->name, d->path,
                          first->file->name, first->path);
    const char *name = hslab_h5_unescape(mesh->pool, hslab_base_name(d->path), err);
    return !name ||
           hslab_mesh_add_field(mesh, name, d->type, (struct hslab_origin){d->file, d->path}, err);
}

enum hslab_status hslab_mesh_from_arrays(struct hslab_mesh *mesh, struct hslab_dataset **datasets,
                                         size_t count, const char *block, struct hslab_error *err)
{
    size_t shape[3];
    for (size_t i = 0; i < count; i++)
        if (add_array(mesh, datasets[i], datasets[0], err))
            return HSLAB_FAILED;
    if (hslab_mesh_start(mesh, datasets[0]->rank, datasets[0]->shape, false, err) ||
        hslab_block_shape(mesh, block, shape, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < 3; axis++)
        mesh->tile[axis] = (int64_t)shape[axis];
    mesh->locate = locate;
    mesh->reader = datasets;
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    return hslab_mesh_tile(mesh, 0, &domain, shape, err);
}

enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh, struct hslab_file *file,
                                           struct hslab_error *err)
{
    const size_t n = mesh->dimensions;
    double periodic[3];
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_numbers(id, "/", "domain_left", mesh->left, n) != n ||
        hslab_h5_numbers(id, "/", "domain_right", mesh->right, n) != n ||
        hslab_h5_numbers(id, "/", "periodic", periodic, n) != n)
        return hslab_fail(err, "%s: the attributes of its domain are damaged", file->name);
    for (size_t axis = 0; axis < n; axis++)
        mesh->periodic[axis] = periodic[axis] != 0;
    return HSLAB_OK;
}

static bool recognises(const struct hslab_evidence *evidence)
{
    return evidence->object == H5I_DATASET || !strcmp(evidence->written, "array");
}

struct arrays {
    struct hslab_dataset **items;
    size_t count;
};

/* Open the dataset that a source names or, in a file of hslab's, all of them. */
static enum hslab_status add_source(struct hslab_pool *pool, struct arrays *arrays,
                                    const struct hslab_source *source, struct hslab_error *err)
{
    struct hslab_names paths = {(const char **)&source->path, 1};
    hid_t id;
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;
    const bool whole = !source->path || !strcmp(source->path, "/");
    if (whole && hslab_h5_members(pool, &paths, id, "/", source->name, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = whole ? hslab_h5_join(pool, "/", paths.items[i], err) : source->path;
        if (!path ||
            HSLAB_GOT(arrays->items =
                          hslab_grow(pool, arrays->items, arrays->count, sizeof(void *), err)) ||
            hslab_dataset_open(pool, &arrays->items[arrays->count++], source->file, path, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_arrays(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    struct hslab_file *first = manifest->sources[0].file;
    struct arrays arrays = {0};
    struct hslab_manifest inside;
    for (size_t i = 0; i < manifest->source_count; i++)
        if (add_source(mesh->pool, &arrays, &manifest->sources[i], err))
            return HSLAB_FAILED;
    if (!arrays.count)
        return hslab_fail(err, "%s: holds no array", mesh->name);
    return hslab_mesh_from_arrays(mesh, arrays.items, arrays.count, manifest->view.block, err) ||
           hslab_manifest_inside(mesh->pool, &inside, first, err) ||
           (inside.format && !strcmp(inside.format, "array") &&
            hslab_mesh_read_geometry(mesh, first, err));
}

const struct hslab_mesh_reader hslab_array_reader = {{"array", recognises}, open_arrays};
