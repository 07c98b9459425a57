#include "mesh/rows.h"

#include <stdlib.h>

#include "mesh/derived.h"
#include "table/expr/expression.h"

/* A cell that a ray crosses. */
struct hit {
    double enter;
    size_t block;
    struct hslab_box cell;
};

/* The rows come in pieces: the selected blocks, or else the hits of a ray. */
struct reader {
    struct hslab_cursor cursor;
    unsigned tests;
    struct hit *hits;
    size_t count, aimed;
    size_t *starts; /* each piece's first row, then the total */
};

static size_t piece_end(const struct hslab_table *table, size_t row)
{
    const struct reader *r = table->reader;
    return r->starts[hslab_find_interval(r->starts, r->count, row) + 1];
}

static enum hslab_status aim(struct reader *r, size_t piece, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = r->cursor.mesh;
    if (piece == r->aimed)
        return HSLAB_OK;
    r->aimed = piece;
    if (r->hits)
        return hslab_cursor_select(&r->cursor, r->hits[piece].block, r->hits[piece].cell, 0, err);
    const size_t block = mesh->selection->blocks[piece];
    return hslab_cursor_select(&r->cursor, block, mesh->blocks[block].box, r->tests, err);
}

static enum hslab_status read_cells(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    struct reader *r = table->reader;
    struct hslab_table *cells = &r->cursor.table;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    cells->columns = table->columns; /* which move as definitions are added */
    for (size_t done = 0; done < n;) {
        const size_t piece = hslab_find_interval(r->starts, r->count, first + done);
        const size_t count = hslab_min(r->starts[piece + 1] - (first + done), n - done);
        char *out = (char *)buffer + done * bytes;
        const void *part = out;
        if (aim(r, piece, err) ||
            cells->read(cells, index, first + done - r->starts[piece], count, out, &part, err))
            return HSLAB_FAILED;
        if (count == n)
            *values = part;
        else if (part != out)
            memcpy(out, part, count * bytes);
        done += count;
    }
    return HSLAB_OK;
}

static int by_entry(const void *a, const void *b)
{
    const double s = ((const struct hit *)a)->enter, t = ((const struct hit *)b)->enter;
    return (s > t) - (s < t);
}

static enum hslab_status list_hits(struct reader *r, size_t block, struct hslab_error *err)
{
    struct hslab_cursor *c = &r->cursor;
    const struct hslab_mesh *mesh = c->mesh;
    if (hslab_cursor_select(c, block, mesh->blocks[block].box, r->tests, err))
        return HSLAB_FAILED;
    for (size_t run = 0, row = 0; row < c->table.rows; row++, run += row == c->starts[run + 1]) {
        if (HSLAB_GROW(mesh->pool, r->hits, r->count, err))
            return HSLAB_FAILED;
        struct hit *hit = &r->hits[r->count++];
        double leave;
        hit->block = block;
        for (size_t axis = 0; axis < 3; axis++) {
            hit->cell.low[axis] = c->runs[run].index[axis] +
                                  (axis == mesh->axes[2] ? (int64_t)(row - c->starts[run]) : 0);
            hit->cell.high[axis] = hit->cell.low[axis] + 1;
        }
        hslab_ray_crosses(mesh->selection->ray, mesh, mesh->blocks[block].level, &hit->cell,
                          &hit->enter, &leave);
    }
    return HSLAB_OK;
}

