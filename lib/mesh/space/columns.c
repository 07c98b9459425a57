#include "mesh/space/columns.h"

/* The entries of a table of the cursor's for the cells of a run, which are step apart. */
struct entries {
    const double *first;
    size_t step;
};

static struct entries entries_of(const struct hslab_cell_run *run, const double *const *tables,
                                 size_t axis)
{
    const struct hslab_cursor *cursor = run->cursor;
    return (struct entries){
        .first = tables[axis] + (run->first.index[axis] - cursor->box.low[axis]),
        .step = axis == cursor->mesh->axes[2] ? 1 : 0,
    };
}

/* Give each cell of a run a row, with an entry for each of the mesh's axes. */
static void put_vectors(double *out, const struct hslab_cell_run *run, const double *const *tables)
{
    const size_t dimensions = run->cursor->mesh->dimensions;
    for (size_t axis = 0; axis < dimensions; axis++) {
        const struct entries entries = entries_of(run, tables, axis);
        for (size_t i = 0; i < run->count; i++)
            out[i * dimensions + axis] = entries.first[i * entries.step];
    }
}

void hslab_compute_tabled_coordinate(void *out, const struct hslab_cell_run *run, size_t axis)
{
    const struct entries centres = entries_of(run, run->cursor->tables.centres, axis);
    double *coordinates = out;
    for (size_t i = 0; i < run->count; i++)
        coordinates[i] = centres.first[i * centres.step];
}

void hslab_compute_tabled_centre(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    put_vectors(out, run, run->cursor->tables.centres);
}

void hslab_compute_tabled_widths(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    put_vectors(out, run, run->cursor->tables.widths);
}

void hslab_compute_tabled_volume(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const struct entries x = entries_of(run, run->cursor->tables.measures, 0);
    const struct entries y = entries_of(run, run->cursor->tables.measures, 1);
    const struct entries z = entries_of(run, run->cursor->tables.measures, 2);
    double *volumes = out;
    for (size_t i = 0; i < run->count; i++)
        volumes[i] = x.first[i * x.step] * y.first[i * y.step] * z.first[i * z.step];
}

/* Multiply out[i] by a function of the angle that cell i has along an axis. */
static void multiply_by(double *out, const struct hslab_cell_run *run, double (*function)(double),
                        size_t axis)
{
    const struct entries angles = entries_of(run, run->cursor->tables.centres, axis);
    double factor = 0;
    for (size_t i = 0; i < run->count; i++) {
        if (i == 0 || angles.step > 0)
            factor = function(angles.first[i]);
        out[i] *= factor;
    }
}

void hslab_compute_cartesian(void *out, const struct hslab_cell_run *run, size_t axis)
{
    const enum hslab_geometry geometry = run->cursor->mesh->geometry;
    hslab_compute_tabled_coordinate(out, run, 0);
    if (geometry == HSLAB_SPHERICAL)
        multiply_by(out, run, axis == 2 ? cos : sin, 1);
    if (axis < 2)
        multiply_by(out, run, axis == 0 ? cos : sin, geometry == HSLAB_POLAR ? 1 : 2);
}
