/*
 * 1. Each block marks its cells that are above the threshold, and finds their blobs (mark.h).
 * 2. The blobs of all ranks are sorted by their first cells. A blob's place in that order is its
 *    node, so the nodes are in an order that depends on neither the blocks nor the ranks.
 * 3. Blocks exchange their faces, to find the nodes that touch (faces.h).
 * 4. A forest over all ranks joins those nodes, and numbers the components, which are the regions.
 */
#include "mesh/label/regions.h"

#include "base/number.h"
#include "kernel/move.h"
#include "mesh/computed.h"
#include "mesh/label/mark.h"
#include "mesh/result.h"
#include "mesh/threads/results.h"
#include "par/blocks.h"
#include "par/forest.h"
#include "par/sort.h"
#include "par/threads.h"

#define SHORT_ROW 16                   /* cells, which would waste most of a word of bits */
#define THREAD_CELLS ((size_t)1 << 17) /* the fewest that are worth a thread */

struct labeller {
    struct hslab_pool *pool;
    struct hslab_marking marking;
    struct hslab_buffer labels;

    /* At the end, graph.nodes holds each blob's label in place of its node. */
    struct hslab_blob_graph graph;
};

static size_t local_blob_count(const struct hslab_blob_graph *graph)
{
    return graph->starts[hslab_blocks_held(&graph->owners)];
}

/*
 * A cell's sort key is its level and its three indices. In a mesh of one level, it is the single
 * word that is the cell's place in C order.
 */
static size_t key_words(const struct hslab_mesh *mesh)
{
    return mesh->level_count > 1 ? 4 : 1;
}

/* Write the key of the cell at a place in a block's C order. Its words are stride apart. */
static void write_key(const struct hslab_mesh *mesh, const struct hslab_block *block, size_t place,
                      uint64_t *key, size_t stride)
{
    const struct hslab_box *box = &block->box;
    const size_t length = hslab_box_extent(box, 2);
    const size_t rows = hslab_box_extent(box, 1);
    HSLAB_ASSUME(length > 0 && rows > 0);
    const uint64_t x = (uint64_t)box->low[0] + place / length / rows;
    const uint64_t y = (uint64_t)box->low[1] + place / length % rows;
    const uint64_t z = (uint64_t)box->low[2] + place % length;

    if (key_words(mesh) == 1) {
        const int64_t *cells = mesh->levels[0].cells;
        key[0] = (x * (uint64_t)cells[1] + y) * (uint64_t)cells[2] + z;
        return;
    }
    key[0] = block->level;
    key[stride] = x;
    key[2 * stride] = y;
    key[3 * stride] = z;
}

/* A task: fill a local block's part of graph->nodes with the keys of its blobs' first cells. */
static enum hslab_status write_keys(void *context, size_t i, size_t thread, struct hslab_error *err)
{
    (void)thread;
    (void)err;
    const struct hslab_blob_graph *graph = context;
    const size_t count = local_blob_count(graph);
    const struct hslab_block block = hslab_graph_block(graph, graph->owners.local.begin + i);
    uint64_t *keys = graph->nodes + graph->starts[i];
    hslab_blobs_first_cells(&graph->blobs[i], keys);
    for (size_t blob = 0; blob < graph->blobs[i].count; blob++)
        write_key(graph->copy->source, &block, keys[blob], &keys[blob], count);
    return HSLAB_OK;
}

/* Find this rank's blobs, and their keys. */
static enum hslab_status find_keyed_blobs(struct labeller *labeller, size_t memory,
                                          struct hslab_error *err)
{
    struct hslab_blob_graph *graph = &labeller->graph;
    if (hslab_mark_blobs(graph, &labeller->marking, memory, err))
        return HSLAB_FAILED;

    const size_t words = local_blob_count(graph) * key_words(labeller->marking.source);
    const size_t held = hslab_blocks_held(&graph->owners);
    return HSLAB_BULK(labeller->pool, graph->nodes, words, err) ||
           hslab_parallel_for(graph->threads, held, write_keys, graph, err);
}

static bool never_falls(const uint64_t *keys, size_t n)
{
    for (size_t i = 1; i < n; i++) {
        if (keys[i] < keys[i - 1])
            return false;
    }
    return true;
}

