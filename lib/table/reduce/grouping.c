#include "table/reduce/grouping.h"

#include "kernel/kernel.h"
#include "kernel/move.h"
#include "table/sort/keys.h"

/* The group that a row of the result shows. */
static size_t group_of_row(const struct hslab_grouping *grouping, size_t row)
{
    if (!grouping->sparse)
        return row - grouping->result.own.begin;

    const struct hslab_keyset *occupied = &grouping->distinct;
    const size_t empty = occupied->count;
    if (occupied->count == 0 || row < occupied->keys[0])
        return empty;
    const size_t group = hslab_find_interval(occupied->keys, occupied->count, row);
    return occupied->keys[group] == row ? group : empty;
}

static bool fits_in_64_bits(__int128_t whole, struct hslab_type type)
{
    if (type.kind == HSLAB_INT)
        return whole >= INT64_MIN && whole <= INT64_MAX;
    return whole >= 0 && whole <= UINT64_MAX;
}

/* Write an aggregate's value in the type of its column. */
static enum hslab_status store_value(const struct hslab_value *value,
                                     const struct hslab_column *column, void *out,
                                     struct hslab_error *err)
{
    const struct hslab_type type = column->type;
    if (hslab_same_type(type, HSLAB_F64)) {
        memcpy(out, &value->real, sizeof value->real);
        return HSLAB_OK;
    }
    if (type.kind == HSLAB_FLOAT) {
        hslab_narrow(out, type, &value->real, 1);
        return HSLAB_OK;
    }
    if (!value->integer) {
        hslab_store_missing(&column->meaning, type, out);
        return HSLAB_OK;
    }

    /* Only a sum can be out of range, and its column has 64 bits. */
    const uint64_t bits = (uint64_t)value->whole;
    memcpy(out, &bits, type.size);
    if (!fits_in_64_bits(value->whole, type) || hslab_is_missing(&column->meaning, type, out))
        return hslab_fail(err, "%s overflows %s; use a field defined as 1.0 times it", column->name,
                          hslab_type_name(type).text);
    return HSLAB_OK;
}

