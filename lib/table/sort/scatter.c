/*
 * A batch is grouped by a counting sort. It is cut into slices, each with its own places in every
 * bucket, so that threads can deal them side by side. Meanwhile the batch before it is written.
 */
#include "table/sort/scatter.h"

#include "io/file.h"
#include "kernel/move.h"
#include "par/splitters.h"
#include "par/threads.h"

#define PACKED_BYTES (256 * HSLAB_KIB) /* of records that are dealt at a time, in the cache */
#define SLICE_BYTES HSLAB_MIB          /* of records */
#define SLICES_PER_THREAD 4            /* that are fetched at a time */
#define SLICE_ROWS_PER_BUCKET 8        /* at least, so that a slice's places take little memory */

/* Records that are grouped by bucket. */
struct grouped {
    char *records;
    size_t place;                 /* of the first in the file */
    struct hslab_range unwritten; /* among the records */
};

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
    char *records;                /* the records of its rows, bucket after bucket */

    struct grouped previous; /* with one thread, it has no records */
    size_t portion;          /* of those records, to be written during the current step */

    size_t slice_rows, packed_rows;
    size_t *next;       /* by slice, then by bucket: where its next record goes in the batch */
    size_t first_slice; /* of the current step */
    char *packed;       /* room for packed_rows records for each thread */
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

    const size_t record_bytes = passes->runs->record_bytes;
    const size_t buckets = passes->splitters.buckets;
    passes->packed_rows = hslab_min(hslab_ceil_div(PACKED_BYTES, record_bytes), hslab_max(rows, 1));
    passes->slice_rows =
        hslab_max(hslab_ceil_div(SLICE_BYTES, record_bytes), SLICE_ROWS_PER_BUCKET * buckets);
    const size_t slices = hslab_max(hslab_ceil_div(rows, passes->slice_rows), 1);
    passes->threads = hslab_max(hslab_min(passes->threads, slices / SLICES_PER_THREAD), 1);
    if (HSLAB_BULK(pool, passes->next, slices * buckets, err) ||
        HSLAB_BULK(pool, passes->packed, passes->threads * passes->packed_rows * record_bytes,
                   err) ||
        HSLAB_BULK(pool, passes->records, rows * record_bytes, err))
        return HSLAB_FAILED;
    if (passes->threads == 1)
        return HSLAB_OK;
    return HSLAB_BULK(pool, passes->previous.records, rows * record_bytes, err);
}

/* What a pass does with a batch, whose keys have been made. */
typedef enum hslab_status batch_handler(struct passes *passes, struct hslab_error *err);

static enum hslab_status sample_batch(struct passes *passes, struct hslab_error *err)
{
    return hslab_splitters_sample(&passes->splitters, &passes->keys, err);
}

/* The rows of a slice, counted from the first of the batch. */
static struct hslab_range slice_range(const struct passes *passes, size_t slice)
{
    const size_t begin = slice * passes->slice_rows;
    return (struct hslab_range){begin, hslab_min(begin + passes->slice_rows, passes->keys.n)};
}

static size_t *next_of(const struct passes *passes, size_t slice)
{
    return passes->next + slice * passes->splitters.buckets;
}

/* A task: count the rows that a slice has for each bucket. */
static enum hslab_status count_slice(void *context, size_t slice, size_t thread,
                                     struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct passes *passes = context;
    const struct hslab_range rows = slice_range(passes, slice);
    size_t *counts = next_of(passes, slice);
    memset(counts, 0, passes->splitters.buckets * sizeof *counts);
    for (size_t i = rows.begin; i < rows.end; i++)
        counts[passes->buckets[i]]++;
    return HSLAB_OK;
}

/* Turn the slices' counts into the places at which they start in each bucket. */
static void place_slices(const struct passes *passes, size_t slices)
{
    size_t place = 0;
    for (size_t b = 0; b < passes->splitters.buckets; b++) {
        for (size_t slice = 0; slice < slices; slice++) {
            const size_t count = next_of(passes, slice)[b];
            next_of(passes, slice)[b] = place;
            place += count;
        }
    }
}

