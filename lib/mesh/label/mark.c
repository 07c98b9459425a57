/* The calling thread reads a round of blocks, and then all the threads mark them. */
#include "mesh/label/mark.h"

#include "kernel/kernel.h"
#include "kernel/move.h"
#include "mesh/ghost/fill.h"
#include "par/blocks.h"
#include "par/threads.h"

#define BLOCKS_PER_THREAD 8 /* in a round, so that the threads finish at about the same time */

/* A block that has been read. */
struct waiting_block {
    struct hslab_patch values;
    struct hslab_patch mask; /* with no data in a whole array */
    struct hslab_buffer values_room, mask_room;
};

/* What belongs to one thread. */
struct worker {
    struct hslab_pool *pool; /* which lasts as long as the graph */
    struct hslab_buffer gathered_row, widened_row;
};

struct marker {
    struct hslab_pool *pool;
    const struct hslab_marking *marking;
    struct hslab_blob_graph *graph;
    struct hslab_ghost_filler filler;
    struct worker *workers;

    size_t first;      /* the local block that starts the round */
    size_t round_size; /* the most blocks in a round */
    struct waiting_block *waiting;
};

/* Give the values over a box of a whole array, where the box need not be one of its blocks. */
static enum hslab_status read_array_box(struct marker *marker, const struct hslab_box *box,
                                        struct waiting_block *read, struct hslab_error *err)
{
    struct hslab_mesh *source = marker->marking->source;
    const size_t field = marker->marking->field;
    if (hslab_mesh_read(source, field, hslab_mesh_block_at(source, box->low), &read->values, err))
        return HSLAB_FAILED;
    if (read->values.mapped)
        return HSLAB_OK; /* the patch covers the whole array */

    return hslab_patch_reserve(marker->pool, &read->values, &read->values_room, box, source->axes,
                               source->fields[field].type.size, err) ||
           hslab_fill_patch(&marker->filler, field, 0, &read->values, err);
}

/* Read a field of a block of the source, so that it lasts until the end of the round. */
static enum hslab_status read_lasting(const struct marker *marker, size_t field, size_t block,
                                      struct hslab_patch *patch, struct hslab_buffer *room,
                                      struct hslab_error *err)
{
    struct hslab_mesh *source = marker->marking->source;
    if (hslab_mesh_read(source, field, block, patch, err))
        return HSLAB_FAILED;
    if (patch->mapped || marker->round_size == 1)
        return HSLAB_OK;

    const struct hslab_patch cached = *patch;
    const struct hslab_box box = hslab_mesh_block_box(source, block);
    if (hslab_patch_reserve(marker->pool, patch, room, &box, source->axes, cached.size, err))
        return HSLAB_FAILED;
    hslab_patch_copy(patch, &cached, &box, source->axes);
    return HSLAB_OK;
}

/* Read a block of the result from the source. */
static enum hslab_status read_block(struct marker *marker, size_t block, struct waiting_block *read,
                                    struct hslab_error *err)
{
    const struct hslab_mesh_copy *copy = marker->graph->copy;
    if (copy->mesh->saves_as_array) {
        const struct hslab_box box = hslab_mesh_block_box(copy->mesh, block);
        return read_array_box(marker, &box, read, err);
    }
    const struct hslab_marking *marking = marker->marking;
    const size_t from = copy->source_blocks[block];
    return read_lasting(marker, marking->field, from, &read->values, &read->values_room, err) ||
           read_lasting(marker, marking->mask_field, from, &read->mask, &read->mask_room, err);
}

/* Clear the bits of a row whose bytes in mask are 0. It has no branch, for speed. */
static void clear_unselected(uint64_t *bits, const char *mask, size_t stride, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const uint64_t unselected = mask[i * stride] == 0;
        bits[i / HSLAB_WORD_BITS] &= ~(unselected << (i % HSLAB_WORD_BITS));
    }
}

/* The values of a row of cells along the bits' fastest axis, with NaN for the missing ones. */
static const double *row_as_doubles(const struct hslab_marking *marking,
                                    const struct worker *worker, const struct hslab_patch *values,
                                    const int64_t *first, size_t length)
{
    const struct hslab_field *field = &marking->source->fields[marking->field];
    const size_t size = field->type.size;
    const size_t stride = (size_t)values->stride[marking->axes[2]];
    const void *row = hslab_patch_at(values, first);
    if (stride != size) {
        hslab_copy_strided(worker->gathered_row.data, size, row, stride, length, size);
        row = worker->gathered_row.data;
    }
    if (hslab_same_type(field->type, HSLAB_F64))
        return row;

    double *widened = worker->widened_row.data;
    hslab_load_doubles(widened, &field->meaning, field->type, row, length);
    return widened;
}

