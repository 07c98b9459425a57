/*
 * Small sets are compared pair by pair. Crowded sets are halved again and again until their
 * bounding boxes decide, so that two of them do not cost the product of their sizes.
 */
#include "particle/groups/touch.h"

#include <math.h>

#define FEW_PAIRS 128   /* that are quicker to try than to halve */
#define SAMPLE_POINTS 4 /* of each crowded set that are tried first, which is often enough */

static bool any_pair_within(const struct hslab_point *a, size_t a_count,
                            const struct hslab_point *b, size_t b_count, double link_squared)
{
    for (const struct hslab_point *p = a; p < a + a_count; p++) {
        for (const struct hslab_point *q = b; q < b + b_count; q++) {
            const double dx = p->x[0] - q->x[0];
            const double dy = p->x[1] - q->x[1];
            const double dz = p->x[2] - q->x[2];
            if (dx * dx + dy * dy + dz * dz <= link_squared)
                return true;
        }
    }
    return false;
}

static struct hslab_bounds bounding_box(const struct hslab_point *points, size_t n)
{
    struct hslab_bounds box = {
        .low = {INFINITY, INFINITY, INFINITY},
        .high = {-INFINITY, -INFINITY, -INFINITY},
    };
    for (size_t i = 0; i < n; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            const double x = points[i].x[axis];
            box.low[axis] = x < box.low[axis] ? x : box.low[axis];
            box.high[axis] = x > box.high[axis] ? x : box.high[axis];
        }
    }
    return box;
}

static double squared_gap(const struct hslab_bounds *a, const struct hslab_bounds *b)
{
    double square = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double gap =
            fmax(fmax(a->low[axis] - b->high[axis], b->low[axis] - a->high[axis]), 0);
        square += gap * gap;
    }
    return square;
}

/* The length of a box's longest side, which lies along *axis. */
static double longest_side(const struct hslab_bounds *box, size_t *axis)
{
    *axis = 0;
    for (size_t k = 1; k < 3; k++) {
        if (box->high[k] - box->low[k] > box->high[*axis] - box->low[*axis])
            *axis = k;
    }
    return box->high[*axis] - box->low[*axis];
}

/* Put the points that are below a plane first, and count them. */
static size_t split_at_plane(struct hslab_point *points, size_t n, size_t axis, double plane)
{
    size_t below = 0;
    for (size_t i = 0; i < n; i++) {
        if (points[i].x[axis] < plane) {
            const struct hslab_point displaced = points[below];
            points[below] = points[i];
            points[i] = displaced;
            below++;
        }
    }
    return below;
}

/* It is not inlined, so that the far commoner small sets do not pay for its stack frame. */
__attribute__((noinline)) static bool crowded_sets_touch(struct hslab_point *a, size_t a_count,
                                                         struct hslab_point *b, size_t b_count,
                                                         double link_squared)
{
    if (any_pair_within(a, hslab_min(a_count, SAMPLE_POINTS), b, hslab_min(b_count, SAMPLE_POINTS),
                        link_squared))
        return true;
    const struct hslab_bounds a_box = bounding_box(a, a_count);
    const struct hslab_bounds b_box = bounding_box(b, b_count);
    if (squared_gap(&a_box, &b_box) > link_squared)
        return false;

    /* The set with the longer side is the one to halve. */
    size_t axis;
    size_t b_axis;
    const double length = longest_side(&a_box, &axis);
    if (longest_side(&b_box, &b_axis) > length)
        return crowded_sets_touch(b, b_count, a, a_count, link_squared);
    if (length == 0)
        return true; /* each set is at one place, so the gap is their distance */

    /* The plane lies above the lowest point despite rounding, so that neither half is empty. */
    const double low = a_box.low[axis];
    const double plane = fmax(low + length / 2, nextafter(low, INFINITY));
    const size_t below = split_at_plane(a, a_count, axis, plane);
    const size_t above = a_count - below;

    /* Try the half that is nearer to b first. */
    const double b_centre = b_box.low[axis] / 2 + b_box.high[axis] / 2;
    if (b_centre < plane)
        return hslab_sets_touch(a, below, b, b_count, link_squared) ||
               hslab_sets_touch(a + below, above, b, b_count, link_squared);
    return hslab_sets_touch(a + below, above, b, b_count, link_squared) ||
           hslab_sets_touch(a, below, b, b_count, link_squared);
}

bool hslab_sets_touch(struct hslab_point *a, size_t a_count, struct hslab_point *b, size_t b_count,
                      double link_squared)
{
    if (a_count * b_count <= FEW_PAIRS)
        return any_pair_within(a, a_count, b, b_count, link_squared);
    return crowded_sets_touch(a, a_count, b, b_count, link_squared);
}
