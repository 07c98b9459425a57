#include "mesh/stencil/differences.h"

#include "mesh/ghost/interpolate.h"

struct hslab_difference hslab_difference_at(const struct hslab_mesh *mesh,
                                            const struct hslab_field *field, size_t level,
                                            size_t axis, int64_t index,
                                            enum hslab_derivative_order order)
{
    double before = hslab_mesh_width(mesh, level, axis);
    double after = before;
    if (hslab_axis_is_uneven(&mesh->axis[axis])) {
        const double x = hslab_value_coordinate(mesh, field, level, axis, index);
        before = x - hslab_value_coordinate(mesh, field, level, axis, index - 1);
        after = hslab_value_coordinate(mesh, field, level, axis, index + 1) - x;
    }

    const double span = before + after;
    if (order == HSLAB_SECOND_DERIVATIVE)
        return (struct hslab_difference){.below = 2 / (before * span), .above = 2 / (after * span)};
    if (hslab_field_is_on_faces(field, axis))
        return (struct hslab_difference){.above = 1 / after};
    return (struct hslab_difference){.below = -after / (before * span),
                                     .above = before / (after * span)};
}

/* In both of these, a value's neighbours along the axis are step values before and after it. */
static void add_first_differences(double *restrict out, const double *restrict in, int64_t step,
                                  int64_t n, double divisor)
{
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        out[i] += (in[i + step] - in[i - step]) / divisor;
}

static void add_second_differences(double *restrict out, const double *restrict in, int64_t step,
                                   int64_t n, double divisor)
{
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        out[i] += (in[i - step] - 2 * in[i] + in[i + step]) / divisor;
}

/* The usual case: values at the centres of cells, along an even axis. */
static void add_central(const struct hslab_patch *sums, const struct hslab_patch *values,
                        const struct hslab_difference_term *term)
{
    const struct hslab_mesh *mesh = term->mesh;
    const struct hslab_box *box = &sums->box;
    const double width = hslab_mesh_width(mesh, term->level, term->axis);
    const int64_t step = values->stride[term->axis] / (int64_t)sizeof(double);
    const int64_t length = (int64_t)hslab_box_extent(box, mesh->axes[2]);

    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        double *out = (double *)hslab_patch_at(sums, cell);
        const double *in = (const double *)hslab_patch_at(values, cell);
        if (term->order == HSLAB_FIRST_DERIVATIVE)
            add_first_differences(out, in, step, length, term->sign * width * 2);
        else
            add_second_differences(out, in, step, length, term->sign * width * width);
    } while (hslab_next_row(cell, box, mesh->axes));
}

/*
 * Add the differences at the values that lie one cell further along each axis whose bit is set in
 * shift, times a factor. weights is by index along the term's axis, from the lowest of the sums.
 */
static void add_weighted(const struct hslab_patch *sums, const struct hslab_patch *values,
                         const struct hslab_difference_term *term,
                         const struct hslab_difference *weights, unsigned shift, double factor)
{
    const size_t *order = term->mesh->axes;
    const struct hslab_box *box = &sums->box;
    const int64_t step = values->stride[term->axis] / (int64_t)sizeof(double);
    const size_t length = hslab_box_extent(box, order[2]);
    const size_t weight_step = term->axis == order[2] ? 1 : 0;

    int64_t cell[3] = {box->low[0], box->low[1], box->low[2]};
    do {
        int64_t shifted[3];
        for (size_t axis = 0; axis < 3; axis++)
            shifted[axis] = cell[axis] + ((shift >> axis) & 1);
        double *out = (double *)hslab_patch_at(sums, cell);
        const double *in = (const double *)hslab_patch_at(values, shifted);
        const struct hslab_difference *first = &weights[shifted[term->axis] - box->low[term->axis]];
        for (size_t i = 0; i < length; i++)
            out[i] += factor * hslab_apply_difference(first[i * weight_step], &in[i], step);
    } while (hslab_next_row(cell, box, order));
}

enum hslab_status hslab_add_differences(const struct hslab_patch *sums,
                                        const struct hslab_patch *values,
                                        const struct hslab_difference_term *term,
                                        struct hslab_error *err)
{
    const struct hslab_mesh *mesh = term->mesh;
    const size_t axis = term->axis;
    if (term->field->lower_faces == 0 && !hslab_axis_is_uneven(&mesh->axis[axis])) {
        add_central(sums, values, term);
        return HSLAB_OK;
    }

    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t count = hslab_box_extent(&sums->box, axis) + 1;
    struct hslab_difference *weights;
    if (HSLAB_NEW(&local, weights, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < count; i++)
        weights[i] = hslab_difference_at(mesh, term->field, term->level, axis,
                                         sums->box.low[axis] + (int64_t)i, term->order);

    /* Along the axes on which the differences sit on faces, take the mean of a cell's two. */
    unsigned faces = term->field->lower_faces & ((1U << mesh->dimensions) - 1);
    if (term->order == HSLAB_FIRST_DERIVATIVE)
        faces &= ~(1U << axis);
    const double factor = ldexp(term->sign, -__builtin_popcount(faces));
    for (unsigned shift = 0; shift <= faces; shift++)
        if ((shift & faces) == shift)
            add_weighted(sums, values, term, weights, shift, factor);
    return HSLAB_OK;
}