/* Set the bits of a block's cells that are selected and above the threshold. */
static enum hslab_status mark_cells(const struct hslab_marking *marking, struct worker *worker,
                                    const struct waiting_block *read, struct hslab_blobs *blobs,
                                    struct hslab_error *err)
{
    const struct hslab_box *box = &blobs->box;
    const size_t fast = blobs->axes[2];
    const size_t length = hslab_box_extent(box, fast);
    if (hslab_reserve(worker->pool, &worker->gathered_row, length * sizeof(double), err) ||
        hslab_reserve(worker->pool, &worker->widened_row, length * sizeof(double), err))
        return HSLAB_FAILED;

    const struct hslab_patch *mask = &read->mask;
    uint64_t *bits = blobs->bits;
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        const double *row = row_as_doubles(marking, worker, &read->values, cell, length);
        hslab_kernels->exceed(bits, row, marking->threshold, length);
        if (mask->data)
            clear_unselected(bits, hslab_patch_at(mask, cell), (size_t)mask->stride[fast], length);
        bits += blobs->row_words;
    } while (hslab_next_row(cell, box, blobs->axes));
    return HSLAB_OK;
}

/* A task: find the blobs of one block of the round. */
static enum hslab_status find_blobs(void *context, size_t i, size_t thread, struct hslab_error *err)
{
    const struct marker *marker = context;
    const struct hslab_blob_graph *graph = marker->graph;
    struct worker *worker = &marker->workers[thread];
    const size_t local = marker->first + i;
    const struct hslab_box box =
        hslab_mesh_block_box(graph->copy->mesh, graph->owners.local.begin + local);
    struct hslab_blobs *blobs = &graph->blobs[local];
    return hslab_blobs_start(worker->pool, blobs, &box, marker->marking->axes, err) ||
           mark_cells(marker->marking, worker, &marker->waiting[i], blobs, err) ||
           hslab_blobs_find(worker->pool, blobs, err);
}

static size_t choose_round_size(const struct hslab_blob_graph *graph, size_t memory)
{
    if (graph->threads == 1)
        return 1;
    size_t most_cells = 1;
    for (size_t block = graph->owners.local.begin; block < graph->owners.local.end; block++) {
        const struct hslab_box box = hslab_mesh_block_box(graph->copy->mesh, block);
        most_cells = hslab_max(most_cells, hslab_box_volume(&box));
    }
    const size_t fitting = memory / most_cells / (sizeof(double) + 1); /* 1 for the mask */
    return hslab_max(hslab_min(fitting, BLOCKS_PER_THREAD * graph->threads), 1);
}

static enum hslab_status start_marker(struct marker *marker, struct hslab_error *err)
{
    struct hslab_blob_graph *graph = marker->graph;
    const size_t held = hslab_blocks_held(&graph->owners);
    if (HSLAB_NEW(graph->pool, graph->blobs, held, err) ||
        HSLAB_NEW(graph->pool, graph->starts, held + 1, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(marker->pool, marker->waiting, marker->round_size, err) ||
        HSLAB_NEW(marker->pool, marker->workers, graph->threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < graph->threads; thread++) {
        marker->workers[thread].pool = hslab_subpool(graph->pool, err);
        if (!marker->workers[thread].pool)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mark_blobs(struct hslab_blob_graph *graph,
                                   const struct hslab_marking *marking, size_t memory,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct marker marker = {
        .pool = &local,
        .marking = marking,
        .graph = graph,
        .filler = {.pool = &local, .mesh = marking->source},
        .round_size = choose_round_size(graph, memory),
    };
    if (start_marker(&marker, err))
        return HSLAB_FAILED;

    const size_t held = hslab_blocks_held(&graph->owners);
    while (marker.first < held) {
        const size_t count = hslab_min(held - marker.first, marker.round_size);
        for (size_t i = 0; i < count; i++) {
            const size_t block = graph->owners.local.begin + marker.first + i;
            if (read_block(&marker, block, &marker.waiting[i], err))
                return HSLAB_FAILED;
        }
        if (hslab_parallel_for(graph->threads, count, find_blobs, &marker, err))
            return HSLAB_FAILED;
        marker.first += count;
        hslab_report_progress(graph->owners.world, "labelling", marker.first, held);
    }

    for (size_t i = 0; i < held; i++)
        graph->starts[i + 1] = graph->starts[i] + graph->blobs[i].count;
    return HSLAB_OK;
}
