/* TRANSITIONAL */
#include "format/native/array_write.h"
#include "format/native/mesh_write.h"

#include "format/native/deposit_note.h"
#include "mesh/cursor.h"
#include "par/blocks.h"

#define BATCH_BYTES HSLAB_MIB /* small blocks are gathered into writes of about this size */

enum { LEVEL_CELLS, BLOCK_LEVEL, BLOCK_LOW, BLOCK_HIGH, BLOCK_OFFSET, FIRST_FIELD };

static enum hslab_status declare_geometry(struct hslab_skeleton *s, const struct hslab_mesh *mesh,
                                          bool wraps, struct hslab_error *err)
{
    const int32_t periodic[3] = {wraps || mesh->periodic[0], wraps || mesh->periodic[1],
                                 wraps || mesh->periodic[2]};
    return hslab_skeleton_attribute(s, "/", "domain_left", HSLAB_F64, mesh->dimensions, mesh->left,
                                    err) ||
           hslab_skeleton_attribute(s, "/", "domain_right", HSLAB_F64, mesh->dimensions,
                                    mesh->right, err) ||
           hslab_skeleton_attribute(s, "/", "periodic", HSLAB_I32, mesh->dimensions, periodic,
                                    err) ||
           (*mesh->labels && hslab_skeleton_text(s, "/", "axes", mesh->labels, err)) ||
           (*mesh->units != 0 && hslab_skeleton_attribute(s, "/", "cgs_units", HSLAB_F64,
                                                          HSLAB_UNITS, mesh->units, err));
}

