/* From the text of a selection to its spans of cells. */
#include "mesh/select/shape.h"

#include "base/number.h"
#include "table/region.h"

#define FAR 0x1p60 /* cells, beyond any mesh */

static int64_t bounded(double index)
{
    return (int64_t)fmax(fmin(index, FAR), -FAR);
}

/* Set one axis of a span, cut to the domain, or to one period of it. */
static void set_span(struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                     size_t axis, int64_t low, int64_t high)
{
    const int64_t cells = mesh->levels[level].cells[axis];
    if (!mesh->periodic[axis] || high - low >= cells) {
        low = mesh->periodic[axis] || low < 0 ? 0 : low;
        high = mesh->periodic[axis] || high > cells ? cells : high;
    }
    span->low[axis] = low;
    span->high[axis] = high > low ? high : low;
}

/* The cells whose centres lie from low up to high. */
static void span_centres(struct hslab_shape *shape, const struct hslab_mesh *mesh, size_t axis,
                         double low, double high, int64_t margin)
{
    for (size_t level = 0; level < mesh->level_count; level++)
        set_span(&shape->spans[level], mesh, level, axis,
                 bounded(ceil(hslab_mesh_in_cells(mesh, level, axis, low, 0.5))) - margin,
                 bounded(ceil(hslab_mesh_in_cells(mesh, level, axis, high, 0.5))) + margin);
}

/* The cell of each level that holds a coordinate, or none. */
static void span_point(struct hslab_box *spans, const struct hslab_mesh *mesh, size_t axis,
                       double x)
{
    const size_t finest = mesh->level_count - 1;
    int64_t cell = 0;
    const bool held = hslab_mesh_wrap(mesh, axis, &x, &cell);
    for (size_t level = 0; level <= finest; level++) {
        spans[level].low[axis] = held ? cell / hslab_mesh_scale(mesh, level, finest) : 0;
        spans[level].high[axis] = spans[level].low[axis] + held;
    }
}

static void set_sphere(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                       const double *centre, double radius)
{
    shape->kind = HSLAB_SPHERE;
    shape->reach = hslab_square_within(radius);
    memcpy(shape->homes, shape->spans, sizeof shape->homes);
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        shape->centre[axis] = centre[axis];
        span_centres(shape, mesh, axis, centre[axis] - radius, centre[axis] + radius, 2);
        span_point(shape->homes, mesh, axis, centre[axis]);
    }
}

static enum hslab_status parse_ray(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                   const char *text, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names ends = {0};
    double from[3], to[3];
    bool moves = false;
    if (hslab_names_split(&local, &ends, text, ':', err))
        return HSLAB_FAILED;
    if (ends.count != 2)
        return hslab_misuse(err, "--ray needs two points, as in 0,0,0:1,1,1, not '%s'", text);
    if (hslab_parse_coordinates("--ray", ends.items[0], from, mesh->dimensions, false, err) ||
        hslab_parse_coordinates("--ray", ends.items[1], to, mesh->dimensions, false, err))
        return HSLAB_FAILED;
    shape->kind = HSLAB_RAY;
    shape->level = mesh->level_count - 1;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        shape->from[axis] = hslab_mesh_in_cells(mesh, shape->level, axis, from[axis], 0);
        shape->to[axis] = hslab_mesh_in_cells(mesh, shape->level, axis, to[axis], 0);
        moves |= shape->from[axis] != shape->to[axis];
        if (!(fabs(shape->from[axis]) < FAR && fabs(shape->to[axis]) < FAR))
            return hslab_misuse(err, "--ray %s: an end is too far from the mesh", text);
    }
    return moves ? HSLAB_OK : hslab_misuse(err, "--ray %s has no length", text);
}

static enum hslab_status parse_slice(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                     const char *text, struct hslab_error *err)
{
    const size_t axis = (size_t)(*text - 'x');
    double x;
    if (axis > 2 || text[1] != '=' || !hslab_parse_real(text + 2, &x) || !isfinite(x))
        return hslab_misuse(err, "--slice needs an axis and a place, as in z=0.5, not '%s'", text);
    if (axis >= mesh->dimensions)
        return hslab_fail(err, "has %zu dimensions, and so no axis for --slice %s",
                          mesh->dimensions, text);
    span_point(shape->spans, mesh, axis, x);
    return HSLAB_OK;
}

static enum hslab_status parse_box(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                   const char *text, struct hslab_error *err)
{
    double low[3], high[3];
    if (hslab_parse_ranges("--box", text, low, high, mesh->dimensions, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (low[axis] > high[axis] && !mesh->periodic[axis])
            return hslab_fail(err, "--box %s runs backwards along %c, which is not periodic", text,
                              "xyz"[axis]);
        high[axis] += low[axis] > high[axis] ? mesh->right[axis] - mesh->left[axis] : 0;
        span_centres(shape, mesh, axis, isinf(low[axis]) ? mesh->left[axis] : low[axis],
                     isinf(high[axis]) ? mesh->right[axis] : high[axis], 0);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_shape_parse(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                    struct hslab_step step, struct hslab_error *err)
{
    const bool sphere = !strcmp(step.name, "sphere");
    double numbers[4];
    *shape = (struct hslab_shape){HSLAB_BOX};
    for (size_t level = 0; level < mesh->level_count; level++)
        shape->spans[level] = hslab_mesh_domain(mesh, level);
    if (!strcmp(step.name, "ray"))
        return parse_ray(shape, mesh, step.value, err);
    if (!strcmp(step.name, "slice"))
        return parse_slice(shape, mesh, step.value, err);
    if (!strcmp(step.name, "box"))
        return parse_box(shape, mesh, step.value, err);
    if (hslab_parse_coordinates(sphere ? "--sphere" : "--point", step.value, numbers,
                                mesh->dimensions, sphere, err))
        return HSLAB_FAILED;
    if (sphere)
        set_sphere(shape, mesh, numbers, numbers[mesh->dimensions]);
    for (size_t axis = 0; !sphere && axis < mesh->dimensions; axis++)
        span_point(shape->spans, mesh, axis, numbers[axis]);
    return HSLAB_OK;
}
