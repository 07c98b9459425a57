#include "format/native/table_write.h"

#include "format/native/facts_io.h"
#include "table/hdf5/write.h"
#include "table/scan.h"

#define ROWS_PER_REPORT ((size_t)1 << 20) /* of progress */
#define FEWEST_ROWS HSLAB_BATCH           /* that are written together */

static enum hslab_status declare_box(struct hslab_skeleton *skeleton,
                                     const struct hslab_table *table, struct hslab_error *err)
{
    if (table->box_conflict)
        return hslab_skeleton_text(skeleton, "/", "hslab_box_conflict", "the inputs differ", err);

    const double *period = table->period;
    const bool wraps = period[0] > 0 || period[1] > 0 || period[2] > 0;
    if (wraps && hslab_skeleton_attribute(skeleton, "/", "box_size", HSLAB_F64, 3, period, err))
        return HSLAB_FAILED;

    const double *low = table->box_low;
    if (low[0] == 0 && low[1] == 0 && low[2] == 0)
        return HSLAB_OK;
    return hslab_skeleton_attribute(skeleton, "/", "box_low", HSLAB_F64, 3, low, err);
}

/* Declare the file's datasets and attributes. Chosen column c becomes dataset c. */
static enum hslab_status declare_table(struct hslab_output *out, const struct hslab_table *table,
                                       struct hslab_error *err)
{
    for (size_t c = 0; c < table->chosen_count; c++)
        if (hslab_table_need_readable(table, &table->chosen[c], err))
            return HSLAB_FAILED;

    if (hslab_output_begin(out, HSLAB_TABLE, "columns", err))
        return HSLAB_FAILED;
    struct hslab_skeleton *skeleton = out->skeleton;
    if (hslab_declare_columns(skeleton, "/", table->chosen, table->chosen_count, table->rows, err))
        return HSLAB_FAILED;
    if (declare_box(skeleton, table, err) || hslab_declare_facts(skeleton, &table->facts, err))
        return HSLAB_FAILED;

    if (!table->has_ghosts)
        return HSLAB_OK;
    return hslab_skeleton_attribute(skeleton, "/", "ghost_rows", HSLAB_I64, 0, &table->ghost_rows,
                                    err);
}

/* Write this rank's share of a table that can be read by number. */
static enum hslab_status write_share(struct hslab_output *out, struct hslab_table *table,
                                     struct hslab_error *err)
{
    const struct hslab_range mine = hslab_table_share(out->world, table);

    /* Copy at least once, so that an unreadable column is an error even with no rows. */
    size_t row = mine.begin;
    do {
        struct hslab_range part = {.begin = row, .end = hslab_min(row + ROWS_PER_REPORT, mine.end)};
        if (table->piece_end && row < mine.end) {
            /* End with a piece, but with a later one if that would make for small writes. */
            const size_t last = hslab_min(row + FEWEST_ROWS, part.end) - 1;
            part.end = hslab_min(part.end, table->piece_end(table, last));
        }
        if (hslab_write_columns(out->skeleton, 0, row, table, part, err))
            return HSLAB_FAILED;
        row = part.end;
        hslab_report_progress(out->world, "writing", row - mine.begin, mine.end - mine.begin);
    } while (row < mine.end);
    return HSLAB_OK;
}

/* The sink for a streamed table. */
static enum hslab_status put_rows(void *skeleton, size_t c, size_t first, size_t n,
                                  const void *values, struct hslab_error *err)
{
    return hslab_skeleton_write(skeleton, c, first, n, values, err);
}

/* Collective. */
static enum hslab_status write_table(struct hslab_output *out, void *data, struct hslab_error *err)
{
    const struct hslab_world *world = out->world;
    struct hslab_table *table = data;

    /* A streamed table has no filter, and this call would hold it in memory for nothing. */
    if (!table->stream && hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;

    if (hslab_agree(world, declare_table(out, table, err), err))
        return HSLAB_FAILED;
    if (hslab_skeleton_fill(out->skeleton, err))
        return HSLAB_FAILED;

    if (table->stream) {
        const struct hslab_sink sink = {.put = put_rows, .context = out->skeleton};
        return table->stream(table, sink, err);
    }
    return hslab_agree(world, write_share(out, table, err), err);
}

struct hslab_result hslab_table_result(struct hslab_table *table)
{
    return (struct hslab_result){
        .write = write_table, .data = table, .content = HSLAB_RESULT_TABLE};
}