/* Write what one of the result's columns of aggregates has for a group. */
static enum hslab_status store_aggregates(const struct hslab_grouping *grouping, size_t index,
                                          size_t group, char *out, struct hslab_error *err)
{
    const struct hslab_column *column = &grouping->result.columns[index];
    const size_t first = grouping->aggregate_of[index - grouping->key_columns];
    for (size_t i = 0; i < column->components; i++) {
        const struct hslab_value value = hslab_tallies_value(&grouping->tallies, first + i, group);
        if (store_value(&value, column, out + i * column->type.size, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_grouping_read(const struct hslab_grouping *grouping, size_t index,
                                      size_t first, size_t n, void *buffer, struct hslab_error *err)
{
    const struct hslab_key *key = &grouping->key;
    const struct hslab_column *column = &grouping->result.columns[index];
    const bool is_key = index < grouping->key_columns;
    if (is_key && grouping->plan.binning) {
        hslab_binning_read(grouping->plan.binning, key, index, first, n, buffer);
        return HSLAB_OK;
    }
    if (!is_key && !grouping->sparse && column->components == 1 &&
        hslab_same_type(column->type, HSLAB_F64)) {
        const size_t aggregate = grouping->aggregate_of[index - grouping->key_columns];
        hslab_tallies_reals(&grouping->tallies, aggregate, group_of_row(grouping, first), n,
                            buffer);
        return HSLAB_OK;
    }

    for (size_t i = 0; i < n; i++) {
        const size_t group = group_of_row(grouping, first + i);
        char *out = (char *)buffer + i * hslab_column_bytes(column);
        if (is_key)
            hslab_key_column_value(out, grouping->distinct.keys + group * key->words, key, index);
        else if (store_aggregates(grouping, index, group, out, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The result's read(). */
static enum hslab_status read_groups(struct hslab_table *result, size_t index, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    *values = buffer;
    return hslab_grouping_read(result->reader, index, first, n, buffer, err);
}

static enum hslab_status add_column(struct hslab_table *result, struct hslab_column column,
                                    struct hslab_error *err)
{
    if (hslab_table_has(result, column.name))
        return hslab_misuse(err, "the result would have two columns called '%s'", column.name);
    return hslab_table_add(result, column, err);
}

/*
 * A key keeps its meaning. It is still an id if it was one, but the rows are no longer particles.
 */
static enum hslab_status add_key_column(struct hslab_table *result, const struct hslab_column *key,
                                        struct hslab_error *err)
{
    struct hslab_column column = hslab_column(key->name, key->type, 1);
    column.meaning = key->meaning;
    if (column.meaning.role != HSLAB_ID)
        column.meaning.role = HSLAB_NO_ROLE;
    return add_column(result, column, err);
}

/* Add the columns that stand for a binned key. */
static enum hslab_status add_bin_columns(struct hslab_table *result, const struct hslab_bins *bins,
                                         struct hslab_error *err)
{
    struct hslab_column column = hslab_column(NULL, hslab_bins_type(bins), 1);
    column.meaning = hslab_meaning_same_unit(bins->key.meaning);
    column.meaning.has_missing = false;
    for (size_t i = 0; i < HSLAB_BIN_COLUMNS; i++) {
        if (HSLAB_FORMAT(result->pool, column.name, err, "%s%s", bins->key.name,
                         hslab_bin_suffix(i)) ||
            add_column(result, column, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The bins of key k, or NULL if it has none. */
static const struct hslab_bins *bins_of_key(const struct hslab_binning *binning, size_t k)
{
    for (size_t a = 0; binning && a < binning->axis_count; a++)
        if (binning->axes[a].keys.begin == k)
            return binning->axes[a].bins;
    return NULL;
}

/* Add the column of an aggregate or, if that is the first component of a vector, of the vector. */
static enum hslab_status add_aggregate_column(struct hslab_grouping *grouping, size_t a,
                                              struct hslab_error *err)
{
    struct hslab_table *result = &grouping->result;
    const bool can_be_empty = grouping->plan.binning != NULL;
    struct hslab_column column = hslab_tallies_column(&grouping->tallies, a, can_be_empty);
    const struct hslab_column *vector = grouping->plan.aggregates.items[a].vector;
    if (vector) {
        column.name = vector->name;
        column.rank = vector->rank;
        column.components = vector->components;
        memcpy(column.shape, vector->shape, sizeof column.shape);
    }
    grouping->aggregate_of[result->column_count - grouping->key_columns] = a;
    return add_column(result, column, err);
}

static enum hslab_status add_result_columns(struct hslab_grouping *grouping,
                                            struct hslab_error *err)
{
    struct hslab_table *result = &grouping->result;
    for (size_t k = 0; k < grouping->key.count; k++) {
        const struct hslab_bins *bins = bins_of_key(grouping->plan.binning, k);
        const enum hslab_status status =
            bins ? add_bin_columns(result, bins, err)
                 : add_key_column(result, &grouping->key.columns[k], err);
        if (status)
            return HSLAB_FAILED;
    }
    grouping->key_columns = result->column_count;

    const struct hslab_aggregates *aggregates = &grouping->plan.aggregates;
    if (HSLAB_NEW(grouping->pool, grouping->aggregate_of, aggregates->count, err))
        return HSLAB_FAILED;
    for (size_t a = 0; a < aggregates->count; a++)
        if (aggregates->items[a].component == 0 && add_aggregate_column(grouping, a, err))
            return HSLAB_FAILED;
    return hslab_table_choose(result, NULL, err);
}

enum hslab_status hslab_grouping_start(struct hslab_pool *pool, struct hslab_grouping **started,
                                       const struct hslab_table *table,
                                       const struct hslab_grouping_plan *plan,
                                       struct hslab_error *err)
{
    struct hslab_grouping *grouping;
    if (HSLAB_NEW(pool, grouping, 1, err))
        return HSLAB_FAILED;
    *grouping = (struct hslab_grouping){
        .pool = pool,
        .plan = *plan,
        .result = {.pool = pool, .name = table->name, .read = read_groups, .reader = grouping},
        .rows.pool = pool,
    };
    *started = grouping;
    grouping->result.facts = table->facts;
    grouping->result.rows = plan->binning ? plan->binning->count : 0;

    if (hslab_table_key(table, plan->by, false, &grouping->key, err) ||
        hslab_tallies_start(pool, &grouping->tallies, table, &grouping->plan.aggregates, err))
        return HSLAB_FAILED;
    grouping->distinct = (struct hslab_keyset){.pool = pool, .words = grouping->key.words};
    return add_result_columns(grouping, err);
}

/* Find the groups of a batch from its bins. */
static enum hslab_status group_by_bins(struct hslab_grouping *grouping,
                                       const struct hslab_scan *scan, struct hslab_error *err)
{
    if (hslab_binning_find(grouping->plan.binning, &grouping->key, scan, &grouping->rows,
                           grouping->groups, err))
        return HSLAB_FAILED;
    if (!grouping->sparse)
        return HSLAB_OK;

    for (size_t i = 0; i < scan->count; i++)
        grouping->key_words[i] = grouping->groups[i];
    return hslab_keyset_number(&grouping->distinct, grouping->groups, grouping->key_words,
                               scan->count, err);
}

/* Find the groups of a batch from its keys. A key that has not been seen starts a new group. */
static enum hslab_status group_by_keys(struct hslab_grouping *grouping,
                                       const struct hslab_scan *scan, struct hslab_error *err)
{
    struct hslab_keyset *distinct = &grouping->distinct;
    if (hslab_scan_keys(scan, &grouping->key, &grouping->rows, grouping->key_words, err) ||
        hslab_keyset_number(distinct, grouping->groups, grouping->key_words, scan->count, err))
        return HSLAB_FAILED;
    if (distinct->count <= grouping->tallies.group_capacity)
        return HSLAB_OK;
    return hslab_tallies_reserve(&grouping->tallies, 2 * distinct->count, err);
}

static enum hslab_status find_groups(struct hslab_grouping *grouping, const struct hslab_scan *scan,
                                     struct hslab_error *err)
{
    if (grouping->plan.binning)
        return group_by_bins(grouping, scan, err);
    return group_by_keys(grouping, scan, err);
}

size_t hslab_grouping_batch_rows(const struct hslab_grouping *grouping)
{
    /* A row's key is there as values and as words, beside the values that are tallied. */
    const size_t key_bytes = hslab_max(grouping->key.words, 1) * sizeof(uint64_t);
    return hslab_batch_rows(2 * key_bytes + hslab_tallies_row_bytes(&grouping->tallies));
}

static enum hslab_status allocate_batch(struct hslab_grouping *grouping, struct hslab_error *err)
{
    if (grouping->key_words)
        return HSLAB_OK;
    const size_t rows = hslab_grouping_batch_rows(grouping);
    const size_t words = rows * hslab_max(grouping->key.words, 1);
    return HSLAB_BULK(grouping->pool, grouping->groups, rows, err) ||
           HSLAB_BULK(grouping->pool, grouping->key_words, words, err);
}

enum hslab_status hslab_grouping_add_batch(struct hslab_grouping *grouping,
                                           const struct hslab_scan *scan, struct hslab_error *err)
{
    return allocate_batch(grouping, err) || find_groups(grouping, scan, err) ||
           hslab_tallies_add(&grouping->tallies, scan, grouping->groups, err);
}

enum hslab_status hslab_grouping_add(struct hslab_grouping *grouping, struct hslab_table *table,
                                     struct hslab_range rows, struct hslab_error *err)
{
    const size_t batch_rows = hslab_grouping_batch_rows(grouping);
    struct hslab_scan scan = {.table = table, .left = rows, .most_rows = batch_rows};
    while (scan.left.begin < scan.left.end) {
        if (hslab_scan_next(&scan, err) || hslab_grouping_add_batch(grouping, &scan, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set numbers[i] to the number that each key of another set has in a grouping. */
static enum hslab_status adopt_keys(struct hslab_grouping *grouping, uint32_t *numbers,
                                    const struct hslab_keyset *other, struct hslab_error *err)
{
    if (allocate_batch(grouping, err))
        return HSLAB_FAILED;
    const size_t step = hslab_grouping_batch_rows(grouping);
    const size_t size = sizeof *other->keys;
    for (size_t first = 0; first < other->count; first += step) {
        const size_t n = hslab_min(other->count - first, step);
        const uint64_t *keys = other->keys + first * other->words;
        for (size_t w = 0; w < other->words; w++)
            hslab_copy_strided(grouping->key_words + w * n, size, keys + w, other->words * size, n,
                               size);
        if (hslab_keyset_number(&grouping->distinct, numbers + first, grouping->key_words, n, err))
            return HSLAB_FAILED;
    }
    return hslab_tallies_reserve(&grouping->tallies, grouping->distinct.count, err);
}

enum hslab_status hslab_grouping_merge(struct hslab_grouping *grouping,
                                       const struct hslab_grouping *other, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_binning *binning = grouping->plan.binning;
    const size_t count = binning ? binning->count + 1 : other->distinct.count;
    uint32_t *targets = NULL;
    if (!binning && (HSLAB_BULK(&local, targets, count, err) ||
                     adopt_keys(grouping, targets, &other->distinct, err)))
        return HSLAB_FAILED;
    return hslab_tallies_merge(&grouping->tallies, targets, &other->tallies, count, err);
}

enum hslab_status hslab_grouping_choose_inputs(const struct hslab_grouping *grouping,
                                               struct hslab_table *table, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_column *columns;
    size_t count;
    if (hslab_tallies_inputs(&local, &columns, &count, &grouping->tallies, &grouping->key, err))
        return HSLAB_FAILED;
    table->chosen_count = 0;
    for (size_t c = 0; c < count; c++)
        if (hslab_table_include(table, &columns[c], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}
