#include "par/splitters.h"

#include "base/random.h"
#include "kernel/move.h"
#include "kernel/radix.h"
#include "par/threads.h"

/* Every rank holds all the samples, so with very many buckets each gets fewer than usual. */
#define SAMPLES_PER_BUCKET 64
#define FEWEST_SAMPLES_PER_BUCKET 8
#define USUAL_MOST_SAMPLES ((size_t)1 << 20)

#define CELLS_PER_SPLITTER 4
#define SEARCHES_AT_ONCE 16
#define TASK_ROWS ((size_t)1 << 17)

/* One word of a row's key. The word after the last is the one that breaks ties. */
static uint64_t key_word(const struct hslab_keys *keys, size_t row, size_t word)
{
    if (word < keys->word_count)
        return keys->words[word][row];
    return keys->ties == HSLAB_TIES_SPREAD ? keys->first_row + row : 0;
}

/* The number of words in a sample or a splitter. */
static size_t sample_words(const struct hslab_splitters *splitters)
{
    return splitters->word_count + 1;
}

/* For how many rows each sample stands. */
static size_t rows_per_sample(const struct hslab_splitters *splitters)
{
    size_t samples = hslab_min(splitters->buckets * SAMPLES_PER_BUCKET, USUAL_MOST_SAMPLES);
    if (splitters->most_samples > 0)
        samples = hslab_min(samples, splitters->most_samples);
    samples = hslab_max(samples, splitters->buckets * FEWEST_SAMPLES_PER_BUCKET);
    samples = hslab_max(samples, 1);
    return hslab_max(hslab_ceil_div(splitters->rows, samples), 1);
}

static enum hslab_status add_sample(struct hslab_splitters *splitters,
                                    const struct hslab_keys *keys, size_t row,
                                    struct hslab_error *err)
{
    const size_t words = sample_words(splitters);
    splitters->samples = hslab_grow(splitters->pool, splitters->samples, splitters->sample_count,
                                    words * sizeof(uint64_t), err);
    if (!splitters->samples)
        return HSLAB_FAILED;

    uint64_t *sample = splitters->samples + splitters->sample_count * words;
    for (size_t word = 0; word < words; word++)
        sample[word] = key_word(keys, row, word);
    splitters->sample_count++;
    return HSLAB_OK;
}

/*
 * The rows of all the ranks are divided into equal intervals, and one row is taken from each. It is
 * chosen at random, so that a regular pattern in the keys cannot bias the sample.
 */
