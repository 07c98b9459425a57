#include "events/layouts/bundle.h"

#include <stdlib.h>

#include "io/hdf5/chunk.h"
#include "par/blocks.h"
#include "par/threads.h"
#include "table/hdf5/write.h"

#define TURN HSLAB_MIB       /* bytes that a rank takes at a time */
#define ROUND 16             /* turns, at the least, between visits to the writer */
#define SMALLEST_SHARED 1024 /* bytes that are worth handing to another thread */

/* Some rows of one column. */
struct task {
    const struct hslab_bundled *item;
    size_t column, dataset;
    struct hslab_range rows;
    size_t before, bytes; /* in the tasks before it, and in itself */
};

struct writer {
    struct hslab_pool *pool;
    const struct hslab_bundle *bundle;
    struct hslab_rows rows;
    struct hslab_blocks ranks;
    struct hslab_deflater *deflaters;
    size_t threads;
    /* This round's. Their sources are numbers of datasets, and their data starts with a row. */
    struct hslab_message **chunks;
    size_t count;
};

enum hslab_status hslab_bundle_add(struct hslab_bundle *bundle, const char *group,
                                   struct hslab_table *table, struct hslab_range rows,
                                   struct hslab_error *err)
{
    for (const struct hslab_column *c = table->chosen; c < table->chosen + table->chosen_count; c++)
        if (c->unreadable)
            return hslab_fail(err, "%s: column '%s' %s", table->name, c->name, c->unreadable);
    if (HSLAB_GROW(bundle->pool, bundle->items, bundle->count, err))
        return HSLAB_FAILED;
    bundle->items[bundle->count++] = (struct hslab_bundled){table, rows};
    return hslab_skeleton_group(bundle->skeleton, group, err) ||
           hslab_skeleton_inherit(bundle->skeleton, group, table->origin, err) ||
           hslab_declare_columns(bundle->skeleton, group, table->chosen, table->chosen_count,
                                 rows.end - rows.begin, err);
}

static size_t chunk_rows(const struct task *t)
{
    return hslab_chunk_rows(hslab_column_bytes(&t->item->table->chosen[t->column]),
                            t->item->rows.end - t->item->rows.begin);
}

/* Start with the first item, and zeros. Returns false after the last task. */
static bool next_task(const struct hslab_bundle *b, struct task *t)
{
    t->before += t->bytes;
    for (; t->item < b->items + b->count; t->item++, t->column = 0)
        for (; t->column < t->item->table->chosen_count;
             t->column++, t->dataset++, t->rows.end = 0) {
            const size_t width = hslab_column_bytes(&t->item->table->chosen[t->column]),
                         all = t->item->rows.end - t->item->rows.begin;
            if (!width || t->rows.end == all)
                continue;
            const size_t step = chunk_rows(t) * hslab_ceil_div(TURN, chunk_rows(t) * width);
            t->rows = (struct hslab_range){t->rows.end, hslab_min(t->rows.end + step, all)};
            t->bytes = (t->rows.end - t->rows.begin) * width;
            return true;
        }
    return false;
}

static enum hslab_status read_task(struct writer *w, const struct task *t, struct hslab_error *err)
{
    return hslab_table_read(t->item->table, &t->item->table->chosen[t->column],
                            t->item->rows.begin + t->rows.begin, t->rows.end - t->rows.begin,
                            &w->rows, err);
}

