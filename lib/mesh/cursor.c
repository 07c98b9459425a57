/*
 * Selecting shrinks the box to the shapes, makes a mask with a byte for each cell if some cells of
 * the box still fail a test, and turns the mask into runs.
 */
#include "mesh/cursor.h"

#include "mesh/derived.h"
#include "table/expr/evaluate.h"
#include "table/expr/expression.h"

/* A search for the parts of a cursor's box that blocks of the next finer level cover. */
struct covered_search {
    const struct hslab_cursor *cursor;
    bool active; /* false if there can be none, or they do not matter */
    struct hslab_block_search finer;
};

static size_t level_of(const struct hslab_cursor *cursor)
{
    return cursor->mesh->blocks[cursor->block].level;
}

static void search_covered(struct covered_search *search, const struct hslab_cursor *cursor,
                           unsigned tests)
{
    const struct hslab_mesh *mesh = cursor->mesh;
    const size_t level = level_of(cursor);
    search->cursor = cursor;
    search->active =
        (tests & HSLAB_LEAF) && level + 1 < mesh->level_count && hslab_box_volume(&cursor->box) > 0;
    if (!search->active)
        return;
    const struct hslab_box over = hslab_mesh_finer(mesh, level, &cursor->box);
    hslab_mesh_search(&search->finer, mesh, level + 1, &over);
}

static bool next_covered(struct covered_search *search, struct hslab_box *part)
{
    size_t finer;
    if (!search->active || !hslab_mesh_next(&search->finer, &finer))
        return false;
    const struct hslab_mesh *mesh = search->cursor->mesh;
    const struct hslab_block *block = &mesh->blocks[finer];
    const struct hslab_box under = hslab_mesh_coarser(mesh, block->level, &block->box);
    *part = hslab_box_intersect(&under, &search->cursor->box);
    return true;
}

/* Move the cursor to a box of a block, shrunk to the shapes, with no cells selected as yet. */
static void move_to(struct hslab_cursor *cursor, size_t block, struct hslab_box box, unsigned tests)
{
    cursor->block = block;
    cursor->box = box;
    cursor->distances.mesh = NULL;
    cursor->tables.centres[0] = NULL;
    cursor->run_count = 0;
    cursor->table.rows = 0;
    if (tests & HSLAB_IN_SHAPES)
        hslab_selection_clip(cursor->mesh, level_of(cursor), &cursor->box);
}

/* Whether the shapes leave out any cell of the cursor's box. */
static bool shapes_cut_box(const struct hslab_cursor *cursor, unsigned tests)
{
    if (!(tests & HSLAB_IN_SHAPES) || hslab_box_volume(&cursor->box) == 0)
        return false;
    const struct hslab_selection *selection = cursor->mesh->selection;
    for (size_t s = 0; s < selection->shape_count; s++) {
        if (!hslab_shape_fills(&selection->shapes[s], cursor->mesh, level_of(cursor), &cursor->box))
            return true;
    }
    return false;
}

static enum hslab_status reserve_distances(struct hslab_cursor *cursor, struct hslab_error *err)
{
    const size_t bytes = hslab_distances_room(&cursor->box);
    return hslab_reserve(cursor->mesh->pool, &cursor->distance_memory, bytes, err);
}

/* Make a mask over the cursor's box, with value in every cell. */
static enum hslab_status start_mask(struct hslab_cursor *cursor, struct hslab_patch *mask,
                                    int value, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = cursor->mesh;
    if (hslab_patch_reserve(mesh->pool, mask, &cursor->mask_memory, &cursor->box, mesh->axes, 1,
                            err))
        return HSLAB_FAILED;
    memset(mask->data, value, hslab_box_volume(&cursor->box));
    return HSLAB_OK;
}

