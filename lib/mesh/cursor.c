#include "mesh/cursor.h"

#include "mesh/derived.h"
#include "table/expr/expression.h"

/* Visits the parts of a box that finer blocks hide. */
struct hiding {
    struct hslab_block_search search;
    const struct hslab_box *box;
    size_t level;
    bool any;
};

static void search_hidden(struct hiding *h, const struct hslab_cursor *c, unsigned tests)
{
    const struct hslab_mesh *mesh = c->mesh;
    h->box = &c->box;
    h->level = mesh->blocks[c->block].level;
    h->any = tests & HSLAB_LEAF && h->level + 1 < mesh->level_count && hslab_box_volume(&c->box);
    if (!h->any)
        return;
    const struct hslab_box over = hslab_mesh_finer(mesh, h->level, &c->box);
    hslab_mesh_search(&h->search, mesh, h->level + 1, &over);
}

static bool next_hidden(struct hiding *h, struct hslab_box *part)
{
    size_t child;
    if (!h->any || !hslab_mesh_next(&h->search, &child))
        return false;
    const struct hslab_mesh *mesh = h->search.mesh;
    const struct hslab_box under = hslab_mesh_coarser(mesh, h->level + 1, &mesh->blocks[child].box);
    *part = hslab_box_intersect(&under, h->box);
    return true;
}

/* Set the cursor's box, and return whether the shapes leave out any cell of it. */
static bool clip(struct hslab_cursor *c, size_t block, struct hslab_box box, unsigned tests)
{
    const struct hslab_selection *selection = c->mesh->selection;
    const size_t level = c->mesh->blocks[block].level;
    c->block = block;
    c->box = box;
    c->squares[0] = NULL;
    c->run_count = c->table.rows = 0;
    if (!(tests & HSLAB_IN_SHAPES))
        return false;
    hslab_selection_clip(c->mesh, level, &c->box);
    for (size_t s = 0; hslab_box_volume(&c->box) && s < selection->shape_count; s++)
        if (!hslab_shape_fills(&selection->shapes[s], c->mesh, level, &c->box))
            return true;
    return false;
}

static enum hslab_status reserve_squares(struct hslab_cursor *c, struct hslab_error *err)
{
    const size_t n =
        hslab_box_extent(&c->box, 0) + hslab_box_extent(&c->box, 1) + hslab_box_extent(&c->box, 2);
    return hslab_reserve(c->mesh->pool, &c->square_room, n * sizeof(double), err);
}

static enum hslab_status start_mask(struct hslab_cursor *c, struct hslab_patch *mask,
                                    const struct hslab_box *box, int value, struct hslab_error *err)
{
    if (hslab_reserve(c->mesh->pool, &c->mask, hslab_box_volume(box), err))
        return HSLAB_FAILED;
    *mask = hslab_patch_over(c->mask.data, box, c->mesh->axes, 1);
    memset(mask->data, value, hslab_box_volume(box));
    return HSLAB_OK;
}

/* Give a byte to each cell of the cursor's box, unless all of them count. */
static enum hslab_status make_mask(struct hslab_cursor *c, struct hslab_patch *mask, bool ragged,
                                   unsigned tests, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = c->mesh;
    struct hiding hiding;
    struct hslab_box part;
    search_hidden(&hiding, c, tests);
    bool hidden = next_hidden(&hiding, &part);
    if (!ragged && !hidden)
        return HSLAB_OK;
    if (start_mask(c, mask, &c->box, 1, err) || (ragged && reserve_squares(c, err)))
        return HSLAB_FAILED;
    for (size_t s = 0; ragged && s < mesh->selection->shape_count; s++)
        hslab_shape_mask(&mesh->selection->shapes[s], mesh, hiding.level, mask, mesh->axes,
                         c->square_room.data);
    for (; hidden; hidden = next_hidden(&hiding, &part))
        hslab_patch_set(mask, &part, mesh->axes, 0);
    return HSLAB_OK;
}

