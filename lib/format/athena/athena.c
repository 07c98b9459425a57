/*
 * Athena++'s .athdf files. The fields of VariableNames are divided, in order, among the datasets of
 * DatasetNames, each shaped (variables, blocks, nx3, nx2, nx1). grid.c places the blocks.
 */
#include "format/athena/grid.h"
#include "format/format.h"

/* Where a field is. */
struct variable {
    struct hslab_dataset *dataset;
    size_t number; /* in the dataset */
};

/* What mesh->reader points at. */
struct reader {
    struct hslab_athena_layout layout;
    struct variable *variables; /* by field */
};

static enum hslab_status locate(struct hslab_mesh *mesh, size_t field, size_t block,
                                struct hslab_storage *storage, struct hslab_error *err)
{
    (void)err;
    const struct reader *reader = mesh->reader;
    const struct variable *variable = &reader->variables[field];
    const struct hslab_box box =
        hslab_box_grow(&mesh->blocks[block].box, reader->layout.ghost_width, mesh->dimensions);
    *storage = (struct hslab_storage){
        .dataset = variable->dataset,
        .box = box,
        .flat = true,
        .offset = (variable->number * reader->layout.count + block) * hslab_box_volume(&box),
    };
    return HSLAB_OK;
}

/* Read a root attribute that is a list of strings of one length. */
static enum hslab_status read_names(struct hslab_pool *pool, struct hslab_names *names, hid_t id,
                                    const char *name, const char *where, struct hslab_error *err)
{
    HSLAB_H5 attribute = H5Aopen(id, name, H5P_DEFAULT);
    HSLAB_H5 type = H5Aget_type(attribute);
    HSLAB_H5 space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    if (count < 1 || H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0)
        return hslab_fail(err, "%s: its %s is damaged", where, name);

    const size_t size = H5Tget_size(type);
    char *strings = hslab_alloc(pool, (size_t)count, size, err);
    char *text; /* one string, and the NUL that it may lack */
    if (!strings || HSLAB_NEW(pool, text, size + 1, err))
        return HSLAB_FAILED;
    if (H5Aread(attribute, type, strings) < 0)
        return hslab_fail_h5(err, where, name);
    for (size_t i = 0; i < (size_t)count; i++) {
        memcpy(text, strings + i * size, size);
        if (hslab_names_add(pool, names, hslab_trim(text), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add a field for each variable of a dataset. Their names are the next of the list. */
static enum hslab_status add_dataset(struct hslab_mesh *mesh, struct hslab_file *file,
                                     const char *name, const struct hslab_names *variables,
                                     struct hslab_error *err)
{
    struct reader *reader = mesh->reader;
    const struct hslab_athena_layout *layout = &reader->layout;
    const char *path = hslab_h5_join(mesh->pool, "/", name, err);
    struct hslab_dataset *dataset;
    if (!path || hslab_dataset_open(mesh->pool, &dataset, file, path, err))
        return HSLAB_FAILED;
    const size_t shape[] = {layout->count, layout->shape[2], layout->shape[1], layout->shape[0]};
    if (dataset->unreadable || dataset->type.kind == HSLAB_STRING || dataset->rank != 5 ||
        memcmp(dataset->shape + 1, shape, sizeof shape) != 0)
        return hslab_fail(err, "%s:%s: unexpected type or shape", file->name, path);
    if (dataset->shape[0] > variables->count - mesh->field_count)
        return hslab_fail(err, "%s: has more variables than VariableNames", file->name);

    const struct hslab_meaning unknown = {0};
    for (size_t number = 0; number < dataset->shape[0]; number++) {
        const size_t field = mesh->field_count;
        reader->variables[field] = (struct variable){.dataset = dataset, .number = number};
        if (hslab_mesh_add_field(mesh, variables->items[field], dataset->type, unknown, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add_fields(struct hslab_mesh *mesh, struct hslab_file *file,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct reader *reader = mesh->reader;
    struct hslab_names datasets = {0};
    struct hslab_names variables = {0};
    hid_t id;
    if (hslab_file_hdf5(file, &id, err) ||
        read_names(&local, &datasets, id, "DatasetNames", file->name, err) ||
        read_names(&local, &variables, id, "VariableNames", file->name, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(mesh->pool, reader->variables, variables.count, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < datasets.count; i++) {
        if (add_dataset(mesh, file, datasets.items[i], &variables, err))
            return HSLAB_FAILED;
    }
    if (mesh->field_count < variables.count)
        return hslab_fail(err, "%s: has fewer variables than VariableNames", file->name);
    return HSLAB_OK;
}

static enum hslab_status add_constants(struct hslab_mesh *mesh, struct hslab_file *file,
                                       struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    double time = NAN;
    double step = NAN;
    hslab_h5_numbers(id, "/", "Time", &time, 1);
    hslab_h5_numbers(id, "/", "NumCycles", &step, 1);
    const double finest = (double)(mesh->level_count - 1);
    return hslab_add_constants(mesh->pool, &mesh->facts, "time", &time, 1, err) ||
           hslab_add_constants(mesh->pool, &mesh->facts, "step", &step, 1, err) ||
           hslab_add_constant(mesh->pool, &mesh->facts, "finest_level", finest, err);
}

static enum hslab_status open_athdf(struct hslab_mesh *mesh, struct hslab_manifest *manifest,
                                    struct hslab_error *err)
{
    struct reader *reader;
    if (hslab_sources_single(manifest, err) || HSLAB_NEW(mesh->pool, reader, 1, err))
        return HSLAB_FAILED;
    mesh->reader = reader;
    mesh->locate = locate;

    struct hslab_file *file = manifest->sources[0].file;
    return hslab_athena_read_grid(mesh, &reader->layout, file, err) ||
           add_fields(mesh, file, err) || add_constants(mesh, file, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    static const char *const signs[] = {"RootGridSize", "MeshBlockSize", "VariableNames"};
    if (evidence->path || evidence->id < 0)
        return HSLAB_NO_MATCH;
    for (size_t i = 0; i < HSLAB_LENGTH(signs); i++) {
        if (H5Aexists(evidence->id, signs[i]) <= 0)
            return HSLAB_NO_MATCH;
    }
    return HSLAB_MATCH_SIGNATURE;
}

const struct hslab_format hslab_athena_format = {
    .name = "athena++",
    .kind = HSLAB_MESH,
    .recognise = recognise,
    .open_mesh = open_athdf,
};
