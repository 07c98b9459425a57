#include "mesh/space/parents.h"

#include <stdlib.h>

#include "kernel/kernel.h"
#include "mesh/space/system.h"

/* A block of the level below, or a place there where a child needs its parent. */
struct claim {
    struct hslab_box box;
    bool by_child;
    bool by_leaf;
};

static int compare_claims(const void *a, const void *b)
{
    const int64_t *first = ((const struct claim *)a)->box.low;
    const int64_t *second = ((const struct claim *)b)->box.low;
    for (size_t i = 0; i < 3; i++) {
        const size_t axis = 2 - i;
        if (first[axis] != second[axis])
            return first[axis] < second[axis] ? -1 : 1;
    }
    return 0;
}

static struct hslab_box parent_box(const struct hslab_mesh *mesh, const struct hslab_box *child)
{
    struct hslab_box box = *child;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const int64_t side = child->high[axis] - child->low[axis];
        box.low[axis] = hslab_floor_div(child->low[axis], 2 * side) * side;
        box.high[axis] = box.low[axis] + side;
    }
    return box;
}

/* Check the claims to one place on a level, and add a parent there if the file lists none. */
static enum hslab_status add_missing_parent(struct hslab_mesh *mesh, size_t level,
                                            const struct claim *claims, size_t count,
                                            struct hslab_error *err)
{
    size_t children = 0;
    bool is_leaf = false;
    for (size_t i = 0; i < count; i++) {
        children += claims[i].by_child ? 1 : 0;
        is_leaf = is_leaf || claims[i].by_leaf;
    }
    if (is_leaf && children > 0)
        return hslab_fail(err, "%s: a leaf on level %zu has finer blocks over it", mesh->name,
                          level);
    if (!is_leaf && children != (size_t)1 << mesh->dimensions)
        return hslab_fail(err, "%s: the blocks of level %zu do not fill their parents", mesh->name,
                          level + 1);
    if (children < count)
        return HSLAB_OK; /* the file lists a block here */

    if (HSLAB_GROW(mesh->pool, mesh->blocks, mesh->block_count, err))
        return HSLAB_FAILED;
    mesh->blocks[mesh->block_count++] =
        (struct hslab_block){.box = claims[0].box, .level = level, .averaged = true};
    return HSLAB_OK;
}

static enum hslab_status complete_level(struct hslab_mesh *mesh, size_t level,
                                        struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct claim *claims;
    if (HSLAB_BULK(&local, claims, mesh->block_count, err))
        return HSLAB_FAILED;
    size_t count = 0;
    for (size_t b = 0; b < mesh->block_count; b++) {
        const struct hslab_block *block = &mesh->blocks[b];
        if (block->level == level)
            claims[count++] = (struct claim){.box = block->box, .by_leaf = !block->averaged};
        else if (block->level == level + 1)
            claims[count++] =
                (struct claim){.box = parent_box(mesh, &block->box), .by_child = true};
    }
    qsort(claims, count, sizeof *claims, compare_claims);

    size_t first = 0;
    while (first < count) {
        size_t end = first + 1;
        while (end < count && compare_claims(&claims[first], &claims[end]) == 0)
            end++;
        if (add_missing_parent(mesh, level, claims + first, end - first, err))
            return HSLAB_FAILED;
        first = end;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_mesh_add_parents(struct hslab_mesh *mesh, struct hslab_error *err)
{
    for (size_t above = mesh->level_count; above > 0; above--) {
        if (complete_level(mesh, above - 1, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_add_child(struct hslab_pool *pool, const struct hslab_parent_sums *sums,
                                  const struct hslab_mesh *mesh, const struct hslab_block *child,
                                  const struct hslab_patch *values, struct hslab_type type,
                                  struct hslab_error *err)
{
    const struct hslab_box *box = &child->box;
    const size_t fast = mesh->axes[2];
    const size_t n = hslab_box_extent(box, fast);
    double *row, *room;
    if (HSLAB_NEW(pool, row, n, err) ||
        HSLAB_NEW(pool, room, hslab_cell_tables_room(box) / sizeof *room, err))
        return HSLAB_FAILED;
    struct hslab_cell_tables tables;
    hslab_tabulate_cells(&tables, room, mesh, child->level, box);

    int64_t first[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        hslab_kernels->widen(row, hslab_patch_at(values, first), n, type, false);
        int64_t cell[3] = {first[0], first[1], first[2]};
        for (size_t i = 0; i < n; i++, cell[fast]++) {
            double volume = 1;
            for (size_t axis = 0; axis < 3; axis++)
                volume *= tables.measures[axis][cell[axis] - box->low[axis]];
            const int64_t coarse[] = {cell[0] / 2, cell[1] / 2, cell[2] / 2};
            *(double *)hslab_patch_at(&sums->values, coarse) += row[i] * volume;
            *(double *)hslab_patch_at(&sums->volumes, coarse) += volume;
        }
    } while (hslab_next_row(first, box, mesh->axes));
    return HSLAB_OK;
}

void hslab_store_means(const struct hslab_parent_sums *sums, struct hslab_type type, void *out)
{
    const size_t count = hslab_box_volume(&sums->values.box);
    double *values = (double *)sums->values.data;
    const double *volumes = (const double *)sums->volumes.data;
    for (size_t i = 0; i < count; i++)
        values[i] /= volumes[i];
    hslab_narrow(out, type, values, count);
}
