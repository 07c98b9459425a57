/*
 * Working out which elements of a source a slab of a virtual dataset needs. Two selections of the
 * same size, one in each dataset, pair their elements by ordinal.
 */
#pragma once

#include "io/stored/selection.h"

/* Elements of the source, and their places among those of the slab, in the same order. */
struct hslab_piece {
    struct hslab_hyperslab source;
    struct hslab_hyperslab results; /* its indices count the slab's elements */
};

struct hslab_piece_visitor {
    enum hslab_status (*visit)(void *context, const struct hslab_piece *piece,
                               struct hslab_error *err);
    void *context;
};

/* Whether a slab has any element within the bounds of a selection. */
bool hslab_slab_meets(const struct hslab_hyperslab *slab,
                      const struct hslab_stored_selection *selection);

/* Visit pieces that together are the elements of a slab that the selection called target has. */
HSLAB_NODISCARD enum hslab_status hslab_visit_pieces(const struct hslab_hyperslab *slab,
                                                     const struct hslab_stored_selection *target,
                                                     const struct hslab_stored_selection *source,
                                                     struct hslab_piece_visitor visitor,
                                                     struct hslab_error *err);