/* Make the mask of the tests HSLAB_LEAF and HSLAB_IN_SHAPES, unless the whole box passes them. */
static enum hslab_status mask_by_place(struct hslab_cursor *cursor, struct hslab_patch *mask,
                                       unsigned tests, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = cursor->mesh;
    const bool cut = shapes_cut_box(cursor, tests);
    struct covered_search search;
    struct hslab_box part;
    search_covered(&search, cursor, tests);
    bool covered = next_covered(&search, &part);
    if (!cut && !covered)
        return HSLAB_OK;
    if (start_mask(cursor, mask, 1, err))
        return HSLAB_FAILED;

    if (cut) {
        if (reserve_distances(cursor, err))
            return HSLAB_FAILED;
        for (size_t s = 0; s < mesh->selection->shape_count; s++)
            hslab_shape_mask(&mesh->selection->shapes[s], mesh, level_of(cursor), mask, mesh->axes,
                             cursor->distance_memory.data);
    }
    while (covered) {
        hslab_patch_set(mask, &part, mesh->axes, 0);
        covered = next_covered(&search, &part);
    }
    return HSLAB_OK;
}

/* The runs that have been found so far. */
struct run_list {
    struct hslab_cell *runs;
    size_t *starts;
    size_t count;
};

/* Add the cells [begin, end) of the row that starts at a cell and goes along the axis fast. */
static void add_run(struct run_list *list, struct hslab_cell row, size_t fast, size_t begin,
                    size_t end)
{
    list->runs[list->count] = row;
    list->runs[list->count].index[fast] += (int64_t)begin;
    list->starts[list->count + 1] = list->starts[list->count] + (end - begin);
    list->count++;
}

/* Add a run for each stretch of 1s in a row of a mask. */
static void add_marked_runs(struct run_list *list, struct hslab_cell row, size_t fast,
                            const char *bytes, size_t length)
{
    size_t begin = 0;
    while (begin < length) {
        const bool marked = bytes[begin] != 0;
        const char *change = memchr(bytes + begin, marked ? 0 : 1, length - begin);
        const size_t end = change ? (size_t)(change - bytes) : length;
        if (marked)
            add_run(list, row, fast, begin, end);
        begin = end;
    }
}

/* Select the cells that a mask over the cursor's box marks, or all of them if it has no data. */
static enum hslab_status find_runs(struct hslab_cursor *cursor, const struct hslab_patch *mask,
                                   struct hslab_error *err)
{
    const struct hslab_mesh *mesh = cursor->mesh;
    const struct hslab_box *box = &cursor->box;
    const size_t fast = mesh->axes[2];
    const size_t length = hslab_box_extent(box, fast);
    const size_t row_count = length > 0 ? hslab_box_volume(box) / length : 0;
    const size_t most_runs = mask->data ? row_count * ((length + 1) / 2) : row_count;
    if (hslab_reserve(mesh->pool, &cursor->start_memory, (most_runs + 1) * sizeof(size_t), err) ||
        hslab_reserve(mesh->pool, &cursor->run_memory, most_runs * sizeof *cursor->runs, err))
        return HSLAB_FAILED;

    struct run_list list = {.runs = cursor->run_memory.data, .starts = cursor->start_memory.data};
    struct hslab_cell row = {.index = {box->low[0], box->low[1], box->low[2]}};
    list.starts[0] = 0;
    for (size_t r = 0; r < row_count; r++) {
        if (mask->data)
            add_marked_runs(&list, row, fast, mask->data + r * length, length);
        else
            add_run(&list, row, fast, 0, length);
        hslab_next_row(row.index, box, mesh->axes);
    }

    cursor->runs = list.runs;
    cursor->starts = list.starts;
    cursor->run_count = list.count;
    cursor->table.rows = list.starts[list.count];
    return HSLAB_OK;
}

void hslab_cursor_mark(const struct hslab_cursor *cursor, const struct hslab_patch *mask)
{
    for (size_t r = 0; r < cursor->run_count; r++) {
        const size_t length = cursor->starts[r + 1] - cursor->starts[r];
        memset(hslab_patch_at(mask, cursor->runs[r].index), 1, length);
    }
}

