/*
 * FLASH's particles, as a table: a particle file by itself, or FILE:/particles of a checkpoint.
 * They are one dataset of floats, with a row for each particle and a column for each of its
 * properties.
 */
#include "format/columns/alias.h"
#include "format/flash/parameters.h"
#include "format/numbers.h"
#include "kernel/kernel.h"
#include "kernel/move.h"
#include "mesh/space/system.h"
#include "table/points/roles.h"

#define PATH "/particles"
#define NAMES "/particle names"
#define TAG "tag" /* a particle's id, which is stored as a float like the rest */

/* Turn n tags, which are at the start of out in their stored type, into int64. */
static enum hslab_status convert_tags(const struct hslab_dataset *dataset, void *out, size_t n,
                                      struct hslab_error *err)
{
    const size_t size = dataset->type.size;
    for (size_t i = n; i > 0; i--) { /* backwards, since an int64 may be the wider */
        double tag;
        hslab_kernels->widen(&tag, (const char *)out + (i - 1) * size, 1, dataset->type, false);
        if (!hslab_is_whole_between(tag, -0x1p62, 0x1p62))
            return hslab_fail(err, "%s: has a particle whose tag is %g", dataset->file->name, tag);
        ((int64_t *)out)[i - 1] = (int64_t)tag;
    }
    return HSLAB_OK;
}

static enum hslab_status read_property(struct hslab_table *table, size_t index, size_t first,
                                       size_t n, void *buffer, const void **values,
                                       struct hslab_error *err)
{
    (void)values;
    struct hslab_dataset *dataset = table->reader;
    const size_t size = dataset->type.size;
    const size_t row_bytes = hslab_dataset_row_bytes(dataset);
    const char *rows = hslab_dataset_in_place(dataset);
    const size_t start[] = {first, index};
    const size_t count[] = {n, 1};
    if (rows)
        hslab_copy_strided(buffer, size, rows + first * row_bytes + index * size, row_bytes, n,
                           size);
    else if (hslab_dataset_read(dataset, start, count, buffer, err))
        return HSLAB_FAILED;

    if (hslab_is_integer(table->columns[index].type))
        return convert_tags(dataset, buffer, n, err);
    return HSLAB_OK;
}

static enum hslab_status add_properties(struct hslab_table *table, struct hslab_file *file,
                                        struct hslab_error *err)
{
    struct hslab_names names = {0};
    struct hslab_dataset *dataset;
    if (hslab_flash_read_names(table->pool, &names, file, NAMES, err) ||
        hslab_dataset_open(table->pool, &dataset, file, HSLAB_FLASH_PARTICLES, err))
        return HSLAB_FAILED;
    if (dataset->unreadable || dataset->type.kind != HSLAB_FLOAT || dataset->rank != 2 ||
        dataset->shape[1] != names.count)
        return hslab_fail(err, "%s:%s: unexpected type or shape", file->name, dataset->path);
    table->rows = dataset->shape[0];
    table->read = read_property;
    table->reader = dataset;

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (hslab_table_has(table, name))
            return hslab_fail(err, "%s: two of its particles' properties are called '%s'",
                              file->name, name);
        const struct hslab_type type = strcmp(name, TAG) == 0 ? HSLAB_I64 : dataset->type;
        if (hslab_table_add(table, hslab_column(name, type, 1), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* In a curved geometry, posx is a radius and the others may be angles, so none is a position. */
static enum hslab_status describe_space(struct hslab_table *table,
                                        const struct hslab_flash_run *run, struct hslab_error *err)
{
    const struct hslab_role_names positions = {{"posx", "posy", "posz"}, run->dimensions};
    const struct hslab_role_names velocities = {{"velx", "vely", "velz"}, run->dimensions};
    if (run->geometry == HSLAB_CARTESIAN) {
        hslab_table_assign_role(table, HSLAB_POSITION, positions);
        hslab_table_assign_role(table, HSLAB_VELOCITY, velocities);
    }

    for (size_t axis = 0; axis < run->dimensions; axis++) {
        const double length = run->right[axis] - run->left[axis];
        if (run->geometry == HSLAB_CARTESIAN && run->periodic[axis] && length > 0) {
            table->box_low[axis] = run->left[axis];
            table->period[axis] = length;
        }
        const char *alias = hslab_geometry_axis_name(run->geometry, axis);
        if (!hslab_table_has(table, positions.items[axis]) || hslab_table_has(table, alias))
            continue;
        if (hslab_table_add_alias(table, alias, positions.items[axis], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_particles(struct hslab_table *table,
                                        const struct hslab_part_request *request,
                                        struct hslab_error *err)
{
    struct hslab_file *file = request->source->file;
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, HSLAB_FLASH_PARTICLES) != H5I_DATASET)
        return hslab_fail(err,
                          "%s: has no particles; FLASH puts them in checkpoints and _part_ files",
                          file->name);

    struct hslab_flash_run run;
    if (hslab_flash_read_run(table->pool, &run, &table->facts, file, err) ||
        add_properties(table, file, err))
        return HSLAB_FAILED;
    hslab_table_assign_role(table, HSLAB_MASS, (struct hslab_role_names){{"mass"}, 1});
    hslab_table_assign_role(table, HSLAB_ID, (struct hslab_role_names){{TAG}, 1});
    return describe_space(table, &run, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (evidence->path && strcmp(evidence->path, PATH) != 0)
        return HSLAB_NO_MATCH;
    if (hslab_flash_has_mesh(evidence))
        return evidence->path ? HSLAB_MATCH_SIGNATURE : HSLAB_NO_MATCH;
    return hslab_flash_has(evidence, NAMES) ? HSLAB_MATCH_SIGNATURE : HSLAB_NO_MATCH;
}

const struct hslab_format hslab_flash_particles_format = {
    .name = "flash-particles",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_part = open_particles,
};
