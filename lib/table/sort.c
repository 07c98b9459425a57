#include "table/sort.h"

#include "kernel/radix.h"
#include "par/sort.h"
#include "table/scan.h"
#include "table/write.h"

#define KEY_BATCH ((size_t)1 << 16)

static enum hslab_status check_memory(const struct hslab_table *table, const struct hslab_key *key,
                                      const struct hslab_world *world, size_t memory,
                                      struct hslab_error *err)
{
    size_t widest = key->words * sizeof(uint64_t);
    for (size_t c = 0; c < table->chosen_count; c++)
        widest = hslab_max(widest, hslab_column_bytes(&table->chosen[c]));
    /* A column as read, as sent and as received, and each row's bucket and place. */
    const size_t row_bytes = (world->size > 1 ? 3 : 2) * widest + 2 * sizeof(uint32_t);
    const size_t needed = hslab_times(hslab_ceil_div(table->rows, world->size), row_bytes);
    if (needed <= memory)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: sorting %zu rows needs %zu MiB on each rank, more than --memory allows; "
                      "raise it or use more ranks",
                      table->name, table->rows, hslab_ceil_div(needed, HSLAB_MIB));
}

static enum hslab_status make_keys(struct hslab_pool *pool, uint64_t **words,
                                   struct hslab_table *table, const struct hslab_key *key,
                                   struct hslab_range mine, struct hslab_error *err)
{
    const size_t total = mine.end - mine.begin;
    struct hslab_rows rows = {.pool = pool};
    if (HSLAB_BULK(pool, *words, hslab_times(total, key->words), err))
        return HSLAB_FAILED;
    for (size_t k = 0, word = 0; k < key->count; word += hslab_key_words(key->columns[k++].type)) {
        const struct hslab_type type = key->columns[k].type;
        for (size_t done = 0; done < total; done += KEY_BATCH) {
            const size_t n = hslab_min(total - done, KEY_BATCH);
            if (hslab_table_read(table, &key->columns[k], mine.begin + done, n, &rows, err))
                return HSLAB_FAILED;
            for (size_t w = 0; w < hslab_key_words(type); w++)
                hslab_make_keys(*words + (word + w) * total + done, w, rows.values, type.size, n,
                                type);
        }
    }
    return HSLAB_OK;
}

static enum hslab_status find_order(struct hslab_pool *pool, struct hslab_sort *sort,
                                    const struct hslab_world *world, struct hslab_table *table,
                                    const struct hslab_key *key, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = hslab_my_share(world, table->rows);
    uint64_t *words;
    return hslab_agree(world, make_keys(&local, &words, table, key, mine, err), err) ||
           hslab_sort_by_key(pool, sort, world, words, key->words, mine.end - mine.begin,
                             HSLAB_TIES_SPREAD, err);
}

static enum hslab_status write_column(struct hslab_output *out, size_t dataset,
                                      struct hslab_sort *sort, struct hslab_error *err)
{
    for (size_t b = sort->buckets.local.begin; b < sort->buckets.local.end; b++) {
        const struct hslab_sorted rows = hslab_sort_take(sort, b);
        if (hslab_skeleton_write(out->skeleton, dataset, rows.first, rows.count, rows.data, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_sort(struct hslab_output *out, struct hslab_table *table,
                                   const char *keys, size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    if (hslab_table_settle(world, table, err))
        return HSLAB_FAILED;
    const struct hslab_range mine = hslab_my_share(world, table->rows);
    struct hslab_rows rows = {.pool = &local};
    struct hslab_sort sort;
    struct hslab_key key = {0};
    if (hslab_agree(world,
                    hslab_table_key(table, keys, &key, err) ||
                        check_memory(table, &key, world, memory, err),
                    err) ||
        hslab_table_create(out, table->chosen, table->chosen_count, table->rows, err) ||
        find_order(&local, &sort, world, table, &key, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        hslab_report(world, "sorting", c + 1, table->chosen_count + 1);
        if (hslab_agree(
                world,
                hslab_table_read(table, column, mine.begin, mine.end - mine.begin, &rows, err),
                err) ||
            hslab_sort_carry(&sort, rows.values, hslab_column_bytes(column), err) ||
            hslab_agree(world, write_column(out, c, &sort, err), err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
