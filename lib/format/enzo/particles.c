/* The particles of an Enzo output, as the table FILE:/particles, grid by grid. */
#include "format/enzo/files.h"
#include "format/format.h"
#include "kernel/kernel.h"
#include "table/expr/expression.h"

#define POSITION "particle_position_"

struct reader {
    struct hslab_mesh mesh;
    struct hslab_enzo enzo;
    size_t *starts;                  /* each grid's first row, then the total */
    struct hslab_dataset **datasets; /* by column, then grid, once needed */
    size_t mass;                     /* a column */
    struct hslab_buffer stored;
};

static bool fits(const struct reader *r, size_t block, const struct hslab_dataset *d)
{
    return !d->unreadable && d->type.kind != HSLAB_STRING && d->rank == 1 &&
           d->shape[0] == r->starts[block + 1] - r->starts[block];
}

/* Enzo stores a particle's mass over the volume of its grid's cells. */
static enum hslab_status read_masses(struct reader *r, size_t block, struct hslab_dataset *d,
                                     size_t first, size_t n, double *out, struct hslab_error *err)
{
    double volume = 1;
    for (size_t axis = 0; axis < 3; axis++)
        volume *= hslab_mesh_width(&r->mesh, r->mesh.blocks[block].level, axis);
    if (hslab_reserve(r->mesh.pool, &r->stored, n * d->type.size, err) ||
        hslab_dataset_rows(d, first, n, r->stored.data, err))
        return HSLAB_FAILED;
    hslab_kernels->widen(out, r->stored.data, n, d->type, false);
    for (size_t i = 0; i < n; i++)
        out[i] *= volume;
    return HSLAB_OK;
}

static enum hslab_status read_particles(struct hslab_table *table, size_t index, size_t first,
                                        size_t n, void *buffer, const void **values,
                                        struct hslab_error *err)
{
    (void)values;
    struct reader *r = table->reader;
    const struct hslab_column *column = &table->columns[index];
    for (size_t row = first, count; row < first + n; row += count) {
        const size_t b = hslab_find_interval(r->starts, r->mesh.block_count, row);
        struct hslab_dataset **known = &r->datasets[index * r->mesh.block_count + b], *d = *known;
        void *out = (char *)buffer + (row - first) * column->type.size;
        count = hslab_min(r->starts[b + 1], first + n) - row;
        if (!d && hslab_enzo_dataset(&r->enzo, b, column->name, &d, err))
            return HSLAB_FAILED;
        *known = d;
        if (!fits(r, b, d) || (index != r->mass && !hslab_same_type(d->type, column->type)))
            return hslab_fail(
                err, "%s:%s: its length or type is not what the hierarchy and other grids imply",
                d->file->name, d->path);
        if (index == r->mass ? read_masses(r, b, d, row - r->starts[b], count, out, err)
                             : hslab_dataset_rows(d, row - r->starts[b], count, out, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add_columns(struct hslab_table *table, struct reader *r, size_t block,
                                     struct hslab_error *err)
{
    struct hslab_names names;
    if (hslab_enzo_members(&r->enzo, block, &names, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct hslab_dataset *d;
        if (hslab_enzo_dataset(&r->enzo, block, name, &d, err))
            return HSLAB_FAILED;
        if (!hslab_enzo_names_particles(name) && (r->mesh.dimensions == 1 || !fits(r, block, d)))
            continue;
        const bool mass = !strcmp(name, "particle_mass");
        struct hslab_column column = hslab_column(name, mass ? HSLAB_F64 : d->type, 1);
        r->mass = mass ? table->column_count : r->mass;
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    return table->column_count ? HSLAB_OK
                               : hslab_fail(err, "%s: lacks the particles of grid %zu",
                                            r->mesh.blocks[block].file, block + 1);
}

/* Positions are shown as x, y and z, which other tools look for. Enzo's names still work. */
static enum hslab_status name_positions(struct hslab_table *table, const struct hslab_mesh *mesh,
                                        struct hslab_error *err)
{
    static const char *const aliases[] = {"x=" POSITION "x", "y=" POSITION "y", "z=" POSITION "z"};
    for (size_t axis = 0; axis < hslab_min(mesh->dimensions, 3); axis++) {
        const size_t c = HSLAB_INDEX_OF(aliases[axis] + 2, table->columns, table->column_count);
        table->period[axis] = mesh->periodic[axis] ? mesh->right[axis] - mesh->left[axis] : 0;
        if (c == table->column_count)
            continue;
        table->columns[c].derived = true;
        if (hslab_table_define(table, aliases[axis], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* An output with no particles has the columns that every one has. */
static enum hslab_status add_usual_columns(struct hslab_table *table, size_t dimensions,
                                           struct hslab_error *err)
{
    static const char *const names[] = {"particle_mass", POSITION "x", POSITION "y", POSITION "z"};
    for (size_t i = 0; i <= hslab_min(dimensions, 3); i++)
        if (hslab_table_add(table, hslab_column(names[i], HSLAB_F64, 1), err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    return evidence->path && hslab_is_enzo(evidence) ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

static enum hslab_status open_particles(struct hslab_table *table, struct hslab_manifest *manifest,
                                        struct hslab_error *err)
{
    const struct hslab_source *source = manifest->sources;
    struct reader *r;
    if (strcmp(source->path, "/particles") != 0)
        return hslab_fail(err, "%s: no object '%s'; it has /particles, and -f picks its fields",
                          source->name, source->path);
    if (HSLAB_NEW(table->pool, r, 1, err))
        return HSLAB_FAILED;
    r->mesh = (struct hslab_mesh){table->pool, source->name};
    r->enzo.mesh = &r->mesh;
    r->mass = SIZE_MAX;
    if (hslab_enzo_open(&r->enzo, manifest, err) ||
        HSLAB_NEW(table->pool, r->starts, r->mesh.block_count + 1, err))
        return HSLAB_FAILED;
    const size_t grids = r->mesh.block_count;
    for (size_t b = 0; b < grids; b++)
        r->starts[b + 1] = hslab_saturating_sum(r->starts[b], r->enzo.index.grids[b].particles);
    table->rows = r->starts[grids];
    table->read = read_particles;
    table->reader = r;
    return (table->rows ? add_columns(table, r, hslab_find_interval(r->starts, grids, 0), err)
                        : add_usual_columns(table, r->mesh.dimensions, err)) ||
           HSLAB_CHECK_POINTER(r->datasets = hslab_alloc(table->pool, grids * table->column_count,
                                                         sizeof(void *), err)) ||
           name_positions(table, &r->mesh, err);
}

const struct hslab_format hslab_enzo_particles_format = {
    .name = "enzo-particles",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_table = open_particles,
};
