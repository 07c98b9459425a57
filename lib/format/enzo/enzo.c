/* The fields of an Enzo output, as a mesh with a block for each grid. */
#include <unistd.h>

#include "format/enzo/files.h"
#include "format/enzo/units.h"
#include "format/format.h"
#include "io/meaning/meaning_io.h"

#define ZEUS 2 /* the HydroMethod that keeps each velocity on the cells' lower faces */

/* Enzo writes this field only for grids that have particles. In the others it is 0. */
#define DARK_MATTER "Dark_Matter_Density"

/* What mesh->reader points at. */
struct reader {
    struct hslab_enzo enzo;
    struct hslab_dataset **datasets; /* by field, then by block; NULL until first needed */
};

/*
 * Whether a dataset holds a number for each cell of a block, with its ghost zones or without them.
 * If so, *box becomes the cells that it covers.
 */
static bool covers_block(const struct hslab_enzo *enzo, size_t block,
                         const struct hslab_dataset *dataset, struct hslab_box *box)
{
    const struct hslab_mesh *mesh = enzo->mesh;
    const size_t *ghost_zones = enzo->index.grids[block].ghost_zones;
    if (dataset->rank != mesh->dimensions || dataset->unreadable ||
        dataset->type.kind == HSLAB_STRING)
        return false;

    *box = mesh->blocks[block].box;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const size_t stored = dataset->shape[mesh->dimensions - 1 - axis]; /* x is the last */
        if (stored == hslab_box_extent(box, axis))
            continue;
        box->low[axis] -= (int64_t)ghost_zones[axis];
        box->high[axis] += (int64_t)ghost_zones[axis];
        if (stored != hslab_box_extent(box, axis))
            return false;
    }
    return true;
}

/* The read() of a dataset that is all 0. */
static enum hslab_status read_zeros(struct hslab_dataset *dataset, const size_t *start,
                                    const size_t *count, void *out, struct hslab_error *err)
{
    (void)start;
    (void)err;
    size_t bytes = dataset->type.size;
    for (size_t axis = 0; axis < dataset->rank; axis++)
        bytes *= count[axis];
    memset(out, 0, bytes);
    return HSLAB_OK;
}

static enum hslab_status open_field(struct hslab_enzo *enzo, const struct hslab_field *field,
                                    size_t block, struct hslab_dataset **dataset,
                                    struct hslab_error *err)
{
    const struct hslab_mesh *mesh = enzo->mesh;
    bool stored = true;
    if (strcmp(field->name, DARK_MATTER) == 0 && enzo->index.grids[block].particles == 0) {
        struct hslab_names names;
        if (hslab_enzo_list_datasets(enzo, block, &names, err))
            return HSLAB_FAILED;
        stored = HSLAB_INDEX_OF(DARK_MATTER, names.items, names.count) < names.count;
    }
    if (stored)
        return hslab_enzo_open_dataset(enzo, block, field->name, dataset, err);

    if (HSLAB_NEW(mesh->pool, *dataset, 1, err))
        return HSLAB_FAILED;
    **dataset =
        (struct hslab_dataset){.type = field->type, .rank = mesh->dimensions, .read = read_zeros};
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        (*dataset)->shape[mesh->dimensions - 1 - axis] =
            hslab_box_extent(&mesh->blocks[block].box, axis);
    return HSLAB_OK;
}

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    const size_t slot = field * mesh->block_count + block;
    struct hslab_dataset *dataset = reader->datasets[slot];
    if (!dataset) {
        if (open_field(&reader->enzo, &mesh->fields[field], block, &dataset, err))
            return HSLAB_FAILED;
        reader->datasets[slot] = dataset;
    }

    storage->dataset = dataset;
    if (!covers_block(&reader->enzo, block, dataset, &storage->box) ||
        !hslab_same_type(dataset->type, mesh->fields[field].type))
        return hslab_fail(
            err, "%s:%s: its shape or type is not what the hierarchy and other grids imply",
            dataset->file->name, dataset->path);
    return HSLAB_OK;
}

/* Attributes are carried only from HDF5. */
static enum hslab_status load_attributes(struct hslab_pool *pool, struct hslab_meaning *meaning,
                                         const struct hslab_dataset *dataset,
                                         struct hslab_error *err)
{
    if (!hslab_file_is_hdf5(dataset->file))
        return HSLAB_OK;
    hid_t id;
    return hslab_file_hdf5(dataset->file, &id, err) ||
           hslab_meaning_load(pool, meaning, id, dataset->path, dataset->file->name, err);
}

/* The axes along which a field sits on lower faces, as bits. */
static unsigned faces_of(const struct hslab_mesh *mesh, const char *name)
{
    static const char *const velocities[] = {"x-velocity", "y-velocity", "z-velocity"};
    const struct hslab_constant *method = hslab_find_constant(&mesh->facts, "HydroMethod");
    const size_t axis = HSLAB_INDEX_OF(name, velocities, 3);
    return method && method->value == ZEUS && axis < mesh->dimensions ? 1U << axis : 0;
}

