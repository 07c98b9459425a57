/* The fields of an Enzo output. */
#include <unistd.h>

#include "format/enzo/files.h"
#include "format/format.h"

struct reader {
    struct hslab_enzo enzo;
    struct hslab_dataset **datasets; /* by field, then block, once needed */
};

/*
 * Whether a dataset has a block's shape, with its ghost zones or without, and the cells it covers.
 */
static bool fits(const struct hslab_enzo *enzo, size_t block, const struct hslab_dataset *dataset,
                 struct hslab_box *box)
{
    const struct hslab_mesh *mesh = enzo->mesh;
    const size_t *zones = enzo->index.grids[block].ghost_zones;
    bool fitting = dataset->rank == mesh->dimensions && !dataset->unreadable &&
                   dataset->type.kind != HSLAB_STRING;
    *box = mesh->blocks[block].box;
    for (size_t axis = 0; fitting && axis < mesh->dimensions; axis++) {
        const size_t stored = dataset->shape[mesh->dimensions - 1 - axis];
        if (stored != hslab_box_extent(box, axis)) {
            box->low[axis] -= (int64_t)zones[axis];
            box->high[axis] += (int64_t)zones[axis];
        }
        fitting = stored == hslab_box_extent(box, axis);
    }
    return fitting;
}

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    struct hslab_dataset **known = &reader->datasets[field * mesh->block_count + block];
    struct hslab_dataset *dataset = *known;
    if (!dataset &&
        hslab_enzo_dataset(&reader->enzo, block, mesh->fields[field].name, &dataset, err))
        return HSLAB_FAILED;
    storage->dataset = *known = dataset;
    if (!fits(&reader->enzo, block, dataset, &storage->box) ||
        !hslab_same_type(dataset->type, mesh->fields[field].type))
        return hslab_fail(
            err, "%s:%s: its shape or type is not what the hierarchy and other grids imply",
            dataset->file->name, dataset->path);
    return HSLAB_OK;
}

/* The fields are a grid's datasets of its own shape. */
static enum hslab_status list_fields(struct hslab_enzo *enzo, size_t block, struct hslab_error *err)
{
    struct hslab_mesh *mesh = enzo->mesh;
    struct hslab_names names;
    if (hslab_enzo_members(enzo, block, &names, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < names.count; i++) {
        struct hslab_dataset *d;
        struct hslab_box box;
        if (hslab_enzo_names_particles(names.items[i]))
            continue;
        if (hslab_enzo_dataset(enzo, block, names.items[i], &d, err))
            return HSLAB_FAILED;
        const struct hslab_origin origin = {hslab_file_is_hdf5(d->file) ? d->file : NULL, d->path};
        if (fits(enzo, block, d, &box) &&
            hslab_mesh_add_field(mesh, names.items[i], d->type, origin, err))
            return HSLAB_FAILED;
    }
    return mesh->field_count ? HSLAB_OK
                             : hslab_fail(err, "%s: has no field of the shape of grid %zu",
                                          mesh->blocks[block].file, block + 1);
}

/*
 * With no data file to look in, as when only the index was copied, the parameters name the fields.
 */
static enum hslab_status find_fields(struct hslab_enzo *enzo, struct hslab_error *err)
{
    struct hslab_mesh *mesh = enzo->mesh;
    const struct hslab_names *labels = &enzo->index.labels;
    for (size_t b = 0; enzo->index.has_fields && b < mesh->block_count; b++)
        if (enzo->files[b] && (!access(mesh->blocks[b].file, F_OK) || !labels->count))
            return list_fields(enzo, b, err);
    for (size_t i = 0; enzo->index.has_fields && i < labels->count; i++)
        if (hslab_mesh_add_field(mesh, labels->items[i], HSLAB_F64, (struct hslab_origin){0}, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return !evidence->path && hslab_is_enzo(evidence) ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

/* The parameter file is the hierarchy's name without its suffix. */
static size_t main_file(const char *entry)
{
    static const char suffix[] = ".hierarchy";
    if (entry[0] == '.' || !hslab_ends_with(entry, suffix))
        return 0;
    return strlen(entry) - strlen(suffix);
}

static enum hslab_status open_enzo(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                   struct hslab_error *err)
{
    struct reader *reader;
    if (HSLAB_NEW(mesh->pool, reader, 1, err))
        return HSLAB_FAILED;
    reader->enzo.mesh = mesh;
    mesh->reader = reader;
    mesh->locate = locate;
    if (hslab_enzo_open(&reader->enzo, manifest, err) || find_fields(&reader->enzo, err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < mesh->block_count; b++)
        mesh->particles =
            hslab_saturating_sum(mesh->particles, reader->enzo.index.grids[b].particles);
    return HSLAB_CHECK_POINTER(
        reader->datasets =
            hslab_alloc(mesh->pool, mesh->block_count * mesh->field_count, sizeof(void *), err));
}

const struct hslab_format hslab_enzo_format = {
    .name = "enzo",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_enzo,
    .main_file = main_file,
    .directory_sign = "Enzo hierarchy",
};
