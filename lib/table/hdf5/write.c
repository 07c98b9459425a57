#include "table/hdf5/write.h"

#include "par/collective.h"
#include "table/scan.h"

#define COPY_BYTES (2 * HSLAB_MIB)
#define SAVED_ROWS ((size_t)1 << 20) /* between reports of progress */

enum hslab_status hslab_declare_columns(struct hslab_skeleton *skeleton, const char *group,
                                        const struct hslab_column *columns, size_t count,
                                        size_t rows, struct hslab_error *err)
{
    for (size_t c = 0; c < count; c++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_column column = columns[c];
        const char *name = hslab_h5_escape(&local, column.name, err);
        const char *path = name ? hslab_h5_join(&local, group, name, err) : NULL;
        column.shape[0] = rows;
        if (!path ||
            hslab_skeleton_dataset(skeleton, path, column.type, column.rank, column.shape, err) ||
            hslab_skeleton_inherit(skeleton, path, column.origin, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_create(struct hslab_output *out, const struct hslab_table *table,
                                     struct hslab_error *err)
{
    return hslab_agree(out->world,
                       hslab_output_begin(out, HSLAB_TABLE, "columns", err) ||
                           hslab_declare_columns(out->skeleton, "/", table->chosen,
                                                 table->chosen_count, table->rows, err) ||
                           (table->period[0] + table->period[1] + table->period[2] > 0 &&
                            hslab_skeleton_attribute(out->skeleton, "/", "box_size", HSLAB_F64, 3,
                                                     table->period, err)) ||
                           (table->has_ghosts &&
                            hslab_skeleton_attribute(out->skeleton, "/", "ghost_rows", HSLAB_I64, 0,
                                                     &table->ghost_rows, err)),
                       err) ||
           hslab_skeleton_fill(out->skeleton, err);
}

enum hslab_status hslab_table_copy(struct hslab_skeleton *skeleton, size_t dataset, size_t place,
                                   struct hslab_table *table, struct hslab_range range,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const size_t step = hslab_ceil_div(COPY_BYTES, hslab_max(hslab_column_bytes(column), 1));
        size_t row = range.begin;
        do { /* at least once, so that an unreadable column is an error even with no rows */
            const size_t n = hslab_min(step, range.end - row);
            if (hslab_table_read(table, column, row, n, &rows, err) ||
                hslab_skeleton_write(skeleton, dataset + c, place + (row - range.begin), n,
                                     rows.values, err))
                return HSLAB_FAILED;
            row += n;
        } while (row < range.end);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_save(struct hslab_output *out, struct hslab_table *table,
                                   struct hslab_error *err)
{
    if (hslab_table_apply_filter(out->world, table, err) || hslab_table_create(out, table, err))
        return HSLAB_FAILED;
    const struct hslab_range mine = hslab_table_share(out->world, table);
    enum hslab_status status;
    size_t row = mine.begin;
    do {
        const struct hslab_range part = {row, hslab_min(row + SAVED_ROWS, mine.end)};
        status = hslab_table_copy(out->skeleton, 0, row, table, part, err);
        row = part.end;
        hslab_report_progress(out->world, "writing", row - mine.begin, mine.end - mine.begin);
    } while (!status && row < mine.end);
    return hslab_agree(out->world, status, err);
}
