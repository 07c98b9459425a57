#include "format/spool/spool.h"

/* Larger packets would be no faster. The limit is passed only by one very wide row. */
#define USUAL_PACKET_BYTES HSLAB_MIB

/* Memory also has to hold the packets that are on their way. */
#define SPARE_PACKETS 10

static const struct hslab_world alone = HSLAB_ALONE;

/* The most that one row adds to a packet. */
static size_t packed_row_bytes(const struct hslab_spooled_product *product)
{
    return sizeof(struct hslab_extent) + hslab_row_bytes(product->columns, product->column_count);
}

static void choose_capacities(struct hslab_spool *spool, size_t memory)
{
    const size_t share = memory / (spool->product_count + SPARE_PACKETS);
    const size_t bytes = hslab_min(share, USUAL_PACKET_BYTES);
    for (size_t p = 0; p < spool->product_count; p++) {
        struct hslab_spooled_product *product = &spool->products[p];
        const size_t row_bytes = packed_row_bytes(product);
        product->capacity = hslab_max(bytes / row_bytes, 1);
        const size_t longest = sizeof(struct hslab_packet_header) + product->capacity * row_bytes;
        spool->longest_packet = hslab_max(spool->longest_packet, longest);
    }
}

static bool has_log(const struct hslab_spool *spool)
{
    return spool->writers == 0 || hslab_spool_is_writer(spool);
}

static enum hslab_status start_log(struct hslab_spool *spool, struct hslab_error *err)
{
    spool->log_pool = hslab_subpool(spool->pool, err);
    if (!spool->log_pool)
        return HSLAB_FAILED;
    if (!has_log(spool))
        return HSLAB_OK;
    return HSLAB_BULK(spool->log_pool, spool->packet, spool->longest_packet, err) ||
           hslab_spill_create(spool->log_pool, &spool->log, &alone, 0, err);
}

enum hslab_status hslab_spool_start(struct hslab_spool *spool, size_t memory,
                                    struct hslab_error *err)
{
    choose_capacities(spool, memory);
    if (hslab_agree(spool->world, start_log(spool, err), err))
        return HSLAB_FAILED;
    if (spool->writers == 0)
        return HSLAB_OK;
    return hslab_feed_create(spool->pool, &spool->feed, spool->world, spool->writers,
                             spool->longest_packet, err);
}

static enum hslab_status log_packet(struct hslab_spool *spool, const void *packet, size_t bytes,
                                    struct hslab_error *err)
{
    const size_t offset = spool->log_bytes;
    spool->log_bytes += bytes;
    return hslab_shared_write(spool->log.file, offset, packet, bytes, err);
}

/* Make a packet of what product p has in memory, and return its size. */
static size_t pack(const struct hslab_spool *spool, size_t p, char *packet)
{
    const struct hslab_spooled_product *product = &spool->products[p];
    const struct hslab_packet_header header = {
        .generator = spool->world->rank,
        .product = p,
        .rows = {product->made.rows - product->rows, product->made.rows},
        .runs = {product->made.runs - product->runs, product->made.runs},
    };
    char *end = mempcpy(packet, &header, sizeof header);
    end = mempcpy(end, product->extents, product->runs * sizeof *product->extents);

    const char *values = product->values;
    for (size_t c = 0; c < product->column_count; c++) {
        const size_t width = hslab_column_bytes(&product->columns[c]);
        end = mempcpy(end, values, product->rows * width);
        values += product->capacity * width;
    }
    return (size_t)(end - packet);
}

static enum hslab_status pass_on(struct hslab_spool *spool, size_t p, struct hslab_error *err)
{
    struct hslab_spooled_product *product = &spool->products[p];
    if (product->rows == 0)
        return HSLAB_OK;
    char *packet = spool->feed ? hslab_feed_room(spool->feed) : spool->packet;
    const size_t bytes = pack(spool, p, packet);
    product->rows = 0;
    product->runs = 0;

    if (!spool->feed)
        return log_packet(spool, packet, bytes, err);
    hslab_feed_send(spool->feed, product->writer, bytes);
    return HSLAB_OK;
}

