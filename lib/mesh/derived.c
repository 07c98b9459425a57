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

static int64_t index_of(const struct hslab_cell_run *run, size_t i, size_t axis)
{
    return run->first.index[axis] + (axis == mesh_of(run)->axes[2] ? (int64_t)i : 0);
}

static struct hslab_box cell_of(const struct hslab_cell_run *run, size_t i)
{
    struct hslab_box box;
    for (size_t axis = 0; axis < 3; axis++)
        box.high[axis] = (box.low[axis] = index_of(run, i, axis)) + 1;
    return box;
}

static void repeat(void *out, const struct hslab_cell_run *run, const void *value, size_t bytes)
{
    hslab_copy_strided(out, bytes, value, 0, run->count, bytes);
}

/*
 * Write every stride-th value: the place along an axis that is a fraction of the way through a
 * cell.
 */
static void places(double *out, size_t stride, const struct hslab_cell_run *run, size_t axis,
                   double fraction)
{
    const double left = mesh_of(run)->left[axis];
    const double width = hslab_mesh_width(mesh_of(run), level_of(run), axis);
    const int64_t first = index_of(run, 0, axis), step = index_of(run, 1, axis) - first;
    for (size_t i = 0; i < run->count; i++)
        out[i * stride] = left + ((double)(first + (int64_t)i * step) + fraction) * width;
}

static void coordinate(void *out, const struct hslab_cell_run *run, size_t axis)
{
    places(out, 1, run, axis, 0.5);
}

static void centres(void *out, const struct hslab_cell_run *run, size_t axis)
{
    for (; axis < mesh_of(run)->dimensions; axis++)
        places((double *)out + axis, mesh_of(run)->dimensions, run, axis, 0.5);
}

static void corners(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const size_t d = mesh_of(run)->dimensions;
    for (size_t i = 0; i < d << d; i++)
        places((double *)out + i, d << d, run, i % d, (double)(i / d >> (d - 1 - i % d) & 1));
}

static void indices(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    for (size_t i = 0, n = 0; i < run->count; i++)
        for (size_t axis = 0; axis < mesh_of(run)->dimensions; axis++)
            ((int64_t *)out)[n++] = index_of(run, i, axis);
}

static void widths(void *out, const struct hslab_cell_run *run, size_t axis)
{
    double width[3] = {0};
    for (; axis < 3; axis++)
        width[axis] = hslab_mesh_width(mesh_of(run), level_of(run), axis);
    repeat(out, run, width, mesh_of(run)->dimensions * sizeof *width);
}

static void volume(void *out, const struct hslab_cell_run *run, size_t axis)
{
    double product = 1;
    for (; axis < 3; axis++)
        product *= hslab_mesh_width(mesh_of(run), level_of(run), axis);
    repeat(out, run, &product, sizeof product);
}

static void level(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    repeat(out, run, &(size_t){level_of(run)}, sizeof(int64_t));
}

static void block(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    repeat(out, run, &run->cursor->block, sizeof(int64_t));
}

static void chunk(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    repeat(out, run, &mesh_of(run)->selection->chunk_of[run->cursor->block], sizeof(int64_t));
}

static void ghost(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    for (size_t i = 0; i < run->count; i++) {
        struct hslab_box cell = cell_of(run, i);
        cell = hslab_box_intersect(&cell, &mesh_of(run)->blocks[run->cursor->block].box);
        ((int64_t *)out)[i] = !hslab_box_volume(&cell);
    }
}

static void radius(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const struct hslab_cursor *c = run->cursor;
    const size_t fast = c->mesh->axes[2];
    double terms[2];
    hslab_row_terms(terms, c->squares, &c->box, run->first.index, fast);
    hslab_kernels->distances(out, c->squares[fast] + (run->first.index[fast] - c->box.low[fast]),
                             terms[0], terms[1], run->count);
}

static void along_ray(double *out, const struct hslab_cell_run *run, bool length)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct hslab_box cell = cell_of(run, i);
        double enter, leave;
        const bool hit = hslab_ray_crosses(mesh_of(run)->selection->ray, mesh_of(run),
                                           level_of(run), &cell, &enter, &leave);
        out[i] = length ? hit ? leave - enter : 0 : hit ? enter : NAN;
    }
}

static void entries(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    along_ray(out, run, false);
}

static void lengths(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    along_ray(out, run, true);
}

static const struct hslab_derived fields[] = {
    {"x", HSLAB_FLOAT, coordinate, .axis = 0},
    {"y", HSLAB_FLOAT, coordinate, .axis = 1},
    {"z", HSLAB_FLOAT, coordinate, .axis = 2},
    {"radius", HSLAB_FLOAT, radius, HSLAB_NEEDS_SQUARES},
    {"fcoords", HSLAB_FLOAT, centres, .shape = HSLAB_PER_AXIS},
    {"fcoords_vertex", HSLAB_FLOAT, corners, .shape = HSLAB_PER_CORNER},
    {"fwidth", HSLAB_FLOAT, widths, HSLAB_NEEDS_BLOCK, HSLAB_PER_AXIS},
    {"icoords", HSLAB_INT, indices, .shape = HSLAB_PER_AXIS},
    {"ires", HSLAB_INT, level, HSLAB_NEEDS_BLOCK},
    {"level", HSLAB_INT, level, HSLAB_NEEDS_BLOCK},
    {"block", HSLAB_INT, block, HSLAB_NEEDS_BLOCK},
    {"chunk", HSLAB_INT, chunk, HSLAB_NEEDS_BLOCK},
    {"ghost", HSLAB_INT, ghost},
    {"tcoords", HSLAB_FLOAT, entries, HSLAB_NEEDS_RAY},
    {"dts", HSLAB_FLOAT, lengths, HSLAB_NEEDS_RAY},
    {"cell_volume", HSLAB_FLOAT, volume, HSLAB_NEEDS_BLOCK},
};

static bool has(const struct hslab_table *table, const char *name)
{
    return HSLAB_INDEX_OF(name, table->columns, table->column_count) < table->column_count;
}

enum hslab_status hslab_add_derived(struct hslab_mesh *mesh, struct hslab_error *err)
{
    struct hslab_table *table = mesh->table;
    const size_t d = mesh->dimensions;
    if (HSLAB_CHECK_POINTER(mesh->derived =
                                hslab_alloc(mesh->pool, table->column_count + HSLAB_LENGTH(fields),
                                            sizeof(void *), err)))
        return HSLAB_FAILED;
    for (const struct hslab_derived *f = fields; f < fields + HSLAB_LENGTH(fields); f++) {
        if (f->axis >= d || (f->needs == HSLAB_NEEDS_RAY && !mesh->selection->ray) ||
            has(table, f->name))
            continue;
        struct hslab_column column = hslab_column(f->name, (struct hslab_type){f->kind, 8},
                                                  f->shape == HSLAB_PER_CORNER ? d << d
                                                  : f->shape == HSLAB_PER_AXIS ? d
                                                                               : 1);
        if (f->shape == HSLAB_PER_CORNER) {
            column.rank = 3;
            column.shape[1] = (size_t)1 << d;
            column.shape[2] = d;
        }
        column.derived = true;
        mesh->derived[table->column_count] = f;
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    if (has(table, "cell_mass") || !(has(table, "Density") || has(table, "density")))
        return HSLAB_OK;
    if (hslab_table_define(table,
                           has(table, "Density") ? "cell_mass = Density * cell_volume"
                                                 : "cell_mass = density * cell_volume",
                           err))
        return HSLAB_FAILED;
    table->columns[table->column_count - 1].derived = true;
    return HSLAB_OK;
}
