#include "mesh/project/project.h"

#include <stdlib.h>

#include "mesh/project/extremes.h"
#include "mesh/project/pixels.h"

/* To bound memory, a strip has about this many pixels or columns of level 0, whichever are more. */
#define STRIP_SIZE ((size_t)1 << 22)

/* The selected part of a block. */
struct hslab_block_part {
    size_t block;
    size_t level;
    struct hslab_box box; /* clipped to the selection */
    int64_t depth;        /* the whole block's first cell along the line of sight */
};

/* The state of summing one column of the mesh's table for one strip. */
struct strip {
    struct hslab_pool *pool;
    struct hslab_projection *projection;
    const struct hslab_column *column;
    struct hslab_quadtree tree;    /* for a mean, its channels are value * weight, and weight */
    struct hslab_buffer footprint; /* the tree's sums for the columns through one block */

    /* For a batch of cells. */
    struct hslab_rows values;
    struct hslab_rows weights;
    double *terms; /* what each adds to each channel, where that is not just its value */
};

static int compare_depths(const void *a, const void *b)
{
    const struct hslab_block_part *first = a;
    const struct hslab_block_part *second = b;
    if (first->depth == second->depth)
        return 0;
    return first->depth < second->depth ? -1 : 1;
}

enum hslab_status hslab_projection_start(struct hslab_projection *projection,
                                         struct hslab_mesh *mesh,
                                         const struct hslab_project_params *params,
                                         struct hslab_error *err)
{
    *projection = (struct hslab_projection){.mean = params->mean || params->weight,
                                            .extreme = params->extreme};
    hslab_cursor_start(&projection->cursor, mesh);
    if (hslab_frame_start(&projection->frame, mesh, &params->frame, err))
        return HSLAB_FAILED;
    if (params->weight &&
        hslab_table_find_number(mesh->table, params->weight, &projection->weight, err))
        return HSLAB_FAILED;

