/*
 * The values around a box that its derivatives need.
 *
 * Where a level ends, values from the coarser level will not do. Their error is in proportion to
 * the square of a cell's width, whether they are point values or means, and a second difference
 * divides by that square. So there the level's own values are continued by a polynomial, which
 * makes the difference a one-sided one of second order.
 */
#pragma once

#include "mesh/ghost/fill.h"
#include "mesh/stencil/differences.h"

/* One field's values. Set the first four members, and zero the rest. */
struct hslab_surroundings {
    struct hslab_ghost_filler *filler; /* loading overwrites its params */
    size_t field;                      /* of the filler's mesh, in float64 */
    enum hslab_derivative_order order;
    struct hslab_ghost_params walls; /* as the user gave them; only the boundary rule counts */

    struct hslab_patch patch; /* after loading: the box and the cells around it */

    /* Private. */
    struct hslab_buffer values, marks;
};

/* Fail if the mesh lacks the cells that will be needed. */
HSLAB_NODISCARD enum hslab_status hslab_surroundings_check(
    const struct hslab_surroundings *surroundings, struct hslab_error *err);

/* Load the values in and around a block. */
HSLAB_NODISCARD enum hslab_status hslab_surroundings_of_block(
    struct hslab_surroundings *surroundings, size_t block, struct hslab_error *err);

/* The same for any box of an array. */
HSLAB_NODISCARD enum hslab_status hslab_surroundings_of_box(struct hslab_surroundings *surroundings,
                                                            const struct hslab_box *box,
                                                            struct hslab_error *err);