enum hslab_status hslab_splitters_sample(struct hslab_splitters *splitters,
                                         const struct hslab_keys *keys, struct hslab_error *err)
{
    const size_t length = rows_per_sample(splitters);
    const size_t begin = keys->first_row;
    const size_t end = begin + keys->n;
    for (size_t interval = begin / length; interval * length < end; interval++) {
        const size_t row = interval * length + hslab_random(0, interval) % length;
        if (row < begin || row >= end)
            continue;
        if (add_sample(splitters, keys, row - begin, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set order[i] to the sample, of n, that belongs at place i. */
static enum hslab_status sort_samples(const struct hslab_splitters *splitters,
                                      const uint64_t *samples, size_t n, uint32_t *order,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t words = splitters->word_count;
    struct hslab_radix *radix;
    uint64_t *columns;
    if (hslab_radix_create(&local, &radix, n, err) || HSLAB_BULK(&local, columns, n * words, err))
        return HSLAB_FAILED;

    /* The samples are in order of row, so a stable sort can leave out the word that breaks ties. */
    const size_t sample_bytes = sample_words(splitters) * sizeof *samples;
    for (size_t word = 0; word < words; word++)
        hslab_copy_strided(columns + word * n, sizeof *samples, samples + word, sample_bytes, n,
                           sizeof *samples);
    hslab_radix_order(radix, order, columns, words, n);
    return HSLAB_OK;
}

/* The first words of the first and the last splitter. */
static struct hslab_range leading_range(const struct hslab_splitters *splitters)
{
    const size_t last = hslab_max(splitters->count, 1) - 1;
    return (struct hslab_range){.begin = splitters->leading[0], .end = splitters->leading[last]};
}

static enum hslab_status make_cells(struct hslab_splitters *splitters, struct hslab_error *err)
{
    const struct hslab_range words = leading_range(splitters);
    const size_t cells = CELLS_PER_SPLITTER * splitters->padded;
    while ((words.end - words.begin) >> splitters->cell_shift >= cells)
        splitters->cell_shift++;
    if (HSLAB_NEW(splitters->pool, splitters->cell_starts, cells + 1, err))
        return HSLAB_FAILED;

    uint32_t *starts = splitters->cell_starts;
    for (size_t i = 0; i < splitters->count; i++)
        starts[((splitters->leading[i] - words.begin) >> splitters->cell_shift) + 1]++;
    splitters->window = 1;
    for (size_t cell = 0; cell < cells; cell++) {
        while (splitters->window <= starts[cell + 1])
            splitters->window *= 2;
        starts[cell + 1] += starts[cell];
    }
    return HSLAB_OK;
}

/* Take the splitters at equal steps through the sorted samples of all the ranks. */
static enum hslab_status pick_splitters(struct hslab_splitters *splitters,
                                        struct hslab_span all_samples, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const uint64_t *samples = all_samples.data;
    const size_t words = sample_words(splitters);
    const size_t n = all_samples.bytes / (words * sizeof *samples);
    uint32_t *order;
    if (HSLAB_BULK(&local, order, n, err) || sort_samples(splitters, samples, n, order, err))
        return HSLAB_FAILED;

    splitters->count = n > 0 ? splitters->buckets - 1 : 0;
    splitters->padded = 1;
    while (splitters->padded <= splitters->count)
        splitters->padded *= 2;
    if (HSLAB_BULK(splitters->pool, splitters->leading, 2 * splitters->padded, err) ||
        HSLAB_BULK(splitters->pool, splitters->whole, splitters->count * words, err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < splitters->count; i++) {
        const size_t place = (i + 1) * n / splitters->buckets;
        const uint64_t *sample = samples + order[place] * words;
        memcpy(splitters->whole + i * words, sample, words * sizeof *sample);
        splitters->leading[i] = sample[0];
    }
    for (size_t i = splitters->count; i < 2 * splitters->padded; i++)
        splitters->leading[i] = UINT64_MAX;
    return make_cells(splitters, err);
}

enum hslab_status hslab_splitters_choose(struct hslab_splitters *splitters,
                                         const struct hslab_world *world, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_span mine = {
        .data = splitters->samples,
        .bytes = splitters->sample_count * sample_words(splitters) * sizeof(uint64_t),
    };
    struct hslab_span all;
    if (hslab_all_gather(&local, world, mine, &all, err))
        return HSLAB_FAILED;
    const enum hslab_status status = pick_splitters(splitters, all, err);
    return hslab_agree(world, status, err);
}

/* The bucket of a row, by a binary search on whole keys among the splitters from index low on. */
static size_t search_whole_keys(const struct hslab_splitters *splitters,
                                const struct hslab_keys *keys, size_t row, size_t low)
{
    size_t high = splitters->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        const uint64_t *splitter = splitters->whole + middle * (keys->word_count + 1);
        size_t word = 0;
        while (word < keys->word_count && key_word(keys, row, word) == splitter[word])
            word++;
        if (key_word(keys, row, word) >= splitter[word])
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct classifying {
    const struct hslab_splitters *splitters;
    const struct hslab_keys *keys;
    uint32_t *buckets;
};

/*
 * A task. A row's bucket is the number of splitters that are not above its key. The first word
 * nearly always decides that. The binary searches on first words use a mask in place of a branch,
 * and run several at a time so that their loads overlap.
 */
static enum hslab_status classify_rows(void *context, size_t task, size_t thread,
                                       struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct classifying *classifying = context;
    const struct hslab_splitters *splitters = classifying->splitters;
    const struct hslab_keys *keys = classifying->keys;
    uint32_t *buckets = classifying->buckets;
    const uint64_t *leading = splitters->leading;
    const struct hslab_range words = leading_range(splitters);
    const size_t end = hslab_min((task + 1) * TASK_ROWS, keys->n);
    for (size_t first = task * TASK_ROWS; first < end; first += SEARCHES_AT_ONCE) {
        const size_t n = hslab_min(end - first, SEARCHES_AT_ONCE);
        uint64_t key[SEARCHES_AT_ONCE] = {0};
        size_t below[SEARCHES_AT_ONCE]; /* how many splitters have a lower first word */
        memcpy(key, keys->words[0] + first, n * sizeof *key);
        for (size_t i = 0; i < SEARCHES_AT_ONCE; i++) {
            const uint64_t inside = hslab_min(hslab_max(key[i], words.begin), words.end);
            below[i] = splitters->cell_starts[(inside - words.begin) >> splitters->cell_shift];
        }
        for (size_t step = splitters->window / 2; step > 0; step /= 2) {
#pragma GCC unroll 16
            for (size_t i = 0; i < SEARCHES_AT_ONCE; i++) {
                const size_t if_lower = -(size_t)(leading[below[i] + step - 1] < key[i]);
                below[i] += step & if_lower;
            }
        }

        for (size_t i = 0; i < n; i++) {
            size_t bucket = below[i];
            if (leading[bucket] == key[i])
                bucket = search_whole_keys(splitters, keys, first + i, bucket);
            buckets[first + i] = (uint32_t)bucket;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_splitters_classify(const struct hslab_splitters *splitters,
                                           const struct hslab_keys *keys, uint32_t *buckets,
                                           size_t threads, struct hslab_error *err)
{
    struct classifying classifying = {.splitters = splitters, .keys = keys};
    classifying.buckets = buckets;
    return hslab_parallel_for(threads, hslab_ceil_div(keys->n, TASK_ROWS), classify_rows,
                              &classifying, err);
}
