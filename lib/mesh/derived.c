#include "mesh/derived.h"

#include "kernel/move.h"
#include "mesh/space/columns.h"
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

/* Set out[i * stride] to the coordinate that is 0, 0.5 or 1 of the way through cell i on an even
 * axis. */
static inline void put_coordinates(double *out, size_t stride, const struct hslab_cell_run *run,
                                   size_t axis, double fraction)
{
    const double left = mesh_of(run)->left[axis];
    const double width = hslab_mesh_width(mesh_of(run), level_of(run), axis);
    const int64_t first = run->first.index[axis];
    if (axis == mesh_of(run)->axes[2]) {
        for (size_t i = 0; i < run->count; i++)
            out[i * stride] = left + ((double)(first + (int64_t)i) + fraction) * width;
        return;
    }
    const double coordinate = left + ((double)first + fraction) * width;
    for (size_t i = 0; i < run->count; i++)
        out[i * stride] = coordinate;
}

/* Set out[i * stride] to the lower face of cell i on any axis, or to the upper if side is 1. */
static void put_faces(double *out, size_t stride, const struct hslab_cell_run *run, size_t axis,
                      size_t side)
{
    const struct hslab_mesh *mesh = mesh_of(run);
    if (!hslab_axis_is_uneven(&mesh->axis[axis])) {
        put_coordinates(out, stride, run, axis, (double)side);
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        const int64_t face = index_of(run, i, axis) + (int64_t)side;
        out[i * stride] = hslab_mesh_face(mesh, level_of(run), axis, face);
    }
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
            put_faces(first, corners * dimensions, run, axis, side);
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
    hslab_distances_row(&run->cursor->distances, run->first.index, run->count, out);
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

/* Each row has the name, kind, compute, needs, shape, axis and quantity. */
static const struct hslab_derived derived_columns[] = {
    {"radius", HSLAB_FLOAT, compute_radius, HSLAB_NEEDS_DISTANCES, HSLAB_SCALAR, 0, HSLAB_A_LENGTH},
    {"fcoords", HSLAB_FLOAT, compute_centre, HSLAB_NEEDS_CELL, HSLAB_PER_AXIS, 0,
     HSLAB_COORDINATES},
    {"fcoords_vertex", HSLAB_FLOAT, compute_corners, HSLAB_NEEDS_CELL, HSLAB_PER_CORNER, 0,
     HSLAB_COORDINATES},
    {"fwidth", HSLAB_FLOAT, compute_widths, HSLAB_NEEDS_BLOCK, HSLAB_PER_AXIS, 0,
     HSLAB_COORDINATES},
    {"icoords", HSLAB_INT, compute_indices, HSLAB_NEEDS_CELL, HSLAB_PER_AXIS, 0, HSLAB_A_NUMBER},
    {"ires", HSLAB_INT, compute_level, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0, HSLAB_A_NUMBER},
    {"level", HSLAB_INT, compute_level, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0, HSLAB_A_NUMBER},
    {"block", HSLAB_INT, compute_block, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0, HSLAB_A_NUMBER},
    {"chunk", HSLAB_INT, compute_chunk, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0, HSLAB_A_NUMBER},
    {"ghost", HSLAB_INT, compute_ghost, HSLAB_NEEDS_CELL, HSLAB_SCALAR, 0, HSLAB_A_NUMBER},
    {"tcoords", HSLAB_FLOAT, compute_ray_entry, HSLAB_NEEDS_RAY, HSLAB_SCALAR, 0, HSLAB_A_NUMBER},
    {"dts", HSLAB_FLOAT, compute_ray_length, HSLAB_NEEDS_RAY, HSLAB_SCALAR, 0, HSLAB_A_NUMBER},
    {"cell_volume", HSLAB_FLOAT, compute_volume, HSLAB_NEEDS_BLOCK, HSLAB_SCALAR, 0,
     HSLAB_A_VOLUME},
};

/* The coordinates come before the columns above: one for each axis's name, and x, y and z. */
#define MOST_COORDINATES 6

static bool has_plain_cells(const struct hslab_mesh *mesh)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (mesh->axis[axis].faces || mesh->axis[axis].centres)
            return false;
    }
    return mesh->geometry == HSLAB_CARTESIAN;
}

/* Unless the cells are even and Cartesian, their places and sizes come from the cursor's tables. */
static void adapt(struct hslab_derived *derived, const struct hslab_mesh *mesh)
{
    if (has_plain_cells(mesh))
        return;
    if (derived->compute == compute_coordinate)
        derived->compute = hslab_compute_tabled_coordinate;
    else if (derived->compute == compute_centre)
        derived->compute = hslab_compute_tabled_centre;
    else if (derived->compute == compute_widths)
        derived->compute = hslab_compute_tabled_widths;
    else if (derived->compute == compute_volume)
        derived->compute = hslab_compute_tabled_volume;
    else
        return;
    derived->needs = HSLAB_NEEDS_TABLES;
}

