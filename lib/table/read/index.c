#include "table/read/index.h"

#include "io/cut.h"
#include "table/read/picked.h"

struct indexed {
    struct hslab_table original;
    struct hslab_cut cut;
    struct hslab_rows rows;
};

static enum hslab_status read_indexed(struct hslab_table *table, size_t index, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    struct indexed *indexed = table->reader;
    struct hslab_table *original = &indexed->original;
    const struct hslab_cut cut = indexed->cut;
    const struct hslab_column column = hslab_table_column_at(original, index);
    if (cut.step == 1 && !column.expression && !column.numbers_rows)
        return original->read(original, index, cut.first + first, n, buffer, values, err);

    for (size_t done = 0; done < n; done += HSLAB_BATCH) {
        const size_t count = hslab_min(n - done, HSLAB_BATCH);
        size_t picks[HSLAB_BATCH];
        for (size_t i = 0; i < count; i++)
            picks[i] = cut.first + (first + done + i) * (size_t)cut.step; /* wraps if it falls */

        char *out = (char *)buffer + done * hslab_column_bytes(&column);
        if (hslab_table_read_picked(original, &column, picks, count, out, &indexed->rows, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_index(struct hslab_table *table, const char *text,
                                    struct hslab_error *err)
{
    if (strchr(text, ','))
        return hslab_misuse(err, "%s: --index takes one item for a table, as in 0:10, not '%s'",
                            table->name, text);
    struct indexed *indexed;
    if (HSLAB_NEW(table->pool, indexed, 1, err) ||
        hslab_table_clone(&indexed->original, table, err))
        return HSLAB_FAILED;
    indexed->rows.pool = table->pool;

    hslab_cuts_start(&indexed->cut, 1, &table->rows);
    if (hslab_cuts_narrow(&indexed->cut, 1, text, err))
        return hslab_fail_within(err, "%s", table->name);

    hslab_table_select_rows(table, indexed->cut.count, read_indexed, indexed);
    return HSLAB_OK;
}