static enum hslab_status copy_tasks(struct writer *w, struct hslab_error *err)
{
    const struct hslab_bundle *b = w->bundle;
    struct task t = {b->items};
    while (next_task(b, &t))
        continue;
    const struct hslab_range mine = hslab_my_share(b->world, t.before);
    t = (struct task){b->items};
    for (size_t shed = 0; next_task(b, &t) && t.before < mine.end;) {
        if (t.before < mine.begin)
            continue;
        if (read_task(w, &t, err) ||
            hslab_skeleton_write(b->skeleton, t.dataset, t.rows.begin, t.rows.end - t.rows.begin,
                                 w->rows.values, err))
            return HSLAB_FAILED;
        if (t.before >= shed + ROUND * TURN) {
            hslab_files_drop_pages();
            shed = t.before;
        }
        hslab_report_progress(b->world, "writing", t.before - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

/* Replace the values in a message, which start after its row, by their chunk. */
static void pack_chunk(const struct writer *w, struct hslab_array *chunk, size_t bytes,
                       size_t shuffle)
{
    const struct hslab_deflater *deflater = &w->deflaters[hslab_thread()];
    void *values = (size_t *)chunk->data + 1;
    const size_t size = hslab_deflate(deflater, values, chunk->count, bytes, shuffle);
    memcpy(values, deflater->packed, size);
    chunk->count = sizeof(size_t) + size;
}

/* The main thread reads on while the others compress. */
static enum hslab_status pack_task(struct hslab_pool *pool, struct writer *w, const struct task *t,
                                   struct hslab_error *err)
{
    const struct hslab_column *column = &t->item->table->chosen[t->column];
    const size_t rows = chunk_rows(t), bytes = rows * hslab_column_bytes(column);
    const size_t shuffle =
        hslab_skeleton_shuffles(w->bundle->skeleton, column->type) ? column->type.size : 1;
    if (read_task(w, t, err))
        return HSLAB_FAILED;
    for (size_t k = 0; k * bytes < t->bytes; k++) {
        struct hslab_message *chunk;
        size_t *data = hslab_alloc(pool, sizeof *data + hslab_deflate_bound(bytes), 1, err);
        if (!data || HSLAB_NEW(pool, chunk, 1, err) ||
            HSLAB_CHECK_POINTER(w->chunks =
                                    hslab_grow(pool, w->chunks, w->count, sizeof(void *), err)))
            return HSLAB_FAILED;
        *chunk = (struct hslab_message){
            t->dataset, 0, {data, hslab_min(t->bytes - k * bytes, bytes), HSLAB_RAW(1)}};
        w->chunks[w->count++] = chunk;
        *data = t->rows.begin + k * rows;
        memcpy(data + 1, (const char *)w->rows.values + k * bytes, chunk->array.count);
#pragma omp task if (bytes >= SMALLEST_SHARED)
        pack_chunk(w, &chunk->array, bytes, shuffle);
    }
    return HSLAB_OK;
}

static int by_place(const void *a, const void *b)
{
    const struct hslab_message *m = a, *n = b;
    const size_t i = m->source == n->source ? *(size_t *)m->array.data : m->source,
                 j = m->source == n->source ? *(size_t *)n->array.data : n->source;
    return (i > j) - (i < j);
}

/*
 * A few turns for each rank, since columns differ in how long they take. Clears *more after the
 * last task. Collective.
 */
static enum hslab_status pack_round(struct writer *w, struct task *t, bool *more,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = w->bundle->world;
    const size_t start = t->before, turns = world->size * hslab_ceil_div(ROUND, world->size);
    struct hslab_messages out = {0}, in;
    enum hslab_status status = HSLAB_OK;
    w->chunks = NULL;
    w->count = 0;
#pragma omp parallel num_threads((int)w->threads)
#pragma omp master
    for (; *more && (t->before - start) / TURN < turns; *more = next_task(w->bundle, t))
        status = status ||
                 (t->before / TURN % world->size == world->rank && pack_task(&local, w, t, err));
    for (size_t i = 0; !status && i < w->count; i++)
        status = hslab_messages_add(&local, &out, *w->chunks[i], err);
    hslab_files_drop_pages();
    if (hslab_agree(world, status, err) || hslab_exchange(&local, &w->ranks, out, &in, err))
        return HSLAB_FAILED;
    if (in.count)
        qsort(in.items, in.count, sizeof *in.items, by_place);
    for (const struct hslab_message *m = in.items; !status && m < in.items + in.count; m++)
        status = hslab_skeleton_put_chunk(w->bundle->skeleton, m->source, *(size_t *)m->array.data,
                                          (size_t *)m->array.data + 1,
                                          m->array.count - sizeof(size_t), err);
    return hslab_agree(world, status, err);
}

/* Collective. */
static enum hslab_status pack_tasks(struct writer *w, int level, struct hslab_error *err)
{
    const struct hslab_bundle *b = w->bundle;
    struct task t = {b->items};
    size_t largest = 0;
    while (next_task(b, &t))
        largest = hslab_max(largest,
                            chunk_rows(&t) * hslab_column_bytes(&t.item->table->chosen[t.column]));
    const size_t total = t.before;
    enum hslab_status status = HSLAB_NEW(w->pool, w->deflaters, w->threads, err);
    for (size_t i = 0; !status && i < w->threads; i++)
        status = hslab_deflater_start(w->pool, &w->deflaters[i], level, largest, err);
    if (hslab_agree(b->world, status, err) ||
        hslab_blocks_create(w->pool, &w->ranks, b->world, 1, err))
        return HSLAB_FAILED;
    t = (struct task){b->items};
    for (bool more = next_task(b, &t); more;
         hslab_report_progress(b->world, "compressing", t.before, total))
        if (pack_round(w, &t, &more, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_bundle_write(const struct hslab_bundle *bundle, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_storage_style style = *hslab_skeleton_style(bundle->skeleton);
    struct writer w = {&local, bundle, {&local}, .threads = hslab_thread_count(bundle->world)};
    if (style.chunked)
        return pack_tasks(&w, style.level, err) || hslab_skeleton_fill(bundle->skeleton, err);
    return hslab_skeleton_fill(bundle->skeleton, err) ||
           hslab_agree(bundle->world, copy_tasks(&w, err), err);
}