/* Add the block's ghost cells to the selected cells. */
static enum hslab_status add_ghosts(struct hslab_cursor *cursor, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = cursor->mesh;
    struct hslab_patch mask;
    cursor->box = hslab_mesh_ghosted_box(mesh, cursor->block);
    if (start_mask(cursor, &mask, 1, err))
        return HSLAB_FAILED;
    hslab_patch_set(&mask, &mesh->blocks[cursor->block].box, mesh->axes, 0);
    hslab_cursor_mark(cursor, &mask);
    return find_runs(cursor, &mask, err);
}

/* Keep only those selected cells that pass the table's filter. */
static enum hslab_status apply_filter(struct hslab_cursor *cursor, struct hslab_error *err)
{
    struct hslab_patch mask;
    if (start_mask(cursor, &mask, 0, err))
        return HSLAB_FAILED;

    size_t run = 0;
    for (size_t first = 0; first < cursor->table.rows; first += HSLAB_BATCH) {
        const size_t n = hslab_min(cursor->table.rows - first, HSLAB_BATCH);
        uint32_t kept[HSLAB_BATCH];
        size_t kept_count;
        if (hslab_filter(&cursor->table, first, n, kept, &kept_count, err))
            return HSLAB_FAILED;

        for (size_t i = 0; i < kept_count; i++) {
            const size_t row = first + kept[i];
            while (cursor->starts[run + 1] <= row)
                run++;
            char *bytes = hslab_patch_at(&mask, cursor->runs[run].index);
            bytes[row - cursor->starts[run]] = 1;
        }
    }
    return find_runs(cursor, &mask, err);
}

enum hslab_status hslab_cursor_select(struct hslab_cursor *cursor, size_t block,
                                      struct hslab_box box, unsigned tests, struct hslab_error *err)
{
    struct hslab_patch mask = {0};
    move_to(cursor, block, box, tests);
    if (mask_by_place(cursor, &mask, tests, err) || find_runs(cursor, &mask, err))
        return HSLAB_FAILED;
    if ((tests & HSLAB_OR_GHOST) && add_ghosts(cursor, err))
        return HSLAB_FAILED;
    if ((tests & HSLAB_PASSING) && cursor->table.filter)
        return apply_filter(cursor, err);
    return HSLAB_OK;
}

enum hslab_status hslab_cursor_count(struct hslab_cursor *cursor, size_t block, unsigned tests,
                                     size_t *count, struct hslab_error *err)
{
    const struct hslab_box box = cursor->mesh->blocks[block].box;
    move_to(cursor, block, box, tests);
    if (shapes_cut_box(cursor, tests) || (tests & (HSLAB_OR_GHOST | HSLAB_PASSING))) {
        const enum hslab_status status = hslab_cursor_select(cursor, block, box, tests, err);
        *count = cursor->table.rows;
        return status;
    }

    /* Finer blocks do not overlap, so their volumes can be subtracted. */
    struct covered_search search;
    struct hslab_box part;
    *count = hslab_box_volume(&cursor->box);
    search_covered(&search, cursor, tests);
    while (next_covered(&search, &part))
        *count -= hslab_box_volume(&part);
    return HSLAB_OK;
}

/* The cells of run r that are rows from first up to end. The run must hold the row first. */
static inline struct hslab_cell_run part_of_run(const struct hslab_cursor *cursor, size_t r,
                                                size_t first, size_t end)
{
    struct hslab_cell_run run = {
        .cursor = cursor,
        .count = hslab_min(cursor->starts[r + 1], end) - first,
    };
    /* Adding to one index in memory would stall the copy of all three that follows. */
    const int64_t skipped = (int64_t)(first - cursor->starts[r]);
    const size_t fast = cursor->mesh->axes[2];
    const int64_t *index = cursor->runs[r].index;
    run.first.index[0] = index[0] + (fast == 0 ? skipped : 0);
    run.first.index[1] = index[1] + (fast == 1 ? skipped : 0);
    run.first.index[2] = index[2] + (fast == 2 ? skipped : 0);
    return run;
}

