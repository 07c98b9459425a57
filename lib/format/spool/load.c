#include "format/spool/load.h"

#include "events/index/build.h"

/* A product in the scratch file. */
struct stored_product {
    const struct hslab_spill *file;
    struct hslab_spool_counts *starts; /* what the lower ranks made, for each rank and one more */
    struct hslab_spool_counts total;
    size_t extents_offset;
    size_t *column_offsets;
};

struct store {
    struct hslab_pool *pool;
    struct hslab_spool *spool;
    struct hslab_spill file;
    size_t bytes;
    struct stored_product *products;

    struct hslab_source operand;
    struct hslab_event_source source;
    struct hslab_heap heap;
    struct hslab_events events;
};

/* Give product p its place at the end of the file. made has every product of each rank in turn. */
static enum hslab_status place_product(struct store *store, size_t p,
                                       const struct hslab_spool_counts *made,
                                       struct hslab_error *err)
{
    const struct hslab_spool *spool = store->spool;
    const struct hslab_spooled_product *product = &spool->products[p];
    struct stored_product *stored = &store->products[p];
    if (HSLAB_NEW(store->pool, stored->starts, spool->world->size + 1, err) ||
        HSLAB_NEW(store->pool, stored->column_offsets, product->column_count, err))
        return HSLAB_FAILED;
    for (size_t rank = 0; rank < spool->world->size; rank++) {
        const struct hslab_spool_counts *counts = &made[rank * spool->product_count + p];
        stored->total.rows += counts->rows;
        stored->total.runs += counts->runs;
        stored->total.key_changes += counts->key_changes;
        stored->starts[rank + 1] = stored->total;
    }

