/* The formats raw and npy: a file that holds one array, read as a mesh with one field. */
#include "format/array/array.h"
#include "format/array/binary.h"
#include "format/array/npy.h"
#include "format/format.h"

static enum hslab_status open_binary(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    if (hslab_sources_single(manifest, err))
        return HSLAB_FAILED;

    struct hslab_array_set arrays = {0};
    struct hslab_dataset *dataset;
    if (hslab_binary_open(mesh->pool, &dataset, &arrays.fortran_order, manifest->sources[0].file,
                          &manifest->view, 0, err))
        return HSLAB_FAILED;
    return hslab_dataset_list_add(mesh->pool, &arrays.list, dataset, err) ||
           hslab_arrays_as_mesh(mesh, &arrays, &manifest->view, err);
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
    if (!hslab_is_binary_array(evidence) || hslab_npy_holds_records(evidence->file))
        return HSLAB_NO_MATCH;
    return HSLAB_MATCH_SIGNATURE;
}

static const struct hslab_format_option *const raw_options[] = {
    &hslab_dtype_option, &hslab_shape_option, &hslab_offset_option, &hslab_order_option, NULL};

const struct hslab_format hslab_raw_format = {
    .name = "raw",
    .kind = HSLAB_MESH,
    .recognise = recognise_raw,
    .open_mesh = open_binary,
    .has_axes = true,
    .options = raw_options,
};

const struct hslab_format hslab_npy_format = {
    .name = "npy",
    .kind = HSLAB_MESH,
    .recognise = recognise_npy,
    .open_mesh = open_binary,
    .has_axes = true,
};
