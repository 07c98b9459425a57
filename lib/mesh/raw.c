/* Raw binary files, described by --dtype and --shape. */
#include "mesh/readers.h"
#include "mesh/view.h"

static bool recognises(const struct hslab_evidence *evidence)
{
    return evidence->view->dtype && evidence->id < 0;
}

static enum hslab_status open_raw(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                  struct hslab_error *err)
{
    const struct hslab_view *view = &manifest->view;
    struct hslab_file *file = manifest->sources[0].file;
    struct hslab_dataset **datasets = hslab_alloc(mesh->pool, 1, sizeof(void *), err), *d;
    if (!datasets || HSLAB_NEW(mesh->pool, d, 1, err))
        return HSLAB_FAILED;
    *d = (struct hslab_dataset){
        .file = file, .mapped = file->data, .rank = 1, .id = H5I_INVALID_HID};
    if (hslab_sources_single(manifest, err) ||
        hslab_type_parse(view->dtype ? view->dtype : "", &d->type, &d->swapped, err))
        return HSLAB_FAILED;
    d->shape[0] = file->size / d->type.size;
    if (view->shape && hslab_parse_shape("--shape", view->shape, d->shape, &d->rank, err))
        return HSLAB_FAILED;
    const size_t bytes = hslab_times(hslab_dataset_size(d, 0), d->type.size);
    if (view->shape && bytes != file->size)
        return hslab_fail(err, "%s: has %zu bytes, but --shape %s of %s needs %zu", file->name,
                          file->size, view->shape, view->dtype, bytes);
    if (bytes != file->size)
        return hslab_fail(err, "%s: has %zu bytes, which is no multiple of the %zu of %s",
                          file->name, file->size, d->type.size, view->dtype);
    datasets[0] = d;
    return hslab_mesh_from_arrays(mesh, datasets, 1, view->block, err);
}

const struct hslab_mesh_reader hslab_raw_reader = {{"raw", recognises}, open_raw};
