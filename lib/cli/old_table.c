/* TRANSITIONAL */
#include "format/native/table_write.h"
#include "table/generate.h"
#include "table/hdf5/write.h"
#include "table/sort/sort.h"

enum hslab_status hslab_write_sorted(struct hslab_output *out, struct hslab_ordering *ordering,
                                     size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table;
    if (hslab_table_sort_by(&local, &table, out->world, ordering, memory, err))
        return HSLAB_FAILED;
    return hslab_table_result(table).write(out, table, err);
}

enum hslab_status hslab_table_save(struct hslab_output *out, struct hslab_table *table,
                                   struct hslab_error *err)
{
    return hslab_table_result(table).write(out, table, err);
}

static enum hslab_status stream_nothing(struct hslab_table *table, struct hslab_sink sink,
                                        struct hslab_error *err)
{
    (void)table;
    (void)sink;
    (void)err;
    return HSLAB_OK;
}

enum hslab_status hslab_table_create(struct hslab_output *out, const struct hslab_table *table,
                                     struct hslab_error *err)
{
    struct hslab_table empty = *table;
    empty.stream = stream_nothing;
    return hslab_table_save(out, &empty, err);
}

enum hslab_status hslab_generate_table(struct hslab_output *out, size_t rows, uint64_t seed,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table;
    return hslab_table_generate(&local, &table, out->world, rows, seed, err) ||
           hslab_table_save(out, table, err);
}