/* A mask with no data stands for all the cells of the box. */
static enum hslab_status find_runs(struct hslab_cursor *c, const struct hslab_patch *mask,
                                   struct hslab_error *err)
{
    const struct hslab_mesh *mesh = c->mesh;
    const size_t fast = mesh->axes[2], length = hslab_box_extent(&c->box, fast);
    const size_t rows = length ? hslab_box_volume(&c->box) / length : 0;
    const size_t most = rows * (mask->data ? (length + 1) / 2 : 1);
    if (hslab_reserve(mesh->pool, &c->start_room, (most + 1) * sizeof *c->starts, err) ||
        hslab_reserve(mesh->pool, &c->run_room, most * sizeof *c->runs, err))
        return HSLAB_FAILED;
    struct hslab_cell *runs = c->run_room.data,
                      row = {{c->box.low[0], c->box.low[1], c->box.low[2]}};
    size_t *starts = c->start_room.data, count = 0;
    starts[0] = 0;
    for (size_t r = 0; r < rows; r++, hslab_next_row(row.index, &c->box, mesh->axes)) {
        const char *bytes = mask->data ? mask->data + r * length : NULL;
        for (size_t begin = 0, end = 0; end < length; begin = end) {
            const char *change =
                bytes ? memchr(bytes + begin, !bytes[begin], length - begin) : NULL;
            end = change ? (size_t)(change - bytes) : length;
            if (bytes && !bytes[begin])
                continue;
            runs[count] = row;
            runs[count].index[fast] += (int64_t)begin;
            starts[count + 1] = starts[count] + (end - begin);
            count++;
        }
    }
    c->runs = runs;
    c->starts = starts;
    c->run_count = count;
    c->table.rows = starts[count];
    return HSLAB_OK;
}

/* Set the bytes of the cursor's cells to 1, in a patch that covers them. */
static void mark_cells(const struct hslab_cursor *cursor, const struct hslab_patch *mask)
{
    for (size_t r = 0; r < cursor->run_count; r++)
        memset(hslab_patch_at(mask, cursor->runs[r].index), 1,
               cursor->starts[r + 1] - cursor->starts[r]);
}

static enum hslab_status add_halo(struct hslab_cursor *c, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = c->mesh;
    const struct hslab_box *inside = &mesh->blocks[c->block].box;
    struct hslab_patch mask;
    c->box = hslab_box_grow(inside, mesh->ghost_width, mesh->dimensions);
    if (start_mask(c, &mask, &c->box, 1, err))
        return HSLAB_FAILED;
    hslab_patch_set(&mask, inside, mesh->axes, 0);
    mark_cells(c, &mask);
    return find_runs(c, &mask, err);
}