/* Set *in_order to whether n keys of one word rise, and go on rising on later ranks. Collective. */
static enum hslab_status check_order(const struct hslab_world *world, const uint64_t *keys,
                                     size_t n, bool *in_order, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    uint64_t ends[2] = {0};
    struct hslab_span mine = {.data = ends};
    if (n > 0) {
        ends[0] = keys[0];
        ends[1] = keys[n - 1];
        mine.bytes = sizeof ends;
    }
    struct hslab_span all;
    if (hslab_all_gather(&local, world, mine, &all, err))
        return HSLAB_FAILED;

    size_t rising = never_falls(keys, n) && never_falls(all.data, all.bytes / sizeof *keys);
    hslab_all_reduce(world, &rising, 1, HSLAB_MIN);
    *in_order = rising;
    return HSLAB_OK;
}

/* Steps 1 and 2. Collective. */
static enum hslab_status make_nodes(struct labeller *labeller, size_t memory,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_blob_graph *graph = &labeller->graph;
    const struct hslab_world *world = graph->owners.world;
    const enum hslab_status status = find_keyed_blobs(labeller, memory, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    /* Blocks that follow each other along one axis need no sort, which takes most of the memory. */
    const size_t count = local_blob_count(graph);
    const size_t words = key_words(labeller->marking.source);
    bool in_order = false;
    if (words == 1 && check_order(world, graph->nodes, count, &in_order, err))
        return HSLAB_FAILED;
    if (in_order) {
        size_t total;
        const size_t first = hslab_rank_range(world, count, &total).begin;
        for (size_t i = 0; i < count; i++)
            graph->nodes[i] = first + i;
        return HSLAB_OK;
    }

    struct hslab_sort *sort;
    if (hslab_sort_words(&local, &sort, world, graph->nodes, words, count, HSLAB_TIES_TOGETHER,
                         err))
        return HSLAB_FAILED;
    return hslab_sort_places(sort, graph->nodes, err); /* over the keys, to save memory */
}

/* Step 4: replace each node by the number of its region. Collective. */
static enum hslab_status number_regions(struct hslab_blob_graph *graph, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = local_blob_count(graph);
    struct hslab_forest forest;
    if (hslab_forest_create(&local, &forest, graph->owners.world, count, NULL, err))
        return HSLAB_FAILED;
    if (hslab_forest_join(&forest, graph->edges, graph->edge_count, err))
        return HSLAB_FAILED;
    if (hslab_forest_number(&forest, 1, NULL, err))
        return HSLAB_FAILED;
    return hslab_forest_fetch(&forest, forest.parents, graph->nodes, count, err);
}

/* The producer of the field label. */
static enum hslab_status fill_labels(void *context, size_t field, size_t block,
                                     const struct hslab_patch *patch, struct hslab_error *err)
{
    (void)field;
    struct labeller *labeller = context;
    const struct hslab_blob_graph *graph = &labeller->graph;
    const size_t local = block - graph->owners.local.begin;
    const uint64_t *labels = graph->nodes + graph->starts[local];
    if (labeller->marking.axes[2] == labeller->marking.source->axes[2]) {
        hslab_blobs_write_labels(&graph->blobs[local], labels, patch->data, patch->size);
        return HSLAB_OK;
    }

    /* The bits have another order of axes than the patch. */
    const struct hslab_box *box = &patch->box;
    struct hslab_patch turned;
    if (hslab_patch_reserve(labeller->pool, &turned, &labeller->labels, box, labeller->marking.axes,
                            patch->size, err))
        return HSLAB_FAILED;
    hslab_blobs_write_labels(&graph->blobs[local], labels, turned.data, patch->size);
    const size_t fast = labeller->marking.axes[2];
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        hslab_copy_strided(hslab_patch_at(patch, cell), (size_t)patch->stride[fast],
                           hslab_patch_at(&turned, cell), patch->size, hslab_box_extent(box, fast),
                           patch->size);
    } while (hslab_next_row(cell, box, labeller->marking.axes));
    return HSLAB_OK;
}

