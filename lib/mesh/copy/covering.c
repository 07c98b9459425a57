#include "mesh/copy/covering.h"

#include "format/native/array_write.h"
#include "format/native/mesh_write.h"
#include "kernel/kernel.h"
#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "par/blocks.h"

#define NO_FIELD SIZE_MAX

struct covering {
    struct hslab_ghost_filler halo;
    size_t level;
    struct hslab_box box;
    bool holes;
    size_t mask_field; /* 1 where chunks and the filter keep a cell */
    struct hslab_array_writer writer;
    size_t tile[3], counts[3];
    struct hslab_buffer values, widened, mask, squares;
};

static enum hslab_status find_holes(struct covering *c, struct hslab_error *err)
{
    struct hslab_mesh *mesh = c->halo.mesh;
    const struct hslab_selection *selection = mesh->selection;
    size_t cells = 0;
    for (size_t i = 0; i < selection->count; i++)
        cells += hslab_box_volume(&mesh->blocks[selection->blocks[i]].box);
    /* The chunks of an array may well make up a box. */
    const bool gaps =
        selection->picked && (mesh->level_count > 1 || cells != hslab_box_volume(&c->box));
    c->holes = gaps || mesh->table->filter;
    if (c->holes && hslab_mesh_add_mask(mesh, HSLAB_PASSING, &c->mask_field, err))
        return HSLAB_FAILED;
    for (size_t s = 0; hslab_box_volume(&c->box) && s < selection->shape_count; s++)
        c->holes |= !hslab_shape_fills(&selection->shapes[s], mesh, c->level, &c->box);
    return HSLAB_OK;
}

