#include "table/generate.h"

#include "base/random.h"
#include "par/collective.h"

static enum hslab_status read_random(struct hslab_table *table, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    (void)err;
    const uint64_t *seed = table->reader;
    const uint64_t column_seed = hslab_random(*seed, index);

    if (table->columns[index].type.kind == HSLAB_FLOAT) {
        double *coordinates = buffer;
        for (size_t i = 0; i < n; i++)
            coordinates[i] = hslab_random_uniform(column_seed, first + i);
    } else {
        uint64_t *ids = buffer;
        for (size_t i = 0; i < n; i++)
            ids[i] = hslab_random(column_seed, first + i) >> 1; /* so that none is negative */
    }
    return HSLAB_OK;
}

static enum hslab_status start_table(struct hslab_pool *pool, struct hslab_table **result,
                                     size_t rows, uint64_t seed, struct hslab_error *err)
{
    const struct hslab_column columns[] = {
        hslab_column("id", HSLAB_I64, 1),
        hslab_column("x", HSLAB_F64, 1),
        hslab_column("y", HSLAB_F64, 1),
        hslab_column("z", HSLAB_F64, 1),
    };
    uint64_t *kept_seed;
    if (HSLAB_NEW(pool, kept_seed, 1, err) ||
        hslab_table_new(pool, result, "generated table", rows, columns, HSLAB_LENGTH(columns), err))
        return HSLAB_FAILED;

    *kept_seed = seed;
    (*result)->read = read_random;
    (*result)->reader = kept_seed;
    return HSLAB_OK;
}

enum hslab_status hslab_table_generate(struct hslab_pool *pool, struct hslab_table **result,
                                       const struct hslab_world *world, size_t rows, uint64_t seed,
                                       struct hslab_error *err)
{
    return hslab_agree(world, start_table(pool, result, rows, seed, err), err);
}
