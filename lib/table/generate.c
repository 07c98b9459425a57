#include "table/generate.h"

#include "base/random.h"
#include "par/collective.h"
#include "table/hdf5/write.h"

static enum hslab_status draw(struct hslab_table *table, size_t index, size_t first, size_t n,
                              void *buffer, const void **values, struct hslab_error *err)
{
    (void)values, (void)err;
    const uint64_t stream = hslab_random(*(const uint64_t *)table->reader, index);
    for (size_t i = 0; i < n; i++)
        if (table->columns[index].type.kind == HSLAB_FLOAT)
            ((double *)buffer)[i] = hslab_random_uniform(stream, first + i);
        else
            ((uint64_t *)buffer)[i] = hslab_random(stream, first + i) >> 1;
    return HSLAB_OK;
}

enum hslab_status hslab_generate_table(struct hslab_output *out, size_t rows, uint64_t seed,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table table = {
        .pool = &local, .name = out->name, .rows = rows, .read = draw, .reader = &seed};
    return hslab_agree(out->world,
                       hslab_table_add(&table, hslab_column("id", HSLAB_I64, 1), err) ||
                           hslab_table_add(&table, hslab_column("x", HSLAB_F64, 1), err) ||
                           hslab_table_add(&table, hslab_column("y", HSLAB_F64, 1), err) ||
                           hslab_table_add(&table, hslab_column("z", HSLAB_F64, 1), err) ||
                           hslab_table_choose(&table, NULL, err),
                       err) ||
           hslab_table_save(out, &table, err);
}