static enum hslab_status describe_array(struct covering *c, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = c->halo.mesh;
    struct hslab_mesh *array = &c->writer.array;
    if (hslab_array_frame(&c->writer, mesh, c->level, &c->box, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < mesh->chosen_count; i++) {
        struct hslab_field f = mesh->fields[mesh->chosen[i]];
        f.origin.masked |= c->holes;
        if (hslab_mesh_add_field(array, f.name,
                                 c->holes && f.type.kind != HSLAB_FLOAT ? HSLAB_F64 : f.type,
                                 f.origin, err))
            return HSLAB_FAILED;
    }
    hslab_array_tile(&c->box, c->tile);
    for (size_t axis = 0; axis < 3; axis++)
        c->counts[axis] = hslab_ceil_div(hslab_box_extent(&c->box, axis), c->tile[axis]);
    return HSLAB_OK;
}

static enum hslab_status make_patch(struct covering *c, struct hslab_patch *patch,
                                    struct hslab_buffer *buffer, const struct hslab_box *box,
                                    size_t size, struct hslab_error *err)
{
    if (hslab_reserve(c->halo.pool, buffer, hslab_box_volume(box) * size, err))
        return HSLAB_FAILED;
    *patch = hslab_patch_over(buffer->data, box, c->halo.mesh->axes, size);
    return HSLAB_OK;
}

static enum hslab_status make_mask(struct covering *c, const struct hslab_box *box,
                                   struct hslab_error *err)
{
    const struct hslab_mesh *mesh = c->halo.mesh;
    const enum hslab_interpolation interpolation = c->halo.params.interpolation;
    struct hslab_patch mask;
    if (make_patch(c, &mask, &c->mask, box, 1, err) ||
        hslab_reserve(c->halo.pool, &c->squares,
                      (c->tile[0] + c->tile[1] + c->tile[2]) * sizeof(double), err))
        return HSLAB_FAILED;
    memset(mask.data, 1, hslab_box_volume(box));
    c->halo.params.interpolation = HSLAB_CONSTANT;
    if (c->mask_field != NO_FIELD &&
        hslab_fill_patch(&c->halo, c->mask_field, c->level, &mask, err))
        return HSLAB_FAILED;
    c->halo.params.interpolation = interpolation;
    for (size_t s = 0; s < mesh->selection->shape_count; s++)
        hslab_shape_mask(&mesh->selection->shapes[s], mesh, c->level, &mask, mesh->axes,
                         c->squares.data);
    return HSLAB_OK;
}

static enum hslab_status punch_holes(struct covering *c, struct hslab_patch *patch,
                                     struct hslab_type type, struct hslab_error *err)
{
    const struct hslab_patch stored = *patch;
    const size_t n = hslab_box_volume(&stored.box);
    const char *mask = c->mask.data;
    if (type.kind != HSLAB_FLOAT) {
        if (make_patch(c, patch, &c->widened, &stored.box, sizeof(double), err))
            return HSLAB_FAILED;
        hslab_kernels->widen(c->widened.data, stored.data, n, type, false);
    }
    for (size_t i = 0; i < n; i++)
        if (!mask[i] && patch->size == sizeof(float))
            ((float *)patch->data)[i] = NAN;
        else if (!mask[i])
            ((double *)patch->data)[i] = NAN;
    return HSLAB_OK;
}

static enum hslab_status write_tile(struct covering *c, struct hslab_skeleton *skeleton,
                                    size_t tile, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = c->halo.mesh;
    struct hslab_box box;
    for (size_t axis = 3, rest = tile; axis--; rest /= c->counts[axis]) {
        box.low[axis] = c->box.low[axis] + (int64_t)(rest % c->counts[axis] * c->tile[axis]);
        box.high[axis] = box.low[axis] + (int64_t)c->tile[axis];
    }
    box = hslab_box_intersect(&box, &c->box);
    if (c->holes && make_mask(c, &box, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < mesh->chosen_count; i++) {
        const struct hslab_field *f = &mesh->fields[mesh->chosen[i]];
        struct hslab_patch patch;
        if (make_patch(c, &patch, &c->values, &box, f->type.size, err) ||
            (f->make ? f->make(f->context, tile, &patch, err)
                     : hslab_fill_patch(&c->halo, mesh->chosen[i], c->level, &patch, err)) ||
            (c->holes && punch_holes(c, &patch, f->type, err)) ||
            hslab_array_put(&c->writer, skeleton, i, &patch, &box, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status write_tiles(struct covering *c, struct hslab_output *out,
                                     struct hslab_error *err)
{
    const struct hslab_range mine =
        hslab_my_share(out->world, c->counts[0] * c->counts[1] * c->counts[2]);
    for (size_t tile = mine.begin; tile < mine.end; tile++) {
        if (write_tile(c, out->skeleton, tile, err))
            return HSLAB_FAILED;
        hslab_report_progress(out->world, "writing", tile + 1 - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

static enum hslab_status start_covering(struct covering *c, struct hslab_error *err)
{
    struct hslab_mesh *mesh = c->halo.mesh;
    if (c->level >= mesh->level_count)
        return hslab_fail(err, "%s: has no level %zu; its finest is %zu", mesh->name, c->level,
                          mesh->level_count - 1);
    c->box = hslab_mesh_is_narrowed(mesh) ? hslab_selection_bounds(mesh, c->level)
                                          : hslab_mesh_domain(mesh, c->level);
    return (c->level + 1 < mesh->level_count &&
            hslab_mesh_need_whole(mesh, "a coarser level needs", err)) ||
           (c->halo.params.interpolation == HSLAB_LINEAR &&
            hslab_mesh_need_whole(mesh, "interpolation needs", err)) ||
           find_holes(c, err) || describe_array(c, err);
}

/* Collective. */
static enum hslab_status save_array(struct hslab_output *out, struct hslab_mesh *mesh, size_t level,
                                    enum hslab_interpolation interpolation, size_t memory,
                                    struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct covering c = {{&local, mesh, {.interpolation = interpolation}},
                         level,
                         .mask_field = NO_FIELD,
                         .writer.pool = &local};
    hslab_mesh_allow_cache(mesh, memory / 2);
    return hslab_agree(out->world, start_covering(&c, err), err) ||
           hslab_array_create(out, &c.writer.array, err) ||
           hslab_agree(out->world, write_tiles(&c, out, err), err);
}

enum hslab_status hslab_mesh_save_level(struct hslab_output *out, struct hslab_mesh *mesh,
                                        size_t level, enum hslab_interpolation interpolation,
                                        size_t memory, struct hslab_error *err)
{
    return hslab_agree(out->world, hslab_mesh_choose(mesh, err), err) ||
           save_array(out, mesh, level, interpolation, memory, err);
}

struct copying {
    struct hslab_mesh *mesh;
    size_t halo;
};

static enum hslab_status copy_block(void *context, size_t field, size_t block, void *out,
                                    struct hslab_error *err)
{
    const struct copying *c = context;
    const struct hslab_field *f = &c->mesh->fields[field];
    const struct hslab_box box =
        hslab_box_grow(&c->mesh->blocks[block].box, c->halo, c->mesh->dimensions);
    const struct hslab_patch to = hslab_patch_over(out, &box, c->mesh->axes, f->type.size);
    struct hslab_patch from;
    if (f->make)
        return f->make(f->context, block, &to, err);
    if (hslab_mesh_read(c->mesh, field, block, &from, err))
        return HSLAB_FAILED;
    hslab_patch_copy(&to, &from, &box, c->mesh->axes);
    return HSLAB_OK;
}

bool hslab_saves_as_array(const struct hslab_mesh *mesh)
{
    return mesh->tile[0] && !hslab_mesh_is_narrowed(mesh);
}

enum hslab_status hslab_mesh_save_chosen(struct hslab_output *out, struct hslab_mesh *mesh,
                                         size_t halo, size_t memory, struct hslab_error *err)
{
    if (hslab_saves_as_array(mesh))
        return save_array(out, mesh, 0, HSLAB_CONSTANT, memory, err);
    hslab_mesh_allow_cache(mesh, memory / 2);
    return hslab_write_blocks(
        out, mesh, &(struct hslab_block_source){copy_block, &(struct copying){mesh, halo}, halo},
        err);
}

enum hslab_status hslab_mesh_save(struct hslab_output *out, struct hslab_mesh *mesh, size_t memory,
                                  struct hslab_error *err)
{
    return hslab_agree(out->world, hslab_mesh_choose(mesh, err), err) ||
           hslab_mesh_save_chosen(out, mesh, mesh->ghost_width, mesh->tile[0] ? memory : 0, err);
}

static enum hslab_status list_tiles(struct hslab_pool *pool, struct hslab_pieces *pieces,
                                    const struct hslab_mesh *mesh, struct hslab_error *err)
{
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    struct hslab_mesh *tiled;
    size_t shape[3];
    hslab_array_tile(&domain, shape);
    if (HSLAB_NEW(pool, tiled, 1, err) || hslab_mesh_retile(pool, tiled, mesh, shape, err) ||
        HSLAB_NEW(pool, pieces->list, tiled->block_count, err))
        return HSLAB_FAILED;
    for (size_t tile = 0; tile < tiled->block_count; tile++)
        pieces->list[tile] = tile;
    pieces->geometry = tiled;
    return HSLAB_OK;
}

enum hslab_status hslab_pieces_share(struct hslab_pool *pool, struct hslab_pieces *pieces,
                                     const struct hslab_world *world, const struct hslab_mesh *mesh,
                                     struct hslab_error *err)
{
    size_t *offsets;
    pieces->geometry = mesh;
    if (!hslab_saves_as_array(mesh))
        return hslab_share_written(pool, &pieces->owners, &pieces->list, &offsets, world, mesh, 0,
                                   err);
    return hslab_agree(world, list_tiles(pool, pieces, mesh, err), err) ||
           hslab_blocks_share(pool, &pieces->owners, world, pieces->geometry->block_count, err);
}
