/* The reader of hslab's own files of blocks. See hslab-formats(5), and write.c. */
#include "format/cf.h"
#include "format/format.h"
#include "format/native/mesh_write.h"

struct reader {
    const int64_t *offsets; /* by block */
    struct hslab_dataset **fields;
};

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    const struct reader *reader = mesh->reader;
    *storage = (struct hslab_storage){
        reader->fields[field],
        hslab_box_grow(&mesh->blocks[block].box, mesh->ghost_width, mesh->dimensions), true,
        (size_t)reader->offsets[block]};
    if (hslab_saturating_sum(storage->offset, hslab_box_volume(&storage->box)) >
        storage->dataset->shape[0])
        return hslab_fail(err, "%s: block %zu runs past the end of %s", mesh->name, block,
                          storage->dataset->path);
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_read_geometry(struct hslab_mesh *mesh, struct hslab_file *file,
                                           struct hslab_error *err)
{
    const size_t n = mesh->dimensions;
    const char *labels;
    double periodic[3];
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_text(mesh->pool, &labels, id, "/", "axes", file->name, err))
        return HSLAB_FAILED;
    if (!n || hslab_h5_numbers(id, "/", "domain_left", mesh->left, n) != n ||
        hslab_h5_numbers(id, "/", "domain_right", mesh->right, n) != n ||
        hslab_h5_numbers(id, "/", "periodic", periodic, n) != n)
        return hslab_fail(err, "%s: the attributes of its domain are damaged", file->name);
    hslab_h5_numbers(id, "/", "cgs_units", mesh->units, HSLAB_UNITS);
    for (size_t axis = 0; axis < n; axis++) {
        mesh->periodic[axis] = periodic[axis] != 0;
        mesh->labels[axis] = (char)(labels && strlen(labels) == n ? labels[axis] : 0);
    }
    return HSLAB_OK;
}

/* Load int64 values of one or two axes, filling in the extents in shape that are HSLAB_ANY. */
static enum hslab_status load(struct hslab_pool *pool, const int64_t **values,
                              struct hslab_file *file, const char *path, size_t rank, size_t *shape,
                              struct hslab_error *err)
{
    struct hslab_dataset *dataset;
    const void *data;
    if (hslab_dataset_expect(pool, &dataset, file, path, HSLAB_I64, rank, shape, err) ||
        hslab_dataset_load(pool, &data, dataset, err))
        return HSLAB_FAILED;
    memcpy(shape, dataset->shape, rank * sizeof *shape);
    *values = data;
    return HSLAB_OK;
}

static enum hslab_status read_levels(struct hslab_mesh *mesh, struct hslab_file *file,
                                     struct hslab_error *err)
{
    size_t shape[2] = {HSLAB_ANY, HSLAB_ANY};
    const int64_t *cells;
    const char *order;
    double halo = -1;
    hid_t id;
    if (load(mesh->pool, &cells, file, "/levels/cells", 2, shape, err) ||
        hslab_file_hdf5(file, &id, err) ||
        hslab_h5_text(mesh->pool, &order, id, "/", "order", file->name, err))
        return HSLAB_FAILED;
    hslab_h5_numbers(id, "/", "halo", &halo, 1);
    if (!shape[0] || !order || !(halo >= 0 && halo <= HSLAB_MAX_GHOST_WIDTH))
        return hslab_fail(err, "%s: its levels, order or halo are damaged", file->name);
    mesh->ghost_width = (size_t)halo;
    if (hslab_mesh_start(mesh, shape[1], (const size_t *)cells, *order == 'F', err))
        return HSLAB_FAILED;
    for (size_t level = 1; level < shape[0]; level++) {
        const int64_t coarse = mesh->levels[level - 1].cells[0];
        if (hslab_mesh_refine(mesh, coarse ? cells[level * shape[1]] / coarse : 0, err))
            return HSLAB_FAILED;
    }
    return hslab_mesh_read_geometry(mesh, file, err);
}

static enum hslab_status read_blocks(struct hslab_mesh *mesh, struct hslab_file *file,
                                     struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    size_t shape[2] = {HSLAB_ANY, mesh->dimensions};
    const int64_t *levels, *low, *high;
    if (load(mesh->pool, &levels, file, "/blocks/level", 1, shape, err) ||
        load(mesh->pool, &reader->offsets, file, "/blocks/offset", 1, shape, err) ||
        load(mesh->pool, &low, file, "/blocks/low", 2, shape, err) ||
        load(mesh->pool, &high, file, "/blocks/high", 2, shape, err) ||
        HSLAB_NEW(mesh->pool, mesh->blocks, shape[0], err))
        return HSLAB_FAILED;
    mesh->block_count = shape[0];
    for (size_t b = 0; b < mesh->block_count; b++) {
        struct hslab_block *block = &mesh->blocks[b];
        *block = (struct hslab_block){{.high = {1, 1, 1}}, (size_t)levels[b]};
        if (block->level >= mesh->level_count)
            return hslab_fail(err, "%s: block %zu is on a level that the mesh lacks", mesh->name,
                              b);
        memcpy(block->box.low, low + b * shape[1], shape[1] * sizeof *low);
        memcpy(block->box.high, high + b * shape[1], shape[1] * sizeof *high);
    }
    return HSLAB_OK;
}

static enum hslab_status add_field(struct hslab_mesh *mesh, struct hslab_file *file,
                                   const char *path, const char *name, struct hslab_error *err)
{
    struct hslab_dataset **dataset = &((struct reader *)mesh->reader)->fields[mesh->field_count];
    if (!path || !name || hslab_dataset_open(mesh->pool, dataset, file, path, err) ||
        hslab_dataset_unpack(mesh->pool, dataset, err))
        return HSLAB_FAILED;
    const struct hslab_dataset *d = *dataset;
    if (d->rank != 1 || d->unreadable || d->type.kind == HSLAB_STRING)
        return hslab_fail(err, "%s:%s: unexpected type or shape", file->name, path);
    return hslab_mesh_add_field(mesh, name, d->type, (struct hslab_origin){file, path, d->masked},
                                err);
}

static enum hslab_status read_fields(struct hslab_mesh *mesh, struct hslab_file *file,
                                     struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(mesh->pool, &members, id, "/fields", file->name, err) ||
        HSLAB_CHECK_POINTER(reader->fields =
                                hslab_alloc(mesh->pool, members.count + 1, sizeof(void *), err)))
        return HSLAB_FAILED;
    mesh->partial = H5Lexists(id, "/selected", H5P_DEFAULT) > 0;
    for (size_t f = 0; f < members.count; f++)
        if (add_field(mesh, file, hslab_h5_join(mesh->pool, "/fields", members.items[f], err),
                      hslab_h5_unescape(mesh->pool, members.items[f], err), err))
            return HSLAB_FAILED;
    return mesh->partial && add_field(mesh, file, "/selected", HSLAB_STORED_MASK, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "blocks");
}

static enum hslab_status open_blocks(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    struct hslab_file *file = manifest->sources[0].file;
    mesh->locate = locate;
    return hslab_sources_single(manifest, err) ||
           HSLAB_CHECK_POINTER(mesh->reader =
                                   hslab_alloc(mesh->pool, 1, sizeof(struct reader), err)) ||
           read_levels(mesh, file, err) || read_blocks(mesh, file, err) ||
           read_fields(mesh, file, err);
}

const struct hslab_format hslab_blocks_format = {
    .name = "blocks",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_blocks,
};
