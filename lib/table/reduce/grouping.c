#include "table/reduce/grouping.h"

#include "kernel/radix.h"

#define MOST_GROUPS ((size_t)1 << 28) /* that bins may make */

/* Write the value that one of the key's columns has in a group. */
static void get_key(const struct hslab_grouping *grouping, size_t column, size_t group, void *out)
{
    const struct hslab_key *key = &grouping->key;
    const uint64_t *words = grouping->distinct.keys + group * key->words;
    for (size_t k = 0; k < column; k++)
        words += hslab_key_words(key->columns[k].type);
    hslab_key_value(out, words, key->columns[column].type);
}

/* The value in a group of one of the result's columns of bins: a centre or an edge. */
static double bin_value(const struct hslab_grouping *grouping, size_t column, size_t group)
{
    const size_t k = column / HSLAB_BIN_COLUMNS;
    size_t bin = group;
    for (size_t later = k + 1; later < grouping->key.count; later++)
        bin /= grouping->bins[later].count;
    const struct hslab_bins *bins = &grouping->bins[k];
    bin %= bins->count;

    switch (column % HSLAB_BIN_COLUMNS) {
    case HSLAB_BIN_LOW:
        return bins->edges[bin];
    case HSLAB_BIN_HIGH:
        return bins->edges[bin + 1];
    default:
        return hslab_bins_centre(bins, bin);
    }
}

static bool fits_in_64_bits(__int128_t whole, struct hslab_type type)
{
    if (type.kind == HSLAB_INT)
        return whole >= INT64_MIN && whole <= INT64_MAX;
    return whole >= 0 && whole <= UINT64_MAX;
}

/* Write an aggregate of n groups in the type of its column, which has 64 bits. */
static enum hslab_status get_aggregates(const struct hslab_grouping *grouping, size_t aggregate,
                                        const struct hslab_column *column, size_t first_group,
                                        size_t n, void *out, struct hslab_error *err)
{
    for (size_t i = 0; i < n; i++) {
        const struct hslab_value value =
            hslab_tallies_value(&grouping->tallies, aggregate, first_group + i);
        if (column->type.kind == HSLAB_FLOAT)
            ((double *)out)[i] = value.real;
        else if (fits_in_64_bits(value.whole, column->type))
            ((uint64_t *)out)[i] = (uint64_t)value.whole;
        else
            return hslab_fail(err, "%s overflows %s; sum a field defined as 1.0 times it",
                              column->name, hslab_type_name(column->type).text);
    }
    return HSLAB_OK;
}

/* The result's read(). */
static enum hslab_status read_groups(struct hslab_table *result, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    const struct hslab_grouping *grouping = result->reader;
    const struct hslab_column *column = &result->columns[index];
    const size_t first_group = first - result->own.begin;
    size_t key_columns = grouping->key.count;
    if (grouping->bins)
        key_columns *= HSLAB_BIN_COLUMNS;

    *values = buffer;
    if (index >= key_columns)
        return get_aggregates(grouping, index - key_columns, column, first_group, n, buffer, err);
    for (size_t i = 0; i < n; i++) {
        if (grouping->bins)
            ((double *)buffer)[i] = bin_value(grouping, index, first_group + i);
        else
            get_key(grouping, index, first_group + i, (char *)buffer + i * column->type.size);
    }
    return HSLAB_OK;
}

static enum hslab_status parse_bins(struct hslab_grouping *grouping, const char *text,
                                    struct hslab_error *err)
{
    struct hslab_pool *pool = grouping->pool;
    struct hslab_names parts = {0};
    if (hslab_names_split(pool, &parts, text, ',', err) ||
        HSLAB_NEW(pool, grouping->bins, parts.count, err))
        return HSLAB_FAILED;
    if (parts.count != grouping->key.count)
        return hslab_misuse(err, "--by has %zu keys, but --bins %s has %zu", grouping->key.count,
                            text, parts.count);

    size_t groups = 1;
    for (size_t k = 0; k < parts.count; k++) {
        if (hslab_bins_parse(pool, &grouping->bins[k], parts.items[k], err))
            return HSLAB_FAILED;
        groups = hslab_saturating_product(groups, grouping->bins[k].count);
    }
    if (groups > MOST_GROUPS)
        return hslab_misuse(err, "--bins %s makes more than %zu bins", text, MOST_GROUPS);
    grouping->result.rows = groups;
    return hslab_tallies_reserve(&grouping->tallies, groups + 1, err);
}

static enum hslab_status add_column(struct hslab_table *result, const char *name,
                                    struct hslab_type type, struct hslab_error *err)
{
    if (HSLAB_INDEX_OF(name, result->columns, result->column_count) < result->column_count)
        return hslab_misuse(err, "the result would have two columns called '%s'", name);
    return hslab_table_add(result, hslab_column(name, type, 1), err);
}

