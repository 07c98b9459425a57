#include "format/columns/alias.h"

/* The alias comes after the columns of the original. */
struct with_alias {
    struct hslab_table original;
    size_t target;
};

static enum hslab_status read_with_alias(struct hslab_table *table, size_t index, size_t first,
                                         size_t n, void *buffer, const void **values,
                                         struct hslab_error *err)
{
    struct with_alias *reader = table->reader;
    const size_t stored = index < reader->original.column_count ? index : reader->target;
    return reader->original.read(&reader->original, stored, first, n, buffer, values, err);
}

enum hslab_status hslab_table_add_alias(struct hslab_table *table, const char *alias,
                                        const char *name, struct hslab_error *err)
{
    struct with_alias *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err) || hslab_table_clone(&reader->original, table, err))
        return HSLAB_FAILED;
    reader->target = hslab_table_index_of(table, name);

    table->piece_end = NULL;
    table->read = read_with_alias;
    table->reader = reader;

    struct hslab_column column = table->columns[reader->target];
    column.name = alias;
    column.derived = true;
    return hslab_table_add(table, column, err);
}