static enum hslab_status declare_fields(struct hslab_skeleton *s, const struct hslab_mesh *mesh,
                                        const char *group, size_t rank, const size_t *shape,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_skeleton_group(s, group, err))
        return HSLAB_FAILED;
    for (size_t c = 0; c < mesh->chosen_count; c++) {
        const struct hslab_field *f = &mesh->fields[mesh->chosen[c]];
        const char *path = hslab_h5_member_path(&local, group, f->name, err);
        if (!path || hslab_skeleton_dataset(s, path, f->type, rank, shape, err) ||
            hslab_write_deposit_note(s, path, f, err) ||
            hslab_skeleton_inherit(s, path, f->origin, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_array_create(struct hslab_output *out, const struct hslab_mesh *mesh,
                                     struct hslab_error *err)
{
    const size_t *shape = (const size_t *)mesh->levels[0].cells;
    return hslab_agree(out->world,
                       hslab_output_begin(out, HSLAB_MESH, "array", err) ||
                           declare_geometry(out->skeleton, mesh, false, err) ||
                           declare_fields(out->skeleton, mesh, "/", mesh->dimensions, shape, err),
                       err) ||
           hslab_skeleton_fill(out->skeleton, err);
}

struct writer {
    struct hslab_pool *pool;
    struct hslab_output *out;
    struct hslab_mesh *mesh;
    const struct hslab_block_source *source;
    bool partial;
    size_t *blocks, count; /* those to write */
    size_t *offsets;       /* where each starts, then the total */
};

static struct hslab_box stored_box(const struct writer *w, size_t block)
{
    return hslab_box_grow(&w->mesh->blocks[block].box, w->source->halo, w->mesh->dimensions);
}

enum hslab_status hslab_share_written(struct hslab_pool *pool, struct hslab_blocks *owners,
                                      size_t **blocks, size_t **offsets,
                                      const struct hslab_world *world,
                                      const struct hslab_mesh *mesh, size_t halo,
                                      struct hslab_error *err)
{
    size_t count = 0;
    if (hslab_agree(world,
                    HSLAB_NEW(pool, *blocks, mesh->block_count, err) ||
                        HSLAB_NEW(pool, *offsets, mesh->block_count + 1, err),
                    err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < mesh->block_count; b++) {
        const struct hslab_box box = hslab_box_grow(&mesh->blocks[b].box, halo, mesh->dimensions);
        if (mesh->selection && mesh->selection->chunk_of[b] == HSLAB_NO_CHUNK)
            continue;
        (*offsets)[count + 1] = hslab_saturating_sum((*offsets)[count], hslab_box_volume(&box));
        (*blocks)[count++] = b;
    }
    return hslab_blocks_balance(pool, owners, world, *offsets, count, err);
}

static enum hslab_status declare_blocks(const struct writer *w, struct hslab_error *err)
{
    const struct hslab_mesh *mesh = w->mesh;
    const size_t levels[] = {mesh->level_count, mesh->dimensions},
                 blocks[] = {w->count, mesh->dimensions}, *cells = &w->offsets[w->count];
    if (hslab_output_begin(w->out, HSLAB_MESH, "blocks", err))
        return HSLAB_FAILED;
    struct hslab_skeleton *s = w->out->skeleton;
    return declare_geometry(s, mesh, w->source->wraps, err) ||
           hslab_skeleton_attribute(s, "/", "halo", HSLAB_I64, 0, &w->source->halo, err) ||
           hslab_skeleton_text(s, "/", "order", mesh->axes[2] == mesh->dimensions - 1 ? "C" : "F",
                               err) ||
           hslab_skeleton_dataset(s, "/levels/cells", HSLAB_I64, 2, levels, err) ||
           hslab_skeleton_dataset(s, "/blocks/level", HSLAB_I64, 1, blocks, err) ||
           hslab_skeleton_dataset(s, "/blocks/low", HSLAB_I64, 2, blocks, err) ||
           hslab_skeleton_dataset(s, "/blocks/high", HSLAB_I64, 2, blocks, err) ||
           hslab_skeleton_dataset(s, "/blocks/offset", HSLAB_I64, 1, blocks, err) ||
           declare_fields(s, mesh, "/fields", 1, cells, err) ||
           (w->partial && hslab_skeleton_dataset(s, "/selected", (struct hslab_type){HSLAB_UINT, 1},
                                                 1, cells, err));
}

static enum hslab_status write_index(const struct writer *w, struct hslab_range mine,
                                     struct hslab_error *err)
{
    const struct hslab_mesh *mesh = w->mesh;
    struct hslab_skeleton *s = w->out->skeleton;
    const size_t n = mine.end - mine.begin, d = mesh->dimensions;
    int64_t *levels, *low, *high;
    if (HSLAB_BULK(w->pool, levels, n, err) || HSLAB_BULK(w->pool, low, n * d, err) ||
        HSLAB_BULK(w->pool, high, n * d, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const struct hslab_block *block = &mesh->blocks[w->blocks[mine.begin + i]];
        levels[i] = (int64_t)block->level;
        memcpy(low + i * d, block->box.low, d * sizeof *low);
        memcpy(high + i * d, block->box.high, d * sizeof *high);
    }
    for (size_t level = 0; !w->out->world->rank && level < mesh->level_count; level++)
        if (hslab_skeleton_write(s, LEVEL_CELLS, level, 1, mesh->levels[level].cells, err))
            return HSLAB_FAILED;
    return hslab_skeleton_write(s, BLOCK_LEVEL, mine.begin, n, levels, err) ||
           hslab_skeleton_write(s, BLOCK_LOW, mine.begin, n, low, err) ||
           hslab_skeleton_write(s, BLOCK_HIGH, mine.begin, n, high, err) ||
           hslab_skeleton_write(s, BLOCK_OFFSET, mine.begin, n, w->offsets + mine.begin, err);
}

/* Write a chosen field of some blocks or, after the last of those, the mask. */
static enum hslab_status write_field(const struct writer *w, size_t c, struct hslab_range blocks,
                                     char *buffer, struct hslab_error *err)
{
    struct hslab_mesh *mesh = w->mesh;
    const struct hslab_field mask = {.type = {HSLAB_UINT, 1}, .tests = HSLAB_SELECTED};
    const struct hslab_field *field =
        c < mesh->chosen_count ? &mesh->fields[mesh->chosen[c]] : &mask;
    const size_t first = w->offsets[blocks.begin];
    for (size_t i = blocks.begin; i < blocks.end; i++) {
        const struct hslab_box box = stored_box(w, w->blocks[i]);
        void *out = buffer + (w->offsets[i] - first) * field->type.size;
        if (field == &mask
                ? hslab_mesh_compute(mesh, field, w->blocks[i], &box, out, err)
                : w->source->fill(w->source->context, mesh->chosen[c], w->blocks[i], out, err))
            return HSLAB_FAILED;
    }
    return hslab_skeleton_write(w->out->skeleton, FIRST_FIELD + c, first,
                                w->offsets[blocks.end] - first, buffer, err);
}

static enum hslab_status write_fields(const struct writer *w, struct hslab_range mine,
                                      struct hslab_error *err)
{
    const size_t *offsets = w->offsets;
    struct hslab_buffer buffer = {0};
    for (size_t begin = mine.begin, end = begin; begin < mine.end; begin = end) {
        while (end < mine.end && (offsets[end] - offsets[begin]) * sizeof(double) < BATCH_BYTES)
            end++;
        if (hslab_reserve(w->pool, &buffer,
                          hslab_saturating_product(offsets[end] - offsets[begin], sizeof(double)),
                          err))
            return HSLAB_FAILED;
        for (size_t c = 0; c < w->mesh->chosen_count + w->partial; c++)
            if (write_field(w, c, (struct hslab_range){begin, end}, buffer.data, err))
                return HSLAB_FAILED;
        hslab_report_progress(w->out->world, "writing blocks", end - mine.begin,
                              mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_write_blocks(struct hslab_output *out, struct hslab_mesh *mesh,
                                     const struct hslab_block_source *source,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct writer w = {&local, out, mesh, source, hslab_mesh_is_narrowed(mesh)};
    struct hslab_blocks blocks;
    if (hslab_share_written(&local, &blocks, &w.blocks, &w.offsets, world, mesh, source->halo, err))
        return HSLAB_FAILED;
    w.count = blocks.count;
    return hslab_agree(world, declare_blocks(&w, err), err) ||
           hslab_skeleton_fill(out->skeleton, err) ||
           hslab_agree(world,
                       write_index(&w, blocks.local, err) || write_fields(&w, blocks.local, err),
                       err);
}
enum hslab_status hslab_mesh_retile(struct hslab_pool *pool, struct hslab_mesh *copy,
                                    const struct hslab_mesh *mesh, const size_t *shape,
                                    struct hslab_error *err)
{
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    *copy = *mesh;
    copy->pool = pool;
    copy->level_count = 1;
    copy->blocks = NULL;
    copy->block_count = 0;
    memcpy(copy->tile, shape, sizeof copy->tile);
    return hslab_mesh_tile(copy, 0, &domain, shape, err);
}

#include "kernel/move.h"

#define TILE_CELLS ((size_t)1 << 20)
#define PLANE_CELLS ((size_t)1 << 15) /* of one x in a tile, which are one stretch of the file */

enum hslab_status hslab_array_frame(struct hslab_array_writer *writer,
                                    const struct hslab_mesh *mesh, size_t level,
                                    const struct hslab_box *box, struct hslab_error *err)
{
    struct hslab_mesh *array = &writer->array;
    size_t shape[3];
    *array = (struct hslab_mesh){writer->pool, mesh->name};
    writer->box = *box;
    for (size_t axis = 0; axis < 3; axis++)
        shape[axis] = hslab_box_extent(box, axis);
    if (hslab_mesh_start(array, mesh->dimensions, shape, false, err))
        return hslab_fail(err, "%s: level %zu has too many cells for an array; select a part",
                          mesh->name, level);
    memcpy(array->units, mesh->units, sizeof array->units);
    memcpy(array->labels, mesh->labels, sizeof array->labels);
    for (size_t axis = 0; axis < 3; axis++) {
        const bool all = !shape[axis] || shape[axis] == (size_t)mesh->levels[level].cells[axis];
        array->left[axis] =
            all ? mesh->left[axis] : hslab_mesh_face(mesh, level, axis, box->low[axis]);
        array->right[axis] =
            all ? mesh->right[axis] : hslab_mesh_face(mesh, level, axis, box->high[axis]);
        array->periodic[axis] = all && mesh->periodic[axis];
    }
    return HSLAB_OK;
}

void hslab_array_tile(const struct hslab_box *box, size_t *tile)
{
    for (size_t axis = 3, inner = 1; axis--; inner *= tile[axis])
        tile[axis] = hslab_max(
            hslab_min(hslab_box_extent(box, axis), (axis == 1 ? PLANE_CELLS : TILE_CELLS) / inner),
            1);
}

static enum hslab_status put_in_order(struct hslab_array_writer *w, struct hslab_patch *patch,
                                      const struct hslab_box *region, struct hslab_error *err)
{
    const struct hslab_patch from = *patch,
                             same = hslab_patch_over(from.data, region, w->array.axes, from.size);
    const size_t *axes = w->array.axes, fast = axes[2];
    if (!memcmp(&from.box, region, sizeof *region) &&
        !memcmp(from.stride, same.stride, w->array.dimensions * sizeof *same.stride))
        return HSLAB_OK;
    if (hslab_reserve(w->pool, &w->ordered, hslab_box_volume(region) * from.size, err))
        return HSLAB_FAILED;
    *patch = hslab_patch_over(w->ordered.data, region, axes, from.size);
    if (from.stride[fast] == (int64_t)from.size) {
        hslab_patch_copy(patch, &from, region, axes);
        return HSLAB_OK;
    }
    /* With x in the middle, consecutive rows come from the same cache lines. */
    const size_t order[] = {3 - fast, 0, fast};
    int64_t cell[3] = {region->low[0], region->low[1], region->low[2]};
    do
        hslab_copy_strided(hslab_patch_at(patch, cell), from.size, hslab_patch_at(&from, cell),
                           (size_t)from.stride[fast], hslab_box_extent(region, fast), from.size);
    while (hslab_next_row(cell, region, order));
    return HSLAB_OK;
}

enum hslab_status hslab_array_put(struct hslab_array_writer *writer,
                                  struct hslab_skeleton *skeleton, size_t dataset,
                                  const struct hslab_patch *patch, const struct hslab_box *region,
                                  struct hslab_error *err)
{
    const size_t *shape = (const size_t *)writer->array.levels[0].cells,
                 all = hslab_box_volume(region);
    struct hslab_patch ordered = *patch;
    size_t stretch = 1;
    if (put_in_order(writer, &ordered, region, err))
        return HSLAB_FAILED;
    for (size_t axis = 3, whole = true; whole && axis--;
         whole = hslab_box_extent(region, axis) == shape[axis])
        stretch *= hslab_box_extent(region, axis);
    for (size_t done = 0; done < all; done += stretch) {
        size_t first = 0;
        for (size_t axis = 3, rest = done, inner = 1; axis--; inner *= shape[axis]) {
            HSLAB_ASSUME(hslab_box_extent(region, axis));
            first += inner * ((size_t)(region->low[axis] - writer->box.low[axis]) +
                              rest % hslab_box_extent(region, axis));
            rest /= hslab_box_extent(region, axis);
        }
        if (hslab_skeleton_write_flat(skeleton, dataset, first, stretch,
                                      ordered.data + done * ordered.size, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
