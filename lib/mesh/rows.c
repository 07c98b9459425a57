#include "mesh/rows.h"

#include <stdlib.h>

#include "mesh/derived.h"
#include "mesh/space/system.h"
#include "mesh/threads/twins.h"
#include "table/expr/expression.h"
#include "table/read/team.h"

#define NO_PIECE SIZE_MAX

/* A cell that a ray crosses. */
struct hit {
    double enter; /* how far along the ray it begins */
    size_t block;
    struct hslab_box cell;
};

/* The rows come in pieces, which a cursor reads: the selected blocks, or else the hits of a ray. */
struct reader {
    struct hslab_cursor cursor;
    unsigned tests;   /* that a block's cells must pass to be rows */
    struct hit *hits; /* NULL if the pieces are blocks */
    size_t piece_count;
    size_t *starts; /* each piece's first row, and then the total */
    size_t current; /* the piece that the cursor has selected */
};

static size_t piece_end(const struct hslab_table *table, size_t row)
{
    const struct reader *reader = table->reader;
    const size_t piece = hslab_find_interval(reader->starts, reader->piece_count, row);
    return reader->starts[piece + 1];
}

static enum hslab_status select_piece(struct reader *reader, size_t piece, struct hslab_error *err)
{
    if (piece == reader->current)
        return HSLAB_OK;
    reader->current = piece;

    if (reader->hits) {
        const struct hit *hit = &reader->hits[piece];
        return hslab_cursor_select(&reader->cursor, hit->block, hit->cell, 0, err);
    }
    const struct hslab_mesh *mesh = reader->cursor.mesh;
    const size_t block = mesh->selection->blocks[piece];
    return hslab_cursor_select(&reader->cursor, block, mesh->blocks[block].box, reader->tests, err);
}

/* The table's read(). */
static enum hslab_status read_cells(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    struct reader *reader = table->reader;
    struct hslab_table *cells = &reader->cursor.table;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    cells->columns = table->columns; /* the array moves when a definition is added */

    size_t done = 0;
    while (done < n) {
        const size_t row = first + done;
        const size_t piece = hslab_find_interval(reader->starts, reader->piece_count, row);
        const size_t count = hslab_min(reader->starts[piece + 1] - row, n - done);
        char *out = (char *)buffer + done * bytes;
        const void *part = out;
        if (select_piece(reader, piece, err) ||
            cells->read(cells, index, row - reader->starts[piece], count, out, &part, err))
            return HSLAB_FAILED;

        if (count == n)
            *values = part; /* one piece has all the rows, so they can stay where they are */
        else if (part != out)
            memcpy(out, part, count * bytes);
        done += count;
    }
    return HSLAB_OK;
}

static bool suits_threads(const struct hslab_table *table, const struct hslab_column *columns,
                          size_t count)
{
    const struct reader *reader = table->reader;
    return hslab_mesh_suits_twins(reader->cursor.mesh, columns, count);
}

/* A thread's reader has the same pieces, and a cursor on a twin of the mesh. */
static enum hslab_status copy_reader(struct hslab_pool *pool, void **copied,
                                     const struct hslab_table *table, struct hslab_error *err)
{
    const struct reader *reader = table->reader;
    struct reader *copy;
    struct hslab_mesh *twin;
    if (HSLAB_NEW(pool, copy, 1, err) || hslab_mesh_twin(pool, &twin, reader->cursor.mesh, err))
        return HSLAB_FAILED;
    *copy = *reader;
    copy->current = NO_PIECE;
    hslab_cursor_start(&copy->cursor, twin);
    *copied = copy;
    return HSLAB_OK;
}

static const struct hslab_reader_copier copier = {
    .read = read_cells,
    .suits = suits_threads,
    .copy = copy_reader,
};

static enum hslab_status add_hit(struct reader *reader, size_t block, const int64_t *cell,
                                 struct hslab_error *err)
{
    const struct hslab_mesh *mesh = reader->cursor.mesh;
    if (HSLAB_GROW(mesh->pool, reader->hits, reader->piece_count, err))
        return HSLAB_FAILED;

    struct hit *hit = &reader->hits[reader->piece_count++];
    hit->block = block;
    for (size_t axis = 0; axis < 3; axis++) {
        hit->cell.low[axis] = cell[axis];
        hit->cell.high[axis] = cell[axis] + 1;
    }
    double leave;
    hslab_ray_crosses(mesh->selection->ray, mesh, mesh->blocks[block].level, &hit->cell,
                      &hit->enter, &leave);
    return HSLAB_OK;
}

static enum hslab_status add_hits_in_block(struct reader *reader, size_t block,
                                           struct hslab_error *err)
{
    struct hslab_cursor *cursor = &reader->cursor;
    const struct hslab_mesh *mesh = cursor->mesh;
    if (hslab_cursor_select(cursor, block, mesh->blocks[block].box, reader->tests, err))
        return HSLAB_FAILED;

