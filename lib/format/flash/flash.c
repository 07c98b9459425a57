/*
 * FLASH's plotfiles and checkpoints, from FLASH 3 on. Each is one HDF5 file, in which a field is a
 * dataset shaped (blocks, nzb, nyb, nxb). Parents are stored too, but their values may be out of
 * date, so they are averaged from the leaves. particles.c reads the particles.
 */
#include "format/flash/tree.h"

#define NAME_LENGTH 4 /* of a field; a shorter name may keep its blanks in the dataset's name */

/* mesh->reader is the list of the fields' datasets. */
static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    (void)err;
    struct hslab_dataset **datasets = mesh->reader;
    const struct hslab_box *box = &mesh->blocks[block].box;
    *storage = (struct hslab_storage){
        .dataset = datasets[field],
        .box = *box,
        .flat = true,
        .offset = block * hslab_box_volume(box),
    };
    return HSLAB_OK;
}

static enum hslab_status open_field(struct hslab_pool *pool, struct hslab_dataset **dataset,
                                    struct hslab_file *file, const char *name,
                                    struct hslab_error *err)
{
    hid_t id;
    const char *path;
    if (hslab_file_hdf5(file, &id, err) ||
        HSLAB_FORMAT(pool, path, err, "/%-*s", NAME_LENGTH, name))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, path) != H5I_DATASET && HSLAB_FORMAT(pool, path, err, "/%s", name))
        return HSLAB_FAILED;
    return hslab_dataset_open(pool, dataset, file, path, err);
}

static enum hslab_status check_field(const struct hslab_mesh *mesh,
                                     const struct hslab_dataset *dataset, size_t blocks,
                                     struct hslab_error *err)
{
    if (dataset->unreadable || dataset->type.kind != HSLAB_FLOAT || dataset->rank != 4 ||
        dataset->shape[0] != blocks)
        return hslab_fail(err, "%s:%s: unexpected type or shape", mesh->name, dataset->path);
    for (size_t axis = 0; axis < 3; axis++) {
        if (dataset->shape[3 - axis] != hslab_box_extent(&mesh->blocks[0].box, axis))
            return hslab_fail(err,
                              "%s:%s: its blocks are not nxb by nyb by nzb; hslab does not read "
                              "FLASH outputs with guard cells",
                              mesh->name, dataset->path);
    }
    return HSLAB_OK;
}

static enum hslab_status add_fields(struct hslab_mesh *mesh, struct hslab_file *file, size_t blocks,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names names = {0};
    if (hslab_flash_read_names(&local, &names, file, HSLAB_FLASH_FIELD_NAMES, err))
        return HSLAB_FAILED;
    struct hslab_dataset **datasets = hslab_alloc(mesh->pool, names.count, sizeof(void *), err);
    if (!datasets)
        return HSLAB_FAILED;
    mesh->reader = datasets;
    mesh->locate = locate;

    const struct hslab_meaning unknown = {0};
    for (size_t f = 0; f < names.count; f++) {
        if (open_field(mesh->pool, &datasets[f], file, names.items[f], err) ||
            check_field(mesh, datasets[f], blocks, err) ||
            hslab_mesh_add_field(mesh, names.items[f], datasets[f]->type, unknown, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Refuse the outputs whose values are not at the centres of even cells. */
static enum hslab_status check_cells(const struct hslab_mesh *mesh, size_t dimensions,
                                     struct hslab_error *err)
{
    static const struct {
        const char *parameter;
        size_t axis;
    } flags[] = {{"corners", 0}, {"x_stretch", 0}, {"y_stretch", 1}, {"z_stretch", 2}};
    for (size_t i = 0; i < HSLAB_LENGTH(flags); i++) {
        const double value = hslab_flash_number(&mesh->facts, flags[i].parameter);
        if (flags[i].axis < dimensions && fabs(value) > 0)
            return hslab_fail(err, "%s: is a FLASH output with %s set, which hslab does not read",
                              mesh->name, flags[i].parameter);
    }
    return HSLAB_OK;
}

static enum hslab_status count_particles(struct hslab_mesh *mesh, struct hslab_file *file,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, HSLAB_FLASH_PARTICLES) != H5I_DATASET)
        return HSLAB_OK;
    struct hslab_dataset *dataset;
    if (hslab_dataset_open(&local, &dataset, file, HSLAB_FLASH_PARTICLES, err))
        return HSLAB_FAILED;
    mesh->particles = dataset->shape[0];
    return HSLAB_OK;
}

static enum hslab_status open_flash(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                    struct hslab_error *err)
{
    struct hslab_file *file = manifest->sources[0].file;
    struct hslab_flash_run run;
    if (hslab_sources_single(manifest, err) ||
        hslab_flash_read_run(mesh->pool, &run, &mesh->facts, file, err) ||
        check_cells(mesh, run.dimensions, err))
        return HSLAB_FAILED;

    size_t blocks;
    if (hslab_flash_read_tree(mesh, &blocks, &run, file, err))
        return HSLAB_FAILED;
    const double finest = (double)(mesh->level_count - 1);
    return hslab_add_constant(mesh->pool, &mesh->facts, "finest_level", finest, err) ||
           add_fields(mesh, file, blocks, err) || count_particles(mesh, file, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return !evidence->path && hslab_flash_has_mesh(evidence) ? HSLAB_MATCH_SIGNATURE
                                                             : HSLAB_NO_MATCH;
}

const struct hslab_format hslab_flash_format = {
    .name = "flash",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_flash,
};
