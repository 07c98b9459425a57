#include "format/events/bench.h"

#include <time.h>

#include "base/random.h"
#include "par/collective.h"
#include "pipe/scratch.h"

#define SAMPLED_EVENTS 100

struct figures {
    double write, open, product, events; /* seconds */
    size_t bytes, files;
};

struct reading {
    struct hslab_table *table;
    struct hslab_rows rows;
    unsigned char sum; /* of a byte from each page, so that mapped ones are really read */
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static enum hslab_status read_run(void *context, struct hslab_extent run, struct hslab_error *err)
{
    struct reading *r = context;
    for (size_t first = run.rows.begin; first < run.rows.end; first += HSLAB_BATCH)
        for (const struct hslab_column *c = r->table->chosen;
             c < r->table->chosen + r->table->chosen_count; c++) {
            const size_t n = hslab_min(run.rows.end - first, HSLAB_BATCH);
            if (hslab_table_read(r->table, c, first, n, &r->rows, err))
                return HSLAB_FAILED;
            for (size_t i = 0; i < n * hslab_column_bytes(c); i += 4096)
                r->sum ^= ((const volatile unsigned char *)r->rows.values)[i];
        }
    return HSLAB_OK;
}

/* Every product of each of some events, which are the same for every layout. */
static enum hslab_status read_events(struct hslab_events *set, struct hslab_event_index *index,
                                     struct reading *r, struct hslab_error *err)
{
    set->seeking = true;
    for (size_t k = 0; index->keys.rows && k < SAMPLED_EVENTS; k++) {
        if (hslab_table_read(&index->keys, index->keys.columns,
                             hslab_random(0, k) % index->keys.rows, 1, &r->rows, err))
            return HSLAB_FAILED;
        set->low = set->high = *(const struct hslab_event_key *)r->rows.values;
        for (struct hslab_product *p = set->products; p < set->products + set->product_count; p++) {
            r->table = &p->table;
            if (p->wanted &&
                hslab_visit_runs(set, p, p->parts, (struct hslab_visitor){read_run, r}, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

static enum hslab_status read_back(const char *path, struct hslab_event_index *index,
                                   struct figures *f, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_source source = {path};
    struct hslab_events set = {&local, &source, 1};
    struct reading r = {.rows.pool = &local};
    f->open = now();
    if (hslab_file_open(&local, &source.file, path, err) || hslab_events_load(&set, err))
        return HSLAB_FAILED;
    f->open = now() - f->open;
    f->files = 1 + set.sources->companion_count;
    f->bytes = source.file->size;
    for (size_t i = 0; i < set.sources->companion_count; i++)
        f->bytes += set.sources->companions[i].file->size;
    const struct hslab_indexed *longest = index->products;
    for (size_t p = 0; p < index->count; p++)
        longest = index->products[p].rows.rows > longest->rows.rows ? &index->products[p] : longest;
    struct hslab_product *product =
        index->count ? hslab_events_find(&set, longest->product->name) : NULL;
    f->product = now();
    if (product && read_run(&(struct reading){&product->table, .rows.pool = &local},
                            (struct hslab_extent){.rows = {0, product->table.rows}}, err))
        return HSLAB_FAILED;
    f->events = now();
    f->product = f->events - f->product;
    const enum hslab_status status = read_events(&set, index, &r, err);
    f->events = now() - f->events;
    return status;
}

/* Collective. */
static enum hslab_status measure(const struct hslab_world *world, struct hslab_event_index *index,
                                 const struct hslab_layout_params *params, struct figures *f,
                                 struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_output *out;
    hslab_barrier(world);
    f->write = now();
    if (hslab_output_create(&local, &out, world, NULL, err) ||
        hslab_write_events(out, index, params, err) || hslab_output_commit(out, err))
        return HSLAB_FAILED;
    f->write = now() - f->write;
    const enum hslab_status status =
        hslab_agree(world, !world->rank && read_back(out->path, index, f, err), err);
    const char *const paths[] = {out->path, out->temporary, out->companions};
    for (size_t i = 0; i < HSLAB_LENGTH(paths) && paths[i]; i++) {
        hslab_remove(paths[i]);
        hslab_cancel_deletion(paths[i]);
    }
    return status;
}

enum hslab_status hslab_bench_layouts(struct hslab_pool *pool, const struct hslab_world *world,
                                      struct hslab_event_index *index,
                                      struct hslab_layout_params params, const char **text,
                                      struct hslab_error *err)
{
    const int extents = (int)params.extents;
    *text = "layout\twrite_seconds\tbytes\tfiles\topen_seconds\tproduct_seconds\tevents_seconds\n";
    for (params.layout = HSLAB_TREE; params.layout < HSLAB_FOREIGN; params.layout++) {
        struct figures f = {0};
        params.extents =
            params.layout == HSLAB_PER_PRODUCT && extents ? HSLAB_ATTRIBUTES : HSLAB_REFERENCES;
        if (measure(world, index, &params, &f, err) ||
            hslab_agree(world,
                        HSLAB_FORMAT(pool, *text, err, "%s%s\t%.3g\t%zu\t%zu\t%.3g\t%.3g\t%.3g\n",
                                     *text, hslab_layout_names[params.layout], f.write, f.bytes,
                                     f.files, f.open, f.product, f.events),
                        err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
