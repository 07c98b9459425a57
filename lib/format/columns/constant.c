#include "format/columns/constant.h"

#include "kernel/move.h"

/* The constant column comes after those of the original. */
struct with_constant {
    struct hslab_table original;
    double value;
};

static enum hslab_status read_with_constant(struct hslab_table *table, size_t index, size_t first,
                                            size_t n, void *buffer, const void **values,
                                            struct hslab_error *err)
{
    struct with_constant *reader = table->reader;
    if (index < reader->original.column_count)
        return reader->original.read(&reader->original, index, first, n, buffer, values, err);

    /* A stride of 0 repeats the value. */
    hslab_copy_strided(buffer, sizeof(double), &reader->value, 0, n, sizeof(double));
    return HSLAB_OK;
}

enum hslab_status hslab_table_add_constant(struct hslab_table *table, const char *name,
                                           double value, struct hslab_error *err)
{
    struct with_constant *reader;
    if (HSLAB_NEW(table->pool, reader, 1, err) || hslab_table_clone(&reader->original, table, err))
        return HSLAB_FAILED;
    reader->value = value;

    table->piece_end = NULL;
    table->read = read_with_constant;
    table->reader = reader;
    return hslab_table_add(table, hslab_column(name, HSLAB_F64, 1), err);
}
