#include "table/reduce/aggregate.h"

#include "base/number.h"

static const char *const name_prefixes[] = {
    [HSLAB_COUNT] = "count",    [HSLAB_TOTAL] = "sum_",         [HSLAB_MEAN] = "mean_",
    [HSLAB_DEVIATION] = "std_", [HSLAB_LEAST] = "min_",         [HSLAB_GREATEST] = "max_",
    [HSLAB_MEDIAN] = "median_", [HSLAB_QUANTILE] = "quantile_",
};

static enum hslab_status append(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                                struct hslab_aggregate aggregate, struct hslab_error *err)
{
    if (HSLAB_GROW(pool, aggregates->items, aggregates->count, err))
        return HSLAB_FAILED;
    aggregates->items[aggregates->count++] = aggregate;
    return HSLAB_OK;
}

static enum hslab_status add_aggregate(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                                       enum hslab_statistic statistic, const char *field,
                                       struct hslab_error *err)
{
    struct hslab_aggregate aggregate = {.statistic = statistic, .field = field};
    if (HSLAB_FORMAT(pool, aggregate.name, err, "%s%s", name_prefixes[statistic],
                     field ? field : ""))
        return HSLAB_FAILED;
    return append(pool, aggregates, aggregate, err);
}

/* Fill in an aggregate's field, name and fraction from FIELD or, for a quantile, FIELD:Q. */
static enum hslab_status parse_item(struct hslab_pool *pool, struct hslab_aggregate *aggregate,
                                    char *item, struct hslab_error *err)
{
    const char *prefix = name_prefixes[aggregate->statistic];
    aggregate->field = item;
    aggregate->fraction = 0.5;
    if (aggregate->statistic != HSLAB_QUANTILE)
        return HSLAB_FORMAT(pool, aggregate->name, err, "%s%s", prefix, item);

    char *colon = strrchr(item, ':');
    const bool is_number = colon && hslab_parse_real(colon + 1, &aggregate->fraction);
    if (!is_number || !(aggregate->fraction >= 0 && aggregate->fraction <= 1))
        return hslab_misuse(err, "--quantile needs FIELD:Q, with Q from 0 to 1, not '%s'", item);
    *colon = '\0';
    return HSLAB_FORMAT(pool, aggregate->name, err, "%s%s_%s", prefix, colon + 1, item);
}

/* Append an aggregate or, if its field is a vector, one for each component. */
static enum hslab_status append_components(struct hslab_pool *pool,
                                           struct hslab_aggregates *aggregates,
                                           struct hslab_aggregate whole,
                                           const struct hslab_table *table, struct hslab_error *err)
{
    const size_t c = hslab_table_index_of(table, whole.field);
    if (c == table->column_count || table->columns[c].components <= 1)
        return append(pool, aggregates, whole, err);

    struct hslab_column *vector;
    if (HSLAB_NEW(pool, vector, 1, err))
        return HSLAB_FAILED;
    *vector = table->columns[c];
    vector->name = whole.name;
    for (size_t i = 0; i < vector->components; i++) {
        struct hslab_aggregate part = whole;
        part.vector = vector;
        part.component = i;
        if (HSLAB_FORMAT(pool, part.name, err, "%s[%zu]", whole.name, i) ||
            HSLAB_FORMAT(pool, part.field, err, "%s[%zu]", whole.field, i) ||
            append(pool, aggregates, part, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_aggregates_add(struct hslab_pool *pool, struct hslab_aggregates *aggregates,
                                       const struct hslab_table *table,
                                       enum hslab_statistic statistic, const char *fields,
                                       struct hslab_error *err)
{
    if (statistic == HSLAB_COUNT)
        return add_aggregate(pool, aggregates, statistic, NULL, err);

    struct hslab_names items = {0};
    if (hslab_names_split(pool, &items, fields, ',', err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < items.count; i++) {
        struct hslab_aggregate aggregate = {.statistic = statistic};
        if (parse_item(pool, &aggregate, (char *)items.items[i], err) ||
            append_components(pool, aggregates, aggregate, table, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

bool hslab_is_first_quantile(const struct hslab_aggregates *aggregates, size_t a)
{
    if (!hslab_is_quantile(aggregates->items[a].statistic))
        return false;
    for (size_t earlier = 0; earlier < a; earlier++)
        if (hslab_is_quantile_of(&aggregates->items[earlier], aggregates->items[a].field))
            return false;
    return true;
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
