/* Deciding which tallies some aggregates need, and making room for their groups. */
#include "table/reduce/tally.h"

static void keep_sum(const struct hslab_tallies *tallies, struct hslab_tally *tally, size_t part)
{
    tally->has_sums[part] = true;
    tally->sums[part].pool = tallies->pool;
    tally->sums[part].allowance = tallies->allowance;
}

/* Have a column's tally keep the parts that a statistic needs. */
static void keep_parts(const struct hslab_tallies *tallies, struct hslab_tally *tally,
                       enum hslab_statistic statistic)
{
    /* A column with missing values has to count its own rows. */
    if (tally->column.meaning.has_missing)
        tally->has_words[HSLAB_TALLY_ROWS] = true;

    if (hslab_is_quantile(statistic))
        return;

    if (hslab_is_extreme(statistic)) {
        tally->has_words[HSLAB_TALLY_LOW] = true;
        tally->has_words[HSLAB_TALLY_HIGH] = true;
    } else if (tallies->weight.name && hslab_is_weighed(statistic)) {
        keep_sum(tallies, tally, HSLAB_TALLY_WEIGHT);
        keep_sum(tallies, tally,
                 statistic == HSLAB_MEAN ? HSLAB_TALLY_WEIGHTED : HSLAB_TALLY_FIRST);
    } else {
        keep_sum(tallies, tally, HSLAB_TALLY_SUM);
    }
    if (statistic == HSLAB_DEVIATION)
        keep_sum(tallies, tally, HSLAB_TALLY_SECOND);
}

/*
 * Give an aggregate the tally of its field, which is a new one unless another aggregate has it.
 * fields has the names of the tallies after the first.
 */
static enum hslab_status assign_tally(struct hslab_tallies *tallies,
                                      struct hslab_name_index *fields,
                                      const struct hslab_table *table, size_t number,
                                      struct hslab_error *err)
{
    const struct hslab_aggregate *aggregate = &tallies->aggregates->items[number];
    size_t field = hslab_name_index_find(fields, aggregate->field);
    if (field == HSLAB_NO_NAME) {
        field = fields->count;
        tallies->count++;
        if (hslab_name_index_add(tallies->pool, fields, aggregate->field, err))
            return HSLAB_FAILED;
    }
    const size_t index = field + 1;
    tallies->of_aggregate[number] = index;

    struct hslab_tally *tally = &tallies->items[index];
    if (hslab_table_find_number(table, aggregate->field, &tally->column, err))
        return HSLAB_FAILED;
    keep_parts(tallies, tally, aggregate->statistic);
    return HSLAB_OK;
}

enum hslab_status hslab_tallies_start(struct hslab_pool *pool, struct hslab_tallies *tallies,
                                      const struct hslab_table *table,
                                      const struct hslab_aggregates *aggregates,
                                      struct hslab_error *err)
{
    *tallies = (struct hslab_tallies){.pool = pool, .aggregates = aggregates, .count = 1};
    if (HSLAB_NEW(pool, tallies->items, aggregates->count + 1, err) ||
        HSLAB_NEW(pool, tallies->of_aggregate, aggregates->count, err) ||
        HSLAB_NEW(pool, tallies->allowance, 1, err))
        return HSLAB_FAILED;
    tallies->allowance->bytes_left = SIZE_MAX;
    if (aggregates->weight &&
        hslab_table_find_number(table, aggregates->weight, &tallies->weight, err))
        return HSLAB_FAILED;

    /* A count has no field, and stays with tally 0. */
    tallies->items[0].has_words[HSLAB_TALLY_ROWS] = true;
    struct hslab_name_index fields = {0};
    for (size_t a = 0; a < aggregates->count; a++) {
        if (aggregates->items[a].field && assign_tally(tallies, &fields, table, a, err))
            return HSLAB_FAILED;
    }
    return hslab_tallies_reserve(tallies, 1, err);
}

