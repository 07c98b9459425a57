/*
 * A stream may put any row on any rank. Rows of this rank's share are copied straight to their
 * place. The others are kept as messages, and all are exchanged when the stream has ended.
 */
#include "table/hold.h"

#include "par/collective.h"

struct holder {
    struct hslab_table *held;  /* its reader is an array of this rank's values for each column */
    struct hslab_pool *pool;   /* for the messages */
    struct hslab_blocks ranks; /* one block for each rank, to address the messages */
    size_t *starts;            /* each rank's first row, then the number of rows */

    /* A message's source is its first row times the number of columns, plus its column. */
    struct hslab_messages outgoing;
};

/* Where a row of this rank's share is kept. */
static char *address_of(const struct hslab_table *held, size_t c, size_t row)
{
    char **values = held->reader;
    return values[c] + (row - held->own.begin) * hslab_column_bytes(&held->columns[c]);
}

static enum hslab_status read_held(struct hslab_table *table, size_t index, size_t first, size_t n,
                                   void *buffer, const void **values, struct hslab_error *err)
{
    (void)buffer;
    if (first < table->own.begin || first + n > table->own.end)
        return hslab_fail(err, "%s: rows %zu to %zu are not all in this rank's memory", table->name,
                          first, first + n);
    *values = address_of(table, index, first);
    return HSLAB_OK;
}

/* Keep a copy of rows of column c that belong to another rank. */
static enum hslab_status keep_for_rank(struct holder *holder, size_t rank, size_t c, size_t first,
                                       const void *values, size_t bytes, struct hslab_error *err)
{
    char *copy;
    if (HSLAB_BULK(holder->pool, copy, bytes, err))
        return HSLAB_FAILED;
    memcpy(copy, values, bytes);

    const struct hslab_message message = {
        .source = first * holder->held->column_count + c,
        .destination = rank,
        .array = {.data = copy, .count = bytes, .type = HSLAB_RAW(1)},
    };
    return hslab_messages_add(holder->pool, &holder->outgoing, message, err);
}

static enum hslab_status put_rows(void *context, size_t c, size_t first, size_t n,
                                  const void *values, struct hslab_error *err)
{
    struct holder *holder = context;
    const struct hslab_world *world = holder->ranks.world;
    const size_t row_bytes = hslab_column_bytes(&holder->held->columns[c]);

    size_t row = first;
    while (row < first + n) {
        const size_t rank = hslab_find_interval(holder->starts, world->size, row);
        const size_t end = hslab_min(first + n, holder->starts[rank + 1]);
        const char *part = (const char *)values + (row - first) * row_bytes;
        const size_t bytes = (end - row) * row_bytes;

        if (rank == world->rank)
            memcpy(address_of(holder->held, c, row), part, bytes);
        else if (keep_for_rank(holder, rank, c, row, part, bytes, err))
            return HSLAB_FAILED;
        row = end;
    }
    return HSLAB_OK;
}

/* Make holder->held, with room for this rank's share of a table's chosen columns. */
static enum hslab_status allocate(struct holder *holder, const struct hslab_world *world,
                                  const struct hslab_table *table, struct hslab_error *err)
{
    HSLAB_ASSUME(world->size > 0);
    if (HSLAB_NEW(holder->pool, holder->starts, world->size + 1, err))
        return HSLAB_FAILED;
    for (size_t rank = 0; rank < world->size; rank++)
        holder->starts[rank + 1] = hslab_share(table->rows, rank, world->size).end;

    char **values;
    if (HSLAB_NEW(table->pool, values, table->chosen_count, err) ||
        hslab_table_new(table->pool, &holder->held, table->name, table->rows, table->chosen,
                        table->chosen_count, err))
        return HSLAB_FAILED;

    struct hslab_table *held = holder->held;
    hslab_table_inherit(held, table);
    held->divided = true;
    held->own = hslab_my_share(world, table->rows);
    held->read = read_held;
    held->reader = values;

    for (size_t c = 0; c < held->column_count; c++) {
        const size_t bytes = hslab_saturating_product(held->own.end - held->own.begin,
                                                      hslab_column_bytes(&held->columns[c]));
        if (HSLAB_BULK(table->pool, values[c], bytes, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_table_hold(const struct hslab_world *world, struct hslab_table *table,
                                   struct hslab_error *err)
{
    if (!table->stream)
        return HSLAB_OK;

    HSLAB_SCOPED struct hslab_pool local = {0};
    struct holder holder = {.pool = &local};
    if (hslab_agree(world, allocate(&holder, world, table, err), err))
        return HSLAB_FAILED;
    if (hslab_blocks_create(&local, &holder.ranks, world, 1, err))
        return HSLAB_FAILED;

    if (table->stream(table, (struct hslab_sink){.put = put_rows, .context = &holder}, err))
        return HSLAB_FAILED;

    struct hslab_messages incoming;
    if (hslab_exchange(&local, &holder.ranks, holder.outgoing, &incoming, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < incoming.count; i++) {
        const struct hslab_message *message = &incoming.items[i];
        const size_t c = message->source % holder.held->column_count;
        const size_t first = message->source / holder.held->column_count;
        memcpy(address_of(holder.held, c, first), message->array.data, message->array.count);
    }

    *table = *holder.held;
    return HSLAB_OK;
}
