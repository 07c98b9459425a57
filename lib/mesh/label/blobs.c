#include "mesh/label/blobs.h"

#include <string.h>

#include "base/inline.h"
#include "par/forest.h"

/* The loops here visit the set bits of a word, from the lowest up, with these two. */
static inline int lowest_bit(uint64_t bits)
{
    return __builtin_ctzl(bits);
}

static inline uint64_t without_lowest_bit(uint64_t bits)
{
    return bits & (bits - 1);
}

static size_t row_count(const struct hslab_blobs *blobs)
{
    const struct hslab_box *box = &blobs->box;
    return hslab_box_extent(box, blobs->axes[0]) * hslab_box_extent(box, blobs->axes[1]);
}

static size_t word_count(const struct hslab_blobs *blobs)
{
    return row_count(blobs) * blobs->row_words;
}

enum hslab_status hslab_blobs_start(struct hslab_pool *pool, struct hslab_blobs *blobs,
                                    const struct hslab_box *box, const size_t *axes,
                                    struct hslab_error *err)
{
    *blobs = (struct hslab_blobs){
        .box = *box,
        .axes = axes,
        .row_words = hslab_ceil_div(hslab_box_extent(box, axes[2]), HSLAB_WORD_BITS),
    };
    if (hslab_box_volume(box) >= UINT32_MAX)
        return hslab_fail(err, "a block of %zu cells is too large to label", hslab_box_volume(box));
    return HSLAB_NEW(pool, blobs->bits, word_count(blobs), err) ||
           HSLAB_NEW(pool, blobs->first_run, word_count(blobs) + 1, err);
}

/* Join the runs that touch in two words, which lie side by side in neighbouring rows. */
static void join_across_rows(const struct hslab_blobs *blobs, uint32_t *parents, size_t word,
                             size_t other)
{
    uint64_t contacts = hslab_run_starts(blobs->bits[word] & blobs->bits[other]);
    while (contacts != 0) {
        const int bit = lowest_bit(contacts);
        hslab_unite(parents, hslab_run_at(blobs, word, bit), hslab_run_at(blobs, other, bit));
        contacts = without_lowest_bit(contacts);
    }
}

/* Join a word's first run to the last run of the word before it in its row, if they touch. */
static void join_along_row(const struct hslab_blobs *blobs, uint32_t *parents, size_t word)
{
    const uint64_t last_bit_before = blobs->bits[word - 1] >> (HSLAB_WORD_BITS - 1);
    if ((blobs->bits[word] & last_bit_before) != 0)
        hslab_unite(parents, blobs->first_run[word] - 1, blobs->first_run[word]);
}

/* Unite all the runs that touch, in a union-find forest with a node for each run. */
static void join_runs(const struct hslab_blobs *blobs, uint32_t *parents)
{
    const size_t row_words = blobs->row_words;
    const size_t plane_words = hslab_box_extent(&blobs->box, blobs->axes[1]) * row_words;
    const size_t all_words = word_count(blobs);

    /* plane and row are the numbers of their first words. */
    for (size_t plane = 0; plane < all_words; plane += plane_words) {
        for (size_t row = plane; row < plane + plane_words; row += row_words) {
            for (size_t word = row; word < row + row_words; word++) {
                if (word > row)
                    join_along_row(blobs, parents, word);
                if (row > plane)
                    join_across_rows(blobs, parents, word, word - row_words);
                if (plane > 0)
                    join_across_rows(blobs, parents, word, word - plane_words);
            }
        }
    }
}

/*
 * Replace each run's parent by the number of its blob, and return how many blobs there are. A
 * parent comes before its children, so it has been replaced by the time that they look at it.
 */
static uint32_t number_blobs(uint32_t *parents, uint32_t run_count)
{
    uint32_t count = 0;
    for (uint32_t run = 0; run < run_count; run++) {
        const uint32_t parent = parents[run];
        if (parent == run)
            parents[run] = count++;
        else
            parents[run] = parents[parent];
    }
    return count;
}

