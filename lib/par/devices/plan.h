/* How a plan moves its values when the blocks are on devices. par/blocks/plan.c is the caller. */
#pragma once

#include "par/blocks/plan_match.h"

struct hslab_device_plan;

/*
 * Make a plan from sends and receives that match, and reorder those. needed has, for each local
 * block, a number above all its indices. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_device_plan_create(
    struct hslab_pool *pool, struct hslab_device_plan **plan, const struct hslab_blocks *blocks,
    struct hslab_plan_entries sends, struct hslab_plan_entries receives, const size_t *needed,
    struct hslab_error *err);

/* Do the work of hslab_plan_run(), on arrays that have been checked. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_device_plan_run(struct hslab_device_plan *plan,
                                                        const struct hslab_array *arrays, size_t n,
                                                        struct hslab_error *err);
