/*
 * Each piece finds its own blobs. Sorting them by their first cells makes each a node of a forest,
 * pieces send their faces to their neighbours to find the edges, and the roots are the regions.
 */
#include "mesh/label/regions.h"

#include "base/number.h"
#include "kernel/kernel.h"
#include "mesh/cursor.h"
#include "mesh/label/blobs.h"
#include "mesh/rows.h"
#include "mesh/copy/covering.h"
#include "par/forest.h"
#include "par/sort.h"

#define NO_NODE UINT64_MAX

/* The nodes of some cells, in C order, which have been moved out through a face of their piece. */
struct face {
    struct hslab_box box;
    size_t level;
    uint64_t nodes[];
};

struct labeller {
    struct hslab_pool *pool;
    struct hslab_ghost_filler halo;
    struct hslab_pieces pieces;
    size_t field, mask_field;
    double threshold;
    struct hslab_buffer values, row;

    struct hslab_blobs *blobs; /* by local piece */
    size_t *starts;            /* each one's first blob among this rank's, then the total */
    uint64_t *nodes;           /* by blob; in the end, its label */
    uint64_t (*edges)[2];
    size_t edge_count;
};

static enum hslab_status read_piece(struct labeller *l, size_t piece, struct hslab_patch *values,
                                    struct hslab_patch *mask, struct hslab_error *err)
{
    struct hslab_mesh *mesh = l->halo.mesh;
    const struct hslab_box *box = &l->pieces.geometry->blocks[piece].box;
    const size_t size = mesh->fields[l->field].type.size;
    if (!hslab_saves_as_array(mesh))
        return hslab_mesh_read(mesh, l->field, piece, values, err) ||
               hslab_mesh_read(mesh, l->mask_field, piece, mask, err);
    if (hslab_mesh_read(mesh, l->field, hslab_mesh_block_at(mesh, box->low), values, err))
        return HSLAB_FAILED;
    if (values->mapped)
        return HSLAB_OK;
    if (hslab_reserve(l->pool, &l->values, hslab_box_volume(box) * size, err))
        return HSLAB_FAILED;
    *values = hslab_patch_over(l->values.data, box, mesh->axes, size);
    return hslab_fill_patch(&l->halo, l->field, 0, values, err);
}

static enum hslab_status mark_cells(struct labeller *l, size_t piece, struct hslab_blobs *blobs,
                                    struct hslab_error *err)
{
    const struct hslab_type type = l->halo.mesh->fields[l->field].type;
    const struct hslab_box *box = &blobs->box;
    const size_t length = hslab_box_extent(box, blobs->axes[2]);
    struct hslab_patch values, mask = {0};
    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    uint64_t *bits = blobs->bits;
    if (read_piece(l, piece, &values, &mask, err) ||
        hslab_reserve(l->pool, &l->row, length * sizeof(double), err))
        return HSLAB_FAILED;
    do {
        const void *row = hslab_patch_at(&values, cell);
        if (!hslab_same_type(type, HSLAB_F64)) {
            hslab_kernels->widen(l->row.data, row, length, type, false);
            row = l->row.data;
        }
        hslab_kernels->exceed(bits, row, l->threshold, length);
        for (size_t i = 0; mask.data && i < length; i++)
            bits[i / 64] &= ~((uint64_t)!hslab_patch_at(&mask, cell)[i] << i % 64);
        bits += blobs->words;
    } while (hslab_next_row(cell, box, blobs->axes));
    return HSLAB_OK;
}

/* A first cell as a key: its level and indices or, with one level, its place in C order. */
static void make_key(const struct hslab_mesh *mesh, const struct hslab_block *block, size_t place,
                     uint64_t *key, size_t stride)
{
    const size_t *cells = (const size_t *)mesh->levels[0].cells;
    size_t index[3];
    for (size_t axis = 3; axis--; place /= hslab_box_extent(&block->box, axis))
        index[axis] = (size_t)block->box.low[axis] + place % hslab_box_extent(&block->box, axis);
    *key = mesh->level_count > 1 ? block->level
                                 : (index[0] * cells[1] + index[1]) * cells[2] + index[2];
    for (size_t axis = 0; mesh->level_count > 1 && axis < 3; axis++)
        key[(axis + 1) * stride] = index[axis];
}