/* Bits run along the mesh's fastest axis or, if that is short, along its longest. */
static void choose_axes(size_t *axes, const struct hslab_mesh *mesh)
{
    const int64_t *cells = mesh->levels[0].cells;
    memcpy(axes, mesh->axes, sizeof mesh->axes);
    if (cells[axes[2]] >= SHORT_ROW)
        return;
    const size_t longer = cells[axes[0]] > cells[axes[1]] ? 0 : 1;
    if (cells[axes[longer]] > cells[axes[2]]) {
        axes[2] = mesh->axes[longer];
        axes[longer] = mesh->axes[2];
    }
}

/* Parse --above, and choose the source's fields. */
static enum hslab_status find_fields(struct labeller *labeller,
                                     const struct hslab_region_params *params,
                                     struct hslab_error *err)
{
    const char *equals = strrchr(params->above, '=');
    const bool parsed = equals && hslab_parse_real(equals + 1, &labeller->marking.threshold);
    if (!parsed || isnan(labeller->marking.threshold))
        return hslab_misuse(err, "--above needs FIELD=VALUE, not '%s'", params->above);

    const int name_length = (int)(equals - params->above);
    const char *name;
    if (HSLAB_FORMAT(labeller->pool, name, err, "%.*s", name_length, params->above))
        return HSLAB_FAILED;

    struct hslab_mesh *source = labeller->marking.source;
    if (params->bare)
        source->table->chosen_count = 0;
    return hslab_mesh_choose(source, err) ||
           hslab_mesh_find_field(source, name, &labeller->marking.field, err) ||
           hslab_mesh_add_mask(source, HSLAB_SELECTED, &labeller->marking.mask_field, err);
}

/* Make graph.copy the result, with all its fields. */
static enum hslab_status describe_result(struct labeller *labeller, const char *prefix,
                                         struct hslab_error *err)
{
    struct hslab_blob_graph *graph = &labeller->graph;
    const struct hslab_field label = {
        .name = "label",
        .type = labeller->marking.source->table->rows <= INT32_MAX ? HSLAB_I32 : HSLAB_I64,
        .producer = {.fill = fill_labels, .context = labeller},
    };
    return hslab_mesh_copy(labeller->pool, &graph->copy, labeller->marking.source, err) ||
           hslab_copy_add_field(graph->copy, prefix, label, err);
}

/* Threads can write the result if it has only labels, and those need no turning. */
static enum hslab_status allow_threads(const struct labeller *labeller,
                                       const struct hslab_world *world, size_t memory,
                                       struct hslab_error *err)
{
    struct hslab_mesh *result = labeller->graph.copy->mesh;
    if (result->field_count > 1 || labeller->marking.axes[2] != result->axes[2])
        return HSLAB_OK;
    return hslab_mesh_allow_threads(result, world, memory, err);
}

enum hslab_status hslab_find_regions(struct hslab_pool *pool, struct hslab_mesh **result,
                                     const struct hslab_world *world, struct hslab_mesh *mesh,
                                     const struct hslab_region_params *params, size_t memory,
                                     struct hslab_error *err)
{
    struct labeller *labeller;
    enum hslab_status status = HSLAB_NEW(pool, labeller, 1, err);
    if (status == HSLAB_OK) {
        *labeller = (struct labeller){
            .pool = pool,
            .marking = {.source = mesh},
            .graph = {.pool = pool},
        };
        choose_axes(labeller->marking.axes, mesh);
        status = find_fields(labeller, params, err) ||
                 describe_result(labeller, params->prefix, err) ||
                 allow_threads(labeller, world, memory, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_blob_graph *graph = &labeller->graph;
    *result = graph->copy->mesh;
    if (hslab_mesh_share_blocks(pool, &graph->owners, world, *result, err))
        return HSLAB_FAILED;
    (*result)->owners = &graph->owners;
    graph->threads = hslab_threads_for(world, mesh->table->rows / world->size, THREAD_CELLS);

    /* While the cells are marked, only the blocks of an array can be read more than once. */
    if (mesh->tile[0] != 0)
        hslab_copy_allow_cache(graph->copy, memory / 4);
    if (make_nodes(labeller, memory / 8, err))
        return HSLAB_FAILED;
    if (hslab_find_contacts(graph, err))
        return HSLAB_FAILED;
    hslab_copy_allow_cache(graph->copy, memory / 2);
    return number_regions(graph, err);
}
