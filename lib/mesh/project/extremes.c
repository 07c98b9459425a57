#include "mesh/project/extremes.h"

#define SLIVER 1e-9 /* of a pixel; a cell that covers less only seems to, by rounding */

static inline void keep_extreme(double *kept, double value, bool greatest)
{
    if (isnan(*kept) || (greatest ? value > *kept : value < *kept))
        *kept = value;
}

/* Reduce the cursor's cells into a patch whose stride along the line of sight is 0. */
static enum hslab_status reduce_columns(struct hslab_extreme_window *extremes,
                                        struct hslab_cursor *cursor,
                                        const struct hslab_patch *columns, struct hslab_error *err)
{
    const int64_t step = columns->stride[cursor->mesh->axes[2]];
    size_t run = 0;
    for (size_t first = 0; first < cursor->table.rows; first += HSLAB_BATCH) {
        const size_t n = hslab_min(HSLAB_BATCH, cursor->table.rows - first);
        if (hslab_table_read_doubles(&cursor->table, extremes->column, first, n, &extremes->values,
                                     err))
            return HSLAB_FAILED;
        const double *values = extremes->values.values;
        for (size_t row = first; row < first + n; row++) {
            while (row >= cursor->starts[run + 1])
                run++;
            char *kept = hslab_patch_at(columns, cursor->runs[run].index) +
                         (int64_t)(row - cursor->starts[run]) * step;
            keep_extreme((double *)kept, values[row - first], extremes->greatest);
        }
    }
    return HSLAB_OK;
}

/* The pixels of the window that a cell of a level shows in, along a side. */
static struct hslab_range pixels_of(const struct hslab_extreme_window *extremes, size_t side,
                                    size_t level, int64_t cell)
{
    double faces[2];
    hslab_frame_faces(extremes->frame, side, level, cell, 2, faces);
    if (faces[1] <= faces[0])
        return (struct hslab_range){0};
    const double margin = fmin(SLIVER, (faces[1] - faces[0]) / 4);
    const struct hslab_range window = extremes->window.sides[side];
    return (struct hslab_range){.begin = hslab_max((size_t)(faces[0] + margin), window.begin),
                                .end = hslab_min((size_t)(faces[1] - margin) + 1, window.end)};
}

static void paint_columns(const struct hslab_extreme_window *extremes, size_t level,
                          const struct hslab_patch *columns)
{
    const struct hslab_range *window = extremes->window.sides;
    const size_t width = hslab_window_size(&extremes->window, 1);
    const size_t slow = extremes->frame->across[0];
    const size_t fast = extremes->frame->across[1];
    const struct hslab_box *box = &columns->box;
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    for (; cell[slow] < box->high[slow]; cell[slow]++) {
        const struct hslab_range rows = pixels_of(extremes, 0, level, cell[slow]);
        for (cell[fast] = box->low[fast]; cell[fast] < box->high[fast]; cell[fast]++) {
            const struct hslab_range across = pixels_of(extremes, 1, level, cell[fast]);
            const double value = *(const double *)hslab_patch_at(columns, cell);
            for (size_t row = rows.begin; row < rows.end; row++) {
                double *line = extremes->pixels + (row - window[0].begin) * width;
                for (size_t j = across.begin; j < across.end; j++)
                    keep_extreme(&line[j - window[1].begin], value, extremes->greatest);
            }
        }
    }
}

enum hslab_status hslab_extremes_add(struct hslab_extreme_window *extremes,
                                     struct hslab_cursor *cursor, struct hslab_error *err)
{
    const size_t along = extremes->frame->along;
    struct hslab_box footprint = cursor->box;
    footprint.high[along] = footprint.low[along] + 1;
    struct hslab_patch columns;
    if (hslab_patch_reserve(extremes->pool, &columns, &extremes->columns, &footprint,
                            cursor->mesh->axes, sizeof(double), err))
        return HSLAB_FAILED;
    const size_t count = hslab_box_volume(&footprint);
    for (size_t i = 0; i < count; i++)
        ((double *)columns.data)[i] = NAN;
    columns.stride[along] = 0;

    extremes->values.pool = extremes->pool;
    if (reduce_columns(extremes, cursor, &columns, err))
        return HSLAB_FAILED;
    paint_columns(extremes, cursor->mesh->blocks[cursor->block].level, &columns);
    return HSLAB_OK;
}
