#include "format/events/bench.h"

#include <time.h>

#include "base/random.h"
#include "events/runs.h"
#include "format/events/load.h"
#include "pipe/scratch.h"

#define SAMPLED_EVENTS 100
#define PAGE_BYTES 4096

struct figures {
    double write_seconds;
    double open_seconds;
    double product_seconds;
    double events_seconds;
    size_t bytes;
    size_t files;
};

struct reader {
    struct hslab_table *table;
    struct hslab_heap *heap;
    struct hslab_rows rows;
};

static double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Values may be mapped from the file, and are then only read when they are touched. */
static void touch_pages(const volatile unsigned char *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += PAGE_BYTES)
        (void)data[i];
}

/* Read some rows of every chosen column. */
static enum hslab_status read_rows(struct reader *reader, struct hslab_range rows,
                                   struct hslab_error *err)
{
    struct hslab_table *table = reader->table;
    for (size_t first = rows.begin; first < rows.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(rows.end - first, HSLAB_BATCH);
        hslab_heap_next_batch(reader->heap, n);
        for (size_t c = 0; c < table->chosen_count; c++) {
            if (hslab_table_read(table, &table->chosen[c], first, n, &reader->rows, err))
                return HSLAB_FAILED;
            touch_pages(reader->rows.values, n * hslab_column_bytes(&table->chosen[c]));
        }
    }
    return HSLAB_OK;
}

static enum hslab_status read_run(void *reader, struct hslab_extent run, struct hslab_error *err)
{
    return read_rows(reader, run.rows, err);
}

/* From a written copy of the index's events, read all of the product with the most rows. */
static enum hslab_status read_longest_product(struct hslab_events *copy,
                                              const struct hslab_event_index *index,
                                              struct hslab_error *err)
{
    if (index->product_count == 0)
        return HSLAB_OK;
    const struct hslab_indexed_product *longest = &index->products[0];
    for (size_t p = 1; p < index->product_count; p++) {
        if (index->products[p].rows.rows > longest->rows.rows)
            longest = &index->products[p];
    }

    struct hslab_product *product = hslab_events_find(copy, longest->product->name);
    if (!product)
        return HSLAB_OK;
    struct reader reader = {.table = &product->table, .heap = copy->heap, .rows.pool = copy->pool};
    const struct hslab_range all = {.end = product->table.rows};
    return read_rows(&reader, all, err);
}

/* From the copy, read every product of some random events. They are the same for every layout. */
static enum hslab_status read_sampled_events(struct hslab_events *copy,
                                             const struct hslab_event_index *index,
                                             struct hslab_error *err)
{
    if (index->keys.rows == 0)
        return HSLAB_OK;
    struct reader reader = {.heap = copy->heap, .rows.pool = copy->pool};
    const struct hslab_extent_visitor visitor = {.visit = read_run, .context = &reader};
    copy->seeking = true;

    for (size_t i = 0; i < SAMPLED_EVENTS; i++) {
        const size_t event = hslab_random(0, i) % index->keys.rows;
        if (hslab_index_read_keys(index, event, 1, &copy->low, err))
            return HSLAB_FAILED;
        copy->high = copy->low;

        for (size_t p = 0; p < copy->product_count; p++) {
            struct hslab_product *product = &copy->products[p];
            if (!product->wanted)
                continue;
            reader.table = &product->table;
            if (hslab_visit_runs(copy, product, &product->parts[0], visitor, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Fill in all the figures but the time to write, for the set at path. */
static enum hslab_status measure_reading(const char *path, const struct hslab_event_index *index,
                                         struct figures *figures, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_source operand = {.name = path};
    struct hslab_events copy = {.pool = &local, .operands = &operand, .source_count = 1};

    double start = seconds_now();
    if (hslab_file_open(&local, &operand.file, path, err) || hslab_events_load(&copy, err))
        return HSLAB_FAILED;
    figures->open_seconds = seconds_now() - start;

    const struct hslab_event_source *source = &copy.sources[0];
    figures->files = 1 + source->companion_count;
    figures->bytes = source->file->size;
    for (size_t i = 0; i < source->companion_count; i++)
        figures->bytes += source->companions[i].file->size;

    start = seconds_now();
    if (read_longest_product(&copy, index, err))
        return HSLAB_FAILED;
    figures->product_seconds = seconds_now() - start;

    start = seconds_now();
    if (read_sampled_events(&copy, index, err))
        return HSLAB_FAILED;
    figures->events_seconds = seconds_now() - start;
    return HSLAB_OK;
}

/* Delete a scratch file or directory now, rather than when the job ends. path may be NULL. */
static void delete_now(const char *path)
{
    if (!path)
        return;
    hslab_remove(path);
    hslab_cancel_deletion(path);
}

/* Collective. */
static enum hslab_status measure(const struct hslab_world *world, const struct hslab_event_set *set,
                                 struct figures *figures, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    hslab_barrier(world);
    const double start = seconds_now();
    struct hslab_output *out;
    if (hslab_output_create(&local, &out, world, NULL, err))
        return HSLAB_FAILED;
    if (hslab_write_events(out, set, err))
        return HSLAB_FAILED;
    if (hslab_output_commit(out, err))
        return HSLAB_FAILED;
    figures->write_seconds = seconds_now() - start;

    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0)
        status = measure_reading(out->path, set->index, figures, err);
    status = hslab_agree(world, status, err);

    delete_now(out->path);
    delete_now(out->temporary);
    delete_now(out->companions);
    return status;
}

enum hslab_status hslab_bench_layouts(struct hslab_pool *pool, const char **text,
                                      const struct hslab_world *world,
                                      struct hslab_event_index *index,
                                      const struct hslab_layout_params *params,
                                      struct hslab_error *err)
{
    *text = "layout\twrite_seconds\tbytes\tfiles\topen_seconds\tproduct_seconds\tevents_seconds\n";
    for (enum hslab_layout layout = HSLAB_TREE; layout < HSLAB_NO_LAYOUT; layout++) {
        struct hslab_event_set set = {.index = index, .params = *params};
        set.params.layout = layout;
        if (layout != HSLAB_PER_PRODUCT)
            set.params.extents = HSLAB_EXTENTS_IN_DATASETS;

        struct figures figures = {0};
        if (measure(world, &set, &figures, err))
            return HSLAB_FAILED;

        const enum hslab_status status = HSLAB_FORMAT(
            pool, *text, err, "%s%s\t%.3g\t%zu\t%zu\t%.3g\t%.3g\t%.3g\n", *text,
            hslab_layout_name(layout), figures.write_seconds, figures.bytes, figures.files,
            figures.open_seconds, figures.product_seconds, figures.events_seconds);
        if (hslab_agree(world, status, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
