/* The connected sets of marked cells in one box. Cells are bits, and are joined run by run. */
#pragma once

#include "mesh/mesh.h"

struct hslab_blobs {
    struct hslab_box box;
    const size_t *axes;
    size_t words;   /* in a row */
    uint64_t *bits; /* set them between hslab_blobs_start() and hslab_blobs_find() */

    size_t count;
    uint32_t *first_run; /* by word, in which every run ends */
    uint32_t *of_run;
};

HSLAB_NODISCARD enum hslab_status hslab_blobs_start(struct hslab_pool *pool,
                                                    struct hslab_blobs *blobs,
                                                    const struct hslab_box *box, const size_t *axes,
                                                    struct hslab_error *err);

/*
 * Number the blobs. *firsts, which is in scratch, gives each one's first cell in C order of the
 * box.
 */
HSLAB_NODISCARD enum hslab_status hslab_blobs_find(struct hslab_pool *pool,
                                                   struct hslab_blobs *blobs,
                                                   struct hslab_pool *scratch, size_t **firsts,
                                                   struct hslab_error *err);

#define HSLAB_NO_BLOB UINT32_MAX

static inline uint64_t hslab_run_starts(uint64_t bits)
{
    return bits & ~(bits << 1);
}

/* The run with a bit that is set. */
static inline uint32_t hslab_run_at(const struct hslab_blobs *blobs, size_t word, int bit)
{
    return blobs->first_run[word] +
           (uint32_t)__builtin_popcountl(hslab_run_starts(blobs->bits[word]) << (63 - bit)) - 1;
}

static inline uint32_t hslab_blob_at(const struct hslab_blobs *blobs, const int64_t *cell)
{
    const size_t *axes = blobs->axes;
    const struct hslab_box *box = &blobs->box;
    const size_t row =
        (size_t)(cell[axes[0]] - box->low[axes[0]]) * hslab_box_extent(box, axes[1]) +
        (size_t)(cell[axes[1]] - box->low[axes[1]]);
    const size_t along = (size_t)(cell[axes[2]] - box->low[axes[2]]),
                 word = row * blobs->words + along / 64;
    return blobs->bits[word] >> along % 64 & 1
               ? blobs->of_run[hslab_run_at(blobs, word, (int)(along % 64))]
               : HSLAB_NO_BLOB;
}

/* Give each cell, in order, its blob's label or -1, as integers of size 4 or 8. */
void hslab_blobs_paint(const struct hslab_blobs *blobs, const uint64_t *labels, void *out,
                       size_t size);
