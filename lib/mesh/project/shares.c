#include "mesh/project/shares.h"

#include "mesh/select/selection.h"

#define MOST_BANDS ((size_t)1 << 16) /* the rows of a taller image are shared several at a time */

struct bands {
    size_t count;
    size_t rows; /* in each but the last */
};

/* Add the cells in the frame's current copy of the domain to the changes in the work. */
static void count_cells(const struct hslab_frame *frame, struct bands bands, size_t *changes)
{
    const struct hslab_mesh *mesh = frame->mesh;
    const size_t axis = frame->across[0];
    for (size_t i = 0; i < mesh->selection->count; i++) {
        struct hslab_block block = mesh->blocks[mesh->selection->blocks[i]];
        hslab_selection_clip(mesh, block.level, &block.box);
        double low, high;
        hslab_frame_faces(frame, 0, block.level, block.box.low[axis], 1, &low);
        hslab_frame_faces(frame, 0, block.level, block.box.high[axis], 1, &high);
        const size_t begin = (size_t)low / bands.rows;
        const size_t end = hslab_ceil_div((size_t)ceil(high), bands.rows);
        if (end <= begin)
            continue;
        const size_t cells_per_band = hslab_box_volume(&block.box) / (end - begin);
        changes[begin] += cells_per_band;
        changes[end] -= cells_per_band;
    }
}

/* Set (*totals)[band] to the work in the bands before it, up to and including their number. */
static enum hslab_status estimate_work(struct hslab_pool *pool, const struct hslab_frame *frame,
                                       struct bands bands, size_t **totals, struct hslab_error *err)
{
    size_t *changes; /* in the work, from the band before; a decrease wraps around */
    if (HSLAB_NEW(pool, *totals, bands.count + 1, err) ||
        HSLAB_NEW(pool, changes, bands.count + 1, err))
        return HSLAB_FAILED;
    struct hslab_frame moved = *frame;
    for (; moved.copy[0] <= moved.last_copy[0]; moved.copy[0]++)
        count_cells(&moved, bands, changes);

    size_t work = bands.rows * hslab_frame_size(frame, 1);
    for (size_t band = 0; band < bands.count; band++) {
        work += changes[band];
        (*totals)[band + 1] = (*totals)[band] + work;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_share_image_rows(struct hslab_pool *pool, struct hslab_blocks *rows,
                                         const struct hslab_world *world,
                                         const struct hslab_frame *frame, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t height = hslab_frame_size(frame, 0);
    struct bands bands = {.rows = hslab_ceil_div(height, MOST_BANDS)};
    bands.count = hslab_ceil_div(height, bands.rows);

    size_t *work_before = NULL;
    if (hslab_agree(world, estimate_work(&local, frame, bands, &work_before, err), err))
        return HSLAB_FAILED;
    struct hslab_blocks shares;
    if (hslab_blocks_balance(&local, &shares, world, work_before, bands.count, err))
        return HSLAB_FAILED;

    const size_t begin = hslab_min(shares.local.begin * bands.rows, height);
    const size_t end = hslab_min(shares.local.end * bands.rows, height);
    return hslab_blocks_create(pool, rows, world, end - begin, err);
}