/* Enlarge a buffer to count words, keeping those that it has. The new words are 0. */
static enum hslab_status grow_words(const struct hslab_tallies *tallies, struct hslab_buffer *words,
                                    size_t count, struct hslab_error *err)
{
    const struct hslab_buffer old = *words;
    const size_t bytes = hslab_saturating_product(count, sizeof(uint64_t));
    *words = (struct hslab_buffer){0};
    if (hslab_allowance_take(tallies->allowance, bytes - old.bytes, err) ||
        hslab_reserve(tallies->pool, words, bytes, err))
        return HSLAB_FAILED;
    memset(words->data, 0, words->bytes);
    if (old.data) {
        memcpy(words->data, old.data, old.bytes);
        hslab_pool_release(old.pool);
    }
    return HSLAB_OK;
}

static enum hslab_status grow_tally(const struct hslab_tallies *tallies, struct hslab_tally *tally,
                                    size_t groups, struct hslab_error *err)
{
    for (size_t part = 0; part < HSLAB_TALLY_WORDS; part++) {
        if (tally->has_words[part] && grow_words(tallies, &tally->words[part], groups, err))
            return HSLAB_FAILED;
    }
    const struct hslab_range no_more_digits = {0};
    for (size_t part = 0; part < HSLAB_TALLY_SUMS; part++) {
        if (tally->has_sums[part] &&
            hslab_sums_reserve(&tally->sums[part], groups, no_more_digits, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_tallies_reserve(struct hslab_tallies *tallies, size_t groups,
                                        struct hslab_error *err)
{
    if (groups <= tallies->group_capacity)
        return HSLAB_OK;
    tallies->group_capacity = groups;
    for (size_t t = 0; t < tallies->count; t++) {
        if (grow_tally(tallies, &tallies->items[t], groups, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

size_t hslab_tallies_most_bytes(const struct hslab_tallies *tallies)
{
    size_t words = 0;
    for (size_t t = 0; t < tallies->count; t++) {
        words += HSLAB_TALLY_WORDS;
        for (size_t part = 0; part < HSLAB_TALLY_SUMS; part++) {
            const bool of_products = part != HSLAB_TALLY_SUM && part != HSLAB_TALLY_WEIGHT;
            const size_t digits = of_products ? HSLAB_SUMS_MOST_DIGITS : HSLAB_SUM_DIGITS;
            if (tallies->items[t].has_sums[part])
                words += 1 + digits;
        }
    }
    return words * sizeof(uint64_t);
}

size_t hslab_tallies_row_bytes(const struct hslab_tallies *tallies)
{
    size_t widest = sizeof(uint64_t);
    for (size_t t = 1; t < tallies->count; t++) {
        const struct hslab_column *column = &tallies->items[t].column;
        widest = hslab_max(widest, column->stored_components * column->type.size);
    }
    return widest;
}

enum hslab_status hslab_tallies_inputs(struct hslab_pool *pool, struct hslab_column **columns,
                                       size_t *count, const struct hslab_tallies *tallies,
                                       const struct hslab_key *key, struct hslab_error *err)
{
    const size_t keys = key ? key->count : 0;
    if (HSLAB_NEW(pool, *columns, keys + tallies->count, err))
        return HSLAB_FAILED;
    *count = 0;
    for (size_t k = 0; k < keys; k++)
        (*columns)[(*count)++] = key->columns[k];
    for (size_t t = 1; t < tallies->count; t++)
        (*columns)[(*count)++] = tallies->items[t].column;
    if (tallies->weight.name)
        (*columns)[(*count)++] = tallies->weight;
    return HSLAB_OK;
}

void hslab_tallies_clear(struct hslab_tallies *tallies, size_t groups)
{
    for (size_t t = 0; t < tallies->count; t++) {
        struct hslab_tally *tally = &tallies->items[t];
        for (size_t part = 0; part < HSLAB_TALLY_WORDS; part++)
            if (tally->has_words[part])
                memset(hslab_tally_words(tally, part), 0, groups * sizeof(uint64_t));
        for (size_t part = 0; part < HSLAB_TALLY_SUMS; part++)
            if (tally->has_sums[part])
                hslab_sums_clear(&tally->sums[part], groups);
    }
}
