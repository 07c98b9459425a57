/*
 * Which window a power spectrum has to undo. A deposited field has a note that says so. A column
 * that is linear in such fields has the same window. Any other column of a deposited grid may have
 * it or not, so the user has to say.
 */
#pragma once

#include "mesh/mesh.h"

/* In the order of the choices of xspec --window. The last three reach 1, 2 and 3 nodes. */
enum hslab_window {
    HSLAB_WINDOW_AUTO,
    HSLAB_WINDOW_NONE,
    HSLAB_WINDOW_NGP,
    HSLAB_WINDOW_CIC,
    HSLAB_WINDOW_TSC
};

/* Give the note that holds for a column of a mesh's table. What is not known in it is 0 or NaN. */
HSLAB_NODISCARD enum hslab_status hslab_find_window(struct hslab_deposit_note *note,
                                                    const struct hslab_mesh *mesh,
                                                    const struct hslab_column *column,
                                                    enum hslab_window given,
                                                    struct hslab_error *err);
