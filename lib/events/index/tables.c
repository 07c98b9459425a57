#include "events/index/tables.h"

static enum hslab_status read_keys(struct hslab_table *table, size_t column, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)column;
    (void)values;
    return hslab_index_read_keys(table->reader, first, n, buffer, err);
}

static enum hslab_status read_extents(struct hslab_table *table, size_t column, size_t first,
                                      size_t n, void *buffer, const void **values,
                                      struct hslab_error *err)
{
    (void)column;
    (void)values;
    return hslab_index_read_extents(table->reader, first, n, buffer, err);
}

/* A call of read_sorted_rows(). */
struct row_request {
    struct hslab_table *source;        /* the product's own table */
    const struct hslab_column *column; /* in that table */
    size_t first, n;                   /* sorted rows */
    char *buffer;
    const void **values;
};

static enum hslab_status read_stretch(void *context, struct hslab_stretch stretch, size_t n,
                                      struct hslab_error *err)
{
    const struct row_request *request = context;
    struct hslab_table *source = request->source;
    const size_t width = hslab_column_bytes(request->column);
    char *out = request->buffer + (stretch.row - request->first) * width;
    const void *values = out;
    if (source->read(source, request->column->index, stretch.source_row, n, out, &values, err))
        return HSLAB_FAILED;

    if (n == request->n)
        *request->values = values; /* the whole request is in one place, and needs no copy */
    else if (values != out)
        memcpy(out, values, n * width);
    return HSLAB_OK;
}

static enum hslab_status read_sorted_rows(struct hslab_table *table, size_t column, size_t first,
                                          size_t n, void *buffer, const void **values,
                                          struct hslab_error *err)
{
    const struct hslab_indexed_product *indexed = table->reader;
    struct row_request request = {
        .source = &indexed->product->table,
        .column = &indexed->product->table.chosen[column],
        .first = first,
        .n = n,
        .buffer = buffer,
        .values = values,
    };
    return hslab_visit_stretches(indexed, first, n, read_stretch, &request, err);
}

static size_t find_piece_end(const struct hslab_table *table, size_t row)
{
    if (table->read != read_sorted_rows)
        return table->rows; /* its pointers are being renumbered, by another reader */
    return hslab_index_segment_end(table->reader, row);
}

/* Give a table copies of some columns, and choose them all. */
static enum hslab_status set_columns(struct hslab_pool *pool, struct hslab_table *table,
                                     const struct hslab_column *columns, size_t count,
                                     struct hslab_error *err)
{
    table->pool = pool;
    for (size_t c = 0; c < count; c++) {
        if (hslab_table_add(table, hslab_column_plain(&columns[c]), err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(table, NULL, err);
}

static enum hslab_status open_product_tables(struct hslab_pool *pool,
                                             struct hslab_indexed_product *indexed,
                                             struct hslab_error *err)
{
    const struct hslab_table *source = &indexed->product->table;
    indexed->rows.name = source->name;
    indexed->rows.facts = source->facts;
    indexed->rows.read = read_sorted_rows;
    indexed->rows.reader = indexed;
    indexed->rows.piece_end = find_piece_end;
    if (set_columns(pool, &indexed->rows, source->chosen, source->chosen_count, err))
        return HSLAB_FAILED;

    const struct hslab_column column = hslab_column("extents", HSLAB_I64, HSLAB_EXTENT_WORDS);
    indexed->extents.name = source->name;
    indexed->extents.read = read_extents;
    indexed->extents.reader = indexed;
    return set_columns(pool, &indexed->extents, &column, 1, err);
}

enum hslab_status hslab_index_open_tables(struct hslab_event_index *index, struct hslab_error *err)
{
    for (size_t p = 0; p < index->product_count; p++) {
        if (open_product_tables(index->pool, &index->products[p], err))
            return HSLAB_FAILED;
    }

    const struct hslab_column column = hslab_column("events", HSLAB_I64, HSLAB_KEY_PARTS);
    index->keys.name = index->events->operands[0].name;
    index->keys.read = read_keys;
    index->keys.reader = index;
    return set_columns(index->pool, &index->keys, &column, 1, err);
}