    for (size_t run = 0; run < cursor->run_count; run++) {
        struct hslab_cell cell = cursor->runs[run];
        for (size_t row = cursor->starts[run]; row < cursor->starts[run + 1]; row++) {
            if (add_hit(reader, block, cell.index, err))
                return HSLAB_FAILED;
            cell.index[mesh->axes[2]]++;
        }
    }
    return HSLAB_OK;
}

static int compare_hits(const void *a, const void *b)
{
    const double first = ((const struct hit *)a)->enter;
    const double second = ((const struct hit *)b)->enter;
    if (first < second)
        return -1;
    return first > second ? 1 : 0;
}

/* Make a piece of one row for each cell that the ray crosses, in order along it. */
static enum hslab_status list_hits(struct reader *reader, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = reader->cursor.mesh;
    for (size_t i = 0; i < mesh->selection->count; i++) {
        if (add_hits_in_block(reader, mesh->selection->blocks[i], err))
            return HSLAB_FAILED;
    }
    if (reader->hits)
        qsort(reader->hits, reader->piece_count, sizeof *reader->hits, compare_hits);

    if (HSLAB_NEW(mesh->pool, reader->starts, reader->piece_count + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i <= reader->piece_count; i++)
        reader->starts[i] = i;
    return HSLAB_OK;
}

/* Make a piece for each selected block. */
static enum hslab_status list_blocks(struct reader *reader, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = reader->cursor.mesh;
    reader->piece_count = mesh->selection->count;
    if (HSLAB_NEW(mesh->pool, reader->starts, reader->piece_count + 1, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < reader->piece_count; i++) {
        const size_t block = mesh->selection->blocks[i];
        size_t rows;
        if (hslab_cursor_count(&reader->cursor, block, reader->tests, &rows, err))
            return HSLAB_FAILED;
        reader->starts[i + 1] = hslab_saturating_sum(reader->starts[i], rows);
    }
    return HSLAB_OK;
}

/* Add a column for each field. A column that is marked as derived is shown only when asked for. */
static enum hslab_status add_field_columns(struct hslab_mesh *mesh, struct hslab_error *err)
{
    for (size_t f = 0; f < mesh->field_count; f++) {
        const struct hslab_field *field = &mesh->fields[f];
        struct hslab_column column = hslab_column(field->name, field->type, 1);
        column.meaning = field->meaning;
        column.derived = mesh->partial && (strcmp(field->name, HSLAB_STORED_MASK) == 0 ||
                                           strcmp(field->name, HSLAB_INTERPOLATED_MASK) == 0);
        if (hslab_table_add(mesh->table, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static void show_ghost_column(struct hslab_table *table)
{
    const size_t c = HSLAB_INDEX_OF("ghost", table->columns, table->column_count);
    if (c < table->column_count)
        table->columns[c].derived = false;
}

/* The cells' positions wrap where the mesh does. Of a cylinder's axes, only z is a position. */
static void set_box(struct hslab_table *table, const struct hslab_mesh *mesh)
{
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (!mesh->periodic[axis] || hslab_axis_is_angle(mesh, axis))
            continue;
        const size_t position = mesh->geometry == HSLAB_CYLINDRICAL ? 2 : axis;
        table->box_low[position] = mesh->left[axis];
        table->period[position] = mesh->right[axis] - mesh->left[axis];
    }
}

enum hslab_status hslab_mesh_as_table(struct hslab_mesh *mesh, bool ghosts, struct hslab_error *err)
{
    if (ghosts && mesh->ghost_width == 0)
        return hslab_fail(err, "%s: has no halo; pipe it through hslab ghost", mesh->name);

    struct reader *reader;
    if (HSLAB_NEW(mesh->pool, reader, 1, err) || add_field_columns(mesh, err))
        return HSLAB_FAILED;
    hslab_cursor_start(&reader->cursor, mesh);
    reader->current = NO_PIECE;
    reader->tests = HSLAB_LEAF | HSLAB_IN_SHAPES;
    if (hslab_add_derived(mesh, err))
        return HSLAB_FAILED;

    struct hslab_table *table = mesh->table;
    if (ghosts) {
        reader->tests |= HSLAB_OR_GHOST;
        show_ghost_column(table);
    }
    const bool along_ray = mesh->selection->ray && !ghosts;
    const enum hslab_status status = along_ray ? list_hits(reader, err) : list_blocks(reader, err);
    if (status)
        return HSLAB_FAILED;
    table->rows = reader->starts[reader->piece_count];
    table->facts = mesh->facts;
    set_box(table, mesh);
    table->read = read_cells;
    table->piece_end = piece_end;
    table->reader = reader;
    table->copier = &copier;

    if (!mesh->partial)
        return HSLAB_OK;
    const char *filter = ghosts ? "`" HSLAB_STORED_MASK "` || ghost" : "`" HSLAB_STORED_MASK "`";
    return hslab_table_where(table, filter, err);
}

const char *hslab_mesh_usual_weight(const struct hslab_mesh *mesh)
{
    bool alike = mesh->level_count == 1 && mesh->geometry != HSLAB_RELATIVISTIC;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (mesh->axis[axis].centres)
            return NULL;
        alike = alike && hslab_mesh_measure_is_even(mesh, axis);
    }
    return alike ? NULL : "cell_volume";
}
