#include "mesh/derived.h"

#include "kernel/kernel.h"
#include "kernel/move.h"
#include "table/expr/expression.h"

static const struct hslab_mesh *mesh_of(const struct hslab_cell_run *run)
{
    return run->cursor->mesh;
}

static size_t level_of(const struct hslab_cell_run *run)
{
    return mesh_of(run)->blocks[run->cursor->block].level;
}

/* The index along an axis of cell i of a run. */
static int64_t index_of(const struct hslab_cell_run *run, size_t i, size_t axis)
{
    const bool along_run = axis == mesh_of(run)->axes[2];
    return run->first.index[axis] + (along_run ? (int64_t)i : 0);
}

/* The box of cell i of a run. */
static struct hslab_box box_of(const struct hslab_cell_run *run, size_t i)
{
    struct hslab_box box;
    for (size_t axis = 0; axis < 3; axis++) {
        box.low[axis] = index_of(run, i, axis);
        box.high[axis] = box.low[axis] + 1;
    }
    return box;
}

/* Give every row the same value. */
static void repeat(void *out, const struct hslab_cell_run *run, const void *value, size_t bytes)
{
    hslab_copy_strided(out, bytes, value, 0, run->count, bytes);
}

/* Set out[i * stride] to the coordinate that is a fraction of the way through cell i along an axis.
 */
static void put_coordinates(double *out, size_t stride, const struct hslab_cell_run *run,
                            size_t axis, double fraction)
{
    const double left = mesh_of(run)->left[axis];
    const double width = hslab_mesh_width(mesh_of(run), level_of(run), axis);
    const int64_t first = index_of(run, 0, axis);
    const int64_t step = index_of(run, 1, axis) - first;
    for (size_t i = 0; i < run->count; i++)
        out[i * stride] = left + ((double)(first + (int64_t)i * step) + fraction) * width;
}

static void compute_coordinate(void *out, const struct hslab_cell_run *run, size_t axis)
{
    put_coordinates(out, 1, run, axis, 0.5);
}

static void compute_centre(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const size_t dimensions = mesh_of(run)->dimensions;
    for (size_t axis = 0; axis < dimensions; axis++)
        put_coordinates((double *)out + axis, dimensions, run, axis, 0.5);
}

/* The corners are in C order: the last axis alternates fastest between the low and high sides. */
static void compute_corners(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const size_t dimensions = mesh_of(run)->dimensions;
    const size_t corners = (size_t)1 << dimensions;
    for (size_t corner = 0; corner < corners; corner++) {
        for (size_t axis = 0; axis < dimensions; axis++) {
            const size_t side = (corner >> (dimensions - 1 - axis)) & 1;
            double *first = (double *)out + corner * dimensions + axis;
            put_coordinates(first, corners * dimensions, run, axis, (double)side);
        }
    }
}

static void compute_indices(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    int64_t *next = out;
    for (size_t i = 0; i < run->count; i++) {
        for (size_t axis = 0; axis < mesh_of(run)->dimensions; axis++)
            *next++ = index_of(run, i, axis);
    }
}

static void compute_widths(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    double widths[3];
    for (size_t axis = 0; axis < 3; axis++)
        widths[axis] = hslab_mesh_width(mesh_of(run), level_of(run), axis);
    repeat(out, run, widths, mesh_of(run)->dimensions * sizeof *widths);
}

static void compute_volume(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    double volume = 1;
    for (size_t axis = 0; axis < 3; axis++)
        volume *= hslab_mesh_width(mesh_of(run), level_of(run), axis);
    repeat(out, run, &volume, sizeof volume);
}

static void compute_level(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const int64_t level = (int64_t)level_of(run);
    repeat(out, run, &level, sizeof level);
}

static void compute_block(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const int64_t block = (int64_t)run->cursor->block;
    repeat(out, run, &block, sizeof block);
}

static void compute_chunk(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const int64_t chunk = (int64_t)mesh_of(run)->selection->chunk_of[run->cursor->block];
    repeat(out, run, &chunk, sizeof chunk);
}

/* 1 for a cell outside its block, else 0. */
static void compute_ghost(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const struct hslab_box *block = &mesh_of(run)->blocks[run->cursor->block].box;
    int64_t *flags = out;
    for (size_t i = 0; i < run->count; i++) {
        const struct hslab_box cell = box_of(run, i);
        const struct hslab_box inside = hslab_box_intersect(&cell, block);
        flags[i] = hslab_box_volume(&inside) == 0 ? 1 : 0;
    }
}

static void compute_radius(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const struct hslab_cursor *cursor = run->cursor;
    const size_t fast = cursor->mesh->axes[2];
    const double *along = cursor->squares[fast] + (run->first.index[fast] - cursor->box.low[fast]);
    double across[2];
    hslab_row_terms(across, cursor->squares, &cursor->box, run->first.index, fast);
    hslab_kernels->distances(out, along, across[0], across[1], run->count);
}

/* Whether the ray crosses cell i of a run, and where it enters and leaves. */
static bool ray_crosses(const struct hslab_cell_run *run, size_t i, double *enter, double *leave)
{
    const struct hslab_mesh *mesh = mesh_of(run);
    const struct hslab_box cell = box_of(run, i);
    return hslab_ray_crosses(mesh->selection->ray, mesh, level_of(run), &cell, enter, leave);
}

