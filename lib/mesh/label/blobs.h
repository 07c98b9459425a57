/*
 * The blobs of one box: its sets of marked cells that are connected through their faces.
 *
 * The marks are bits. Each row of cells along the fastest axis is packed into 64-bit words, from
 * the lowest bit up, and padded with zeros. A run is a stretch of set bits within one word. Runs
 * are numbered in the order of memory, and it is runs, not cells, that are joined into blobs.
 */
#pragma once

#include "mesh/box.h"

#define HSLAB_WORD_BITS 64
#define HSLAB_NO_BLOB UINT32_MAX

struct hslab_blobs {
    struct hslab_box box;
    const size_t *axes; /* from the slowest to the fastest */
    size_t row_words;   /* how many words a row has */
    uint64_t *bits;     /* the marks, row after row */

    /* From hslab_blobs_find(). */
    size_t count;
    uint32_t *first_run; /* by word: how many runs come before it; and then the total */
    uint32_t *blob_of_run;
};

/* Start with no cell marked. The caller then sets blobs->bits, and calls hslab_blobs_find(). */
HSLAB_NODISCARD enum hslab_status hslab_blobs_start(struct hslab_pool *pool,
                                                    struct hslab_blobs *blobs,
                                                    const struct hslab_box *box, const size_t *axes,
                                                    struct hslab_error *err);

/* Find the blobs, and number them from 0. */
HSLAB_NODISCARD enum hslab_status hslab_blobs_find(struct hslab_pool *pool,
                                                   struct hslab_blobs *blobs,
                                                   struct hslab_error *err);

/* Set firsts[blob] to each blob's first cell, as a place in the C order of the box. */
void hslab_blobs_first_cells(const struct hslab_blobs *blobs, uint64_t *firsts);

/* The bits of a word at which its runs start. */
static inline uint64_t hslab_run_starts(uint64_t bits)
{
    return bits & ~(bits << 1);
}

/* The number of the run that has a set bit of a word. */
static inline uint32_t hslab_run_at(const struct hslab_blobs *blobs, size_t word, int bit)
{
    const uint64_t starts_so_far = hslab_run_starts(blobs->bits[word])
                                   << (HSLAB_WORD_BITS - 1 - bit);
    return blobs->first_run[word] + (uint32_t)__builtin_popcountl(starts_so_far) - 1;
}

/* The blob that has a cell of the box, or HSLAB_NO_BLOB if the cell is not marked. */
static inline uint32_t hslab_blob_at(const struct hslab_blobs *blobs, const int64_t *cell)
{
    const size_t *axes = blobs->axes;
    const struct hslab_box *box = &blobs->box;
    const size_t plane = (size_t)(cell[axes[0]] - box->low[axes[0]]);
    const size_t row_in_plane = (size_t)(cell[axes[1]] - box->low[axes[1]]);
    const size_t along_row = (size_t)(cell[axes[2]] - box->low[axes[2]]);

    const size_t row = plane * hslab_box_extent(box, axes[1]) + row_in_plane;
    const size_t word = row * blobs->row_words + along_row / HSLAB_WORD_BITS;
    const int bit = (int)(along_row % HSLAB_WORD_BITS);
    if (((blobs->bits[word] >> bit) & 1) == 0)
        return HSLAB_NO_BLOB;
    return blobs->blob_of_run[hslab_run_at(blobs, word, bit)];
}

/*
 * Fill out with an integer of size 4 or 8 for each cell of the box, in the order of blobs->axes:
 * the entry of labels for the cell's blob, or -1 if the cell is not marked.
 */
void hslab_blobs_write_labels(const struct hslab_blobs *blobs, const uint64_t *labels, void *out,
                              size_t size);
