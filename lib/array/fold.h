/* The inner loops of reduce.h: folding a stretch of an axis into the running results, on threads.
 */
#pragma once

#include "array/reduce.h"

/* The running results of some cells. */
struct hslab_fold {
    enum hslab_reduction_kind kind;
    const struct hslab_column *field;
    const struct hslab_column *weight; /* or NULL */

    /* The values have the shape (outer, depth, inner), and the results (outer, inner). */
    size_t outer, inner;

    /*
     * A sum and the sum of its weights. For an extreme, totals has it and weights is 0 until there
     * is one. The extreme of integers is kept as the bits that hslab_load_integer() gives.
     */
    double *totals;
    double *weights;
};

/* Some steps along the axis. */
struct hslab_axis_stretch {
    size_t depth;
    const void *values;   /* in the field's type */
    const void *weights;  /* in the weight's type */
    const double *widths; /* one for each step, or NULL for 1 */
};

HSLAB_NODISCARD enum hslab_status hslab_fold_stretch(const struct hslab_fold *fold,
                                                     const struct hslab_axis_stretch *stretch,
                                                     size_t threads, struct hslab_error *err);

/* Store the results in out, as values of a field. divides says whether they are means. */
void hslab_fold_finish(const struct hslab_fold *fold, bool divides,
                       const struct hslab_column *field, void *out);