    stored->file = &store->file;
    stored->extents_offset = store->bytes;
    store->bytes += stored->total.runs * sizeof(struct hslab_extent);
    for (size_t c = 0; c < product->column_count; c++) {
        stored->column_offsets[c] = store->bytes;
        store->bytes += stored->total.rows * hslab_column_bytes(&product->columns[c]);
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status place_products(struct store *store, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_spool *spool = store->spool;
    struct hslab_spool_counts *made;
    enum hslab_status status = HSLAB_NEW(&local, made, spool->product_count, err) ||
                               HSLAB_NEW(store->pool, store->products, spool->product_count, err);
    if (hslab_agree(spool->world, status, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < spool->product_count; p++)
        made[p] = spool->products[p].made;

    const struct hslab_span mine = {.data = made, .bytes = spool->product_count * sizeof *made};
    struct hslab_span all;
    if (hslab_all_gather(&local, spool->world, mine, &all, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < spool->product_count && status == HSLAB_OK; p++)
        status = place_product(store, p, all.data, err);
    return hslab_agree(spool->world, status, err);
}

/* Copy the packet at *offset in the log to its places in the file, and move *offset past it. */
static enum hslab_status copy_packet(struct store *store, size_t *offset, struct hslab_error *err)
{
    const struct hslab_spool *spool = store->spool;
    struct hslab_packet_header header;
    if (hslab_spill_read(&spool->log, *offset, &header, sizeof header, err))
        return HSLAB_FAILED;
    const struct hslab_spooled_product *product = &spool->products[header.product];
    const struct stored_product *stored = &store->products[header.product];
    const struct hslab_spool_counts start = stored->starts[header.generator];
    const size_t runs = header.runs.end - header.runs.begin;
    const size_t rows = header.rows.end - header.rows.begin;

    struct hslab_extent *extents = (void *)spool->packet;
    const size_t bytes =
        runs * sizeof *extents + rows * hslab_row_bytes(product->columns, product->column_count);
    if (hslab_spill_read(&spool->log, *offset + sizeof header, spool->packet, bytes, err))
        return HSLAB_FAILED;
    *offset += sizeof header + bytes;

    for (size_t i = 0; i < runs; i++) {
        extents[i].rows.begin += start.rows;
        extents[i].rows.end += start.rows;
    }
    size_t place = stored->extents_offset + (start.runs + header.runs.begin) * sizeof *extents;
    if (hslab_shared_write(store->file.file, place, extents, runs * sizeof *extents, err))
        return HSLAB_FAILED;

    const char *values = (const char *)&extents[runs];
    for (size_t c = 0; c < product->column_count; c++) {
        const size_t width = hslab_column_bytes(&product->columns[c]);
        place = stored->column_offsets[c] + (start.rows + header.rows.begin) * width;
        if (hslab_shared_write(store->file.file, place, values, rows * width, err))
            return HSLAB_FAILED;
        values += rows * width;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status copy_logs(struct store *store, struct hslab_error *err)
{
    struct hslab_spool *spool = store->spool;
    if (hslab_spill_create(store->pool, &store->file, spool->world, store->bytes, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    size_t offset = 0;
    while (offset < spool->log_bytes && status == HSLAB_OK)
        status = copy_packet(store, &offset, err);
    hslab_pool_release(spool->log_pool);
    if (hslab_agree(spool->world, status, err))
        return HSLAB_FAILED;
    return hslab_spill_seal(&store->file, err);
}

static enum hslab_status read_column(struct hslab_table *table, size_t column, size_t first,
                                     size_t n, void *buffer, const void **values,
                                     struct hslab_error *err)
{
    (void)values;
    const struct stored_product *stored = table->reader;
    const size_t width = hslab_column_bytes(&table->columns[column]);
    return hslab_spill_read(stored->file, stored->column_offsets[column] + first * width, buffer,
                            n * width, err);
}

static enum hslab_status visit_extents(const struct hslab_events *events,
                                       const struct hslab_product *product,
                                       const struct hslab_part *part,
                                       struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    (void)events;
    (void)product;
    const struct stored_product *stored = part->table->reader;
    struct hslab_extent batch[HSLAB_INDEX_BATCH];
    for (size_t first = 0; first < stored->total.runs; first += HSLAB_INDEX_BATCH) {
        const size_t n = hslab_min(stored->total.runs - first, HSLAB_INDEX_BATCH);
        const size_t offset = stored->extents_offset + first * sizeof *batch;
        if (hslab_spill_read(stored->file, offset, batch, n * sizeof *batch, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++)
            if (visitor.visit(visitor.context, batch[i], err))
                return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status add_part(struct store *store, size_t p, struct hslab_error *err)
{
    const struct hslab_spooled_product *product = &store->spool->products[p];
    const struct hslab_part *part =
        hslab_events_add_part(&store->events, &store->source, product->name, err);
    if (!part)
        return HSLAB_FAILED;
    struct hslab_table *table = part->table;
    table->rows = store->products[p].total.rows;
    table->read = read_column;
    table->reader = &store->products[p];
    for (size_t c = 0; c < product->column_count; c++)
        if (hslab_table_add(table, product->columns[c], err))
            return HSLAB_FAILED;
    return hslab_table_choose(table, NULL, err);
}

static enum hslab_status make_events(struct store *store, const char *name, const char *key_list,
                                     struct hslab_error *err)
{
    store->operand.name = name;
    store->source = (struct hslab_event_source){
        .pool = store->pool,
        .layout = HSLAB_NO_LAYOUT,
        .event_count = -1,
        .visit_extents = visit_extents,
    };
    store->events = (struct hslab_events){
        .pool = store->pool,
        .world = store->spool->world,
        .operands = &store->operand,
        .sources = &store->source,
        .source_count = 1,
        .key_list = key_list,
        .heap = &store->heap,
        .low = HSLAB_FILE_KEY,
        .high = HSLAB_HIGHEST_KEY,
    };
    store->heap.pool = hslab_subpool(store->pool, err);
    if (!store->heap.pool || hslab_file_declare(store->pool, &store->source.file, name, NULL, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < store->spool->product_count; p++)
        if (add_part(store, p, err))
            return HSLAB_FAILED;
    return hslab_events_join_parts(&store->events, err) ||
           hslab_events_find_keys(&store->events, false, err);
}

/* The check that the rows of one event, in one product, have one generator. */
struct event_check {
    const struct stored_product *stored;
    const char *product;
    struct hslab_extent extent;
    size_t generator; /* of its first row */
};

static size_t generator_of(const struct stored_product *stored, size_t row)
{
    size_t rank = 0;
    while (stored->starts[rank + 1].rows <= row)
        rank++;
    return rank;
}

static enum hslab_status check_stretch(void *context, struct hslab_stretch stretch, size_t n,
                                       struct hslab_error *err)
{
    struct event_check *check = context;
    if (stretch.row == check->extent.rows.begin)
        check->generator = generator_of(check->stored, stretch.source_row);
    const size_t last = generator_of(check->stored, stretch.source_row + n - 1);
    if (last == check->generator)
        return HSLAB_OK;
    return hslab_misuse(err, "ranks %zu and %zu have both appended %s for event %s",
                        check->generator, last, check->product,
                        hslab_key_text(&check->extent.key).text);
}

static enum hslab_status check_generators(const struct hslab_world *world,
                                          const struct hslab_indexed_product *indexed,
                                          struct hslab_error *err)
{
    const struct hslab_product *product = indexed->product;
    struct event_check check = {.stored = product->parts[0].table->reader,
                                .product = product->name};
    if (check.stored->total.key_changes == indexed->extents.rows)
        return HSLAB_OK; /* no key was taken up twice */

    const struct hslab_range mine = hslab_my_share(world, indexed->extents.rows);
    struct hslab_extent_cursor cursor = {.indexed = indexed, .next = mine.begin};
    for (size_t i = mine.begin; i < mine.end; i++) {
        if (hslab_extent_next(&cursor, &check.extent, err))
            return HSLAB_FAILED;
        if (!hslab_key_has_event(&check.extent.key))
            continue;
        const struct hslab_range rows = check.extent.rows;
        if (hslab_visit_stretches(indexed, rows.begin, rows.end - rows.begin, check_stretch, &check,
                                  err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_index_spool(struct hslab_pool *pool, struct hslab_event_index *index,
                                    struct hslab_spool *spool, const char *name,
                                    const char *key_list, size_t memory, struct hslab_error *err)
{
    const struct hslab_world *world = spool->world;
    struct store *store;
    if (hslab_agree(world, HSLAB_NEW(pool, store, 1, err), err))
        return HSLAB_FAILED;
    store->pool = pool;
    store->spool = spool;
    if (place_products(store, err))
        return HSLAB_FAILED;
    if (copy_logs(store, err))
        return HSLAB_FAILED;
    if (hslab_agree(world, make_events(store, name, key_list, err), err))
        return HSLAB_FAILED;
    if (hslab_index_events(pool, index, world, &store->events, memory, err))
        return HSLAB_FAILED;

    enum hslab_status status = HSLAB_OK;
    for (size_t p = 0; p < index->product_count && status == HSLAB_OK; p++)
        status = check_generators(world, &index->products[p], err);
    return hslab_agree(world, status, err);
}
