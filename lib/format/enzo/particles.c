/*
 * The particles of an Enzo output, as the table FILE:/particles. Each type of active particle has
 * columns of its own, and so is a table of its own, such as FILE:/SmartStar. Rows go grid by grid.
 */
#include "format/enzo/files.h"
#include "format/enzo/units.h"
#include "format/format.h"
#include "kernel/kernel.h"
#include "table/expr/expression.h"
#include "table/points/roles.h"

#define MASS "particle_mass"
#define POSITION "particle_position_"
#define NO_COLUMN SIZE_MAX

static const char *const position_names[3] = {POSITION "x", POSITION "y", POSITION "z"};

/* What table->reader points at. */
struct reader {
    struct hslab_mesh mesh; /* the grids, with no fields */
    struct hslab_enzo enzo;
    size_t *starts;                  /* each grid's first row, and then the number of rows */
    struct hslab_dataset **datasets; /* by column, then by grid; NULL until first needed */
    size_t mass_column;              /* or NO_COLUMN */
    struct hslab_buffer stored;      /* masses as the file has them */
};

/* Whether a dataset holds one number for each of a grid's particles. */
static bool has_value_per_particle(const struct reader *reader, size_t grid,
                                   const struct hslab_dataset *dataset)
{
    if (dataset->unreadable || dataset->type.kind == HSLAB_STRING || dataset->rank != 1)
        return false;
    return dataset->shape[0] == reader->starts[grid + 1] - reader->starts[grid];
}

/* Give the dataset with a grid's part of a column, opening it on the first call. */
static enum hslab_status find_dataset(const struct hslab_table *table, size_t index, size_t grid,
                                      struct hslab_dataset **found, struct hslab_error *err)
{
    struct reader *reader = table->reader;
    const struct hslab_column *column = &table->columns[index];
    const size_t slot = index * reader->mesh.block_count + grid;
    struct hslab_dataset *dataset = reader->datasets[slot];
    if (!dataset) {
        if (hslab_enzo_open_dataset(&reader->enzo, grid, column->name, &dataset, err))
            return HSLAB_FAILED;
        reader->datasets[slot] = dataset;
    }

    /* Masses are converted, so any type will do for them. */
    const bool right_type =
        index == reader->mass_column || hslab_same_type(dataset->type, column->type);
    if (!right_type || !has_value_per_particle(reader, grid, dataset))
        return hslab_fail(
            err, "%s:%s: its length or type is not what the hierarchy and other grids imply",
            dataset->file->name, dataset->path);
    *found = dataset;
    return HSLAB_OK;
}

/* Enzo stores a particle's mass divided by the volume of a cell of its grid. */
static enum hslab_status read_masses(struct reader *reader, size_t grid,
                                     struct hslab_dataset *dataset, size_t first, size_t n,
                                     double *out, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = &reader->mesh;
    double volume = 1;
    for (size_t axis = 0; axis < 3; axis++)
        volume *= hslab_mesh_width(mesh, mesh->blocks[grid].level, axis);

    if (hslab_reserve(mesh->pool, &reader->stored, n * dataset->type.size, err) ||
        hslab_dataset_rows(dataset, first, n, reader->stored.data, err))
        return HSLAB_FAILED;
    hslab_kernels->widen(out, reader->stored.data, n, dataset->type, false);
    for (size_t i = 0; i < n; i++)
        out[i] *= volume;
    return HSLAB_OK;
}

/* The table's read(). */
static enum hslab_status read_particles(struct hslab_table *table, size_t index, size_t first,
                                        size_t n, void *buffer, const void **values,
                                        struct hslab_error *err)
{
    (void)values; /* it already points at buffer */
    struct reader *reader = table->reader;
    const size_t end = first + n;
    size_t row = first;
    while (row < end) {
        const size_t grid = hslab_find_interval(reader->starts, reader->mesh.block_count, row);
        struct hslab_dataset *dataset;
        if (find_dataset(table, index, grid, &dataset, err))
            return HSLAB_FAILED;

        const size_t first_in_grid = row - reader->starts[grid];
        const size_t count = hslab_min(reader->starts[grid + 1], end) - row;
        void *out = (char *)buffer + (row - first) * table->columns[index].type.size;
        enum hslab_status status;
        if (index == reader->mass_column)
            status = read_masses(reader, grid, dataset, first_in_grid, count, out, err);
        else
            status = hslab_dataset_rows(dataset, first_in_grid, count, out, err);
        if (status)
            return HSLAB_FAILED;
        row += count;
    }
    return HSLAB_OK;
}

/*
 * Some attributes of particles, such as creation_time, are known only by their length. In one
 * dimension a field could have that length too, so there the name alone decides.
 */
static bool is_column(const struct reader *reader, size_t grid, const char *name,
                      const struct hslab_dataset *dataset)
{
    if (reader->enzo.active_type)
        return has_value_per_particle(reader, grid, dataset);
    if (hslab_enzo_is_particle_name(name))
        return true;
    return reader->mesh.dimensions > 1 && has_value_per_particle(reader, grid, dataset);
}