/* A blob's first cell is the least place at which any of its runs starts. */
void hslab_blobs_first_cells(const struct hslab_blobs *blobs, uint64_t *firsts)
{
    const struct hslab_box *box = &blobs->box;
    const size_t c_strides[] = {hslab_box_extent(box, 1) * hslab_box_extent(box, 2),
                                hslab_box_extent(box, 2), 1};
    const size_t plane_stride = c_strides[blobs->axes[0]];
    const size_t row_stride = c_strides[blobs->axes[1]];
    const size_t cell_stride = c_strides[blobs->axes[2]];
    const size_t plane_rows = hslab_box_extent(box, blobs->axes[1]);
    const size_t rows = row_count(blobs);
    HSLAB_ASSUME(plane_rows > 0);
    memset(firsts, 0xff, blobs->count * sizeof *firsts); /* UINT64_MAX in each */

    size_t run = 0;
    for (size_t row = 0; row < rows; row++) {
        const size_t row_place = row / plane_rows * plane_stride + row % plane_rows * row_stride;
        for (size_t w = 0; w < blobs->row_words; w++) {
            uint64_t starts = hslab_run_starts(blobs->bits[row * blobs->row_words + w]);
            while (starts != 0) {
                const size_t along_row = HSLAB_WORD_BITS * w + (size_t)lowest_bit(starts);
                const uint32_t blob = blobs->blob_of_run[run++];
                firsts[blob] = hslab_min(firsts[blob], row_place + along_row * cell_stride);
                starts = without_lowest_bit(starts);
            }
        }
    }
}

enum hslab_status hslab_blobs_find(struct hslab_pool *pool, struct hslab_blobs *blobs,
                                   struct hslab_error *err)
{
    const size_t words = word_count(blobs);
    uint32_t run_count = 0;
    for (size_t word = 0; word < words; word++) {
        run_count += (uint32_t)__builtin_popcountl(hslab_run_starts(blobs->bits[word]));
        blobs->first_run[word + 1] = run_count;
    }

    uint32_t *parents;
    if (HSLAB_BULK(pool, parents, run_count, err))
        return HSLAB_FAILED;
    for (uint32_t run = 0; run < run_count; run++)
        parents[run] = run;
    join_runs(blobs, parents);
    blobs->count = number_blobs(parents, run_count);
    blobs->blob_of_run = parents;
    return HSLAB_OK;
}

/*
 * Write the labels of the marked cells of one word, whose first cell is at out. run_blobs has the
 * blobs of the word's runs. Returns how many runs it has.
 */
INLINE size_t label_word(uint64_t bits, const uint32_t *run_blobs, const uint64_t *labels,
                         char *out, size_t size)
{
    const uint64_t starts = hslab_run_starts(bits);
    uint64_t run_labels[HSLAB_WORD_BITS / 2];
    size_t runs = 0;
    for (uint64_t rest = starts; rest != 0; rest = without_lowest_bit(rest)) {
        run_labels[runs] = labels[run_blobs[runs]];
        runs++;
    }

    size_t started = 0;
    for (uint64_t rest = bits; rest != 0; rest = without_lowest_bit(rest)) {
        const size_t bit = (size_t)lowest_bit(rest);
        started += (starts >> bit) & 1; /* no branch, since runs are often short and random */
        memcpy(out + bit * size, &run_labels[started - 1], size); /* the low bytes come first */
    }
    return runs;
}

INLINE void write_labels(const struct hslab_blobs *blobs, const uint64_t *labels, char *out,
                         size_t size)
{
    const size_t length = hslab_box_extent(&blobs->box, blobs->axes[2]);
    const size_t rows = row_count(blobs);
    const uint32_t *run_blobs = blobs->blob_of_run;
    memset(out, 0xff, rows * length * size); /* -1 in each cell */

    for (size_t row = 0; row < rows; row++) {
        for (size_t w = 0; w < blobs->row_words; w++) {
            const uint64_t bits = blobs->bits[row * blobs->row_words + w];
            char *first_cell = out + (row * length + HSLAB_WORD_BITS * w) * size;
            run_blobs += label_word(bits, run_blobs, labels, first_cell, size);
        }
    }
}

void hslab_blobs_write_labels(const struct hslab_blobs *blobs, const uint64_t *labels, void *out,
                              size_t size)
{
    /* With a constant size, the compiler turns each memcpy() into a single store. */
    if (size == sizeof(int32_t))
        write_labels(blobs, labels, out, sizeof(int32_t));
    else
        write_labels(blobs, labels, out, sizeof(int64_t));
}
