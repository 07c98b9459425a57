/*
 * The format array: datasets of HDF5 and NetCDF files. An operand names one dataset as
 * FILE:/DATASET, or names a file and stands for its largest arrays. Those with named axes are
 * opened by format/join. This file reads the others, as a mesh with a field for each.
 */
#include "format/array/array.h"
#include "format/format.h"
#include "format/native/facts_io.h"
#include "format/netcdf/classic_header.h"
#include "format/netcdf/hdf5.h"
#include "table/schema/merge_facts.h"

#define FORMAT_NAME "array"

static enum hslab_status add_named(struct hslab_pool *pool, struct hslab_array_set *arrays,
                                   const struct hslab_source *source, struct hslab_error *err)
{
    struct hslab_dataset *dataset;
    if (hslab_dataset_open_meaningful(pool, &dataset, source->file, source->path, err))
        return HSLAB_FAILED;
    return hslab_dataset_list_add(pool, &arrays->list, dataset, err);
}

/* Add the object at path if it is an array of numbers, and otherwise do nothing. */
static enum hslab_status add_if_array(struct hslab_pool *pool, struct hslab_array_set *arrays,
                                      struct hslab_file *file, const char *path,
                                      struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) == H5I_GROUP || hslab_is_scale(id, path))
        return HSLAB_OK;

    struct hslab_dataset *dataset;
    if (hslab_dataset_open_meaningful(pool, &dataset, file, path, err))
        return HSLAB_FAILED;
    if (dataset->unreadable || dataset->type.kind == HSLAB_STRING || dataset->rank == 0)
        return HSLAB_OK;
    return hslab_dataset_list_add(pool, &arrays->list, dataset, err);
}

/* Whether a has more values than b, or as many in more axes. */
static bool is_larger(const struct hslab_dataset *a, const struct hslab_dataset *b)
{
    const size_t a_size = hslab_dataset_size(a, 0);
    const size_t b_size = hslab_dataset_size(b, 0);
    if (a_size != b_size)
        return a_size > b_size;
    return a->rank > b->rank;
}

/*
 * Of the datasets from first on, keep only those with the shape of the largest. This leaves out
 * the coordinates of axes, and the like.
 */
static void keep_largest(struct hslab_array_set *arrays, size_t first)
{
    if (first == arrays->list.count)
        return;
    const struct hslab_dataset *largest = arrays->list.items[first];
    for (size_t i = first + 1; i < arrays->list.count; i++)
        if (is_larger(arrays->list.items[i], largest))
            largest = arrays->list.items[i];

    size_t kept = first;
    for (size_t i = first; i < arrays->list.count; i++)
        if (hslab_arrays_have_same_shape(arrays->list.items[i], largest))
            arrays->list.items[kept++] = arrays->list.items[i];
    arrays->list.count = kept;
}

/* Add the largest arrays in a file's root group. */
static enum hslab_status add_largest(struct hslab_pool *pool, struct hslab_array_set *arrays,
                                     struct hslab_file *file, struct hslab_error *err)
{
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(pool, &members, id, "/", file->name, err))
        return HSLAB_FAILED;

    const size_t first = arrays->list.count;
    for (size_t i = 0; i < members.count; i++) {
        const char *path = hslab_h5_join(pool, "/", members.items[i], err);
        if (!path)
            return HSLAB_FAILED;
        if (add_if_array(pool, arrays, file, path, err))
            return HSLAB_FAILED;
    }
    keep_largest(arrays, first);
    return HSLAB_OK;
}

/* Merge the facts of the operands. Those of a named dataset are the facts of its group. */
static enum hslab_status read_facts(struct hslab_mesh *mesh, const struct hslab_manifest *manifest,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = manifest->source_count;
    struct hslab_facts *facts;
    struct hslab_named_facts *operands;
    if (HSLAB_NEW(&local, facts, count, err) || HSLAB_NEW(&local, operands, count, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < count; i++) {
        const struct hslab_source *source = &manifest->sources[i];
        if (hslab_read_group_facts(mesh->pool, &facts[i], source->file, source->path, err))
            return HSLAB_FAILED;
        operands[i] = (struct hslab_named_facts){.name = source->name, .facts = &facts[i]};
    }
    return hslab_facts_merge(mesh->pool, &mesh->facts, operands, count, err);
}

/* hslab records the domain in the files that it writes as arrays. */
static enum hslab_status list_geometry_files(struct hslab_pool *pool,
                                             struct hslab_array_set *arrays,
                                             const struct hslab_manifest *manifest,
                                             struct hslab_error *err)
{
    arrays->geometry_files = hslab_alloc(pool, manifest->source_count, sizeof(void *), err);
    if (!arrays->geometry_files)
        return HSLAB_FAILED;
    for (size_t i = 0; i < manifest->source_count; i++) {
        struct hslab_file *file = manifest->sources[i].file;
        struct hslab_manifest embedded;
        if (hslab_manifest_embedded(pool, &embedded, file, err))
            return HSLAB_FAILED;
        if (embedded.format && strcmp(embedded.format, FORMAT_NAME) == 0)
            arrays->geometry_files[arrays->geometry_file_count++] = file;
    }
    return HSLAB_OK;
}

static enum hslab_status open_arrays(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    struct hslab_array_set arrays = {0};
    for (size_t i = 0; i < manifest->source_count; i++) {
        const struct hslab_source *source = &manifest->sources[i];
        enum hslab_status status;
        if (source->path)
            status = add_named(mesh->pool, &arrays, source, err);
        else
            status = add_largest(mesh->pool, &arrays, source->file, err);
        if (status)
            return HSLAB_FAILED;
    }
    if (arrays.list.count == 0)
        return hslab_fail(err, "%s: holds no array; name one as FILE:/DATASET", mesh->name);

    if (list_geometry_files(mesh->pool, &arrays, manifest, err) || read_facts(mesh, manifest, err))
        return HSLAB_FAILED;
    return hslab_arrays_as_mesh(mesh, &arrays, &manifest->view, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (strcmp(evidence->written, FORMAT_NAME) == 0)
        return HSLAB_MATCH_WRITTEN;
    if (hslab_is_classic_netcdf(evidence->file))
        return HSLAB_MATCH_SIGNATURE;
    if (evidence->object == H5I_DATASET)
        return HSLAB_MATCH_GENERIC;
    if (evidence->object != H5I_GROUP || !hslab_is_netcdf4(evidence->id))
        return HSLAB_NO_MATCH;
    const bool is_table = evidence->path && !hslab_group_has_arrays(evidence->id, evidence->path);
    return is_table ? HSLAB_NO_MATCH : HSLAB_MATCH_SIGNATURE;
}

const struct hslab_format hslab_array_format = {
    .name = FORMAT_NAME,
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_arrays,
    .has_axes = true,
};