    const struct hslab_selection *selection = mesh->selection;
    if (HSLAB_NEW(mesh->pool, projection->parts, selection->count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < selection->count; i++) {
        const struct hslab_block *block = &mesh->blocks[selection->blocks[i]];
        struct hslab_block_part *part = &projection->parts[i];
        *part = (struct hslab_block_part){
            .block = selection->blocks[i],
            .level = block->level,
            .box = block->box,
            .depth = block->box.low[projection->frame.along],
        };
        hslab_selection_clip(mesh, part->level, &part->box);
    }

    /* Each column then gets its cells from front to back, however it is cut into blocks. */
    qsort(projection->parts, selection->count, sizeof *projection->parts, compare_depths);
    return HSLAB_OK;
}

/* Set strip->terms for a mean of n cells. A cell whose value or weight is missing adds nothing. */
static void weight_values(struct strip *strip, size_t n)
{
    const double *values = strip->values.values;
    const double *weights = strip->weights.values;
    const bool values_masked = strip->column->meaning.has_missing;
    const bool weights_masked = strip->projection->weight.meaning.has_missing;
    double *terms = strip->terms;
    for (size_t i = 0; i < n; i++) {
        const double weight = weights ? weights[i] : 1;
        const bool missing =
            (values_masked && isnan(values[i])) || (weights_masked && isnan(weight));
        terms[2 * i] = missing ? 0 : values[i] * weight;
        terms[2 * i + 1] = missing ? 0 : weight;
    }
}

/* Point *terms at what n of the cursor's cells add to the sums: by cell, then by channel. */
static enum hslab_status read_terms(struct strip *strip, size_t first, size_t n,
                                    const double **terms, struct hslab_error *err)
{
    struct hslab_projection *projection = strip->projection;
    struct hslab_table *cells = &projection->cursor.table;
    if (hslab_table_read_doubles(cells, strip->column, first, n, &strip->values, err))
        return HSLAB_FAILED;
    if (projection->weight.name &&
        hslab_table_read_doubles(cells, &projection->weight, first, n, &strip->weights, err))
        return HSLAB_FAILED;

    const double *values = strip->values.values;
    if (projection->mean) {
        weight_values(strip, n);
        *terms = strip->terms;
    } else if (strip->column->meaning.has_missing) {
        for (size_t i = 0; i < n; i++)
            strip->terms[i] = isnan(values[i]) ? 0 : values[i];
        *terms = strip->terms;
    } else {
        *terms = values;
    }
    return HSLAB_OK;
}

/* Add a run of n cells that lies along the line of sight to the sums of its one column. */
static void add_run_along(double *restrict sums, const double *restrict terms, size_t n,
                          size_t channels)
{
    for (size_t channel = 0; channel < channels; channel++) {
        double sum = sums[channel];
        for (size_t i = 0; i < n; i++)
            sum += terms[i * channels + channel];
        sums[channel] = sum;
    }
}

/* Add a run of n cells that lies across the line of sight, each to the sums of its own column. */
static void add_run_across(double *restrict sums, const double *restrict terms, size_t n,
                           size_t channels)
{
#pragma omp simd
    for (size_t i = 0; i < n * channels; i++)
        sums[i] += terms[i];
}

/*
 * Along an uneven line of sight, put the terms of n cells of a run, each times its cell's length,
 * in scaled, which may be terms. The first of those cells is offset cells into the run.
 */
static void scale_by_lengths(const struct strip *strip, size_t run, size_t offset, size_t n,
                             const double *terms, double *scaled)
{
    const struct hslab_cursor *cursor = &strip->projection->cursor;
    const struct hslab_mesh *mesh = cursor->mesh;
    const size_t along = strip->tree.along;
    const size_t channels = strip->tree.channels;
    const size_t level = mesh->blocks[cursor->block].level;
    const int64_t start = cursor->runs[run].index[along];
    double length = hslab_mesh_cell_width(mesh, level, along, start);
    for (size_t i = 0; i < n; i++) {
        if (along == mesh->axes[2])
            length = hslab_mesh_cell_width(mesh, level, along, start + (int64_t)(offset + i));
        for (size_t k = i * channels; k < (i + 1) * channels; k++)
            scaled[k] = terms[k] * length;
    }
}

/* Add all the cursor's cells to a patch of sums, whose stride along the line of sight is 0. */
static enum hslab_status add_runs(struct strip *strip, const struct hslab_patch *sums,
                                  struct hslab_error *err)
{
    const struct hslab_cursor *cursor = &strip->projection->cursor;
    const size_t fast = cursor->mesh->axes[2];
    const size_t channels = strip->tree.channels;
    size_t run = 0;
    for (size_t first = 0; first < cursor->table.rows; first += HSLAB_BATCH) {
        const size_t end = hslab_min(first + HSLAB_BATCH, cursor->table.rows);
        const double *terms;
        if (read_terms(strip, first, end - first, &terms, err))
            return HSLAB_FAILED;

        /* A batch can start or end in the middle of a run. */
        size_t row = first;
        while (row < end) {
            const size_t run_end = cursor->starts[run + 1];
            const size_t n = hslab_min(run_end, end) - row;
            const int64_t offset = (int64_t)(row - cursor->starts[run]) * sums->stride[fast];
            double *to = (double *)(hslab_patch_at(sums, cursor->runs[run].index) + offset);
            const double *from = terms + (row - first) * channels;
            if (hslab_axis_is_uneven(&cursor->mesh->axis[strip->tree.along])) {
                double *scaled = strip->terms + (row - first) * channels;
                scale_by_lengths(strip, run, row - cursor->starts[run], n, from, scaled);
                from = scaled;
            }
            if (fast == strip->tree.along)
                add_run_along(to, from, n, channels);
            else
                add_run_across(to, from, n, channels);

            row += n;
            if (row == run_end)
                run++;
        }
    }
    return HSLAB_OK;
}

/* Add the selected cells in a box of a block to the tree. */
static enum hslab_status add_block(struct strip *strip, const struct hslab_block_part *part,
                                   struct hslab_box box, struct hslab_error *err)
{
    struct hslab_cursor *cursor = &strip->projection->cursor;
    if (hslab_cursor_select(cursor, part->block, box, HSLAB_SELECTED, err))
        return HSLAB_FAILED;
    if (cursor->table.rows == 0)
        return HSLAB_OK;

    /* Work on a copy of the sums in which, unlike the tree, they are in the block's own order. */
    struct hslab_quadtree *tree = &strip->tree;
    struct hslab_box footprint = cursor->box;
    footprint.high[tree->along] = footprint.low[tree->along] + 1;
    struct hslab_patch sums;
    if (hslab_patch_reserve(strip->pool, &sums, &strip->footprint, &footprint, cursor->mesh->axes,
                            tree->channels * sizeof(double), err))
        return HSLAB_FAILED;
    sums.stride[tree->along] = 0; /* so every cell of a column finds the same sums */

