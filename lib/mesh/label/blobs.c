#include "mesh/label/blobs.h"

#include "par/forest.h"

static size_t row_count(const struct hslab_blobs *b)
{
    return hslab_box_extent(&b->box, b->axes[0]) * hslab_box_extent(&b->box, b->axes[1]);
}

enum hslab_status hslab_blobs_start(struct hslab_pool *pool, struct hslab_blobs *blobs,
                                    const struct hslab_box *box, const size_t *axes,
                                    struct hslab_error *err)
{
    *blobs = (struct hslab_blobs){*box, axes, hslab_ceil_div(hslab_box_extent(box, axes[2]), 64)};
    if (hslab_box_volume(box) >= UINT32_MAX)
        return hslab_fail(err, "a block of %zu cells is too large to label", hslab_box_volume(box));
    return HSLAB_NEW(pool, blobs->bits, row_count(blobs) * blobs->words, err) ||
           HSLAB_NEW(pool, blobs->first_run, row_count(blobs) * blobs->words + 1, err);
}

static void join_words(const struct hslab_blobs *b, size_t word, size_t other)
{
    for (uint64_t both = hslab_run_starts(b->bits[word] & b->bits[other]); both; both &= both - 1)
        hslab_unite(b->of_run, hslab_run_at(b, word, __builtin_ctzl(both)),
                    hslab_run_at(b, other, __builtin_ctzl(both)));
}

static void join_runs(const struct hslab_blobs *b)
{
    const size_t plane = hslab_box_extent(&b->box, b->axes[1]) * b->words,
                 all = row_count(b) * b->words;
    for (size_t start = 0; start < all; start += plane)
        for (size_t row = start; row < start + plane; row += b->words)
            for (size_t word = row; word < row + b->words; word++) {
                if (word > row && b->bits[word] & b->bits[word - 1] >> 63)
                    hslab_unite(b->of_run, b->first_run[word] - 1, b->first_run[word]);
                if (row > start)
                    join_words(b, word, word - b->words);
                if (start)
                    join_words(b, word, word - plane);
            }
}

static void find_firsts(const struct hslab_blobs *b, size_t *firsts)
{
    const size_t strides[] = {hslab_box_extent(&b->box, 1) * hslab_box_extent(&b->box, 2),
                              hslab_box_extent(&b->box, 2), 1};
    const size_t height = hslab_box_extent(&b->box, b->axes[1]);
    const uint32_t *blob = b->of_run;
    HSLAB_ASSUME(height);
    memset(firsts, 0xff, b->count * sizeof *firsts);
    for (size_t row = 0; row < row_count(b); row++) {
        const size_t base = row / height * strides[b->axes[0]] + row % height * strides[b->axes[1]];
        for (size_t w = 0; w < b->words; w++)
            for (uint64_t starts = hslab_run_starts(b->bits[row * b->words + w]); starts;
                 starts &= starts - 1, blob++)
                firsts[*blob] =
                    hslab_min(firsts[*blob], base + (64 * w + (size_t)__builtin_ctzl(starts)) *
                                                        strides[b->axes[2]]);
    }
}

enum hslab_status hslab_blobs_find(struct hslab_pool *pool, struct hslab_blobs *blobs,
                                   struct hslab_pool *scratch, size_t **firsts,
                                   struct hslab_error *err)
{
    const size_t all = row_count(blobs) * blobs->words;
    for (size_t word = 0; word < all; word++)
        blobs->first_run[word + 1] =
            blobs->first_run[word] +
            (uint32_t)__builtin_popcountl(hslab_run_starts(blobs->bits[word]));
    const uint32_t runs = blobs->first_run[all];
    if (HSLAB_BULK(pool, blobs->of_run, runs, err))
        return HSLAB_FAILED;
    uint32_t *parents = blobs->of_run, count = 0;
    for (uint32_t run = 0; run < runs; run++)
        parents[run] = run;
    join_runs(blobs);
    /* A parent comes before its children, and so has its number by then. */
    for (uint32_t run = 0; run < runs; run++)
        parents[run] = parents[run] == run ? count++ : parents[parents[run]];
    blobs->count = count;
    if (HSLAB_BULK(scratch, *firsts, count, err))
        return HSLAB_FAILED;
    find_firsts(blobs, *firsts);
    return HSLAB_OK;
}

static inline void paint(const struct hslab_blobs *b, const uint64_t *labels, char *out,
                         size_t size)
{
    const size_t length = hslab_box_extent(&b->box, b->axes[2]), rows = row_count(b);
    const uint32_t *blob = b->of_run;
    memset(out, 0xff, rows * length * size);
    for (size_t row = 0; row < rows; row++)
        for (size_t w = 0; w < b->words; w++) {
            uint64_t bits = b->bits[row * b->words + w], values[32];
            const uint64_t starts = hslab_run_starts(bits);
            size_t n = 0;
            for (uint64_t rest = starts; rest; rest &= rest - 1)
                values[n++] = labels[*blob++];
            for (n = 0; bits; bits &= bits - 1) {
                const size_t bit = (size_t)__builtin_ctzl(bits);
                n += starts >> bit & 1;
                memcpy(out + (row * length + 64 * w + bit) * size, &values[n - 1], size);
            }
        }
}

void hslab_blobs_paint(const struct hslab_blobs *blobs, const uint64_t *labels, void *out,
                       size_t size)
{
    if (size == sizeof(int32_t))
        paint(blobs, labels, out, sizeof(int32_t));
    else
        paint(blobs, labels, out, sizeof(int64_t));
}