static enum hslab_status find_blobs(struct hslab_pool *pool, struct labeller *l, uint64_t **keys,
                                    size_t words, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_mesh *geometry = l->pieces.geometry;
    const size_t held = hslab_blocks_held(&l->pieces.owners),
                 *mine = l->pieces.list + l->pieces.owners.local.begin;
    size_t **firsts;
    if (HSLAB_NEW(l->pool, l->blobs, held, err) || HSLAB_NEW(l->pool, l->starts, held + 1, err) ||
        HSLAB_NEW(&local, firsts, held, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < held; i++) {
        struct hslab_blobs *blobs = &l->blobs[i];
        if (hslab_blobs_start(l->pool, blobs, &geometry->blocks[mine[i]].box, geometry->axes,
                              err) ||
            mark_cells(l, mine[i], blobs, err) ||
            hslab_blobs_find(l->pool, blobs, &local, &firsts[i], err))
            return HSLAB_FAILED;
        l->starts[i + 1] = l->starts[i] + blobs->count;
        hslab_report_progress(l->pieces.owners.world, "labelling", i + 1, held);
    }
    if (HSLAB_BULK(pool, *keys, l->starts[held] * words, err) ||
        HSLAB_BULK(l->pool, l->nodes, l->starts[held], err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < held; i++)
        for (size_t b = 0; b < l->blobs[i].count; b++)
            make_key(geometry, &geometry->blocks[mine[i]], firsts[i][b], *keys + l->starts[i] + b,
                     l->starts[held]);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status make_nodes(struct labeller *l, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_blocks *owners = &l->pieces.owners;
    const size_t words = l->halo.mesh->level_count > 1 ? 4 : 1;
    struct hslab_sort *sort;
    uint64_t *keys = NULL;
    return hslab_agree(owners->world, find_blobs(&local, l, &keys, words, err), err) ||
           hslab_sort_words(&local, &sort, owners->world, keys, words,
                            l->starts[hslab_blocks_held(owners)], HSLAB_TIES_TOGETHER, err) ||
           hslab_sort_places(sort, l->nodes, err);
}

static uint64_t node_at(const struct labeller *l, size_t local, const int64_t *cell)
{
    const uint32_t blob = hslab_blob_at(&l->blobs[local], cell);
    return blob == HSLAB_NO_BLOB ? NO_NODE : l->nodes[l->starts[local] + blob];
}

/*
 * Send a block the cells of a local piece that lie against it, which is at `beyond` on its level.
 */
static enum hslab_status send_face(struct hslab_pool *pool, const struct labeller *l,
                                   struct hslab_messages *out, size_t local,
                                   const struct face *beyond, size_t axis, int64_t inside,
                                   size_t block, struct hslab_error *err)
{
    struct hslab_block other = l->pieces.geometry->blocks[block];
    const size_t destination = hslab_find_interval(l->pieces.list, l->pieces.owners.count, block);
    struct face *face;
    while (other.level < beyond->level)
        other.box = hslab_mesh_finer(l->pieces.geometry, other.level++, &other.box);
    const struct hslab_box box = hslab_box_intersect(&other.box, &beyond->box);
    const size_t words = sizeof *face / sizeof(uint64_t) + hslab_box_volume(&box);
    if (l->pieces.list[destination] != block) /* it is not selected */
        return HSLAB_OK;
    if (HSLAB_CHECK_POINTER(face = hslab_alloc(pool, words, sizeof(uint64_t), err)))
        return HSLAB_FAILED;
    face->box = box;
    face->level = beyond->level;
    uint64_t *node = face->nodes;
    for (int64_t x = box.low[0]; x < box.high[0]; x++)
        for (int64_t y = box.low[1]; y < box.high[1]; y++)
            for (int64_t z = box.low[2]; z < box.high[2]; z++)
                *node++ = node_at(l, local,
                                  (int64_t[]){axis == 0 ? inside : x, axis == 1 ? inside : y,
                                              axis == 2 ? inside : z});
    return hslab_messages_add(
        pool, out, (struct hslab_message){0, destination, {face, words, HSLAB_U64}}, err);
}

/* Hidden cells are not marked, so a face can go to every coarser block under it. */
static enum hslab_status send_side(struct hslab_pool *pool, const struct labeller *l,
                                   struct hslab_messages *out, size_t local, size_t axis,
                                   bool upper, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = l->pieces.geometry;
    const struct hslab_block *own =
        &mesh->blocks[l->pieces.list[l->pieces.owners.local.begin + local]];
    const int64_t cells = mesh->levels[own->level].cells[axis],
                  inside = upper ? own->box.high[axis] - 1 : own->box.low[axis];
    const int64_t outside = inside + (upper ? 1 : -1);
    struct face beyond = {own->box, own->level};
    struct hslab_block_search search;
    if (!l->blobs[local].count || (!mesh->periodic[axis] && (outside < 0 || outside == cells)))
        return HSLAB_OK;
    beyond.box.low[axis] = (outside + cells) % cells;
    beyond.box.high[axis] = beyond.box.low[axis] + 1;
    struct hslab_box under = beyond.box;
    for (size_t level = own->level + 1, block; level--;
         under = level ? hslab_mesh_coarser(mesh, level, &under) : under)
        for (hslab_mesh_search(&search, mesh, level, &under);
             (upper || level < own->level) && hslab_mesh_next(&search, &block);)
            if (send_face(pool, l, out, local, &beyond, axis, inside, block, err))
                return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status add_edge(struct labeller *l, uint64_t a, uint64_t b,
                                  struct hslab_error *err)
{
    if (b == NO_NODE || (l->edge_count && l->edges[l->edge_count - 1][0] == a &&
                         l->edges[l->edge_count - 1][1] == b))
        return HSLAB_OK;
    if (HSLAB_GROW(l->pool, l->edges, l->edge_count, err))
        return HSLAB_FAILED;
    l->edges[l->edge_count][0] = a;
    l->edges[l->edge_count++][1] = b;
    return HSLAB_OK;
}

static enum hslab_status meet_face(struct labeller *l, const struct hslab_message *message,
                                   struct hslab_error *err)
{
    const struct hslab_mesh *mesh = l->pieces.geometry;
    const struct face *face = message->array.data;
    const size_t local = message->destination - l->pieces.owners.local.begin;
    const int64_t scale = hslab_mesh_scale(
        mesh, mesh->blocks[l->pieces.list[message->destination]].level, face->level);
    const uint64_t *node = face->nodes;
    for (int64_t x = face->box.low[0]; x < face->box.high[0]; x++)
        for (int64_t y = face->box.low[1]; y < face->box.high[1]; y++)
            for (int64_t z = face->box.low[2]; z < face->box.high[2]; z++, node++)
                if (*node != NO_NODE &&
                    add_edge(l, *node,
                             node_at(l, local,
                                     scale == 1 ? (int64_t[]){x, y, z}
                                                : (int64_t[]){x / scale, y / scale, z / scale}),
                             err))
                    return HSLAB_FAILED;
    return HSLAB_OK;
}

/* An axis at a time, to hold fewer faces. Collective. */
static enum hslab_status find_edges(struct labeller *l, size_t axis, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_blocks *owners = &l->pieces.owners;
    struct hslab_messages out = {0}, in;
    enum hslab_status status = HSLAB_OK;
    for (size_t side = 0; !status && side < 2 * hslab_blocks_held(owners); side++)
        status = send_side(&local, l, &out, side / 2, axis, side % 2, err);
    if (hslab_agree(owners->world, status, err) || hslab_exchange(&local, owners, out, &in, err))
        return HSLAB_FAILED;
    for (size_t i = 0; !status && i < in.count; i++)
        status = meet_face(l, &in.items[i], err);
    return hslab_agree(owners->world, status, err);
}

/* Collective. */
static enum hslab_status number_regions(struct labeller *l, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_forest forest;
    if (make_nodes(l, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < l->halo.mesh->dimensions; axis++)
        if (find_edges(l, axis, err))
            return HSLAB_FAILED;
    const size_t count = l->starts[hslab_blocks_held(&l->pieces.owners)];
    return hslab_forest_create(&local, &forest, l->pieces.owners.world, count, err) ||
           hslab_forest_join(&forest, l->edges, l->edge_count, err) ||
           hslab_forest_number(&forest, 1, NULL, err) ||
           hslab_forest_fetch(&forest, forest.parents, l->nodes, count, err);
}

static enum hslab_status paint(void *context, size_t piece, const struct hslab_patch *patch,
                               struct hslab_error *err)
{
    (void)err;
    const struct labeller *l = context;
    const size_t local = hslab_find_interval(l->pieces.list, l->pieces.owners.count, piece) -
                         l->pieces.owners.local.begin;
    hslab_blobs_paint(&l->blobs[local], l->nodes + l->starts[local], patch->data, patch->size);
    return HSLAB_OK;
}

static enum hslab_status prepare(struct labeller *l, const struct hslab_region_params *params,
                                 struct hslab_error *err)
{
    struct hslab_mesh *mesh = l->halo.mesh;
    const char *equals = strrchr(params->above, '='), *name;
    const struct hslab_field label = {"label",
                                      mesh->table->rows <= INT32_MAX ? HSLAB_I32 : HSLAB_I64,
                                      .make = paint, .context = l};
    if (!equals || !hslab_parse_real(equals + 1, &l->threshold) || isnan(l->threshold))
        return hslab_misuse(err, "--above needs FIELD=VALUE, not '%s'", params->above);
    mesh->table->chosen_count = params->bare ? 0 : mesh->table->chosen_count;
    return HSLAB_FORMAT(mesh->pool, name, err, "%.*s", (int)(equals - params->above),
                        params->above) ||
           hslab_mesh_choose(mesh, err) || hslab_mesh_find_field(mesh, name, &l->field, err) ||
           hslab_mesh_add_mask(mesh, HSLAB_SELECTED, &l->mask_field, err) ||
           hslab_mesh_add_made(mesh, params->prefix, label, err);
}

enum hslab_status hslab_label_regions(struct hslab_output *out, struct hslab_mesh *mesh,
                                      const struct hslab_region_params *params, size_t memory,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct labeller l = {&local, {&local, mesh}};
    if (hslab_agree(out->world, prepare(&l, params, err), err))
        return HSLAB_FAILED;
    hslab_mesh_allow_cache(mesh, mesh->tile[0] ? memory / 4 : 0);
    return hslab_pieces_share(&local, &l.pieces, out->world, mesh, err) ||
           number_regions(&l, err) || hslab_mesh_save_chosen(out, mesh, 0, memory, err);
}
