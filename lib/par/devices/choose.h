/* Giving a tool's ranks their devices, and its blocks theirs. */
#pragma once

#include "par/blocks.h"

/*
 * Find the numbers of the devices that this rank is to use, of which there is at least one. text is
 * what follows --device: a number, or "auto" to share a node's devices among its ranks. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_choose_devices(const struct hslab_world *world,
                                                       const char *text,
                                                       struct hslab_range *numbers,
                                                       struct hslab_error *err);

/*
 * Share count blocks out evenly among the devices of all the ranks. If no rank has any, this is
 * hslab_blocks_share(). Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_blocks_share_on(struct hslab_pool *pool,
                                                        struct hslab_blocks *blocks,
                                                        const struct hslab_world *world,
                                                        size_t count, struct hslab_range numbers,
                                                        struct hslab_error *err);
