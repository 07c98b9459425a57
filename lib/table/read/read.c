/* Reading a column's rows by number, whether they are stored or computed by an expression. */
#include "table/table.h"

#include "table/expr/evaluate.h"
#include "table/read/stored.h"

enum hslab_status hslab_table_read(struct hslab_table *table, const struct hslab_column *column,
                                   size_t first, size_t n, struct hslab_rows *rows,
                                   struct hslab_error *err)
{
    if (!column->expression)
        return hslab_table_read_stored(table, column, first, n, rows, err);

    const size_t bytes = hslab_saturating_product(n, hslab_column_bytes(column));
    if (hslab_reserve(rows->pool, &rows->stored, bytes, err))
        return HSLAB_FAILED;
    rows->values = rows->stored.data;
    return hslab_evaluate(table, column, first, n, rows->stored.data, err);
}

enum hslab_status hslab_table_read_doubles(struct hslab_table *table,
                                           const struct hslab_column *column, size_t first,
                                           size_t n, struct hslab_rows *rows,
                                           struct hslab_error *err)
{
    return hslab_table_read(table, column, first, n, rows, err) ||
           hslab_rows_to_doubles(rows, column, n, err);
}
