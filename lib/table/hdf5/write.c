#include "table/hdf5/write.h"

#define COPY_BYTES (2 * HSLAB_MIB) /* that are read and written at a time */
#define SLAB_BYTES                                                                \
    (32 * HSLAB_MIB) /* of rows whose columns are all copied before the next rows \
                      */

/* Whether a column can go into subgroups. Their names must not be those of other columns. */
static bool stays_nested(const struct hslab_column *column, const struct hslab_name_index *names,
                         char *name)
{
    /* A column that has been renamed, or whose path has escapes, no longer names a path. */
    const char *path = column->meaning.origin.path;
    if (!column->nested || !path || !hslab_ends_with(path, name) || name[0] == '/')
        return false;

    bool clashes = false;
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        clashes = clashes || hslab_name_index_find(names, name) != HSLAB_NO_NAME;
        *slash = '/';
    }
    return !clashes;
}

static enum hslab_status declare_column(struct hslab_skeleton *skeleton, const char *group,
                                        const struct hslab_column *column, size_t place,
                                        const struct hslab_name_index *names, size_t rows,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    char *name;
    if (HSLAB_FORMAT(&local, name, err, "%s", column->name))
        return HSLAB_FAILED;
    const bool nested = stays_nested(column, names, name);
    const char *path = nested ? hslab_h5_join(&local, group, name, err)
                              : hslab_h5_member_path(&local, group, name, err);
    if (!path)
        return HSLAB_FAILED;

    size_t shape[HSLAB_MAX_RANK];
    memcpy(shape, column->shape, sizeof shape);
    shape[0] = rows;
    if (hslab_skeleton_meaningful(skeleton, path, column->type, &column->meaning, column->rank,
                                  shape, err))
        return HSLAB_FAILED;
    if (!nested)
        return HSLAB_OK;
    return hslab_skeleton_attribute(skeleton, path, HSLAB_PLACE_ATTRIBUTE, HSLAB_I64, 0, &place,
                                    err);
}

enum hslab_status hslab_declare_columns(struct hslab_skeleton *skeleton, const char *group,
                                        const struct hslab_column *columns, size_t count,
                                        size_t rows, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_name_index names = {0};
    for (size_t c = 0; c < count; c++)
        if (hslab_name_index_add(&local, &names, columns[c].name, err))
            return HSLAB_FAILED;
    for (size_t c = 0; c < count; c++)
        if (declare_column(skeleton, group, &columns[c], c, &names, rows, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* Copy a range of rows, column by column. */
static enum hslab_status write_slab(struct hslab_skeleton *skeleton, size_t dataset, size_t place,
                                    struct hslab_table *table, struct hslab_range range,
                                    struct hslab_rows *rows, struct hslab_error *err)
{
    const size_t total = range.end - range.begin;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const size_t step = hslab_ceil_div(COPY_BYTES, hslab_max(hslab_column_bytes(column), 1));

        /* Read at least once, so that an unreadable column is an error even with no rows. */
        size_t done = 0;
        do {
            const size_t n = hslab_min(step, total - done);
            if (hslab_table_read(table, column, range.begin + done, n, rows, err) ||
                hslab_skeleton_write(skeleton, dataset + c, place + done, n, rows->values, err))
                return HSLAB_FAILED;
            done += n;
        } while (done < total);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_write_columns(struct hslab_skeleton *skeleton, size_t dataset, size_t place,
                                      struct hslab_table *table, struct hslab_range range,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};

    /* A source that is stored row by row, as text is, would be gone through for each column. */
    const bool stored_by_column = table->origin.file && !table->records;
    const size_t row_bytes = hslab_max(hslab_row_bytes(table->chosen, table->chosen_count), 1);
    const size_t slab_rows = stored_by_column ? SIZE_MAX : hslab_ceil_div(SLAB_BYTES, row_bytes);

    struct hslab_range slab = {.end = range.begin};
    do {
        slab.begin = slab.end;
        slab.end += hslab_min(slab_rows, range.end - slab.begin);
        if (write_slab(skeleton, dataset, place + (slab.begin - range.begin), table, slab, &rows,
                       err))
            return HSLAB_FAILED;
    } while (slab.end < range.end);
    return HSLAB_OK;
}