/* Add the columns that stand for a binned column of the input. */
static enum hslab_status add_bin_columns(struct hslab_table *result,
                                         const struct hslab_table *input,
                                         const struct hslab_column *key, struct hslab_error *err)
{
    if (hslab_table_need_number(input, key, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < HSLAB_BIN_COLUMNS; i++) {
        const char *name;
        if (HSLAB_FORMAT(result->pool, name, err, "%s%s", key->name, hslab_bin_suffix(i)) ||
            add_column(result, name, HSLAB_F64, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add_result_columns(struct hslab_grouping *grouping,
                                            const struct hslab_table *input,
                                            struct hslab_error *err)
{
    struct hslab_table *result = &grouping->result;
    for (size_t k = 0; k < grouping->key.count; k++) {
        const struct hslab_column *key = &grouping->key.columns[k];
        enum hslab_status status;
        if (grouping->bins)
            status = add_bin_columns(result, input, key, err);
        else
            status = add_column(result, key->name, key->type, err);
        if (status)
            return HSLAB_FAILED;
    }

    for (size_t a = 0; a < grouping->aggregates.count; a++) {
        const struct hslab_aggregate *aggregate = &grouping->aggregates.items[a];
        struct hslab_type type = hslab_tallies_type(&grouping->tallies, a);
        if (grouping->bins && hslab_is_extreme(aggregate->statistic))
            type = HSLAB_F64; /* an empty bin's extremes are NaN */
        if (add_column(result, aggregate->name, type, err))
            return HSLAB_FAILED;
    }
    return hslab_table_choose(result, NULL, err);
}

enum hslab_status hslab_grouping_start(struct hslab_pool *pool, struct hslab_grouping **started,
                                       const struct hslab_table *table,
                                       const struct hslab_group_params *params,
                                       struct hslab_error *err)
{
    struct hslab_grouping *grouping;
    if (HSLAB_NEW(pool, grouping, 1, err))
        return HSLAB_FAILED;
    *grouping = (struct hslab_grouping){
        .pool = pool,
        .aggregates = params->aggregates,
        .result = {.pool = pool, .name = table->name, .read = read_groups, .reader = grouping},
        .rows.pool = pool,
    };
    *started = grouping;

    if (hslab_table_key(table, params->by, false, &grouping->key, err) ||
        hslab_tallies_start(pool, &grouping->tallies, table, &grouping->aggregates, err))
        return HSLAB_FAILED;
    grouping->distinct = (struct hslab_keyset){.pool = pool, .words = grouping->key.words};
    if (params->bins && parse_bins(grouping, params->bins, err))
        return HSLAB_FAILED;
    return add_result_columns(grouping, table, err);
}

/* Find the bins of a batch along one of the key's columns. */
static enum hslab_status bin_column(struct hslab_grouping *grouping, const struct hslab_scan *scan,
                                    size_t k, uint32_t *out, struct hslab_error *err)
{
    if (hslab_scan_read(scan, &grouping->key.columns[k], true, &grouping->rows, err))
        return HSLAB_FAILED;
    hslab_bins_find(&grouping->bins[k], out, grouping->rows.values, scan->count);
    return HSLAB_OK;
}

/*
 * Find the groups of a batch from its bins, a column at a time. After each column, the number of
 * combinations so far stands for a row that is in no bin.
 */
static enum hslab_status group_by_bins(struct hslab_grouping *grouping,
                                       const struct hslab_scan *scan, struct hslab_error *err)
{
    uint32_t *groups = grouping->groups;
    uint32_t *bins = grouping->column_bins;
    if (bin_column(grouping, scan, 0, groups, err))
        return HSLAB_FAILED;

    size_t combinations = grouping->bins[0].count;
    for (size_t k = 1; k < grouping->key.count; k++) {
        const size_t count = grouping->bins[k].count;
        if (bin_column(grouping, scan, k, bins, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < scan->count; i++) {
            const bool outside = groups[i] == combinations || bins[i] == count;
            groups[i] = (uint32_t)(outside ? combinations * count : groups[i] * count + bins[i]);
        }
        combinations *= count;
    }
    return HSLAB_OK;
}

/* Find the groups of a batch from its keys. A key that has not been seen starts a new group. */
static enum hslab_status group_by_keys(struct hslab_grouping *grouping,
                                       const struct hslab_scan *scan, struct hslab_error *err)
{
    uint64_t *words = grouping->key_words;
    for (size_t k = 0; k < grouping->key.count; k++) {
        const struct hslab_column *column = &grouping->key.columns[k];
        if (hslab_scan_read(scan, column, false, &grouping->rows, err))
            return HSLAB_FAILED;
        for (size_t w = 0; w < hslab_key_words(column->type); w++) {
            hslab_make_keys(words, w, grouping->rows.values, column->type.size, scan->count,
                            column->type);
            words += scan->count;
        }
    }

    struct hslab_keyset *distinct = &grouping->distinct;
    if (hslab_keyset_number(distinct, grouping->groups, grouping->key_words, scan->count, err))
        return HSLAB_FAILED;
    if (distinct->count <= grouping->tallies.group_capacity)
        return HSLAB_OK;
    return hslab_tallies_reserve(&grouping->tallies, 2 * distinct->count, err);
}

static enum hslab_status find_groups(struct hslab_grouping *grouping, const struct hslab_scan *scan,
                                     struct hslab_error *err)
{
    if (grouping->bins)
        return group_by_bins(grouping, scan, err);
    return group_by_keys(grouping, scan, err);
}

enum hslab_status hslab_grouping_add(struct hslab_grouping *grouping,
                                     const struct hslab_world *world, struct hslab_table *table,
                                     struct hslab_range rows, size_t most_keys,
                                     struct hslab_error *err)
{
    struct hslab_pool *pool = grouping->pool;
    if (HSLAB_BULK(pool, grouping->groups, HSLAB_BATCH, err) ||
        HSLAB_BULK(pool, grouping->column_bins, HSLAB_BATCH, err) ||
        HSLAB_BULK(pool, grouping->key_words, HSLAB_BATCH * grouping->key.words, err))
        return HSLAB_FAILED;

    struct hslab_scan scan = {.table = table, .left = rows};
    while (scan.left.begin < scan.left.end && grouping->distinct.count <= most_keys) {
        if (hslab_scan_next(&scan, err) || find_groups(grouping, &scan, err) ||
            hslab_tallies_add(&grouping->tallies, &scan, grouping->groups, err))
            return HSLAB_FAILED;
        hslab_report_progress(world, "grouping", scan.left.begin - rows.begin,
                              rows.end - rows.begin);
    }
    return HSLAB_OK;
}
