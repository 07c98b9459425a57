/* Sharing the rows of an image among the ranks. */
#pragma once

#include "mesh/project/frame.h"
#include "par/blocks.h"

/*
 * Give each rank consecutive rows with about the same work, which is their pixels and the selected
 * cells that show in them. *rows has a block for each row. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_share_image_rows(struct hslab_pool *pool,
                                                         struct hslab_blocks *rows,
                                                         const struct hslab_world *world,
                                                         const struct hslab_frame *frame,
                                                         struct hslab_error *err);
