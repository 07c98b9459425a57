#include "table/store.h"

#include "par/collective.h"
#include "pipe/spill.h"
#include "table/scan.h"

#define SLAB_BYTES (2 * HSLAB_MIB)         /* of the rows that are copied together */
#define MOST_SHARED_BYTES (16 * HSLAB_MIB) /* beyond this, ranks share a file and not copies */

/* The columns lie one after another, each from a multiple of 8 bytes. */
struct store {
    struct hslab_table *table;
    size_t *offsets; /* of each column, and then the size of all */
    char *memory;    /* or NULL, if they are in the file */
    struct hslab_spill spill;
};

static enum hslab_status read_store(struct hslab_table *table, size_t index, size_t first, size_t n,
                                    void *buffer, const void **values, struct hslab_error *err)
{
    const struct store *store = table->reader;
    const size_t bytes = hslab_column_bytes(&table->columns[index]);
    const size_t offset = store->offsets[index] + first * bytes;
    if (!store->memory)
        return hslab_spill_read(&store->spill, offset, buffer, n * bytes, err);
    *values = store->memory + offset;
    return HSLAB_OK;
}

static enum hslab_status put_rows(void *context, size_t c, size_t first, size_t n,
                                  const void *values, struct hslab_error *err)
{
    struct store *store = context;
    const size_t bytes = hslab_column_bytes(&store->table->columns[c]);
    const size_t offset = store->offsets[c] + first * bytes;
    if (n == 0)
        return HSLAB_OK;
    if (!store->memory)
        return hslab_shared_write(store->spill.file, offset, values, n * bytes, err);
    memcpy(store->memory + offset, values, n * bytes);
    return HSLAB_OK;
}

/* Copy this rank's share of a table that can be read by number. */
static enum hslab_status put_share(struct store *store, const struct hslab_world *world,
                                   struct hslab_table *table, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows rows = {.pool = &local};
    const struct hslab_range mine = hslab_table_share(world, table);
    const size_t row_bytes = hslab_row_bytes(table->chosen, table->chosen_count);
    const size_t step = hslab_ceil_div(SLAB_BYTES, hslab_max(row_bytes, 1));
    for (size_t first = mine.begin; first < mine.end; first += step) {
        const size_t n = hslab_min(mine.end - first, step);
        for (size_t c = 0; c < table->chosen_count; c++) {
            if (hslab_table_read(table, &table->chosen[c], first, n, &rows, err) ||
                put_rows(store, c, first, n, rows.values, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Describe the copy, and give it memory if it is small enough. NULL on failure. */
static struct store *start_store(struct hslab_pool *pool, const struct hslab_table *table,
                                 size_t most_in_memory, struct hslab_error *err)
{
    const size_t count = table->chosen_count;
    struct store *store;
    if (HSLAB_NEW(pool, store, 1, err) || HSLAB_NEW(pool, store->offsets, count + 1, err) ||
        hslab_table_new(pool, &store->table, table->name, table->rows, table->chosen, count, err))
        return NULL;
    hslab_table_inherit(store->table, table);
    store->table->read = read_store;
    store->table->reader = store;

    for (size_t c = 0; c < count; c++) {
        const size_t bytes = table->rows * hslab_column_bytes(&table->chosen[c]);
        store->offsets[c + 1] = store->offsets[c] + hslab_round_up(bytes, sizeof(uint64_t));
    }
    const size_t bytes = store->offsets[count];
    if (bytes <= most_in_memory && HSLAB_NEW(pool, store->memory, bytes, err))
        return NULL;
    return store;
}

enum hslab_status hslab_table_store(struct hslab_pool *pool, struct hslab_table **stored,
                                    const struct hslab_world *world, struct hslab_table *table,
                                    size_t most_in_memory, struct hslab_error *err)
{
    if (!table->stream && hslab_table_apply_filter(world, table, err))
        return HSLAB_FAILED;
    if (world->size > 1)
        most_in_memory = hslab_min(most_in_memory, MOST_SHARED_BYTES);
    struct store *store = start_store(pool, table, most_in_memory, err);
    if (hslab_agree(world, HSLAB_CHECK_POINTER(store), err))
        return HSLAB_FAILED;
    const size_t bytes = store->offsets[table->chosen_count];
    if (!store->memory && hslab_spill_create(pool, &store->spill, world, bytes, err))
        return HSLAB_FAILED;

    enum hslab_status status;
    if (table->stream)
        status = table->stream(table, (struct hslab_sink){.put = put_rows, .context = store}, err);
    else
        status = hslab_agree(world, put_share(store, world, table, err), err);
    if (status)
        return HSLAB_FAILED;

    *stored = store->table;
    if (!store->memory)
        return hslab_spill_seal(&store->spill, err);

    /* One rank has put each byte, which is still 0 on the others. */
    hslab_all_reduce(world, store->memory, bytes / sizeof(uint64_t), HSLAB_SUM);
    return HSLAB_OK;
}
