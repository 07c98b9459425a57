#include "table/reduce/aggregate.h"

static const char *const name_prefixes[] = {
    [HSLAB_COUNT] = "count",    [HSLAB_TOTAL] = "sum_", [HSLAB_MEAN] = "mean_",
    [HSLAB_DEVIATION] = "std_", [HSLAB_LEAST] = "min_", [HSLAB_GREATEST] = "max_",
};

static enum hslab_status add_aggregate(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                                       enum hslab_statistic statistic, const char *field,
                                       struct hslab_error *err)
{
    const char *name;
    if (HSLAB_FORMAT(pool, name, err, "%s%s", name_prefixes[statistic], field ? field : "") ||
        HSLAB_GROW(pool, aggregates->items, aggregates->count, err))
        return HSLAB_FAILED;
    aggregates->items[aggregates->count++] =
        (struct hslab_aggregate){.name = name, .statistic = statistic, .field = field};
    return HSLAB_OK;
}

enum hslab_status hslab_aggregates_add(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                                       enum hslab_statistic statistic, const char *fields,
                                       struct hslab_error *err)
{
    if (statistic == HSLAB_COUNT)
        return add_aggregate(pool, aggregates, statistic, NULL, err);

    struct hslab_names names = {0};
    if (hslab_names_split(pool, &names, fields, ',', err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < names.count; i++) {
        if (add_aggregate(pool, aggregates, statistic, names.items[i], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/*
 * Text that is mostly numbers counts too. The summary then fails and names the value that is not a
 * number, which is better than leaving the column out in silence.
 */
static bool belongs_in_summary(const struct hslab_column *column)
{
    if (column->suspect)
        return true;
    return !column->unreadable && column->type.kind != HSLAB_STRING;
}

/* Add the minimum, mean and maximum of each component of a column. */
static enum hslab_status summarise_column(struct hslab_pool *pool,
                                          struct hslab_aggregates *aggregates,
                                          const struct hslab_column *column,
                                          struct hslab_error *err)
{
    for (size_t i = 0; i < column->components; i++) {
        const char *field = column->name;
        if (column->components > 1 && HSLAB_FORMAT(pool, field, err, "%s[%zu]", column->name, i))
            return HSLAB_FAILED;
        if (add_aggregate(pool, aggregates, HSLAB_LEAST, field, err) ||
            add_aggregate(pool, aggregates, HSLAB_MEAN, field, err) ||
            add_aggregate(pool, aggregates, HSLAB_GREATEST, field, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_aggregates_summary(struct hslab_pool *pool,
                                           struct hslab_aggregates *aggregates,
                                           const struct hslab_table *table, struct hslab_error *err)
{
    if (add_aggregate(pool, aggregates, HSLAB_COUNT, NULL, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        if (belongs_in_summary(column) && summarise_column(pool, aggregates, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_weighs_equally(const struct hslab_table *table, const char *weight,
                                       bool *equal, struct hslab_error *err)
{
    *equal = weight && strcmp(weight, "1") == 0;
    if (*equal && hslab_table_has(table, weight))
        return hslab_misuse(err,
                            "%s: --weight 1 could mean its field '1'; give --weight w, "
                            "with --define w=1 or --define 'w=`1`'",
                            table->name);
    return HSLAB_OK;
}

enum hslab_status hslab_aggregates_weigh(struct hslab_aggregates *aggregates,
                                         const struct hslab_table *table, const char *asked,
                                         const char *usual, struct hslab_error *err)
{
    bool any_weighed = false;
    for (size_t a = 0; a < aggregates->count; a++)
        if (hslab_is_weighed(aggregates->items[a].statistic))
            any_weighed = true;
    if (asked && !any_weighed)
        return hslab_misuse(err,
                            "--weight weighs only --mean and --std; for a weighted count or sum, "
                            "--sum the weight or a product that --define gives");

    bool equal;
    if (hslab_weighs_equally(table, asked, &equal, err))
        return HSLAB_FAILED;
    if (any_weighed && !equal)
        aggregates->weight = asked ? asked : usual;
    return HSLAB_OK;
}
