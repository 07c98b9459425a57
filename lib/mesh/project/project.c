#include "mesh/project/project.h"

#include <stdlib.h>

#include "format/native/mesh_write.h"
#include "par/blocks.h"

/* Rows are made in strips of about this many pixels, or columns of level 0, to bound memory. */
#define STRIP ((size_t)1 << 22)

/* One strip in the making. */
struct strip {
    struct hslab_projection *projection;
    const struct hslab_column *column;
    struct hslab_quadtree tree;
    struct hslab_rows values, weights;
    struct hslab_buffer footprint;
    double (*pairs)[2]; /* for a batch of a mean: the product, and the weight */
};

static int by_depth(const void *a, const void *b)
{
    const struct hslab_block_part *p = a, *q = b;
    return (p->depth > q->depth) - (p->depth < q->depth);
}

enum hslab_status hslab_projection_start(struct hslab_projection *projection,
                                         struct hslab_mesh *mesh,
                                         const struct hslab_project_params *params,
                                         struct hslab_error *err)
{
    const struct hslab_selection *selection = mesh->selection;
    struct hslab_projection *p = projection;
    *p = (struct hslab_projection){.mean = params->mean || params->weight};
    hslab_cursor_start(&p->cursor, mesh);
    if (hslab_frame_start(&p->frame, mesh, &params->frame, err) ||
        (params->weight && hslab_table_find_number(mesh->table, params->weight, &p->weight, err)) ||
        HSLAB_NEW(mesh->pool, p->parts, selection->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < selection->count; i++) {
        struct hslab_block_part *part = &p->parts[i];
        part->block = mesh->blocks[part->index = selection->blocks[i]];
        part->depth = part->block.box.low[p->frame.along];
        hslab_selection_clip(mesh, part->block.level, &part->block.box);
    }
    /* Each column then gets its cells from front to back, however it is cut into blocks. */
    qsort(p->parts, selection->count, sizeof *p->parts, by_depth);
    return HSLAB_OK;
}

/* Point *terms at what a batch of the cursor's cells adds to each channel. Missing ones add 0. */
static enum hslab_status read_terms(struct strip *s, size_t first, size_t n, const double **terms,
                                    struct hslab_error *err)
{
    struct hslab_projection *p = s->projection;
    const bool masked = s->column->origin.masked;
    if (hslab_table_read_doubles(&p->cursor.table, s->column, first, n, &s->values, err) ||
        (p->weight.name &&
         hslab_table_read_doubles(&p->cursor.table, &p->weight, first, n, &s->weights, err)))
        return HSLAB_FAILED;
    const double *values = s->values.values, *weights = s->weights.values;
    double *plain = *s->pairs;
    for (size_t i = 0; p->mean && i < n; i++) {
        const double weight = weights ? weights[i] : 1;
        const bool missing =
            (masked && isnan(values[i])) || (p->weight.origin.masked && isnan(weight));
        s->pairs[i][0] = missing ? 0 : values[i] * weight;
        s->pairs[i][1] = missing ? 0 : weight;
    }
    for (size_t i = 0; !p->mean && masked && i < n; i++)
        plain[i] = isnan(values[i]) ? 0 : values[i];
    *terms = p->mean || masked ? plain : values;
    return HSLAB_OK;
}

/* Add a run of n cells to one column if it lies along the axis, else each to its own. */
static void add_run(double *restrict sums, const double *restrict terms, size_t n, size_t channels,
                    bool along)
{
    if (along) {
        for (size_t c = 0; c < channels; c++) {
            double sum = sums[c];
            for (size_t i = 0; i < n; i++)
                sum += terms[i * channels + c];
            sums[c] = sum;
        }
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < n * channels; i++)
        sums[i] += terms[i];
}

static enum hslab_status add_cells(struct strip *s, size_t level, struct hslab_error *err)
{
    const struct hslab_cursor *c = &s->projection->cursor;
    const size_t along = s->tree.along, fast = c->mesh->axes[2], channels = s->tree.channels;
    const size_t size = channels * sizeof(double);
    struct hslab_box flat = c->box;
    flat.high[along] = flat.low[along] + 1;
    if (hslab_reserve(s->tree.pool, &s->footprint,
                      hslab_saturating_product(hslab_box_volume(&flat), size), err))
        return HSLAB_FAILED;
    struct hslab_patch sums = hslab_patch_over(s->footprint.data, &flat, c->mesh->axes, size);
    sums.stride[along] = 0;
    if (hslab_quadtree_copy(&s->tree, level, &sums, false, err))
        return HSLAB_FAILED;
    for (size_t first = 0, run = 0; first < c->table.rows; first += HSLAB_BATCH) {
        const size_t end = hslab_min(first + HSLAB_BATCH, c->table.rows);
        const double *terms;
        if (read_terms(s, first, end - first, &terms, err))
            return HSLAB_FAILED;
        for (size_t row = first, n; row < end; row += n, run += row == c->starts[run + 1]) {
            n = hslab_min(c->starts[run + 1], end) - row;
            add_run((double *)(hslab_patch_at(&sums, c->runs[run].index) +
                               (int64_t)(row - c->starts[run]) * sums.stride[fast]),
                    terms + (row - first) * channels, n, channels, fast == along);
        }
    }
    return hslab_quadtree_copy(&s->tree, level, &sums, true, err);
}

static enum hslab_status fill_tree(struct strip *s, struct hslab_range rows,
                                   struct hslab_error *err)
{
    struct hslab_projection *p = s->projection;
    const struct hslab_mesh *mesh = p->frame.mesh;
    struct hslab_box shown[HSLAB_MAX_LEVELS] = {0};
    for (size_t level = 0; level < mesh->level_count; level++)
        shown[level] = hslab_frame_cells(&p->frame, level, rows);
    if (hslab_quadtree_start(&s->tree, shown, err))
        return HSLAB_FAILED;
    for (const struct hslab_block_part *part = p->parts; part < p->parts + mesh->selection->count;
         part++) {
        const size_t level = part->block.level;
        const struct hslab_box box = hslab_box_intersect(&part->block.box, &shown[level]);
        /* Blocks outside the rows refine the tree too, so that its leaves do not depend on them. */
        if (hslab_quadtree_refine(&s->tree, level, part->block.box, err) ||
            (hslab_box_volume(&box) &&
             (hslab_cursor_select(&p->cursor, part->index, box, HSLAB_SELECTED, err) ||
              (p->cursor.table.rows && add_cells(s, level, err)))))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status make_strip(struct hslab_projection *p, const struct hslab_column *column,
                                    struct hslab_range rows, double *out, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_frame *frame = &p->frame;
    const size_t width = hslab_frame_size(frame, 1), pixels = (rows.end - rows.begin) * width;
    struct hslab_canvas canvas = {frame, rows, out};
    struct strip s = {
        p,
        column,
        {&local, frame->mesh, {frame->across[0], frame->across[1]}, frame->along, p->mean ? 2 : 1},
        {&local},
        {&local}};
    if (HSLAB_BULK(&local, s.pairs, HSLAB_BATCH, err) ||
        HSLAB_BULK(&local, canvas.lines, 2 * width, err) ||
        (p->mean && HSLAB_NEW(&local, canvas.areas, pixels, err)) || fill_tree(&s, rows, err))
        return HSLAB_FAILED;
    memset(out, 0, pixels * sizeof *out);
    hslab_quadtree_visit(&s.tree, hslab_canvas_paint, &canvas);
    for (size_t i = 0; p->mean && i < pixels; i++)
        out[i] = canvas.areas[i] > 0 ? out[i] / canvas.areas[i] : NAN;
    return HSLAB_OK;
}

static size_t strip_rows(const struct hslab_frame *frame)
{
    const size_t rows = hslab_frame_size(frame, 0);
    const struct hslab_box all = hslab_frame_cells(frame, 0, (struct hslab_range){0, rows});
    const size_t columns = hslab_ceil_div(hslab_box_extent(&all, frame->across[0]), rows) *
                           hslab_round_up(hslab_box_extent(&all, frame->across[1]), HSLAB_TILE);
    return hslab_ceil_div(STRIP, hslab_max(columns, hslab_frame_size(frame, 1)));
}

enum hslab_status hslab_projection_rows(struct hslab_projection *projection,
                                        const struct hslab_column *column, struct hslab_range rows,
                                        double *out, struct hslab_error *err)
{
    const size_t step = strip_rows(&projection->frame),
                 width = hslab_frame_size(&projection->frame, 1);
    for (size_t first = rows.begin; first < rows.end; first += step)
        if (make_strip(projection, column,
                       (struct hslab_range){first, hslab_min(first + step, rows.end)},
                       out + (first - rows.begin) * width, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Running totals of the work in each row: its pixels, and the cells that show in it. */
static enum hslab_status weigh_rows(struct hslab_pool *pool, const struct hslab_projection *p,
                                    size_t **totals, struct hslab_error *err)
{
    const struct hslab_frame *frame = &p->frame;
    const size_t rows = hslab_frame_size(frame, 0), axis = frame->across[0];
    size_t *changes; /* from row to row; they wrap */
    if (HSLAB_NEW(pool, *totals, rows + 1, err) || HSLAB_NEW(pool, changes, rows + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < frame->mesh->selection->count; i++) {
        const struct hslab_block *b = &p->parts[i].block;
        const size_t begin = (size_t)hslab_frame_place(frame, 0, b->level, b->box.low[axis]);
        const size_t end = (size_t)ceil(hslab_frame_place(frame, 0, b->level, b->box.high[axis]));
        const size_t each = end > begin ? hslab_box_volume(&b->box) / (end - begin) : 0;
        changes[begin] += each;
        changes[end] -= each;
    }
    for (size_t row = 0, work = hslab_frame_size(frame, 1); row < rows; row++)
        (*totals)[row + 1] = (*totals)[row] + (work += changes[row]);
    return HSLAB_OK;
}

static enum hslab_status name_fields(struct hslab_projection *p, const struct hslab_table *table,
                                     struct hslab_error *err)
{
    for (const struct hslab_column *c = table->chosen; c < table->chosen + table->chosen_count; c++)
        if (hslab_table_need_number(table, c, err) ||
            hslab_mesh_add_field(&p->frame.image, c->name, HSLAB_F64,
                                 (struct hslab_origin){.masked = p->mean}, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status write_rows(struct hslab_pool *pool, struct hslab_output *out,
                                    struct hslab_projection *p, struct hslab_range mine,
                                    struct hslab_error *err)
{
    const struct hslab_table *table = p->frame.mesh->table;
    const size_t step = hslab_min(strip_rows(&p->frame), mine.end - mine.begin);
    double *values;
    if (HSLAB_BULK(pool, values, step * hslab_frame_size(&p->frame, 1), err))
        return HSLAB_FAILED;
    for (size_t first = mine.begin; first < mine.end; first += step) {
        const struct hslab_range rows = {first, hslab_min(first + step, mine.end)};
        for (size_t c = 0; c < table->chosen_count; c++)
            if (make_strip(p, &table->chosen[c], rows, values, err) ||
                hslab_skeleton_write(out->skeleton, c, first, rows.end - first, values, err))
                return HSLAB_FAILED;
        hslab_report_progress(out->world, "projecting", rows.end - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_project(struct hslab_output *out, struct hslab_mesh *mesh,
                                const struct hslab_project_params *params, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_projection p;
    struct hslab_blocks rows;
    size_t *totals = NULL;
    return hslab_agree(out->world,
                       hslab_projection_start(&p, mesh, params, err) ||
                           name_fields(&p, mesh->table, err) ||
                           weigh_rows(&local, &p, &totals, err),
                       err) ||
           hslab_array_create(out, &p.frame.image, err) ||
           hslab_blocks_balance(&local, &rows, out->world, totals, hslab_frame_size(&p.frame, 0),
                                err) ||
           hslab_agree(out->world, write_rows(&local, out, &p, rows.local, err), err);
}
