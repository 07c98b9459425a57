#include "mesh/rows.h"

#include "mesh/derived.h"

struct cell {
    int64_t index[3];
};

struct reader {
    struct hslab_mesh *mesh;
    size_t *starts;                       /* each block's first row, then the total */
    const struct hslab_derived **derived; /* by column; NULL for a stored field */
    size_t density;                       /* a field */

    /* The leaf cells of one block, as runs along the fastest axis. */
    size_t block, run_count;
    struct hslab_buffer run_starts, run_cells, hidden;
};

/* Visit the parts of a block that finer ones hide. */
static bool next_hidden(struct hslab_block_search *search, const struct hslab_block *block,
                        struct hslab_box *part)
{
    size_t child;
    if (!hslab_mesh_next(search, &child))
        return false;
    const struct hslab_box under =
        hslab_mesh_coarser(search->mesh, block->level + 1, &search->mesh->blocks[child].box);
    *part = hslab_box_intersect(&under, &block->box);
    return true;
}

static bool search_hidden(struct hslab_block_search *search, const struct hslab_mesh *mesh,
                          const struct hslab_block *block)
{
    if (block->level + 1 == mesh->level_count)
        return false;
    const struct hslab_box over = hslab_mesh_finer(mesh, block->level, &block->box);
    hslab_mesh_search(search, mesh, block->level + 1, &over);
    return true;
}

static size_t count_leaves(const struct hslab_mesh *mesh, const struct hslab_block *block)
{
    struct hslab_block_search search;
    struct hslab_box part;
    size_t leaves = hslab_box_volume(&block->box);
    if (search_hidden(&search, mesh, block))
        while (next_hidden(&search, block, &part))
            leaves -= hslab_box_volume(&part);
    return leaves;
}

/* Set a byte for each hidden cell, and return how many rows of hidden parts there are. */
static size_t mark_hidden(const struct hslab_mesh *mesh, const struct hslab_block *block,
                          const struct hslab_patch *mask)
{
    struct hslab_block_search search;
    struct hslab_box part;
    size_t rows = 0;
    memset(mask->data, 0, hslab_box_volume(&block->box));
    if (search_hidden(&search, mesh, block))
        while (next_hidden(&search, block, &part)) {
            int64_t cell[3] = {part.low[0], part.low[1], part.low[2]};
            do {
                memset(hslab_patch_at(mask, cell), 1, hslab_box_extent(&part, mesh->axes[2]));
                rows++;
            } while (hslab_next_row(cell, &part, mesh->axes));
        }
    return rows;
}

static enum hslab_status find_runs(struct hslab_pool *pool, struct reader *r, size_t b,
                                   struct hslab_error *err)
{
    const struct hslab_mesh *mesh = r->mesh;
    const struct hslab_box *box = &mesh->blocks[b].box;
    const size_t fast = mesh->axes[2], length = hslab_box_extent(box, fast),
                 volume = hslab_box_volume(box);
    HSLAB_ASSUME(length > 0);
    const bool masked = r->starts[b + 1] - r->starts[b] < volume;
    if (hslab_reserve(pool, &r->hidden, masked ? volume : 0, err))
        return HSLAB_FAILED;
    const struct hslab_patch mask = hslab_patch_over(r->hidden.data, box, mesh->axes, 1);
    /* Each row of a hidden part can cut one run in two. */
    const size_t most = volume / length + (masked ? mark_hidden(mesh, &mesh->blocks[b], &mask) : 0);
    if (hslab_reserve(pool, &r->run_starts, (most + 1) * sizeof(size_t), err) ||
        hslab_reserve(pool, &r->run_cells, most * sizeof(struct cell), err))
        return HSLAB_FAILED;

    size_t *starts = r->run_starts.data;
    struct cell *cells = r->run_cells.data, row = {{box->low[0], box->low[1], box->low[2]}};
    r->block = b;
    r->run_count = 0;
    starts[0] = r->starts[b];
    do {
        const char *hidden = masked ? hslab_patch_at(&mask, row.index) : NULL;
        for (size_t begin = 0, end = 0; end < length; begin = end) {
            const char *change =
                hidden ? memchr(hidden + begin, !hidden[begin], length - begin) : NULL;
            end = change ? (size_t)(change - hidden) : length;
            if (hidden && hidden[begin])
                continue;
            cells[r->run_count] = row;
            cells[r->run_count].index[fast] += (int64_t)begin;
            starts[r->run_count + 1] = starts[r->run_count] + (end - begin);
            r->run_count++;
        }
    } while (hslab_next_row(row.index, box, mesh->axes));
    return HSLAB_OK;
}

