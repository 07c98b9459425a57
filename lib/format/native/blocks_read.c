/*
 * The reader of hslab's own files of blocks, which hslab-formats(5) describes. Each field is one
 * dataset with one axis. It holds block after block, each with its ghost cells.
 */
#include "format/cf.h"
#include "format/format.h"
#include "format/native/facts_io.h"
#include "format/native/geometry_read.h"
#include "table/hdf5/groups.h"

/* What mesh->reader points at. */
struct reader {
    const int64_t *offsets;          /* by block: where its values start in each dataset */
    struct hslab_dataset **datasets; /* by field */
};

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    const struct reader *reader = mesh->reader;
    *storage = (struct hslab_storage){
        .dataset = reader->datasets[field],
        .box = hslab_box_grow(&mesh->blocks[block].box, mesh->ghost_width, mesh->dimensions),
        .flat = true,
        .offset = (size_t)reader->offsets[block],
    };

    const size_t end = hslab_saturating_sum(storage->offset, hslab_box_volume(&storage->box));
    if (end > storage->dataset->shape[0])
        return hslab_fail(err, "%s: block %zu runs past the end of %s", mesh->name, block,
                          storage->dataset->path);
    return HSLAB_OK;
}

/*
 * Load a dataset of int64 that must have a given shape. An extent of HSLAB_ANY admits any, and is
 * replaced by the dataset's.
 */
static enum hslab_status load_integers(struct hslab_pool *pool, const int64_t **values,
                                       struct hslab_file *file, const char *path, size_t rank,
                                       size_t *shape, struct hslab_error *err)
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

/* Start the mesh with its levels, its order of storage and its width of ghost cells. */
static enum hslab_status read_levels(struct hslab_mesh *mesh, struct hslab_file *file,
                                     struct hslab_error *err)
{
    size_t shape[2] = {HSLAB_ANY, HSLAB_ANY};
    const int64_t *cells; /* by level, then by axis */
    if (load_integers(mesh->pool, &cells, file, "/levels/cells", 2, shape, err))
        return HSLAB_FAILED;
    const size_t level_count = shape[0];
    const size_t dimensions = shape[1];

