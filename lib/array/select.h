/*
 * The options that take part of an array: --index by position, and --sel, --box and --slice by
 * coordinate. They need only the axes, and give a cut for each; see hslab-chunk(1).
 */
#pragma once

#include "array/axis.h"
#include "pipe/view.h"

/*
 * Give what the steps of a view leave of each axis. If in_space is true the array is to become a
 * mesh, and --box and --slice are left to that.
 */
HSLAB_NODISCARD enum hslab_status hslab_axes_select(struct hslab_cut *cuts,
                                                    const struct hslab_axis *axes, size_t rank,
                                                    const struct hslab_view *view, bool in_space,
                                                    struct hslab_error *err);
