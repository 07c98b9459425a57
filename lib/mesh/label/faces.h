/*
 * Finding the blobs that touch across the faces of blocks. Every blob of every block is a node of a
 * graph, and each contact is an edge. A block sends the nodes on each of its faces to the blocks
 * beyond that face, which compare them with their own.
 */
#pragma once

#include "mesh/copy/copy.h"
#include "mesh/label/blobs.h"

struct hslab_blob_graph {
    struct hslab_pool *pool;
    struct hslab_mesh_copy *copy; /* whose blocks are labelled */
    struct hslab_blocks owners;   /* of those blocks */
    size_t threads;               /* that work on them */

    /* This rank's part of the graph. */
    struct hslab_blobs *blobs; /* by local block */
    size_t *starts;            /* by local block: where its blobs start in nodes; then the total */
    uint64_t *nodes;           /* by blob: its number among the blobs of all ranks */
    uint64_t (*edges)[2];      /* pairs of nodes */
    size_t edge_count;
};

/* The cells and the level of a block of the copy. */
struct hslab_block hslab_graph_block(const struct hslab_blob_graph *graph, size_t block);

/* Fill in the edges of a graph that has its blobs and nodes. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_find_contacts(struct hslab_blob_graph *graph,
                                                      struct hslab_error *err);
