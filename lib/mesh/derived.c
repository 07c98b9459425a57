#include "mesh/derived.h"

#include "kernel/kernel.h"
#include "kernel/move.h"

static size_t level_of(const struct hslab_cell_run *run)
{
    return run->mesh->blocks[run->block].level;
}

static int64_t index_of(const struct hslab_cell_run *run, size_t i, size_t axis)
{
    return run->first[axis] + (axis == run->mesh->axes[2] ? (int64_t)i : 0);
}

static void repeat(void *out, const struct hslab_cell_run *run, const void *value, size_t bytes)
{
    hslab_copy_strided(out, bytes, value, 0, run->count, bytes);
}

static double volume_of(const struct hslab_cell_run *run)
{
    return hslab_mesh_width(run->mesh, level_of(run), 0) *
           hslab_mesh_width(run->mesh, level_of(run), 1) *
           hslab_mesh_width(run->mesh, level_of(run), 2);
}

static void coordinate(void *out, const struct hslab_cell_run *run, size_t axis)
{
    for (size_t i = 0; i < run->count; i++)
        ((double *)out)[i] =
            hslab_mesh_centre(run->mesh, level_of(run), axis, index_of(run, i, axis));
}

static void centres(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    for (size_t i = 0, n = 0; i < run->count; i++)
        for (size_t axis = 0; axis < run->mesh->dimensions; axis++)
            ((double *)out)[n++] =
                hslab_mesh_centre(run->mesh, level_of(run), axis, index_of(run, i, axis));
}

static void indices(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    for (size_t i = 0, n = 0; i < run->count; i++)
        for (size_t axis = 0; axis < run->mesh->dimensions; axis++)
            ((int64_t *)out)[n++] = index_of(run, i, axis);
}

static void widths(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    double width[3];
    for (size_t axis = 0; axis < 3; axis++)
        width[axis] = hslab_mesh_width(run->mesh, level_of(run), axis);
    repeat(out, run, width, run->mesh->dimensions * sizeof *width);
}

static void level(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    repeat(out, run, &(size_t){level_of(run)}, sizeof(int64_t));
}

static void block(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    repeat(out, run, &run->block, sizeof(int64_t));
}

static void volume(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    repeat(out, run, &(double){volume_of(run)}, sizeof(double));
}

static void mass(void *out, const struct hslab_cell_run *run, size_t unused)
{
    (void)unused;
    const double cell_volume = volume_of(run);
    hslab_kernels->widen(out, run->density, run->count, run->density_type, false);
    for (size_t i = 0; i < run->count; i++)
        ((double *)out)[i] *= cell_volume;
}

const struct hslab_derived hslab_derived_fields[] = {
    {"x", HSLAB_FLOAT, .axis = 0, .compute = coordinate},
    {"y", HSLAB_FLOAT, .axis = 1, .compute = coordinate},
    {"z", HSLAB_FLOAT, .axis = 2, .compute = coordinate},
    {"fcoords", HSLAB_FLOAT, .vector = true, .compute = centres},
    {"fwidth", HSLAB_FLOAT, .vector = true, .compute = widths},
    {"icoords", HSLAB_INT, .vector = true, .compute = indices},
    {"ires", HSLAB_INT, .compute = level},
    {"level", HSLAB_INT, .compute = level},
    {"block", HSLAB_INT, .compute = block},
    {"cell_volume", HSLAB_FLOAT, .compute = volume},
    {"cell_mass", HSLAB_FLOAT, .needs_density = true, .compute = mass},
    {0},
};
