#include "table/binning/survey.h"

#include <float.h>

#include "kernel/radix.h"
#include "par/collective.h"
#include "table/sort/keys.h"
#include "table/sort/merge_keys.h"

/* Ranges of values, as sort keys; see kernel/radix.h. Both ends are included. */
struct span {
    uint64_t low, high;
};

static uint64_t key_of(const void *value, struct hslab_type type)
{
    uint64_t key;
    hslab_make_keys(&key, 0, value, type.size, 1, type);
    return key;
}

static long double number_of(uint64_t key, struct hslab_type type)
{
    uint64_t value = 0;
    hslab_key_value(&value, &key, type);
    return hslab_load_number(type, &value);
}

/* The values of a type that bins can hold. */
static struct span binnable_values(struct hslab_type type, bool logarithmic)
{
    if (type.kind == HSLAB_FLOAT) {
        const double low = logarithmic ? DBL_TRUE_MIN : -DBL_MAX;
        const double high = DBL_MAX;
        return (struct span){key_of(&low, HSLAB_F64), key_of(&high, HSLAB_F64)};
    }
    const uint64_t one = 1;
    return (struct span){logarithmic ? key_of(&one, type) : 0, UINT64_MAX};
}

/* Widen *found to include those of this rank's values that are allowed and are not missing. */
static enum hslab_status find_span(struct span *found, const struct hslab_world *world,
                                   struct hslab_table *table, const struct hslab_column *column,
                                   struct span allowed, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const bool masked = hslab_is_masked_integer(&column->meaning, column->type);
    const uint64_t missing = key_of(&column->meaning.missing_integer, column->type);

    struct hslab_scan scan = {.table = table, .left = hslab_table_share(world, table)};
    while (scan.left.begin < scan.left.end) {
        if (hslab_scan_next(&scan, err) || hslab_scan_read(&scan, column, false, &rows, err))
            return HSLAB_FAILED;
        uint64_t keys[HSLAB_BATCH];
        hslab_make_keys(keys, 0, rows.values, column->type.size, scan.count, column->type);
        for (size_t i = 0; i < scan.count; i++) {
            if (keys[i] < allowed.low || keys[i] > allowed.high || (masked && keys[i] == missing))
                continue;
            found->low = hslab_min(found->low, keys[i]);
            found->high = hslab_max(found->high, keys[i]);
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_survey_range(struct hslab_pool *pool, const char **text,
                                     const struct hslab_world *world, struct hslab_table *table,
                                     const struct hslab_column *column, struct hslab_error *err)
{
    const bool logarithmic = hslab_ends_with(*text, ":log");
    const struct span allowed = binnable_values(column->type, logarithmic);
    struct span found = {.low = UINT64_MAX, .high = 0};
    if (hslab_agree(world, find_span(&found, world, table, column, allowed, err), err))
        return HSLAB_FAILED;
    hslab_all_reduce(world, &found.low, 1, HSLAB_MIN);
    hslab_all_reduce(world, &found.high, 1, HSLAB_MAX);

    /* As in numpy, no values make a range of 1, and one value is the middle of such a range. */
    long double low = logarithmic ? 1 : 0;
    long double high = logarithmic ? 10 : 1;
    if (found.low <= found.high) {
        low = number_of(found.low, column->type);
        high = number_of(found.high, column->type);
    }
    if (found.low == found.high) {
        low = logarithmic ? low / 2 : low - 0.5L;
        high = logarithmic ? high * 2 : high + 0.5L;
    }
    const enum hslab_status status =
        HSLAB_FORMAT(pool, *text, err, "%.21Lg:%.21Lg:%s", low, high, *text);
    return hslab_agree(world, status, err);
}

static enum hslab_status find_values(struct hslab_keyset *set, const struct hslab_world *world,
                                     struct hslab_table *table, const struct hslab_key *key,
                                     struct hslab_error *err)
{
    struct hslab_rows rows = {.pool = set->pool};
    struct hslab_scan scan = {
        .table = table,
        .left = hslab_table_share(world, table),
        .most_rows = hslab_batch_rows(key->words * sizeof(uint64_t)),
    };
    uint64_t *words;
    if (HSLAB_BULK(set->pool, words, scan.most_rows * key->words, err))
        return HSLAB_FAILED;

    while (scan.left.begin < scan.left.end) {
        uint32_t numbers[HSLAB_BATCH];
        if (hslab_scan_next(&scan, err) || hslab_scan_keys(&scan, key, &rows, words, err) ||
            hslab_keyset_number(set, numbers, words, scan.count, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_survey_values(struct hslab_pool *pool, struct hslab_keyset *values,
                                      const struct hslab_world *world, struct hslab_table *table,
                                      const struct hslab_key *key, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_keyset own = {.pool = &local, .words = key->words};
    if (hslab_agree(world, find_values(&own, world, table, key, err), err))
        return HSLAB_FAILED;
    struct hslab_merged_keys merged;
    if (hslab_merge_keys(&local, &merged, world, &own, err))
        return HSLAB_FAILED;

    const size_t key_bytes = key->words * sizeof(uint64_t);
    const struct hslab_span mine = {.data = merged.keys, .bytes = merged.count * key_bytes};
    struct hslab_span all;
    if (hslab_all_gather(&local, world, mine, &all, err))
        return HSLAB_FAILED;

    *values = (struct hslab_keyset){.pool = pool, .words = key->words};
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < all.bytes / key_bytes && status == HSLAB_OK; i++) {
        uint32_t number;
        status =
            hslab_keyset_number(values, &number, (uint64_t *)all.data + i * key->words, 1, err);
    }
    return hslab_agree(world, status, err);
}
