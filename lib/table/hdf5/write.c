#include "table/hdf5/write.h"

#define COPY_BYTES (2 * HSLAB_MIB) /* that are read and written at a time */

static enum hslab_status declare_column(struct hslab_skeleton *skeleton, const char *group,
                                        const struct hslab_column *column, size_t rows,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *name = hslab_h5_escape(&local, column->name, err);
    if (!name)
        return HSLAB_FAILED;
    const char *path = hslab_h5_join(&local, group, name, err);
    if (!path)
        return HSLAB_FAILED;

    size_t shape[HSLAB_MAX_RANK];
    memcpy(shape, column->shape, sizeof shape);
    shape[0] = rows;
    return hslab_skeleton_meaningful(skeleton, path, column->type, &column->meaning, column->rank,
                                     shape, err) ||
           hslab_skeleton_inherit(skeleton, path, column->meaning, err);
}

enum hslab_status hslab_declare_columns(struct hslab_skeleton *skeleton, const char *group,
                                        const struct hslab_column *columns, size_t count,
                                        size_t rows, struct hslab_error *err)
{
    for (size_t c = 0; c < count; c++)
        if (declare_column(skeleton, group, &columns[c], rows, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_write_columns(struct hslab_skeleton *skeleton, size_t dataset, size_t place,
                                      struct hslab_table *table, struct hslab_range range,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const size_t total = range.end - range.begin;

    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const size_t step = hslab_ceil_div(COPY_BYTES, hslab_max(hslab_column_bytes(column), 1));

        /* Read at least once, so that an unreadable column is an error even with no rows. */
        size_t done = 0;
        do {
            const size_t n = hslab_min(step, total - done);
            if (hslab_table_read(table, column, range.begin + done, n, &rows, err) ||
                hslab_skeleton_write(skeleton, dataset + c, place + done, n, rows.values, err))
                return HSLAB_FAILED;
            done += n;
        } while (done < total);
    }
    return HSLAB_OK;
}
