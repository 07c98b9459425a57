#include "mesh/label/faces.h"

#include "par/blocks.h"
#include "par/threads.h"

#define NO_NODE UINT64_MAX
#define NO_BLOCK SIZE_MAX

/* A message: part of the layer of cells just beyond a side of the block that sends it. */
struct face {
    struct hslab_box box;
    size_t level;     /* the sender's, which box is on */
    uint64_t nodes[]; /* in C order: the node of the sender's cell that lies against each cell */
};

/* One side of one of this rank's blocks. */
struct side {
    size_t local; /* the block's place among this rank's */
    size_t level;
    size_t axis;
    int64_t inside;          /* the index along the axis of the block's cells at this side */
    struct hslab_box beyond; /* the layer of cells just outside, wrapped into the domain */
};

/* The messages that one thread is to send. */
struct outbox {
    struct hslab_pool *pool;
    struct hslab_messages messages;
};

/* The edges that one thread has found. */
struct edge_list {
    struct hslab_pool *pool;
    uint64_t (*edges)[2];
    size_t count;
};

/* The exchange of faces along one axis. */
struct exchange {
    const struct hslab_blob_graph *graph;
    size_t axis;
    struct outbox *outboxes; /* by thread */
    struct hslab_messages arrived;
    struct edge_list *found; /* by thread, for all the axes */
};

struct hslab_block hslab_graph_block(const struct hslab_blob_graph *graph, size_t block)
{
    const struct hslab_mesh *mesh = graph->copy->mesh;
    if (mesh->saves_as_array)
        return (struct hslab_block){.box = hslab_mesh_block_box(mesh, block), .level = 0};
    return mesh->blocks[block];
}

/* The mesh in which to search for neighbours. A copy that is not an array has no search trees. */
static const struct hslab_mesh *mesh_to_search(const struct hslab_mesh_copy *copy)
{
    return copy->mesh->saves_as_array ? copy->mesh : copy->source;
}

/* The copy's number for a block that such a search found, or NO_BLOCK if it is not selected. */
static size_t block_in_copy(const struct hslab_mesh_copy *copy, size_t found)
{
    if (copy->mesh->saves_as_array)
        return found;
    const size_t block = hslab_find_interval(copy->source_blocks, copy->mesh->block_count, found);
    return copy->source_blocks[block] == found ? block : NO_BLOCK;
}

static inline uint64_t node_at(const struct hslab_blob_graph *graph, size_t local,
                               const int64_t *cell)
{
    const uint32_t blob = hslab_blob_at(&graph->blobs[local], cell);
    if (blob == HSLAB_NO_BLOB)
        return NO_NODE;
    return graph->nodes[graph->starts[local] + blob];
}

/* Address to a block, on the side's level or a coarser one, the part of a side that it touches. */
static enum hslab_status send_face(const struct hslab_blob_graph *graph, struct outbox *outbox,
                                   const struct side *side, size_t destination,
                                   struct hslab_error *err)
{
    const struct hslab_block other = hslab_graph_block(graph, destination);
    struct hslab_box box = other.box;
    for (size_t level = other.level; level < side->level; level++)
        box = hslab_mesh_finer(graph->copy->mesh, level, &box);
    box = hslab_box_intersect(&box, &side->beyond);

    const size_t words = sizeof(struct face) / sizeof(uint64_t) + hslab_box_volume(&box);
    struct face *face = hslab_alloc(outbox->pool, words, sizeof(uint64_t), err);
    if (!face)
        return HSLAB_FAILED;
    face->box = box;
    face->level = side->level;

    /* Move the box onto the sender's own cells. */
    box.low[side->axis] = side->inside;
    box.high[side->axis] = side->inside + 1;
    uint64_t *next = face->nodes;
    int64_t cell[3];
    for (cell[0] = box.low[0]; cell[0] < box.high[0]; cell[0]++) {
        for (cell[1] = box.low[1]; cell[1] < box.high[1]; cell[1]++) {
            for (cell[2] = box.low[2]; cell[2] < box.high[2]; cell[2]++)
                *next++ = node_at(graph, side->local, cell);
        }
    }

    const struct hslab_message message = {
        .destination = destination,
        .array = {.data = face, .count = words, .type = HSLAB_U64},
    };
    return hslab_messages_add(outbox->pool, &outbox->messages, message, err);
}

