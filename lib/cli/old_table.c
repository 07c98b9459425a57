/* TRANSITIONAL */
#include "format/native/table_write.h"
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
