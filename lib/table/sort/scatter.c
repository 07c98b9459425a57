#include "table/sort/scatter.h"

#include "io/file.h"
#include "kernel/move.h"
#include "par/splitters.h"
#include "par/threads.h"

#define PACKED_BYTES (256 * HSLAB_KIB) /* of records that are dealt at a time, in the cache */

/* The state of the two passes. */
struct passes {
    const struct hslab_scatter *scatter;
    struct hslab_runs *runs;
    size_t threads;
    struct hslab_splitters splitters; /* the boundaries between buckets */

    /* The current batch. */
    size_t first;                 /* its first row in the source */
    struct hslab_keys keys;       /* whose rows count from the first of the scattering */
    uint64_t *words;              /* its keys, as the source lays them out */
    const uint64_t **word_arrays; /* where each word's array starts; the same as keys.words */
    uint32_t *buckets;            /* each row's bucket */
    char *grouped;                /* the records of its rows, bucket after bucket */
    size_t *next;                 /* for each bucket: where its next record goes in grouped */
};

static enum hslab_status allocate_arrays(struct hslab_pool *pool, struct passes *passes,
                                         struct hslab_error *err)
{
    const struct hslab_scatter *scatter = passes->scatter;
    const size_t words = scatter->sizes.words;
    const size_t rows =
        hslab_min(scatter->sizes.batch_rows, scatter->mine.end - scatter->mine.begin);

    if (HSLAB_BULK(pool, passes->words, rows * words, err) ||
        HSLAB_NEW(pool, passes->word_arrays, words, err) ||
        HSLAB_BULK(pool, passes->buckets, rows, err))
        return HSLAB_FAILED;
    passes->keys.words = passes->word_arrays;
    return HSLAB_BULK(pool, passes->grouped, rows * passes->runs->record_bytes, err) ||
           HSLAB_NEW(pool, passes->next, passes->splitters.buckets + 1, err);
}

/* What a pass does with a batch, whose keys have been made. */
typedef enum hslab_status batch_handler(struct passes *passes, struct hslab_error *err);

static enum hslab_status sample_batch(struct passes *passes, struct hslab_error *err)
{
    return hslab_splitters_sample(&passes->splitters, &passes->keys, err);
}

/* Fill passes->grouped by a counting sort. Afterwards next[b] is the end of bucket b's records. */
static enum hslab_status group_records(struct passes *passes, struct hslab_error *err)
{
    const struct hslab_record_source *source = &passes->scatter->source;
    const size_t record_bytes = passes->runs->record_bytes;
    const size_t bucket_count = passes->splitters.buckets;
    const size_t n = passes->keys.n;
    size_t *next = passes->next;

    memset(next, 0, (bucket_count + 1) * sizeof *next);
    for (size_t i = 0; i < n; i++)
        next[passes->buckets[i] + 1]++;
    for (size_t b = 0; b < bucket_count; b++)
        next[b + 1] += next[b];

    const size_t step = hslab_ceil_div(PACKED_BYTES, record_bytes);
    for (size_t done = 0; done < n; done += step) {
        const size_t count = hslab_min(n - done, step);
        const char *records;
        if (source->records(source->context, passes->first + done, count, passes->words + done, n,
                            &records, err))
            return HSLAB_FAILED;
        hslab_deal(passes->grouped, records, passes->buckets + done, next, count, record_bytes);
    }
    return HSLAB_OK;
}

static enum hslab_status write_batch(struct passes *passes, struct hslab_error *err)
{
    if (hslab_splitters_classify(&passes->splitters, &passes->keys, passes->buckets,
                                 passes->threads, err) ||
        group_records(passes, err))
        return HSLAB_FAILED;

    const struct hslab_run run = {
        .records = passes->grouped,
        .ends = passes->next,
        .first_bucket = passes->scatter->buckets.begin,
        .bucket_count = passes->splitters.buckets,
    };
    return hslab_runs_write(passes->runs, passes->first, &run, err);
}

/* Make rows [first, first + n) the current batch. */
static enum hslab_status make_keys(struct passes *passes, size_t first, size_t n,
                                   struct hslab_error *err)
{
    const struct hslab_scatter *scatter = passes->scatter;
    passes->first = first;
    passes->keys.first_row = first - scatter->rows.begin;
    passes->keys.n = n;
    for (size_t w = 0; w < scatter->sizes.words; w++)
        passes->word_arrays[w] = passes->words + w * n;
    return scatter->source.keys(scatter->source.context, first, n, passes->words, err);
}

/* Call handle for each of this rank's batches. activity is for reports of progress. Collective. */
static enum hslab_status run_pass(struct passes *passes, const char *activity,
                                  batch_handler *handle, struct hslab_error *err)
{
    const struct hslab_world *world = passes->scatter->world;
    const struct hslab_range mine = passes->scatter->mine;
    const size_t batch_rows = passes->scatter->sizes.batch_rows;

    enum hslab_status status = HSLAB_OK;
    for (size_t first = mine.begin; first < mine.end; first += batch_rows) {
        const size_t n = hslab_min(mine.end - first, batch_rows);
        status = make_keys(passes, first, n, err) || handle(passes, err);
        if (status)
            break;
        hslab_files_drop_pages();
        hslab_report_progress(world, activity, first - mine.begin, mine.end - mine.begin);
    }
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_scatter_rows(const struct hslab_scatter *scatter, struct hslab_runs *runs,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = scatter->world;
    struct passes passes = {
        .scatter = scatter,
        .runs = runs,
        .threads = hslab_thread_count(runs->buckets.world),
        .splitters = {.pool = &local,
                      .rows = scatter->rows.end - scatter->rows.begin,
                      .buckets = scatter->buckets.end - scatter->buckets.begin,
                      .word_count = scatter->sizes.words,
                      .most_samples = scatter->sizes.most_samples},
        .keys = {.word_count = scatter->sizes.words, .ties = scatter->sizes.ties},
    };
    if (hslab_agree(world, allocate_arrays(&local, &passes, err), err))
        return HSLAB_FAILED;

    const bool needs_boundaries = passes.splitters.buckets > 1;
    if (needs_boundaries && run_pass(&passes, "sampling", sample_batch, err))
        return HSLAB_FAILED;
    if (hslab_splitters_choose(&passes.splitters, world, err))
        return HSLAB_FAILED;
    return run_pass(&passes, "spilling", write_batch, err);
}