/* Take the table's columns from the first grid that has particles. */
static enum hslab_status add_stored_columns(struct hslab_table *table, struct hslab_error *err)
{
    struct reader *reader = table->reader;
    const size_t grid = hslab_find_interval(reader->starts, reader->mesh.block_count, 0);
    struct hslab_names names;
    if (hslab_enzo_list_datasets(&reader->enzo, grid, &names, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct hslab_dataset *dataset;
        if (hslab_enzo_open_dataset(&reader->enzo, grid, name, &dataset, err))
            return HSLAB_FAILED;
        if (!is_column(reader, grid, name, dataset))
            continue;

        struct hslab_type type = dataset->type;
        if (strcmp(name, MASS) == 0) {
            type = HSLAB_F64;
            reader->mass_column = table->column_count;
        }
        if (hslab_table_add(table, hslab_column(name, type, 1), err))
            return HSLAB_FAILED;
    }

    if (table->column_count == 0)
        return hslab_fail(err, "%s: lacks the particles of grid %zu",
                          reader->mesh.blocks[grid].file, grid + 1);
    return HSLAB_OK;
}

/* An output with no particles is given the columns that every output with particles has. */
static enum hslab_status add_usual_columns(struct hslab_table *table, size_t dimensions,
                                           struct hslab_error *err)
{
    HSLAB_ASSUME(dimensions <= 3);
    if (hslab_table_add(table, hslab_column(MASS, HSLAB_F64, 1), err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < dimensions; axis++)
        if (hslab_table_add(table, hslab_column(position_names[axis], HSLAB_F64, 1), err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Positions are shown as x, y and z, which other tools look for. Enzo's names still work. */
static enum hslab_status describe_positions(struct hslab_table *table,
                                            const struct hslab_mesh *mesh, struct hslab_error *err)
{
    static const char *const aliases[3] = {"x=" POSITION "x", "y=" POSITION "y", "z=" POSITION "z"};
    HSLAB_ASSUME(mesh->dimensions <= 3);
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (mesh->periodic[axis]) {
            table->box_low[axis] = mesh->left[axis];
            table->period[axis] = mesh->right[axis] - mesh->left[axis];
        }

        const size_t c = HSLAB_INDEX_OF(position_names[axis], table->columns, table->column_count);
        if (c == table->column_count)
            continue;
        table->columns[c].derived = true; /* so that it is shown only when asked for */
        if (hslab_table_define(table, aliases[axis], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Give the stored columns their units, and the table the run's constants. */
static enum hslab_status describe_run(struct hslab_table *table, const struct hslab_mesh *mesh,
                                      struct hslab_error *err)
{
    table->facts = mesh->facts;
    for (size_t c = 0; c < table->column_count; c++) {
        struct hslab_column *column = &table->columns[c];
        if (hslab_enzo_give_unit(table->pool, &column->meaning, column->name, mesh, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Find which particles a path names, and fill in reader->starts from the hierarchy. */
static enum hslab_status count_particles(struct reader *reader, const char *path,
                                         struct hslab_error *err)
{
    const struct hslab_names *active = &reader->enzo.index.active;
    const size_t type =
        HSLAB_INDEX_OF(path + (path[0] == '/' ? 1 : 0), active->items, active->count);
    if (type < active->count)
        reader->enzo.active_type = active->items[type];
    else if (strcmp(path, "/particles") != 0)
        return hslab_fail(err, "%s: no object '%s'; it has /particles, and -f picks its fields",
                          reader->mesh.name, path);

    const size_t grid_count = reader->mesh.block_count;
    if (HSLAB_NEW(reader->mesh.pool, reader->starts, grid_count + 1, err))
        return HSLAB_FAILED;
    for (size_t grid = 0; grid < grid_count; grid++) {
        const struct hslab_enzo_grid *counts = &reader->enzo.index.grids[grid];
        size_t particles = counts->particles;
        if (reader->enzo.active_type)
            particles = type < counts->active_types ? counts->active[type] : 0;
        reader->starts[grid + 1] = hslab_saturating_sum(reader->starts[grid], particles);
    }
    return HSLAB_OK;
}

static enum hslab_status open_particles(struct hslab_table *table, struct hslab_manifest *manifest,
                                        struct hslab_error *err)
{
    const struct hslab_source *source = &manifest->sources[0];
    struct reader *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err))
        return HSLAB_FAILED;
    reader->mesh = (struct hslab_mesh){.pool = table->pool, .name = source->name};
    reader->enzo.mesh = &reader->mesh;
    reader->mass_column = NO_COLUMN;
    if (hslab_enzo_open(&reader->enzo, manifest, err) || count_particles(reader, source->path, err))
        return HSLAB_FAILED;
    if (reader->mesh.geometry != HSLAB_CARTESIAN)
        return hslab_fail(err,
                          "%s: its Coordinate is not Cartesian, and Enzo's particles know no other",
                          source->name);

    const size_t grid_count = reader->mesh.block_count;
    table->rows = reader->starts[grid_count];
    table->read = read_particles;
    table->reader = reader;

    enum hslab_status status;
    if (table->rows > 0)
        status = add_stored_columns(table, err);
    else
        status = add_usual_columns(table, reader->mesh.dimensions, err);
    if (status)
        return HSLAB_FAILED;

    reader->datasets =
        hslab_alloc(table->pool, grid_count * table->column_count, sizeof(void *), err);
    if (!reader->datasets)
        return HSLAB_FAILED;
    if (describe_run(table, &reader->mesh, err) || describe_positions(table, &reader->mesh, err))
        return HSLAB_FAILED;

    /* Enzo's names are among the usual ones. */
    for (enum hslab_role role = HSLAB_POSITION; role <= HSLAB_ID; role++)
        hslab_table_assign_role(table, role, hslab_role_names(table, role));
    return HSLAB_OK;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (!evidence->path)
        return HSLAB_NO_MATCH; /* see enzo.c */
    return hslab_is_enzo(evidence) ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

const struct hslab_format hslab_enzo_particles_format = {
    .name = "enzo-particles",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_table = open_particles,
};