static enum hslab_status apply_filter(struct hslab_cursor *c, struct hslab_error *err)
{
    struct hslab_patch mask;
    uint32_t kept[HSLAB_BATCH];
    if (start_mask(c, &mask, &c->box, 0, err))
        return HSLAB_FAILED;
    for (size_t first = 0, r = 0, count; first < c->table.rows; first += HSLAB_BATCH) {
        if (hslab_filter(&c->table, first, hslab_min(c->table.rows - first, HSLAB_BATCH), kept,
                         &count, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < count; i++) {
            while (c->starts[r + 1] <= first + kept[i])
                r++;
            hslab_patch_at(&mask, c->runs[r].index)[first + kept[i] - c->starts[r]] = 1;
        }
    }
    return find_runs(c, &mask, err);
}

enum hslab_status hslab_cursor_select(struct hslab_cursor *cursor, size_t block,
                                      struct hslab_box box, unsigned tests, struct hslab_error *err)
{
    struct hslab_patch mask = {0};
    const bool ragged = clip(cursor, block, box, tests);
    return make_mask(cursor, &mask, ragged, tests, err) || find_runs(cursor, &mask, err) ||
           (tests & HSLAB_OR_GHOST && add_halo(cursor, err)) ||
           (tests & HSLAB_PASSING && cursor->table.filter && apply_filter(cursor, err));
}

enum hslab_status hslab_cursor_count(struct hslab_cursor *cursor, size_t block, unsigned tests,
                                     size_t *count, struct hslab_error *err)
{
    const struct hslab_box box = cursor->mesh->blocks[block].box;
    struct hslab_box part;
    struct hiding hiding;
    if (clip(cursor, block, box, tests) || tests & (HSLAB_OR_GHOST | HSLAB_PASSING)) {
        const enum hslab_status status = hslab_cursor_select(cursor, block, box, tests, err);
        *count = cursor->table.rows;
        return status;
    }
    *count = hslab_box_volume(&cursor->box);
    for (search_hidden(&hiding, cursor, tests); next_hidden(&hiding, &part);)
        *count -= hslab_box_volume(&part);
    return HSLAB_OK;
}

static enum hslab_status read_runs(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    struct hslab_cursor *c = table->reader;
    struct hslab_mesh *mesh = c->mesh;
    const struct hslab_derived *derived = hslab_derived_column(mesh, index);
    const size_t bytes = hslab_column_bytes(&table->columns[index]), end = first + n;
    struct hslab_patch patch = {0};
    if (!derived && hslab_mesh_read(mesh, index, c->block, &patch, err))
        return HSLAB_FAILED;
    if (derived && derived->needs == HSLAB_NEEDS_SQUARES && !c->squares[0]) {
        if (reserve_squares(c, err))
            return HSLAB_FAILED;
        hslab_squares(c->squares, c->square_room.data, mesh, mesh->blocks[c->block].level, &c->box,
                      mesh->selection->centre);
    }
    if (derived && derived->needs == HSLAB_NEEDS_BLOCK) {
        derived->compute(buffer, &(struct hslab_cell_run){c, .count = n}, 0);
        return HSLAB_OK;
    }
    for (size_t r = hslab_find_interval(c->starts, c->run_count, first); first < end; r++) {
        struct hslab_cell_run run = {c, c->runs[r], hslab_min(c->starts[r + 1], end) - first};
        run.first.index[mesh->axes[2]] += (int64_t)(first - c->starts[r]);
        if (derived)
            derived->compute(buffer, &run, derived->axis);
        else if (run.count == n && patch.mapped)
            *values = hslab_patch_at(&patch, run.first.index);
        else
            memcpy(buffer, hslab_patch_at(&patch, run.first.index), run.count * bytes);
        buffer = (char *)buffer + run.count * bytes;
        first += run.count;
    }
    return HSLAB_OK;
}

void hslab_cursor_start(struct hslab_cursor *cursor, struct hslab_mesh *mesh)
{
    *cursor = (struct hslab_cursor){*mesh->table, mesh};
    cursor->table.piece_end = NULL;
    cursor->table.read = read_runs;
    cursor->table.reader = cursor;
}

enum hslab_status hslab_mesh_compute(struct hslab_mesh *mesh, const struct hslab_field *field,
                                     size_t block, const struct hslab_box *box, void *out,
                                     struct hslab_error *err)
{
    struct hslab_cursor *c = mesh->cursor;
    if (field->tests) {
        const struct hslab_patch mask = hslab_patch_over(out, box, mesh->axes, 1);
        memset(out, 0, hslab_box_volume(box));
        if (mesh->selection->chunk_of[block] == HSLAB_NO_CHUNK)
            return HSLAB_OK;
        if (hslab_cursor_select(c, block, mesh->blocks[block].box, field->tests, err))
            return HSLAB_FAILED;
        mark_cells(c, &mask);
        return HSLAB_OK;
    }
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    if (hslab_cursor_select(c, block, *box, 0, err))
        return HSLAB_FAILED;
    for (size_t first = 0; first < c->table.rows; first += HSLAB_BATCH) {
        const size_t n = hslab_min(c->table.rows - first, HSLAB_BATCH);
        const bool same = hslab_same_type(field->type, field->column->type);
        if ((same ? hslab_table_read : hslab_table_read_doubles)(&c->table, field->column, first, n,
                                                                 &rows, err))
            return HSLAB_FAILED;
        out = mempcpy(out, rows.values, n * field->type.size);
    }
    return HSLAB_OK;
}