static enum hslab_status read_field(struct hslab_cursor *cursor, size_t field,
                                    struct hslab_range rows, char *out, const void **values,
                                    struct hslab_error *err)
{
    if (cursor->stand_ins)
        field = cursor->stand_ins[field];
    struct hslab_patch patch;
    if (hslab_mesh_read(cursor->mesh, field, cursor->block, &patch, err))
        return HSLAB_FAILED;

    size_t row = rows.begin;
    for (size_t r = hslab_find_interval(cursor->starts, cursor->run_count, row); row < rows.end;
         r++) {
        const struct hslab_cell_run run = part_of_run(cursor, r, row, rows.end);
        const char *in = hslab_patch_at(&patch, run.first.index);
        if (patch.mapped && run.count == rows.end - rows.begin)
            *values = in; /* all the rows are one stretch of the file, so they need no copy */
        else
            memcpy(out, in, run.count * patch.size);
        out += run.count * patch.size;
        row += run.count;
    }
    return HSLAB_OK;
}

/* Make the tables that a derived column needs, unless the cursor has them. */
static enum hslab_status make_tables(struct hslab_cursor *cursor, enum hslab_derived_needs needs,
                                     struct hslab_error *err)
{
    const struct hslab_mesh *mesh = cursor->mesh;
    if (needs == HSLAB_NEEDS_DISTANCES && !cursor->distances.mesh) {
        if (reserve_distances(cursor, err))
            return HSLAB_FAILED;
        hslab_distances_start(&cursor->distances, cursor->distance_memory.data, mesh,
                              level_of(cursor), &cursor->box, mesh->selection->centre);
    }
    if (needs == HSLAB_NEEDS_TABLES && !cursor->tables.centres[0]) {
        const size_t bytes = hslab_cell_tables_room(&cursor->box);
        if (hslab_reserve(mesh->pool, &cursor->table_memory, bytes, err))
            return HSLAB_FAILED;
        hslab_tabulate_cells(&cursor->tables, cursor->table_memory.data, mesh, level_of(cursor),
                             &cursor->box);
    }
    return HSLAB_OK;
}

static enum hslab_status compute_derived(struct hslab_cursor *cursor,
                                         const struct hslab_derived *derived,
                                         struct hslab_range rows, char *out, size_t row_bytes,
                                         struct hslab_error *err)
{
    if (derived->needs == HSLAB_NEEDS_BLOCK) {
        const struct hslab_cell_run all = {.cursor = cursor, .count = rows.end - rows.begin};
        derived->compute(out, &all, derived->axis);
        return HSLAB_OK;
    }
    if (make_tables(cursor, derived->needs, err))
        return HSLAB_FAILED;

    size_t row = rows.begin;
    for (size_t r = hslab_find_interval(cursor->starts, cursor->run_count, row); row < rows.end;
         r++) {
        const struct hslab_cell_run run = part_of_run(cursor, r, row, rows.end);
        derived->compute(out, &run, derived->axis);
        out += run.count * row_bytes;
        row += run.count;
    }
    return HSLAB_OK;
}

/* The read() of the cursor's table. A column that is not derived has the number of its field. */
static enum hslab_status read_rows(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    struct hslab_cursor *cursor = table->reader;
    const struct hslab_derived *derived = cursor->mesh->derived[index];
    const struct hslab_range rows = {.begin = first, .end = first + n};
    if (!derived)
        return read_field(cursor, index, rows, buffer, values, err);
    const size_t row_bytes = hslab_column_bytes(&table->columns[index]);
    return compute_derived(cursor, derived, rows, buffer, row_bytes, err);
}

void hslab_cursor_start(struct hslab_cursor *cursor, struct hslab_mesh *mesh)
{
    *cursor = (struct hslab_cursor){.table = *mesh->table, .mesh = mesh};
    cursor->table.piece_end = NULL;
    cursor->table.read = read_rows;
    cursor->table.reader = cursor;
}