/* Read rows that all lie in the block whose runs are known. */
static enum hslab_status read_block(struct reader *r, const struct hslab_column *column,
                                    struct hslab_range rows, char *out, struct hslab_error *err)
{
    const struct hslab_derived *derived = r->derived[column->index];
    const size_t *starts = r->run_starts.data, bytes = hslab_column_bytes(column);
    const size_t field = derived ? r->density : column->index;
    const bool stored = !derived || derived->needs_density;
    struct hslab_patch patch = {0};
    if (stored && hslab_mesh_read(r->mesh, field, r->block, &patch, err))
        return HSLAB_FAILED;
    for (size_t i = hslab_interval(starts, r->run_count, rows.begin); rows.begin < rows.end; i++) {
        struct hslab_cell_run run = {r->mesh, r->block,
                                     .count = hslab_min(starts[i + 1], rows.end) - rows.begin};
        memcpy(run.first, (struct cell *)r->run_cells.data + i, sizeof run.first);
        run.first[r->mesh->axes[2]] += (int64_t)(rows.begin - starts[i]);
        if (derived && stored) {
            run.density = hslab_patch_at(&patch, run.first);
            run.density_type = r->mesh->fields[field].type;
        }
        if (derived)
            derived->compute(out, &run, derived->axis);
        else
            memcpy(out, hslab_patch_at(&patch, run.first), run.count * bytes);
        out += run.count * bytes;
        rows.begin += run.count;
    }
    return HSLAB_OK;
}

static enum hslab_status read_cells(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    (void)values;
    struct reader *r = table->reader;
    const struct hslab_column *column = &table->columns[index];
    for (size_t row = first; row < first + n;) {
        const size_t b = hslab_interval(r->starts, r->mesh->block_count, row);
        const struct hslab_range rows = {row, hslab_min(r->starts[b + 1], first + n)};
        if (((!r->run_count || r->block != b) && find_runs(table->pool, r, b, err)) ||
            read_block(r, column, rows, (char *)buffer + (row - first) * hslab_column_bytes(column),
                       err))
            return HSLAB_FAILED;
        row = rows.end;
    }
    return HSLAB_OK;
}

static enum hslab_status add_columns(struct hslab_table *table, struct reader *r,
                                     struct hslab_error *err)
{
    const struct hslab_mesh *mesh = r->mesh;
    size_t most = mesh->field_count;
    for (const struct hslab_derived *d = hslab_derived_fields; d->name; d++)
        most++;
    if (HSLAB_GOT(r->derived = hslab_alloc(table->pool, most, sizeof(void *), err)))
        return HSLAB_FAILED;
    r->density = HSLAB_INDEX_OF("Density", mesh->fields, mesh->field_count);
    if (r->density == mesh->field_count)
        r->density = HSLAB_INDEX_OF("density", mesh->fields, mesh->field_count);
    for (size_t f = 0; f < mesh->field_count; f++) {
        struct hslab_column column = hslab_column(mesh->fields[f].name, mesh->fields[f].type, 1);
        column.origin = mesh->fields[f].origin;
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    for (const struct hslab_derived *d = hslab_derived_fields; d->name; d++) {
        if (d->axis >= mesh->dimensions || (d->needs_density && r->density == mesh->field_count) ||
            HSLAB_INDEX_OF(d->name, mesh->fields, mesh->field_count) < mesh->field_count)
            continue;
        struct hslab_column column = hslab_column(d->name, (struct hslab_type){d->class, 8},
                                                  d->vector ? mesh->dimensions : 1);
        column.derived = true;
        r->derived[table->column_count] = d;
        if (hslab_table_add(table, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_as_table(struct hslab_table *table, struct hslab_mesh *mesh,
                                      struct hslab_error *err)
{
    struct reader *r;
    if (HSLAB_NEW(table->pool, r, 1, err) ||
        HSLAB_NEW(table->pool, r->starts, mesh->block_count + 1, err))
        return HSLAB_FAILED;
    r->mesh = mesh;
    for (size_t b = 0; b < mesh->block_count; b++)
        r->starts[b + 1] = hslab_plus(r->starts[b], count_leaves(mesh, &mesh->blocks[b]));
    table->name = mesh->name;
    table->rows = r->starts[mesh->block_count];
    table->read = read_cells;
    table->reader = r;
    return add_columns(table, r, err);
}

void hslab_mesh_choose(struct hslab_mesh *mesh, const struct hslab_table *table)
{
    const struct reader *r = table->reader;
    for (size_t f = 0; f < mesh->field_count; f++)
        mesh->fields[f].chosen = false;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_derived *derived = r->derived[table->chosen[c].index];
        if (!derived || derived->needs_density)
            mesh->fields[derived ? r->density : table->chosen[c].index].chosen = true;
    }
}