/* Send a side to the selected blocks of a level that overlap box, which is on that level. */
static enum hslab_status send_to_level(const struct hslab_blob_graph *graph, struct outbox *outbox,
                                       const struct side *side, size_t level,
                                       const struct hslab_box *box, struct hslab_error *err)
{
    struct hslab_block_search search;
    size_t found;
    hslab_mesh_search(&search, mesh_to_search(graph->copy), level, box);
    while (hslab_mesh_next(&search, &found)) {
        const size_t block = block_in_copy(graph->copy, found);
        if (block != NO_BLOCK && send_face(graph, outbox, side, block, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/*
 * Send one side of a local block to its neighbours. Each contact need be found only once, so on one
 * level only upper sides are sent, and between levels the finer block sends. It can send to every
 * coarser block under the side, since cells that are covered by finer ones are never marked.
 */
static enum hslab_status send_side(const struct hslab_blob_graph *graph, struct outbox *outbox,
                                   size_t local, size_t axis, bool upper, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = graph->copy->mesh;
    const struct hslab_block own = hslab_graph_block(graph, graph->owners.local.begin + local);
    const int64_t cells = mesh->levels[own.level].cells[axis];
    const int64_t outside = upper ? own.box.high[axis] : own.box.low[axis] - 1;
    if (!mesh->periodic[axis] && (outside < 0 || outside == cells))
        return HSLAB_OK;

    struct side side = {
        .local = local,
        .level = own.level,
        .axis = axis,
        .inside = upper ? outside - 1 : outside + 1,
        .beyond = own.box,
    };
    side.beyond.low[axis] = (outside + cells) % cells;
    side.beyond.high[axis] = side.beyond.low[axis] + 1;
    if (upper && send_to_level(graph, outbox, &side, own.level, &side.beyond, err))
        return HSLAB_FAILED;

    struct hslab_box under = side.beyond;
    for (size_t level = own.level; level > 0; level--) {
        under = hslab_mesh_coarser(mesh, level, &under);
        if (send_to_level(graph, outbox, &side, level - 1, &under, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* A task: send both sides of a local block. */
static enum hslab_status send_sides(void *context, size_t local, size_t thread,
                                    struct hslab_error *err)
{
    const struct exchange *exchange = context;
    const struct hslab_blob_graph *graph = exchange->graph;
    struct outbox *outbox = &exchange->outboxes[thread];
    if (graph->blobs[local].count == 0)
        return HSLAB_OK;
    return send_side(graph, outbox, local, exchange->axis, false, err) ||
           send_side(graph, outbox, local, exchange->axis, true, err);
}

/* List the messages of all this rank's blocks. */
static enum hslab_status make_messages(struct hslab_pool *pool, struct hslab_messages *messages,
                                       struct exchange *exchange, struct hslab_error *err)
{
    const struct hslab_blob_graph *graph = exchange->graph;
    if (HSLAB_NEW(pool, exchange->outboxes, graph->threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < graph->threads; thread++) {
        exchange->outboxes[thread].pool = hslab_subpool(pool, err);
        if (!exchange->outboxes[thread].pool)
            return HSLAB_FAILED;
    }
    const size_t held = hslab_blocks_held(&graph->owners);
    if (hslab_parallel_for(graph->threads, held, send_sides, exchange, err))
        return HSLAB_FAILED;

    for (size_t thread = 0; thread < graph->threads; thread++) {
        const struct hslab_messages made = exchange->outboxes[thread].messages;
        for (size_t i = 0; i < made.count; i++) {
            if (hslab_messages_add(pool, messages, made.items[i], err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/* Add an edge, unless it repeats the last one, as those of neighbouring cells mostly do. */
static enum hslab_status add_edge(struct edge_list *list, uint64_t from, uint64_t to,
                                  struct hslab_error *err)
{
    if (list->count > 0) {
        const uint64_t *last = list->edges[list->count - 1];
        if (last[0] == from && last[1] == to)
            return HSLAB_OK;
    }
    if (HSLAB_GROW(list->pool, list->edges, list->count, err))
        return HSLAB_FAILED;
    list->edges[list->count][0] = from;
    list->edges[list->count][1] = to;
    list->count++;
    return HSLAB_OK;
}

/* The node of a local block under a cell of a level that is finer by a factor along each axis. */
static inline uint64_t node_under(const struct hslab_blob_graph *graph, size_t local,
                                  const int64_t *cell, const int64_t *scale)
{
    if (scale[0] == 1 && scale[1] == 1 && scale[2] == 1)
        return node_at(graph, local, cell); /* the usual case, without the divisions */
    const int64_t coarse[] = {cell[0] / scale[0], cell[1] / scale[1], cell[2] / scale[2]};
    return node_at(graph, local, coarse);
}

/* A task: add an edge wherever a face that has arrived has a node against one of a local block. */
static enum hslab_status receive_face(void *context, size_t i, size_t thread,
                                      struct hslab_error *err)
{
    const struct exchange *exchange = context;
    const struct hslab_blob_graph *graph = exchange->graph;
    const struct hslab_message *message = &exchange->arrived.items[i];
    struct edge_list list = exchange->found[thread]; /* a copy, as lists may share a cache line */
    const struct face *face = message->array.data;
    const struct hslab_box box = face->box;
    const size_t local = message->destination - graph->owners.local.begin;
    const size_t level = hslab_graph_block(graph, message->destination).level;
    int64_t scale[3];
    for (size_t axis = 0; axis < 3; axis++)
        scale[axis] = hslab_mesh_scale_along(graph->copy->mesh, level, face->level, axis);

    const uint64_t *next = face->nodes;
    int64_t cell[3];
    for (cell[0] = box.low[0]; cell[0] < box.high[0]; cell[0]++) {
        for (cell[1] = box.low[1]; cell[1] < box.high[1]; cell[1]++) {
            for (cell[2] = box.low[2]; cell[2] < box.high[2]; cell[2]++) {
                const uint64_t theirs = *next++;
                if (theirs == NO_NODE)
                    continue;
                const uint64_t ours = node_under(graph, local, cell, scale);
                if (ours != NO_NODE && add_edge(&list, theirs, ours, err))
                    return HSLAB_FAILED;
            }
        }
    }
    exchange->found[thread] = list;
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status exchange_along(struct exchange *exchange, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_blob_graph *graph = exchange->graph;
    const struct hslab_world *world = graph->owners.world;
    struct hslab_messages messages = {0};
    enum hslab_status status = make_messages(&local, &messages, exchange, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (hslab_exchange(&local, &graph->owners, messages, &exchange->arrived, err))
        return HSLAB_FAILED;
    status =
        hslab_parallel_for(graph->threads, exchange->arrived.count, receive_face, exchange, err);
    return hslab_agree(world, status, err);
}

static enum hslab_status start_lists(struct hslab_pool *pool, struct exchange *exchange,
                                     struct hslab_error *err)
{
    if (HSLAB_NEW(pool, exchange->found, exchange->graph->threads, err))
        return HSLAB_FAILED;
    for (size_t thread = 0; thread < exchange->graph->threads; thread++) {
        exchange->found[thread].pool = hslab_subpool(pool, err);
        if (!exchange->found[thread].pool)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Move the edges of all the threads into the graph. Their order does not affect its components. */
static enum hslab_status collect_edges(struct hslab_blob_graph *graph,
                                       const struct edge_list *found, struct hslab_error *err)
{
    size_t total = 0;
    for (size_t thread = 0; thread < graph->threads; thread++)
        total += found[thread].count;
    if (HSLAB_BULK(graph->pool, graph->edges, total, err))
        return HSLAB_FAILED;

    for (size_t thread = 0; thread < graph->threads; thread++) {
        const struct edge_list *list = &found[thread];
        if (list->count > 0)
            memcpy(graph->edges + graph->edge_count, list->edges,
                   list->count * sizeof *list->edges);
        graph->edge_count += list->count;
        hslab_pool_release(list->pool);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_find_contacts(struct hslab_blob_graph *graph, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = graph->owners.world;
    struct exchange exchange = {.graph = graph};
    if (hslab_agree(world, start_lists(&local, &exchange, err), err))
        return HSLAB_FAILED;

    /* One axis at a time, so that fewer faces are in memory. */
    for (; exchange.axis < graph->copy->mesh->dimensions; exchange.axis++) {
        if (exchange_along(&exchange, err))
            return HSLAB_FAILED;
    }
    return hslab_agree(world, collect_edges(graph, exchange.found, err), err);
}