static enum hslab_status add_field(struct hslab_mesh *mesh, const char *name,
                                   struct hslab_type type, struct hslab_meaning meaning,
                                   struct hslab_error *err)
{
    if (hslab_enzo_give_unit(mesh->pool, &meaning, name, mesh, err) ||
        hslab_mesh_add_field(mesh, name, type, meaning, err))
        return HSLAB_FAILED;
    mesh->fields[mesh->field_count - 1].lower_faces = faces_of(mesh, name);
    return HSLAB_OK;
}

/* Add a field for each of a grid's datasets that has the grid's shape, or only for one name. */
static enum hslab_status add_fields_of_grid(struct hslab_enzo *enzo, size_t block, const char *only,
                                            struct hslab_error *err)
{
    struct hslab_mesh *mesh = enzo->mesh;
    struct hslab_names names;
    if (hslab_enzo_list_datasets(enzo, block, &names, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (hslab_enzo_is_particle_name(name) || (only && strcmp(name, only) != 0))
            continue;
        struct hslab_dataset *dataset;
        if (hslab_enzo_open_dataset(enzo, block, name, &dataset, err))
            return HSLAB_FAILED;
        struct hslab_box box;
        if (!covers_block(enzo, block, dataset, &box))
            continue;

        struct hslab_meaning meaning = {0};
        if (load_attributes(mesh->pool, &meaning, dataset, err) ||
            add_field(mesh, name, dataset->type, meaning, err))
            return HSLAB_FAILED;
    }

    if (mesh->field_count == 0)
        return hslab_fail(err, "%s: has no field of the shape of grid %zu",
                          mesh->blocks[block].file, block + 1);
    return HSLAB_OK;
}

/* If the grid that gave the fields has no particles, look for their density in one that has. */
static enum hslab_status add_dark_matter(struct hslab_enzo *enzo, size_t seen,
                                         struct hslab_error *err)
{
    const struct hslab_mesh *mesh = enzo->mesh;
    const struct hslab_enzo_grid *grids = enzo->index.grids;
    const size_t field = HSLAB_INDEX_OF(DARK_MATTER, mesh->fields, mesh->field_count);
    if (grids[seen].particles > 0 || field < mesh->field_count)
        return HSLAB_OK;
    for (size_t block = seen + 1; block < mesh->block_count; block++) {
        const bool has_particles = grids[block].particles > 0 && enzo->files[block];
        if (has_particles && access(mesh->blocks[block].file, F_OK) == 0)
            return add_fields_of_grid(enzo, block, DARK_MATTER, err);
    }
    return HSLAB_OK;
}

/*
 * The fields are those of the first grid whose data file exists. If none does, as when only the
 * text files were copied, they are those that the parameters name.
 */
static enum hslab_status add_fields(struct hslab_enzo *enzo, struct hslab_error *err)
{
    struct hslab_mesh *mesh = enzo->mesh;
    const struct hslab_names *labels = &enzo->index.labels;
    if (!enzo->index.has_fields)
        return HSLAB_OK;

    for (size_t block = 0; block < mesh->block_count; block++) {
        if (!enzo->files[block])
            continue;
        const bool exists = access(mesh->blocks[block].file, F_OK) == 0;
        if (exists || labels->count == 0) /* with no labels, a missing file is an error */
            return add_fields_of_grid(enzo, block, NULL, err) || add_dark_matter(enzo, block, err);
    }

    const struct hslab_meaning unknown = {0};
    for (size_t i = 0; i < labels->count; i++)
        if (add_field(mesh, labels->items[i], HSLAB_F64, unknown, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status open_enzo(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                   struct hslab_error *err)
{
    struct reader *reader;
    if (HSLAB_NEW(mesh->pool, reader, 1, err))
        return HSLAB_FAILED;
    mesh->reader = reader;
    mesh->locate = locate;

    struct hslab_enzo *enzo = &reader->enzo;
    enzo->mesh = mesh;
    if (hslab_enzo_open(enzo, manifest, err) || add_fields(enzo, err))
        return HSLAB_FAILED;
    for (size_t block = 0; block < mesh->block_count; block++)
        mesh->particles = hslab_saturating_sum(mesh->particles, enzo->index.grids[block].particles);

    reader->datasets =
        hslab_alloc(mesh->pool, mesh->block_count * mesh->field_count, sizeof(void *), err);
    return HSLAB_CHECK_POINTER(reader->datasets);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (evidence->path)
        return HSLAB_NO_MATCH; /* see particles.c */
    return hslab_is_enzo(evidence) ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

/* The parameter file has the hierarchy's name without its suffix. */
static size_t main_file(const char *entry)
{
    static const char suffix[] = ".hierarchy";
    if (entry[0] == '.' || !hslab_ends_with(entry, suffix))
        return 0;
    return strlen(entry) - strlen(suffix);
}

const struct hslab_format hslab_enzo_format = {
    .name = "enzo",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_enzo,
    .main_file = main_file,
    .directory_sign = "Enzo hierarchy",
};