/* Fill n rows of a column of integers, which are wide enough, with one number. */
static void fill(char *values, size_t size, size_t n, int64_t number)
{
    for (size_t i = 0; i < n; i++) {
        if (size == 1)
            values[i] = (char)number;
        else if (size == 2)
            memcpy(values + 2 * i, &(uint16_t){(uint16_t)number}, 2);
        else if (size == 4)
            memcpy(values + 4 * i, &(uint32_t){(uint32_t)number}, 4);
        else
            memcpy(values + 8 * i, &number, 8);
    }
}

/* Copy rows [first, first + n) of the caller's values into a product, which has the room. */
static void copy_rows(struct hslab_spooled_product *product, const struct hslab_event_key *key,
                      const void *const *values, size_t first, size_t n)
{
    char *column = product->values;
    for (size_t c = 0; c < product->column_count; c++) {
        const size_t width = hslab_column_bytes(&product->columns[c]);
        char *out = column + product->rows * width;
        if (product->key_parts[c] < HSLAB_KEY_PARTS)
            fill(out, width, n, key->parts[product->key_parts[c]]);
        else
            memcpy(out, (const char *)values[c] + first * width, n * width);
        column += product->capacity * width;
    }
}

/* Count n further rows, in the last run if that has their key. */
static void count_rows(struct hslab_spooled_product *product, const struct hslab_event_key *key,
                       size_t n)
{
    struct hslab_spool_counts *made = &product->made;
    const bool is_new = made->rows == 0 || hslab_event_key_compare(key, &product->last_key) != 0;
    if (is_new)
        made->key_changes++;
    if (is_new || product->runs == 0) {
        product->extents[product->runs++] =
            (struct hslab_extent){.key = *key, .rows.begin = made->rows};
        made->runs++;
    }
    product->last_key = *key;
    product->rows += n;
    made->rows += n;
    product->extents[product->runs - 1].rows.end = made->rows;
}

/* A rank has room only for the products that it makes. */
static enum hslab_status make_room(struct hslab_pool *pool, struct hslab_spooled_product *product,
                                   struct hslab_error *err)
{
    const size_t row_bytes = hslab_row_bytes(product->columns, product->column_count);
    return HSLAB_BULK(pool, product->extents, product->capacity, err) ||
           HSLAB_BULK(pool, product->values, product->capacity * row_bytes, err);
}

enum hslab_status hslab_spool_add(struct hslab_spool *spool, size_t p,
                                  const struct hslab_event_key *key, size_t rows,
                                  const void *const *values, struct hslab_error *err)
{
    struct hslab_spooled_product *product = &spool->products[p];
    if (!product->values && make_room(spool->log_pool, product, err))
        return HSLAB_FAILED;
    if (spool->feed)
        hslab_feed_advance(spool->feed);

    size_t done = 0;
    while (done < rows) {
        const size_t n = hslab_min(rows - done, product->capacity - product->rows);
        copy_rows(product, key, values, done, n);
        count_rows(product, key, n);
        done += n;
        if (product->rows == product->capacity && pass_on(spool, p, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* After a failure a writer still takes the packets, so that no generator waits for ever. */
static enum hslab_status serve(struct hslab_spool *spool, enum hslab_status status,
                               struct hslab_error *err)
{
    for (;;) {
        const struct hslab_span packet = hslab_feed_receive(spool->feed);
        if (packet.bytes == 0)
            return status;
        if (status == HSLAB_OK)
            status = log_packet(spool, packet.data, packet.bytes, err);
    }
}

enum hslab_status hslab_spool_finish(struct hslab_spool *spool, enum hslab_status status,
                                     struct hslab_error *err)
{
    for (size_t p = 0; p < spool->product_count && status == HSLAB_OK; p++)
        status = pass_on(spool, p, err);
    if (hslab_spool_is_writer(spool))
        status = serve(spool, status, err);
    else if (spool->feed)
        hslab_feed_end(spool->feed);

    if (status == HSLAB_OK && has_log(spool))
        status = hslab_spill_seal(&spool->log, err);
    return hslab_agree(spool->world, status, err);
}
