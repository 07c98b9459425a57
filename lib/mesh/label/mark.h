/* Marking the cells of a mesh that are above a threshold, and finding each block's blobs. */
#pragma once

#include "mesh/label/faces.h"

struct hslab_marking {
    struct hslab_mesh *source;
    size_t field;      /* of the source, that is compared with the threshold */
    size_t mask_field; /* of the source: 1 in its selected leaf cells */
    double threshold;
    size_t axes[3]; /* of the blobs' bits, from the slowest to the fastest */
};

/*
 * Fill in a graph's blobs and starts. marking must last as long as they do. The blocks that wait
 * for a thread take about so many bytes of memory at most.
 */
HSLAB_NODISCARD enum hslab_status hslab_mark_blobs(struct hslab_blob_graph *graph,
                                                   const struct hslab_marking *marking,
                                                   size_t memory, struct hslab_error *err);