    return hslab_quadtree_load(tree, part->level, &sums, err) || add_runs(strip, &sums, err) ||
           hslab_quadtree_store(tree, part->level, &sums, err);
}

/* Sum the cells that show in a window into the strip's tree. */
static enum hslab_status fill_tree(struct strip *strip, const struct hslab_window *window,
                                   struct hslab_error *err)
{
    const struct hslab_projection *projection = strip->projection;
    const struct hslab_mesh *mesh = projection->frame.mesh;
    struct hslab_box shown[HSLAB_MAX_LEVELS] = {0};
    for (size_t level = 0; level < mesh->level_count; level++)
        shown[level] = hslab_frame_cells(&projection->frame, level, window);
    if (hslab_quadtree_start(&strip->tree, &shown[0], err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < mesh->selection->count; i++) {
        /* Blocks outside the window refine the tree too, so its leaves do not depend on that. */
        const struct hslab_block_part *part = &projection->parts[i];
        if (hslab_quadtree_refine(&strip->tree, part->level, part->box, err))
            return HSLAB_FAILED;

        const struct hslab_box box = hslab_box_intersect(&part->box, &shown[part->level]);
        if (hslab_box_volume(&box) > 0 && add_block(strip, part, box, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Paint the integrals or means of the frame's current copy of the domain. */
static enum hslab_status paint_sums(struct hslab_projection *projection,
                                    const struct hslab_column *column, struct hslab_canvas *canvas,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_frame *frame = &projection->frame;
    const struct hslab_box shown = hslab_frame_cells(frame, 0, &canvas->window);
    if (hslab_box_volume(&shown) == 0)
        return HSLAB_OK;

    struct strip strip = {
        .pool = &local,
        .projection = projection,
        .column = column,
        .values = {.pool = &local},
        .weights = {.pool = &local},
    };
    strip.tree = (struct hslab_quadtree){
        .pool = &local,
        .mesh = frame->mesh,
        .across = {frame->across[0], frame->across[1]},
        .along = frame->along,
        .channels = projection->mean ? 2 : 1,
    };
    if (HSLAB_BULK(&local, strip.terms, HSLAB_BATCH * strip.tree.channels, err) ||
        fill_tree(&strip, &canvas->window, err))
        return HSLAB_FAILED;
    hslab_quadtree_visit(&strip.tree, hslab_canvas_paint, canvas);
    return HSLAB_OK;
}

/* The same for the least or greatest values. */
static enum hslab_status paint_extremes(struct hslab_projection *projection,
                                        const struct hslab_column *column,
                                        const struct hslab_canvas *canvas, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_cursor *cursor = &projection->cursor;
    struct hslab_extreme_window extremes = {
        .pool = &local,
        .frame = canvas->frame,
        .window = canvas->window,
        .column = column,
        .greatest = projection->extreme == HSLAB_PROJECT_GREATEST,
        .pixels = canvas->values,
    };
    for (size_t i = 0; i < cursor->mesh->selection->count; i++) {
        const struct hslab_block_part *part = &projection->parts[i];
        const struct hslab_box shown =
            hslab_frame_cells(canvas->frame, part->level, &canvas->window);
        const struct hslab_box box = hslab_box_intersect(&part->box, &shown);
        if (hslab_box_volume(&box) == 0)
            continue;
        if (hslab_cursor_select(cursor, part->block, box, HSLAB_SELECTED, err))
            return HSLAB_FAILED;
        if (cursor->table.rows > 0 && hslab_extremes_add(&extremes, cursor, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_projection_strip(struct hslab_projection *projection,
                                         const struct hslab_column *column,
                                         const struct hslab_window *window, double *out,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t width = hslab_window_size(window, 1);
    const size_t pixels = hslab_window_size(window, 0) * width;
    struct hslab_canvas canvas = {.frame = &projection->frame, .window = *window, .values = out};
    if (HSLAB_BULK(&local, canvas.lines, 2 * width, err))
        return HSLAB_FAILED;
    if (projection->mean && HSLAB_NEW(&local, canvas.areas, pixels, err))
        return HSLAB_FAILED;

    const bool sums = projection->extreme == HSLAB_NO_EXTREME;
    for (size_t i = 0; i < pixels; i++)
        out[i] = sums ? 0 : NAN;
    do {
        const enum hslab_status status = sums ? paint_sums(projection, column, &canvas, err)
                                              : paint_extremes(projection, column, &canvas, err);
        if (status)
            return HSLAB_FAILED;
    } while (hslab_frame_next_copy(&projection->frame));

    if (canvas.areas) {
        for (size_t i = 0; i < pixels; i++)
            out[i] = canvas.areas[i] > 0 ? out[i] / canvas.areas[i] : NAN;
    }
    return HSLAB_OK;
}

size_t hslab_rows_per_strip(struct hslab_projection *projection, size_t width)
{
    struct hslab_frame *frame = &projection->frame;
    const size_t rows = hslab_frame_size(frame, 0);
    const struct hslab_window window = {{{.end = rows}, {.end = width}}};

    /* The columns of level 0 that the tree holds for one row of pixels. A mean has two sums. */
    size_t most = width;
    do {
        const struct hslab_box shown = hslab_frame_cells(frame, 0, &window);
        const size_t tall = hslab_ceil_div(hslab_box_extent(&shown, frame->across[0]), rows);
        const size_t wide = hslab_round_up(hslab_box_extent(&shown, frame->across[1]), HSLAB_TILE);
        most = hslab_max(most, tall * wide);
    } while (hslab_frame_next_copy(frame));
    HSLAB_ASSUME(most > 0);
    return hslab_ceil_div(projection->mean ? STRIP_SIZE / 2 : STRIP_SIZE, most);
}

enum hslab_status hslab_projection_rows(struct hslab_projection *projection,
                                        const struct hslab_column *column, struct hslab_range rows,
                                        double *out, struct hslab_error *err)
{
    const size_t width = hslab_frame_size(&projection->frame, 1);
    const size_t step = hslab_rows_per_strip(projection, width);
    for (size_t first = rows.begin; first < rows.end; first += step) {
        const struct hslab_range strip = {.begin = first, .end = hslab_min(first + step, rows.end)};
        const struct hslab_window window = {{strip, {.end = width}}};
        if (hslab_projection_strip(projection, column, &window, out + (first - rows.begin) * width,
                                   err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