static void compute_ray_entry(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    double *entries = out;
    for (size_t i = 0; i < run->count; i++) {
        double enter, leave;
        const bool crosses = ray_crosses(run, i, &enter, &leave);
        entries[i] = crosses ? enter : NAN;
    }
}

static void compute_ray_length(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    double *lengths = out;
    for (size_t i = 0; i < run->count; i++) {
        double enter, leave;
        const bool crosses = ray_crosses(run, i, &enter, &leave);
        lengths[i] = crosses ? leave - enter : 0;
    }
}

/* Each row has the name, kind, compute, needs, shape and axis. */
static const struct hslab_derived derived_columns[] = {
    {"x", HSLAB_FLOAT, compute_coordinate, HSLAB_NEEDS_CELL, HSLAB_SCALAR, 0},
    {"y", HSLAB_FLOAT, compute_coordinate, HSLAB_NEEDS_CELL, HSLAB_SCALAR, 1},
    {"z", HSLAB_FLOAT, compute_coordinate, HSLAB_NEEDS_CELL, HSLAB_SCALAR, 2},
    {"radius", HSLAB_FLOAT, compute_radius, HSLAB_NEEDS_SQUARES, HSLAB_SCALAR, 0},
    {"fcoords", HSLAB_FLOAT, compute_centre, HSLAB_NEEDS_CELL, HSLAB_PER_AXIS, 0},
    {"fcoords_vertex", HSLAB_FLOAT, compute_corners, HSLAB_NEEDS_CELL, HSLAB_PER_CORNER, 0},
    {"fwidth", HSLAB_FLOAT, compute_widths, HSLAB_NEEDS_BLOCK, HSLAB_PER_AXIS, 0},
    {"icoords", HSLAB_INT, compute_indices, HSLAB_NEEDS_CELL, HSLAB_PER_AXIS, 0},
    {"ires", HSLAB_INT, compute_level, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0},
    {"level", HSLAB_INT, compute_level, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0},
    {"block", HSLAB_INT, compute_block, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0},
    {"chunk", HSLAB_INT, compute_chunk, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0},
    {"ghost", HSLAB_INT, compute_ghost, HSLAB_NEEDS_CELL, HSLAB_SCALAR, 0},
    {"tcoords", HSLAB_FLOAT, compute_ray_entry, HSLAB_NEEDS_RAY, HSLAB_SCALAR, 0},
    {"dts", HSLAB_FLOAT, compute_ray_length, HSLAB_NEEDS_RAY, HSLAB_SCALAR, 0},
    {"cell_volume", HSLAB_FLOAT, compute_volume, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0},
};

static bool has_column(const struct hslab_table *table, const char *name)
{
    return HSLAB_INDEX_OF(name, table->columns, table->column_count) < table->column_count;
}

static bool applies_to(const struct hslab_derived *derived, const struct hslab_mesh *mesh)
{
    if (derived->axis >= mesh->dimensions)
        return false;
    if (derived->needs == HSLAB_NEEDS_RAY && !mesh->selection->ray)
        return false;
    return !has_column(mesh->table, derived->name);
}

static struct hslab_column describe_column(const struct hslab_derived *derived, size_t dimensions)
{
    const struct hslab_type type = {.kind = derived->kind, .size = 8};
    if (derived->shape == HSLAB_SCALAR)
        return hslab_column(derived->name, type, 1);
    if (derived->shape == HSLAB_PER_AXIS)
        return hslab_column(derived->name, type, dimensions);

    const size_t corners = (size_t)1 << dimensions;
    struct hslab_column column = hslab_column(derived->name, type, corners * dimensions);
    column.rank = 3;
    column.shape[1] = corners;
    column.shape[2] = dimensions;
    return column;
}

/* Define cell_mass, if the table has a density and lacks it. */
static enum hslab_status add_cell_mass(struct hslab_table *table, struct hslab_error *err)
{
    const char *definition = NULL;
    if (has_column(table, "Density"))
        definition = "cell_mass = Density * cell_volume";
    else if (has_column(table, "density"))
        definition = "cell_mass = density * cell_volume";
    if (!definition || has_column(table, "cell_mass"))
        return HSLAB_OK;

    if (hslab_table_define(table, definition, err))
        return HSLAB_FAILED;
    table->columns[table->column_count - 1].derived = true;
    return HSLAB_OK;
}

enum hslab_status hslab_add_derived(struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct hslab_table *table = mesh->table;
    const size_t most_columns = table->column_count + HSLAB_LENGTH(derived_columns);
    mesh->derived = hslab_alloc(mesh->pool, most_columns, sizeof(void *), err);
    if (!mesh->derived)
        return HSLAB_FAILED;

    for (size_t i = 0; i < HSLAB_LENGTH(derived_columns); i++) {
        const struct hslab_derived *derived = &derived_columns[i];
        if (!applies_to(derived, mesh))
            continue;
        struct hslab_column column = describe_column(derived, mesh->dimensions);
        column.derived = true;
        mesh->derived[table->column_count] = derived;
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    return add_cell_mass(table, err);
}