/* Whether the cells have an x, a y or a z. A ring has no x, since it lacks phi. */
static bool has_cartesian(const struct hslab_mesh *mesh, size_t axis)
{
    if (mesh->geometry == HSLAB_CARTESIAN)
        return axis < mesh->dimensions && hslab_mesh_letters_are_places(mesh);
    if (mesh->geometry == HSLAB_RELATIVISTIC)
        return false;
    if (axis == 2)
        return mesh->geometry == HSLAB_SPHERICAL && mesh->dimensions >= 2;
    return mesh->dimensions >= (mesh->geometry == HSLAB_POLAR ? 2 : 3);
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

/* The factor that turns a derived column into cgs, or 0 if it has none. */
static double cgs_factor(const struct hslab_derived *derived, const struct hslab_mesh *mesh)
{
    const double length = mesh->units[HSLAB_LENGTH_UNIT];
    if (derived->quantity == HSLAB_A_NUMBER)
        return 0;
    if (derived->quantity == HSLAB_A_LENGTH)
        return length;
    if (derived->quantity == HSLAB_COORDINATES)
        return mesh->geometry == HSLAB_CARTESIAN ? length : 0;

    /* An axis that a simulation lacks is one unit wide, but a projection's pixels are areas. */
    const bool projected = mesh->labels[0] != '\0' && mesh->dimensions < 3;
    if (projected)
        return mesh->dimensions == 2 ? length * length : 0;
    return length * length * length;
}

/* The name of the table's density of mass, or NULL. Beside an electric field, rho is charge. */
static const char *find_density(const struct hslab_table *table)
{
    static const char *const names[] = {"Density", "density", "dens"};
    for (size_t i = 0; i < HSLAB_LENGTH(names); i++) {
        if (hslab_table_has(table, names[i]))
            return names[i];
    }
    const bool is_plasma = hslab_table_has(table, "Ex") || hslab_table_has(table, "Ez");
    return hslab_table_has(table, "rho") && !is_plasma ? "rho" : NULL;
}

/* Define cell_mass, if the table has a density and lacks it. */
static enum hslab_status add_cell_mass(struct hslab_table *table, struct hslab_error *err)
{
    const char *name = find_density(table);
    if (!name || hslab_table_has(table, "cell_mass"))
        return HSLAB_OK;

    struct hslab_column density, volume;
    const char *definition;
    if (hslab_table_find(table, name, &density, err) ||
        hslab_table_find(table, "cell_volume", &volume, err))
        return HSLAB_FAILED;
    if (HSLAB_FORMAT(table->pool, definition, err, "cell_mass = %s * cell_volume", name) ||
        hslab_table_define(table, definition, err))
        return HSLAB_FAILED;

    struct hslab_column *mass = &table->columns[table->column_count - 1];
    mass->derived = true;
    mass->meaning.to_cgs = density.meaning.to_cgs * volume.meaning.to_cgs;
    return HSLAB_OK;
}

/* Add a column, unless its name is taken. */
static enum hslab_status add_column(struct hslab_mesh *mesh, struct hslab_derived derived,
                                    struct hslab_meaning meaning, struct hslab_error *err)
{
    struct hslab_table *table = mesh->table;
    if (hslab_table_has(table, derived.name))
        return HSLAB_OK;
    struct hslab_derived *lasting;
    if (HSLAB_NEW(mesh->pool, lasting, 1, err))
        return HSLAB_FAILED;
    *lasting = derived;
    adapt(lasting, mesh);

    struct hslab_column column = describe_column(&derived, mesh->dimensions);
    column.derived = true;
    column.meaning = meaning;
    column.meaning.to_cgs = cgs_factor(&derived, mesh);
    const bool needs_metric =
        derived.needs == HSLAB_NEEDS_DISTANCES || derived.quantity == HSLAB_A_VOLUME;
    if (needs_metric && mesh->geometry == HSLAB_RELATIVISTIC)
        column.unreadable = "needs a metric, which the file lacks; for a mean, give --weight";
    mesh->derived[table->column_count] = lasting;
    return hslab_table_add(table, column, err);
}

static enum hslab_status add_coordinates(struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct hslab_derived derived = {.kind = HSLAB_FLOAT, .compute = compute_coordinate};
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        derived.name = hslab_mesh_axis_name(mesh, axis);
        derived.axis = axis;
        derived.quantity = hslab_axis_is_angle(mesh, axis) ? HSLAB_A_NUMBER : HSLAB_A_LENGTH;
        if (add_column(mesh, derived, mesh->axis[axis].meaning, err))
            return HSLAB_FAILED;
    }

    static const char *const names[] = {"x", "y", "z"};
    if (mesh->geometry != HSLAB_CARTESIAN) {
        derived.compute = hslab_compute_cartesian;
        derived.needs = HSLAB_NEEDS_TABLES;
    }
    derived.quantity = HSLAB_A_LENGTH;
    for (size_t axis = 0; axis < 3; axis++) {
        derived.name = names[axis];
        derived.axis = axis;
        if (has_cartesian(mesh, axis) && add_column(mesh, derived, (struct hslab_meaning){0}, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_add_derived(struct hslab_mesh *mesh, struct hslab_error *err)
{
    const size_t most_columns =
        mesh->table->column_count + MOST_COORDINATES + HSLAB_LENGTH(derived_columns);
    mesh->derived = hslab_alloc(mesh->pool, most_columns, sizeof(void *), err);
    if (!mesh->derived || add_coordinates(mesh, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < HSLAB_LENGTH(derived_columns); i++) {
        if (derived_columns[i].needs == HSLAB_NEEDS_RAY && !mesh->selection->ray)
            continue;
        if (add_column(mesh, derived_columns[i], (struct hslab_meaning){0}, err))
            return HSLAB_FAILED;
    }
    if (mesh->geometry == HSLAB_RELATIVISTIC)
        return HSLAB_OK;
    return add_cell_mass(mesh->table, err);
}