    hid_t id;
    const char *order;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_text(mesh->pool, &order, id, "/", "order", file->name, err))
        return HSLAB_FAILED;
    double ghost_width = -1; /* stays invalid if the attribute is missing */
    hslab_h5_numbers(id, "/", "halo", &ghost_width, 1);
    const bool valid_width = ghost_width >= 0 && ghost_width <= HSLAB_MAX_GHOST_WIDTH;
    if (level_count == 0 || !order || !valid_width)
        return hslab_fail(err, "%s: its levels, order or halo are damaged", file->name);
    mesh->ghost_width = (size_t)ghost_width;
    mesh->default_walls = H5Aexists(id, "hslab_walls") > 0;

    const bool x_fastest = order[0] == 'F';
    if (hslab_mesh_start(mesh, dimensions, (const size_t *)cells, x_fastest, err))
        return HSLAB_FAILED;
    for (size_t level = 1; level < level_count; level++) {
        int64_t ratios[3] = {0};
        for (size_t axis = 0; axis < dimensions; axis++) {
            const int64_t coarse_cells = mesh->levels[level - 1].cells[axis];
            ratios[axis] = coarse_cells == 0 ? 0 : cells[level * dimensions + axis] / coarse_cells;
        }
        if (hslab_mesh_refine_axes(mesh, ratios, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status read_blocks(struct hslab_mesh *mesh, struct hslab_file *file,
                                     struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    const size_t dimensions = mesh->dimensions;

    /* The first dataset sets the number of blocks, which the others must then have. */
    size_t shape[2] = {HSLAB_ANY, dimensions};
    const int64_t *levels;
    if (load_integers(mesh->pool, &levels, file, "/blocks/level", 1, shape, err))
        return HSLAB_FAILED;
    const int64_t *low;
    const int64_t *high;
    if (load_integers(mesh->pool, &reader->offsets, file, "/blocks/offset", 1, shape, err) ||
        load_integers(mesh->pool, &low, file, "/blocks/low", 2, shape, err) ||
        load_integers(mesh->pool, &high, file, "/blocks/high", 2, shape, err))
        return HSLAB_FAILED;

    if (HSLAB_NEW(mesh->pool, mesh->blocks, shape[0], err))
        return HSLAB_FAILED;
    mesh->block_count = shape[0];
    for (size_t b = 0; b < mesh->block_count; b++) {
        struct hslab_block *block = &mesh->blocks[b];
        *block = (struct hslab_block){.box = {.high = {1, 1, 1}}, .level = (size_t)levels[b]};
        if (block->level >= mesh->level_count)
            return hslab_fail(err, "%s: block %zu is on a level that the mesh lacks", mesh->name,
                              b);
        memcpy(block->box.low, low + b * dimensions, dimensions * sizeof *low);
        memcpy(block->box.high, high + b * dimensions, dimensions * sizeof *high);
    }
    return HSLAB_OK;
}

static enum hslab_status add_field(struct hslab_mesh *mesh, struct hslab_file *file,
                                   const char *path, const char *name, struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    struct hslab_dataset *dataset;
    if (hslab_dataset_open_meaningful(mesh->pool, &dataset, file, path, err) ||
        hslab_dataset_unpack(mesh->pool, &dataset, HSLAB_SIMULATION, err))
        return HSLAB_FAILED;
    if (dataset->rank != 1 || dataset->unreadable || dataset->type.kind == HSLAB_STRING)
        return hslab_fail(err, "%s:%s: unexpected type or shape", file->name, path);

    reader->datasets[mesh->field_count] = dataset;
    return hslab_mesh_add_field(mesh, name, dataset->type, dataset->meaning, err);
}

/* Add the datasets in /fields, and then the masks of a mesh that was saved from a selection. */
static enum hslab_status read_fields(struct hslab_mesh *mesh, struct hslab_file *file,
                                     struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    struct hslab_names members;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        hslab_h5_members(mesh->pool, &members, id, "/fields", file->name, err))
        return HSLAB_FAILED;
    reader->datasets = hslab_alloc(mesh->pool, members.count + 2, sizeof(void *), err);
    if (!reader->datasets)
        return HSLAB_FAILED;
    mesh->partial = H5Lexists(id, "/selected", H5P_DEFAULT) > 0;

    for (size_t i = 0; i < members.count; i++) {
        const char *path = hslab_h5_join(mesh->pool, "/fields", members.items[i], err);
        const char *name = hslab_h5_unescape(mesh->pool, members.items[i], err);
        if (!path || !name)
            return HSLAB_FAILED;
        if (add_field(mesh, file, path, name, err))
            return HSLAB_FAILED;
    }
    if (!mesh->partial)
        return HSLAB_OK;
    if (add_field(mesh, file, "/selected", HSLAB_STORED_MASK, err))
        return HSLAB_FAILED;
    if (H5Lexists(id, "/interpolated", H5P_DEFAULT) > 0)
        return add_field(mesh, file, "/interpolated", HSLAB_INTERPOLATED_MASK, err);
    return HSLAB_OK;
}

static enum hslab_status open_blocks(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                     struct hslab_error *err)
{
    struct reader *reader;
    if (hslab_sources_single(manifest, err) || HSLAB_NEW(mesh->pool, reader, 1, err))
        return HSLAB_FAILED;
    mesh->reader = reader;
    mesh->locate = locate;

    struct hslab_file *file = manifest->sources[0].file;
    const struct hslab_origin root = {.file = file, .path = "/"};
    if (read_levels(mesh, file, err) || hslab_mesh_read_geometry(mesh, file, err) ||
        hslab_read_facts(mesh->pool, &mesh->facts, root, err))
        return HSLAB_FAILED;
    return read_blocks(mesh, file, err) || read_fields(mesh, file, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return hslab_match_written(evidence, "blocks");
}

const struct hslab_format hslab_blocks_format = {
    .name = "blocks",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_blocks,
};
