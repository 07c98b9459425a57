#include "mesh/geometry.h"

struct hslab_box hslab_mesh_domain(const struct hslab_mesh *mesh, size_t level)
{
    const int64_t *cells = mesh->levels[level].cells;
    return (struct hslab_box){.high = {cells[0], cells[1], cells[2]}};
}

struct hslab_box hslab_mesh_block_box(const struct hslab_mesh *mesh, size_t block)
{
    if (mesh->blocks)
        return mesh->blocks[block].box;
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    const size_t shape[] = {(size_t)mesh->tile[0], (size_t)mesh->tile[1], (size_t)mesh->tile[2]};
    return hslab_box_tile(&domain, shape, block);
}

struct hslab_box hslab_mesh_ghosted_box(const struct hslab_mesh *mesh, size_t block)
{
    const struct hslab_box box = hslab_mesh_block_box(mesh, block);
    return hslab_box_grow(&box, mesh->ghost_width, mesh->dimensions);
}

struct hslab_box hslab_mesh_coarser(const struct hslab_mesh *mesh, size_t level,
                                    const struct hslab_box *box)
{
    const int64_t ratio = hslab_mesh_ratio(mesh, level);
    struct hslab_box coarse = *box;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        coarse.low[axis] = hslab_floor_div(box->low[axis], ratio);
        coarse.high[axis] = hslab_floor_div(box->high[axis] - 1, ratio) + 1;
    }
    return coarse;
}

struct hslab_box hslab_mesh_finer(const struct hslab_mesh *mesh, size_t level,
                                  const struct hslab_box *box)
{
    const int64_t ratio = hslab_mesh_ratio(mesh, level + 1);
    struct hslab_box fine = *box;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        fine.low[axis] *= ratio;
        fine.high[axis] *= ratio;
    }
    return fine;
}
