#include "table/sort/sort.h"

#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/sort.h"
#include "table/hdf5/write.h"
#include "table/scan.h"
#include "table/sort/partition.h"

/* Collective. */
static bool fits(const struct hslab_world *world, const struct hslab_ordering *ordering,
                 size_t memory)
{
    const struct hslab_table *table = ordering->table;
    const struct hslab_range mine = hslab_table_share(world, table);
    const size_t key = ordering->words * sizeof(uint64_t);
    size_t widest = ordering->words > 1 ? 2 * key : key;
    for (size_t c = 0; c < table->chosen_count; c++)
        widest = hslab_max(widest, hslab_column_bytes(&table->chosen[c]));
    /* A column as read, as sent and as received, and each row's bucket and place. */
    const size_t row_bytes = (world->size > 1 ? 3 : 2) * widest + 2 * sizeof(uint32_t);
    size_t enough =
        hslab_saturating_product(hslab_max(mine.end - mine.begin, table->rows / world->size),
                                 row_bytes) <= memory;
    hslab_all_reduce(world, &enough, 1, HSLAB_MIN);
    return enough;
}

/* Collective. */
static enum hslab_status find_order(struct hslab_pool *pool, struct hslab_sort **sort,
                                    const struct hslab_world *world,
                                    struct hslab_ordering *ordering, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = hslab_table_share(world, ordering->table);
    const size_t n = mine.end - mine.begin;
    uint64_t *words = NULL;
    return hslab_agree(world,
                       HSLAB_BULK(&local, words, n * ordering->words, err) ||
                           hslab_ordering_make(ordering, mine.begin, n, words, err),
                       err) ||
           hslab_sort_words(pool, sort, world, words, ordering->words, n, HSLAB_TIES_SPREAD, err);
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

/* Collective. */
static enum hslab_status sort_in_memory(struct hslab_output *out, struct hslab_ordering *ordering,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct hslab_table *table = ordering->table;
    const struct hslab_range mine = hslab_table_share(world, table);
    struct hslab_rows rows = {.pool = &local};
    struct hslab_sort *sort;
    if (find_order(&local, &sort, world, ordering, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < table->chosen_count; c++) {
        const struct hslab_column *column = &table->chosen[c];
        hslab_report_progress(world, "sorting", c + 1, table->chosen_count + 1);
        if (hslab_agree(
                world,
                hslab_table_read(table, column, mine.begin, mine.end - mine.begin, &rows, err),
                err) ||
            hslab_sort_carry(sort, rows.values, hslab_column_bytes(column), err) ||
            hslab_agree(world, write_column(out, c, sort, err), err))
            return HSLAB_FAILED;
        hslab_files_drop_pages();
    }
    return HSLAB_OK;
}

static enum hslab_status sort_buckets(struct hslab_output *out, struct hslab_partition *p,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_range mine = p->buckets.local;
    struct hslab_rows rows = {.pool = &local};
    struct hslab_buffer sorted = {0};
    struct hslab_radix *radix;
    uint64_t *words;
    uint32_t *order;
    size_t most = 0;
    for (size_t b = mine.begin; b < mine.end; b++)
        most = hslab_max(most, p->starts[b + 1] - p->starts[b]);
    if (hslab_radix_create(&local, &radix, most, err) ||
        HSLAB_BULK(&local, words, most * p->words, err) || HSLAB_BULK(&local, order, most, err))
        return HSLAB_FAILED;
    for (size_t b = mine.begin; b < mine.end; b++) {
        const size_t first = p->starts[b], n = p->starts[b + 1] - first;
        if (hslab_partition_keys(p, first, n, words, err))
            return HSLAB_FAILED;
        hslab_radix_order(radix, order, words, p->words, n);
        for (size_t c = 0; c < p->table.column_count; c++) {
            const size_t bytes = hslab_column_bytes(&p->table.columns[c]);
            if (hslab_table_read(&p->table, &p->table.columns[c], first, n, &rows, err) ||
                hslab_reserve(&local, &sorted, most * bytes, err))
                return HSLAB_FAILED;
            hslab_gather(sorted.data, rows.values, order, n, bytes);
            if (hslab_skeleton_write(out->skeleton, c, first, n, sorted.data, err))
                return HSLAB_FAILED;
        }
        hslab_report_progress(out->world, "sorting", b - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_write_sorted(struct hslab_output *out, struct hslab_ordering *ordering,
                                     size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_partition partition;
    if (hslab_table_create(out, ordering->table, err))
        return HSLAB_FAILED;
    if (fits(out->world, ordering, memory))
        return sort_in_memory(out, ordering, err);
    return hslab_partition_create(&local, &partition, out->world, ordering, HSLAB_TIES_SPREAD,
                                  memory, err) ||
           hslab_agree(out->world, sort_buckets(out, &partition, err), err);
}

enum hslab_status hslab_table_sort(struct hslab_output *out, struct hslab_table *table,
                                   const struct hslab_sort_params *params, size_t memory,
                                   struct hslab_error *err)
{
    const struct hslab_world *world = out->world;
    struct hslab_ordering ordering;
    if (!params->keys && params->curve == HSLAB_NO_CURVE)
        return hslab_misuse(err, "--key or --curve is required");
    return hslab_table_apply_filter(world, table, err) ||
           hslab_agree(
               world,
               hslab_ordering_start(&ordering, table, params->keys, true, err) ||
                   (params->row_numbers && hslab_table_number_rows(table, params->prefix, err)),
               err) ||
           (params->curve != HSLAB_NO_CURVE &&
            hslab_ordering_add_curve(&ordering, world, params->curve, params->position, err)) ||
           hslab_write_sorted(out, &ordering, memory, err);
}
