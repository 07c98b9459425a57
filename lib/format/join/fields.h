/* Making the fields of an array from the variables of its files, once its axes are aligned. */
#pragma once

#include "format/join/align.h"
#include "format/join/pieces.h"

/* The operands of an array, and how they lie along its axes before any selection. */
struct hslab_array_layout {
    const struct hslab_variables *files;
    size_t file_count;
    const struct hslab_variables *leading; /* the file whose leader gives the axes */

    size_t rank;
    struct hslab_alignment axes[HSLAB_MAX_RANK];
    struct hslab_cut cuts[HSLAB_MAX_RANK]; /* what is selected of each */
};

/*
 * Give an array, which has the selected axes, a field for each name that variables have, and make
 * it readable. A field that the files do not cover exactly once gets a conflict. decodes_once is
 * for hslab_array_use_pieces().
 */
HSLAB_NODISCARD enum hslab_status hslab_join_fields(struct hslab_ndarray *array,
                                                    const struct hslab_array_layout *layout,
                                                    const struct hslab_view *view,
                                                    bool decodes_once, struct hslab_error *err);
