#include "mesh/save.h"

#include "kernel/kernel.h"
#include "kernel/move.h"
#include "mesh/cursor.h"
#include "mesh/rows.h"
#include "mesh/write.h"
#include "par/collective.h"

/* An array is made in tiles, each of whose planes of one x is one stretch of the file. */
#define TILE_CELLS ((size_t)1 << 20)
#define PLANE_CELLS ((size_t)1 << 15)

#define NO_FIELD SIZE_MAX

struct covering {
    struct hslab_halo halo;
    size_t level;
    struct hslab_box box;
    bool holes;
    size_t mask_field;       /* 1 where chunks and the filter keep a cell */
    struct hslab_mesh array; /* with no blocks */
    size_t tile[3], counts[3];
    struct hslab_buffer values, widened, ordered, mask, squares;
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
    struct hslab_mesh *array = &c->array;
    size_t shape[3];
    for (size_t axis = 0; axis < 3; axis++)
        shape[axis] = hslab_box_extent(&c->box, axis);
    if (hslab_mesh_start(array, mesh->dimensions, shape, false, err))
        return hslab_fail(err, "%s: level %zu has too many cells for an array; select a part",
                          mesh->name, c->level);
    memcpy(array->units, mesh->units, sizeof array->units);
    memcpy(array->labels, mesh->labels, sizeof array->labels);
    for (size_t axis = 0; axis < 3; axis++) {
        const bool all = !shape[axis] || shape[axis] == (size_t)mesh->levels[c->level].cells[axis];
        array->left[axis] =
            all ? mesh->left[axis] : hslab_mesh_face(mesh, c->level, axis, c->box.low[axis]);
        array->right[axis] =
            all ? mesh->right[axis] : hslab_mesh_face(mesh, c->level, axis, c->box.high[axis]);
        array->periodic[axis] = all && mesh->periodic[axis];
    }
    for (size_t i = 0; i < mesh->chosen_count; i++) {
        struct hslab_field f = mesh->fields[mesh->chosen[i]];
        f.origin.masked |= c->holes;
        if (hslab_mesh_add_field(array, f.name,
                                 c->holes && f.type.class != HSLAB_FLOAT ? HSLAB_F64 : f.type,
                                 f.origin, err))
            return HSLAB_FAILED;
    }
    for (size_t axis = 3, inner = 1; axis--; inner *= c->tile[axis]) {
        const size_t room = (axis == 1 ? PLANE_CELLS : TILE_CELLS) / inner;
        c->tile[axis] = hslab_max(hslab_min(shape[axis], room), 1);
        c->counts[axis] = hslab_ceil_div(shape[axis], c->tile[axis]);
    }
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
        hslab_halo_cover(&c->halo, c->mask_field, c->level, &mask, err))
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
    if (type.class != HSLAB_FLOAT) {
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

static enum hslab_status put_in_c_order(struct covering *c, struct hslab_patch *patch,
                                        struct hslab_error *err)
{
    const struct hslab_patch from = *patch;
    const size_t *axes = c->array.axes, fast = axes[2];
    if (fast == c->halo.mesh->axes[2])
        return HSLAB_OK;
    if (hslab_reserve(c->halo.pool, &c->ordered, hslab_box_volume(&from.box) * from.size, err))
        return HSLAB_FAILED;
    *patch = hslab_patch_over(c->ordered.data, &from.box, axes, from.size);
    /* With x in the middle, consecutive rows come from the same cache lines. */
    const size_t order[] = {3 - fast, 0, fast};
    int64_t cell[3] = {from.box.low[0], from.box.low[1], from.box.low[2]};
    do
        hslab_copy_strided(hslab_patch_at(patch, cell), from.size, hslab_patch_at(&from, cell),
                           (size_t)from.stride[fast], hslab_box_extent(&from.box, fast), from.size);
    while (hslab_next_row(cell, &from.box, order));
    return HSLAB_OK;
}

static enum hslab_status write_patch(const struct covering *c, struct hslab_skeleton *skeleton,
                                     size_t dataset, const struct hslab_patch *patch,
                                     struct hslab_error *err)
{
    const size_t *shape = (const size_t *)c->array.levels[0].cells,
                 all = hslab_box_volume(&patch->box);
    const size_t plane = all / hslab_box_extent(&patch->box, 0);
    const size_t stretch = plane == shape[1] * shape[2] ? all : plane;
    size_t first = 0;
    for (size_t axis = 0; axis < 3; axis++)
        first = first * shape[axis] + (size_t)(patch->box.low[axis] - c->box.low[axis]);
    for (size_t done = 0; done < all; done += stretch, first += shape[1] * shape[2])
        if (hslab_skeleton_write_flat(skeleton, dataset, first, stretch,
                                      patch->data + done * patch->size, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status write_tile(struct covering *c, struct hslab_skeleton *skeleton,
                                    size_t tile, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = c->halo.mesh;
    struct hslab_box box;
    for (size_t axis = 3; axis--; tile /= c->counts[axis]) {
        box.low[axis] = c->box.low[axis] + (int64_t)(tile % c->counts[axis] * c->tile[axis]);
        box.high[axis] = box.low[axis] + (int64_t)c->tile[axis];
    }
    box = hslab_box_intersect(&box, &c->box);
    if (c->holes && make_mask(c, &box, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < mesh->chosen_count; i++) {
        const struct hslab_type type = mesh->fields[mesh->chosen[i]].type;
        struct hslab_patch patch;
        if (make_patch(c, &patch, &c->values, &box, type.size, err) ||
            hslab_halo_cover(&c->halo, mesh->chosen[i], c->level, &patch, err) ||
            (c->holes && punch_holes(c, &patch, type, err)) || put_in_c_order(c, &patch, err) ||
            write_patch(c, skeleton, i, &patch, err))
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
        hslab_report(out->world, "writing", tile + 1 - mine.begin, mine.end - mine.begin);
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
           hslab_mesh_choose(mesh, err) || find_holes(c, err) || describe_array(c, err);
}

enum hslab_status hslab_mesh_save_level(struct hslab_output *out, struct hslab_mesh *mesh,
                                        size_t level, enum hslab_interpolation interpolation,
                                        size_t memory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct covering c = {{&local, mesh, {.interpolation = interpolation}},
                         level,
                         .mask_field = NO_FIELD,
                         .array = {&local, mesh->name}};
    if (hslab_agree(out->world, start_covering(&c, err), err))
        return HSLAB_FAILED;
    hslab_mesh_allow_cache(mesh, memory / 2);
    return hslab_array_create(out, &c.array, err) ||
           hslab_agree(out->world, write_tiles(&c, out, err), err);
}

static enum hslab_status copy_block(void *context, size_t field, size_t block, void *out,
                                    struct hslab_error *err)
{
    struct hslab_mesh *mesh = context;
    const struct hslab_box box =
        hslab_box_grow(&mesh->blocks[block].box, mesh->halo, mesh->dimensions);
    struct hslab_patch from;
    if (hslab_mesh_read(mesh, field, block, &from, err))
        return HSLAB_FAILED;
    const struct hslab_patch to = hslab_patch_over(out, &box, mesh->axes, from.size);
    hslab_patch_copy(&to, &from, &box, mesh->axes);
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_save(struct hslab_output *out, struct hslab_mesh *mesh, size_t memory,
                                  struct hslab_error *err)
{
    if (mesh->tile[0] && !hslab_mesh_is_narrowed(mesh))
        return hslab_mesh_save_level(out, mesh, 0, HSLAB_CONSTANT, memory, err);
    return hslab_agree(out->world, hslab_mesh_choose(mesh, err), err) ||
           hslab_write_blocks(out, mesh, &(struct hslab_block_source){copy_block, mesh, mesh->halo},
                              err);
}
