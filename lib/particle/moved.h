/* For an overlay that shows one batch of moved points after another. */
#pragma once

#include "table/overlay.h"

/*
 * Call hslab_overlay_move() again, with the memory that it needs in a pool that lasts only as long
 * as the batch. The first call has to be a plain one, since that may add columns.
 */
HSLAB_NODISCARD static inline enum hslab_status hslab_overlay_move_again(
    struct hslab_pool *pool, struct hslab_overlay *overlay, const struct hslab_positions *positions,
    const double *points, struct hslab_error *err)
{
    struct hslab_pool *lasting = overlay->table.pool;
    overlay->table.pool = pool;
    const enum hslab_status status = hslab_overlay_move(overlay, positions, points, err);
    overlay->table.pool = lasting;
    return status;
}
