#include "mesh/write.h"

#include "par/blocks.h"

#define BATCH_BYTES HSLAB_MIB /* small blocks are gathered into writes of about this size */

enum { LEVEL_CELLS, BLOCK_LEVEL, BLOCK_LOW, BLOCK_HIGH, BLOCK_OFFSET, FIRST_FIELD };

static enum hslab_status declare_geometry(struct hslab_skeleton *s, const struct hslab_mesh *mesh,
                                          struct hslab_error *err)
{
    const int32_t periodic[3] = {mesh->periodic[0], mesh->periodic[1], mesh->periodic[2]};
    return hslab_skeleton_attribute(s, "/", "domain_left", HSLAB_F64, mesh->dimensions, mesh->left,
                                    err) ||
           hslab_skeleton_attribute(s, "/", "domain_right", HSLAB_F64, mesh->dimensions,
                                    mesh->right, err) ||
           hslab_skeleton_attribute(s, "/", "periodic", HSLAB_I32, mesh->dimensions, periodic, err);
}

static enum hslab_status declare_fields(struct hslab_skeleton *s, const struct hslab_mesh *mesh,
                                        const char *group, size_t rank, const size_t *shape,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    if (hslab_skeleton_group(s, group, err))
        return HSLAB_FAILED;
    for (const struct hslab_field *f = mesh->fields; f < mesh->fields + mesh->field_count; f++) {
        const char *name = hslab_h5_escape(&local, f->name, err);
        const char *path = name ? hslab_h5_join(&local, group, name, err) : NULL;
        if (!path || (f->chosen && (hslab_skeleton_dataset(s, path, f->type, rank, shape, err) ||
                                    hslab_skeleton_inherit(s, path, f->origin, err))))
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
                           declare_geometry(out->skeleton, mesh, err) ||
                           declare_fields(out->skeleton, mesh, "/", mesh->dimensions, shape, err),
                       err) ||
           hslab_skeleton_fill(out->skeleton, err);
}

static enum hslab_status declare_blocks(struct hslab_output *out, const struct hslab_mesh *mesh,
                                        size_t halo, size_t cells, struct hslab_error *err)
{
    const size_t levels[] = {mesh->level_count, mesh->dimensions},
                 blocks[] = {mesh->block_count, mesh->dimensions};
    if (hslab_output_begin(out, HSLAB_MESH, "blocks", err))
        return HSLAB_FAILED;
    struct hslab_skeleton *s = out->skeleton;
    return declare_geometry(s, mesh, err) ||
           hslab_skeleton_attribute(s, "/", "halo", HSLAB_I64, 0, &halo, err) ||
           hslab_skeleton_text(s, "/", "order", mesh->axes[2] == mesh->dimensions - 1 ? "C" : "F",
                               err) ||
           hslab_skeleton_dataset(s, "/levels/cells", HSLAB_I64, 2, levels, err) ||
           hslab_skeleton_dataset(s, "/blocks/level", HSLAB_I64, 1, blocks, err) ||
           hslab_skeleton_dataset(s, "/blocks/low", HSLAB_I64, 2, blocks, err) ||
           hslab_skeleton_dataset(s, "/blocks/high", HSLAB_I64, 2, blocks, err) ||
           hslab_skeleton_dataset(s, "/blocks/offset", HSLAB_I64, 1, blocks, err) ||
           declare_fields(s, mesh, "/fields", 1, &cells, err);
}

static enum hslab_status write_index(struct hslab_pool *pool, const struct hslab_output *out,
                                     const struct hslab_mesh *mesh, struct hslab_range mine,
                                     const size_t *offsets, struct hslab_error *err)
{
    const size_t n = mine.end - mine.begin, d = mesh->dimensions;
    int64_t *levels, *low, *high;
    if (HSLAB_BULK(pool, levels, n, err) || HSLAB_BULK(pool, low, n * d, err) ||
        HSLAB_BULK(pool, high, n * d, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < n; i++) {
        const struct hslab_block *block = &mesh->blocks[mine.begin + i];
        levels[i] = (int64_t)block->level;
        memcpy(low + i * d, block->box.low, d * sizeof *low);
        memcpy(high + i * d, block->box.high, d * sizeof *high);
    }
    for (size_t level = 0; !out->world->rank && level < mesh->level_count; level++)
        if (hslab_skeleton_write(out->skeleton, LEVEL_CELLS, level, 1, mesh->levels[level].cells,
                                 err))
            return HSLAB_FAILED;
    return hslab_skeleton_write(out->skeleton, BLOCK_LEVEL, mine.begin, n, levels, err) ||
           hslab_skeleton_write(out->skeleton, BLOCK_LOW, mine.begin, n, low, err) ||
           hslab_skeleton_write(out->skeleton, BLOCK_HIGH, mine.begin, n, high, err) ||
           hslab_skeleton_write(out->skeleton, BLOCK_OFFSET, mine.begin, n, offsets + mine.begin,
                                err);
}

static enum hslab_status write_fields(struct hslab_pool *pool, const struct hslab_output *out,
                                      const struct hslab_mesh *mesh,
                                      const struct hslab_block_source *source,
                                      struct hslab_range mine, const size_t *offsets,
                                      struct hslab_error *err)
{
    struct hslab_buffer buffer = {0};
    for (size_t begin = mine.begin, end = begin; begin < mine.end; begin = end) {
        while (end < mine.end && (offsets[end] - offsets[begin]) * sizeof(double) < BATCH_BYTES)
            end++;
        const size_t cells = offsets[end] - offsets[begin];
        if (hslab_reserve(pool, &buffer, hslab_times(cells, sizeof(double)), err))
            return HSLAB_FAILED;
        for (size_t f = 0, dataset = FIRST_FIELD; f < mesh->field_count; f++) {
            if (!mesh->fields[f].chosen)
                continue;
            for (size_t b = begin; b < end; b++)
                if (source->fill(source->context, f, b,
                                 (char *)buffer.data +
                                     (offsets[b] - offsets[begin]) * mesh->fields[f].type.size,
                                 err))
                    return HSLAB_FAILED;
            if (hslab_skeleton_write(out->skeleton, dataset++, offsets[begin], cells, buffer.data,
                                     err))
                return HSLAB_FAILED;
        }
        hslab_report(out->world, "writing blocks", end - mine.begin, mine.end - mine.begin);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_write_blocks(struct hslab_output *out, const struct hslab_mesh *mesh,
                                     const struct hslab_block_source *source,
                                     struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct hslab_blocks blocks;
    size_t *offsets;
    if (hslab_agree(world, HSLAB_NEW(&local, offsets, mesh->block_count + 1, err), err))
        return HSLAB_FAILED;
    for (size_t b = 0; b < mesh->block_count; b++) {
        const struct hslab_box box =
            hslab_box_grow(&mesh->blocks[b].box, source->halo, mesh->dimensions);
        offsets[b + 1] = hslab_plus(offsets[b], hslab_box_volume(&box));
    }
    return hslab_agree(world,
                       declare_blocks(out, mesh, source->halo, offsets[mesh->block_count], err),
                       err) ||
           hslab_skeleton_fill(out->skeleton, err) ||
           hslab_blocks_balance(&local, &blocks, world, offsets, mesh->block_count, err) ||
           hslab_agree(world,
                       write_index(&local, out, mesh, blocks.local, offsets, err) ||
                           write_fields(&local, out, mesh, source, blocks.local, offsets, err),
                       err);
}
