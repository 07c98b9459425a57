/* TRANSITIONAL */
#include "format/native/table_write.h"
#include "particle/generate.h"
#include "particle/ghost_points.h"

enum hslab_status hslab_generate_particles(struct hslab_output *out, size_t rows, uint64_t seed,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *table;
    if (hslab_random_particles(&local, &table, out->world, rows, seed, err))
        return HSLAB_FAILED;
    return hslab_table_result(table).write(out, table, err);
}

enum hslab_status hslab_ghost_points(struct hslab_output *out, struct hslab_table *table,
                                     const struct hslab_ghost_point_params *params, size_t memory,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_table *result;
    if (hslab_add_ghost_points(&local, &result, out->world, table, params, memory, err))
        return HSLAB_FAILED;
    return hslab_table_result(result).write(out, result, err);
}