/* Write up to most_rows of the records that are not yet written. */
static enum hslab_status write_records(struct hslab_runs *runs, struct grouped *grouped,
                                       size_t most_rows, struct hslab_error *err)
{
    const size_t first = grouped->unwritten.begin;
    const size_t n = hslab_min(grouped->unwritten.end - first, most_rows);
    if (n == 0)
        return HSLAB_OK;
    grouped->unwritten.begin += n;
    return hslab_runs_write(runs, grouped->place + first, n,
                            grouped->records + first * runs->record_bytes, err);
}

/* A task: item 0 writes a portion of the previous batch, and each other item deals a slice. */
static enum hslab_status write_or_deal(void *context, size_t item, size_t thread,
                                       struct hslab_error *err)
{
    struct passes *passes = context;
    if (item == 0)
        return write_records(passes->runs, &passes->previous, passes->portion, err);

    const struct hslab_record_source *source = &passes->scatter->source;
    const size_t record_bytes = passes->runs->record_bytes;
    const size_t slice = passes->first_slice + item - 1;
    const struct hslab_range rows = slice_range(passes, slice);
    char *room = passes->packed + thread * passes->packed_rows * record_bytes;
    for (size_t row = rows.begin; row < rows.end; row += passes->packed_rows) {
        const size_t n = hslab_min(rows.end - row, passes->packed_rows);
        const char *records = source->records(source->context, passes->first + row, n,
                                              passes->words + row, passes->keys.n, room);
        hslab_deal(passes->records, records, passes->buckets + row, next_of(passes, slice), n,
                   record_bytes);
    }
    return HSLAB_OK;
}

/* Fill passes->records. Afterwards the last slice's places are the ends of the buckets. */
static enum hslab_status group_records(struct passes *passes, size_t slices,
                                       struct hslab_error *err)
{
    const struct hslab_record_source *source = &passes->scatter->source;
    if (hslab_parallel_for(passes->threads, slices, count_slice, passes, err))
        return HSLAB_FAILED;
    place_slices(passes, slices);

    const size_t step = passes->threads > 1 ? SLICES_PER_THREAD * passes->threads : 1;
    for (passes->first_slice = 0; passes->first_slice < slices; passes->first_slice += step) {
        const size_t count = hslab_min(slices - passes->first_slice, step);
        const size_t first = slice_range(passes, passes->first_slice).begin;
        const size_t n = slice_range(passes, passes->first_slice + count - 1).end - first;
        if (source->fetch && source->fetch(source->context, passes->first + first, n, err))
            return HSLAB_FAILED;
        passes->portion = n;
        if (hslab_parallel_for(passes->threads, 1 + count, write_or_deal, passes, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status write_batch(struct passes *passes, struct hslab_error *err)
{
    const size_t n = passes->keys.n;
    const size_t slices = hslab_ceil_div(n, passes->slice_rows);
    if (hslab_splitters_classify(&passes->splitters, &passes->keys, passes->buckets,
                                 passes->threads, err) ||
        group_records(passes, slices, err))
        return HSLAB_FAILED;

    const struct hslab_run run = {
        .ends = next_of(passes, slices - 1),
        .first_bucket = passes->scatter->buckets.begin,
        .bucket_count = passes->splitters.buckets,
    };
    if (hslab_runs_add(passes->runs, passes->first, &run, err) ||
        write_records(passes->runs, &passes->previous, SIZE_MAX, err))
        return HSLAB_FAILED;

    struct grouped grouped = {
        .records = passes->records, .place = passes->first, .unwritten.end = n};
    const bool is_last = passes->first + n == passes->scatter->mine.end;
    if (passes->threads == 1 || is_last)
        return write_records(passes->runs, &grouped, n, err);
    passes->records = passes->previous.records;
    passes->previous = grouped;
    return HSLAB_OK;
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
