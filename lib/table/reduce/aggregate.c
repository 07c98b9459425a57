#include "table/reduce/aggregate.h"

static enum hslab_status add(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                             enum hslab_statistic statistic, const char *field,
                             struct hslab_error *err)
{
    static const char *const prefixes[] = {"count", "sum_", "mean_", "std_", "min_", "max_"};
    if (HSLAB_GROW(pool, aggregates->items, aggregates->count, err))
        return HSLAB_FAILED;
    struct hslab_aggregate *added = &aggregates->items[aggregates->count++];
    *added = (struct hslab_aggregate){.statistic = statistic, .field = field};
    return HSLAB_FORMAT(pool, added->name, err, "%s%s", prefixes[statistic], field ? field : "");
}

enum hslab_status hslab_aggregates_add(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                                       enum hslab_statistic statistic, const char *fields,
                                       struct hslab_error *err)
{
    struct hslab_names names = {0};
    if (statistic == HSLAB_COUNT)
        return add(pool, aggregates, statistic, NULL, err);
    if (hslab_names_split(pool, &names, fields, ',', err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < names.count; i++)
        if (add(pool, aggregates, statistic, names.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_aggregates_summary(struct hslab_pool *pool,
                                           struct hslab_aggregates *aggregates,
                                           const struct hslab_table *table, struct hslab_error *err)
{
    if (add(pool, aggregates, HSLAB_COUNT, NULL, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        const bool numeric =
            column->suspect || (!column->unreadable && column->type.kind != HSLAB_STRING);
        for (size_t i = 0; numeric && i < column->components; i++) {
            const char *field = column->name;
            if ((column->components > 1 &&
                 HSLAB_FORMAT(pool, field, err, "%s[%zu]", column->name, i)) ||
                add(pool, aggregates, HSLAB_LEAST, field, err) ||
                add(pool, aggregates, HSLAB_MEAN, field, err) ||
                add(pool, aggregates, HSLAB_GREATEST, field, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}