static enum hslab_status count_rows(struct reader *r, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = r->cursor.mesh;
    const struct hslab_selection *selection = mesh->selection;
    const bool sorted = selection->ray && !(r->tests & HSLAB_OR_GHOST);
    r->count = sorted ? 0 : selection->count;
    for (size_t i = 0; sorted && i < selection->count; i++)
        if (list_hits(r, selection->blocks[i], err))
            return HSLAB_FAILED;
    if (r->hits)
        qsort(r->hits, r->count, sizeof *r->hits, by_entry);
    if (HSLAB_NEW(mesh->pool, r->starts, r->count + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0, rows = 1; i < r->count; i++) {
        if (!sorted && hslab_cursor_count(&r->cursor, selection->blocks[i], r->tests, &rows, err))
            return HSLAB_FAILED;
        r->starts[i + 1] = hslab_saturating_sum(r->starts[i], rows);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_as_table(struct hslab_mesh *mesh, bool ghosts, struct hslab_error *err)
{
    struct hslab_table *table = mesh->table;
    struct reader *r;
    if (ghosts && !mesh->ghost_width)
        return hslab_fail(err, "%s: has no halo; pipe it through hslab ghost", mesh->name);
    if (HSLAB_NEW(mesh->pool, r, 1, err))
        return HSLAB_FAILED;
    for (size_t f = 0; f < mesh->field_count; f++) {
        struct hslab_column column = hslab_column(mesh->fields[f].name, mesh->fields[f].type, 1);
        column.origin = mesh->fields[f].origin;
        column.derived = mesh->partial && !strcmp(column.name, HSLAB_STORED_MASK);
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    hslab_cursor_start(&r->cursor, mesh);
    r->tests = HSLAB_LEAF | HSLAB_IN_SHAPES | (ghosts ? HSLAB_OR_GHOST : 0);
    r->aimed = SIZE_MAX;
    if (hslab_add_derived(mesh, err) || count_rows(r, err))
        return HSLAB_FAILED;
    for (size_t c = 0; ghosts && c < table->column_count; c++)
        table->columns[c].derived &= strcmp(table->columns[c].name, "ghost") != 0;
    table->rows = r->starts[r->count];
    table->read = read_cells;
    table->piece_end = piece_end;
    table->reader = r;
    return mesh->partial &&
           hslab_table_where(
               table, ghosts ? "`" HSLAB_STORED_MASK "` || ghost" : "`" HSLAB_STORED_MASK "`", err);
}

static enum hslab_status compute(void *context, size_t field, size_t block,
                                 const struct hslab_patch *patch, struct hslab_error *err)
{
    struct hslab_mesh *mesh = context;
    return hslab_mesh_compute(mesh, &mesh->fields[field], block, &patch->box, patch->data, err);
}

static enum hslab_status add_computed(struct hslab_mesh *mesh, struct hslab_field field,
                                      struct hslab_error *err)
{
    field.producer = (struct hslab_producer){.fill = compute, .context = mesh};
    if (HSLAB_GROW(mesh->pool, mesh->fields, mesh->field_count, err))
        return HSLAB_FAILED;
    mesh->fields[mesh->field_count++] = field;
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_choose(struct hslab_mesh *mesh, struct hslab_error *err)
{
    const struct hslab_table *table = mesh->table;
    if (HSLAB_NEW(mesh->pool, mesh->cursor, 1, err) ||
        HSLAB_NEW(mesh->pool, mesh->chosen, table->chosen_count, err))
        return HSLAB_FAILED;
    hslab_cursor_start(mesh->cursor, mesh);
    mesh->chosen_count = table->chosen_count;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        mesh->chosen[c] = HSLAB_INDEX_OF(column->name, mesh->fields, mesh->field_count);
        if (mesh->chosen[c] == mesh->field_count &&
            (hslab_table_need_number(table, column, err) ||
             add_computed(
                 mesh,
                 (struct hslab_field){column->name, column->type, column->origin, .column = column},
                 err)))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_add_mask(struct hslab_mesh *mesh, unsigned tests, size_t *field,
                                      struct hslab_error *err)
{
    *field = mesh->field_count;
    return add_computed(mesh, (struct hslab_field){"", {HSLAB_UINT, 1}, .tests = tests}, err);
}

static enum hslab_status find_field(struct hslab_mesh *mesh, const char *name, bool real,
                                    size_t *field, struct hslab_error *err)
{
    struct hslab_column *column;
    if (HSLAB_NEW(mesh->pool, column, 1, err) ||
        hslab_table_find_number(mesh->table, name, column, err))
        return HSLAB_FAILED;
    const struct hslab_type type = real ? HSLAB_F64 : column->type;
    for (*field = 0; *field < mesh->field_count; ++*field) {
        const struct hslab_field *f = &mesh->fields[*field];
        if (!strcmp(f->name, name) && hslab_same_type(f->type, type) && !f->make)
            return HSLAB_OK;
    }
    return add_computed(mesh, (struct hslab_field){name, type, column->origin, .column = column},
                        err);
}

enum hslab_status hslab_mesh_find_field(struct hslab_mesh *mesh, const char *name, size_t *field,
                                        struct hslab_error *err)
{
    return find_field(mesh, name, false, field, err);
}

enum hslab_status hslab_mesh_real_field(struct hslab_mesh *mesh, const char *name, size_t *field,
                                        struct hslab_error *err)
{
    return find_field(mesh, name, true, field, err);
}

enum hslab_status hslab_mesh_add_made(struct hslab_mesh *mesh, const char *prefix,
                                      struct hslab_field field, struct hslab_error *err)
{
    size_t *chosen;
    if (HSLAB_FORMAT(mesh->pool, field.name, err, "%s%s", prefix ? prefix : "", field.name) ||
        HSLAB_NEW(mesh->pool, chosen, mesh->chosen_count + 1, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < mesh->chosen_count; c++)
        if (!strcmp(mesh->fields[chosen[c] = mesh->chosen[c]].name, field.name))
            return hslab_fail(err, "%s: already has a field '%s'; give a --prefix for the new ones",
                              mesh->name, field.name);
    chosen[mesh->chosen_count++] = mesh->field_count;
    mesh->chosen = chosen;
    return add_computed(mesh, field, err);
}
