/*
 * Coordinates are turned into cell indices here, once for each level, and selection then compares
 * integers. Comparing the coordinates of edges would give holes and cells counted twice.
 */
#include "mesh/select/shape_parse.h"

#include "base/number.h"
#include "mesh/space/system.h"
#include "table/region.h"

#define FAR_AWAY 0x1p60 /* cells: beyond any mesh, but safe to add and subtract as integers */
#define SEL_SLACK 1e-6  /* cells by which a centre may miss a coordinate of --sel */
#define SPHERE_MARGIN 2 /* cells around a sphere's span, for rounding and for its centre's cell */

/* The index of the first cell of a level whose centre is at or beyond x. */
static int64_t first_centre_from(const struct hslab_mesh *mesh, size_t level, size_t axis, double x)
{
    const double index = ceil(hslab_mesh_in_cells(mesh, level, axis, x, 0.5));
    const int64_t cell = (int64_t)fmax(fmin(index, FAR_AWAY), -FAR_AWAY);
    if (!mesh->axis[axis].centres)
        return cell;

    /* An array's coordinates are even only to within their own rounding. */
    if (hslab_mesh_centre(mesh, level, axis, cell) < x)
        return cell + 1;
    return hslab_mesh_centre(mesh, level, axis, cell - 1) >= x ? cell - 1 : cell;
}

/* Set one axis of a span, cut to the domain or, if the axis is periodic, to at most one period. */
static void set_span(struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                     size_t axis, int64_t low, int64_t high)
{
    const int64_t cells = mesh->levels[level].cells[axis];
    if (!mesh->periodic[axis]) {
        low = low < 0 ? 0 : low;
        high = high > cells ? cells : high;
    } else if (high - low >= cells) {
        low = 0;
        high = cells;
    }
    span->low[axis] = low;
    span->high[axis] = high > low ? high : low;
}

/*
 * Set one axis of each level's span to the cells with low <= centre < high, and margin more cells
 * at each end.
 */
static void span_interval(struct hslab_box *spans, const struct hslab_mesh *mesh, size_t axis,
                          double low, double high, int64_t margin)
{
    for (size_t level = 0; level < mesh->level_count; level++) {
        const int64_t begin = first_centre_from(mesh, level, axis, low) - margin;
        const int64_t end = first_centre_from(mesh, level, axis, high) + margin;
        set_span(&spans[level], mesh, level, axis, begin, end);
    }
}

/* Set one axis of each level's span to the cell that holds x, or to none outside the domain. */
static void span_point(struct hslab_box *spans, const struct hslab_mesh *mesh, size_t axis,
                       double x)
{
    const size_t finest = mesh->level_count - 1;
    int64_t finest_cell = 0;
    const bool in_domain = hslab_mesh_wrap(mesh, axis, &x, &finest_cell);
    for (size_t level = 0; level <= finest; level++) {
        struct hslab_box *span = &spans[level];
        if (in_domain) {
            span->low[axis] = finest_cell / hslab_mesh_scale_along(mesh, level, finest, axis);
            span->high[axis] = span->low[axis] + 1;
        } else {
            span->low[axis] = 0;
            span->high[axis] = 0;
        }
    }
}

/* Set one axis of a span to the cells of the domain with low <= centre <= high. */
static void span_closed(struct hslab_box *span, const struct hslab_mesh *mesh, size_t level,
                        size_t axis, double low, double high)
{
    low = fmin(fmax(low, mesh->left[axis]), mesh->right[axis]);
    high = fmin(fmax(high, mesh->left[axis]), mesh->right[axis]);
    const double first = ceil(hslab_mesh_in_cells(mesh, level, axis, low, 0.5) - SEL_SLACK);
    const double last = floor(hslab_mesh_in_cells(mesh, level, axis, high, 0.5) + SEL_SLACK);
    set_span(span, mesh, level, axis, (int64_t)first, (int64_t)last + 1);
}

enum hslab_status hslab_parse_sel(struct hslab_box *spans, struct hslab_axis_choice *choice,
                                  const struct hslab_mesh *mesh, const char *text,
                                  struct hslab_error *err)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return hslab_misuse(err, "--sel needs an axis and a place, as in x=0:0.5, not '%s'", text);
    choice->axis = hslab_mesh_find_axis(mesh, text, (size_t)(equals - text));
    if (choice->axis == mesh->dimensions)
        return hslab_fail(err, "has no axis for --sel %s; its axes are %s", text,
                          hslab_mesh_axis_list(mesh, NULL).text);

    double low, high;
    choice->single = hslab_parse_real(equals + 1, &low) && !isnan(low);
    if (choice->single)
        high = low;
    else if (hslab_parse_ranges("--sel", equals + 1, &low, &high, 1, err))
        return HSLAB_FAILED;
    if (low > high)
        return hslab_fail(err, "--sel %s runs backwards; only --box wraps", text);

    for (size_t level = 0; level < mesh->level_count; level++)
        span_closed(&spans[level], mesh, level, choice->axis, low, high);
    return HSLAB_OK;
}

/* Each parser is given a shape that is a box over the whole domain. */

/* X,Y,Z,R */
static enum hslab_status parse_sphere(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                      const char *text, struct hslab_error *err)
{
    double numbers[4];
    if (hslab_parse_coordinates("--sphere", text, numbers, mesh->dimensions, true, err))
        return HSLAB_FAILED;
    const double radius = numbers[mesh->dimensions];
    const char *fault = hslab_distance_fault(mesh, numbers);
    if (fault)
        return hslab_fail(err, "--sphere %s %s; use --box or --where", text, fault);

    shape->kind = HSLAB_SPHERE;
    shape->radius_squared = hslab_square_within(radius);
    memcpy(shape->centre_cells, shape->spans, sizeof shape->centre_cells);
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        const double centre = numbers[axis];
        shape->centre[axis] = centre;
        if (!hslab_axis_is_angle(mesh, axis))
            span_interval(shape->spans, mesh, axis, centre - radius, centre + radius,
                          SPHERE_MARGIN);
        span_point(shape->centre_cells, mesh, axis, centre);
    }
    return HSLAB_OK;
}

/* X0:X1,Y0:Y1,Z0:Z1, where an end that is left out is the domain's. */
static enum hslab_status parse_box(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                   const char *text, struct hslab_error *err)
{
    double lows[3];
    double highs[3];
    if (hslab_parse_ranges("--box", text, lows, highs, mesh->dimensions, err))
        return HSLAB_FAILED;

    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        double low = lows[axis];
        double high = highs[axis];
        if (low > high) {
            if (!mesh->periodic[axis])
                return hslab_fail(err, "--box %s runs backwards along %s, which is not periodic",
                                  text, hslab_mesh_axis_name(mesh, axis));
            high += mesh->right[axis] - mesh->left[axis]; /* it wraps through the wall */
        }
        if (isinf(low))
            low = mesh->left[axis];
        if (isinf(high))
            high = mesh->right[axis];
        span_interval(shape->spans, mesh, axis, low, high, 0);
    }
    return HSLAB_OK;
}

/* AXIS=LOW:HIGH */
static enum hslab_status parse_range_of_axis(struct hslab_shape *shape,
                                             const struct hslab_mesh *mesh, const char *text,
                                             struct hslab_error *err)
{
    struct hslab_axis_choice choice;
    if (hslab_parse_sel(shape->spans, &choice, mesh, text, err))
        return HSLAB_FAILED;
    if (choice.single)
        return hslab_fail(err, "is no array, so it cannot drop an axis; use --slice %s", text);
    return HSLAB_OK;
}

/* Fail for a slice along an axis that the mesh lacks. */
static enum hslab_status refuse_slice(const struct hslab_mesh *mesh, const char *text,
                                      struct hslab_error *err)
{
    if (mesh->axis[0].name)
        return hslab_fail(err, "has no axis for --slice %s; its axes are %s", text,
                          hslab_mesh_axis_list(mesh, NULL).text);
    if (text[0] < 'x' || text[0] > 'z' || text[1] != '=')
        return hslab_misuse(err, "--slice needs an axis and a place, as in z=0.5, not '%s'", text);
    return hslab_fail(err, "has %zu dimensions, and so no axis for --slice %s", mesh->dimensions,
                      text);
}

/* AXIS=PLACE */
static enum hslab_status parse_slice(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                     const char *text, struct hslab_error *err)
{
    const char *equals = strrchr(text, '=');
    double place;
    if (!equals || !hslab_parse_real(equals + 1, &place) || !isfinite(place))
        return hslab_misuse(err, "--slice needs an axis and a place, as in z=0.5, not '%s'", text);

    const size_t axis = hslab_mesh_find_axis(mesh, text, (size_t)(equals - text));
    if (axis == mesh->dimensions)
        return refuse_slice(mesh, text, err);
    span_point(shape->spans, mesh, axis, place);
    return HSLAB_OK;
}

/* X,Y,Z */
static enum hslab_status parse_point(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                     const char *text, struct hslab_error *err)
{
    double point[3];
    if (hslab_parse_coordinates("--point", text, point, mesh->dimensions, false, err))
        return HSLAB_FAILED;
    for (size_t axis = 0; axis < mesh->dimensions; axis++)
        span_point(shape->spans, mesh, axis, point[axis]);
    return HSLAB_OK;
}

/* X0,Y0,Z0:X1,Y1,Z1 */
static enum hslab_status parse_ray(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                   const char *text, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names ends = {0};
    if (hslab_names_split(&local, &ends, text, ':', err))
        return HSLAB_FAILED;
    if (ends.count != 2)
        return hslab_misuse(err, "--ray needs two points, as in 0,0,0:1,1,1, not '%s'", text);

    double from[3];
    double to[3];
    if (hslab_parse_coordinates("--ray", ends.items[0], from, mesh->dimensions, false, err) ||
        hslab_parse_coordinates("--ray", ends.items[1], to, mesh->dimensions, false, err))
        return HSLAB_FAILED;

    if (mesh->geometry != HSLAB_CARTESIAN)
        return hslab_fail(err, "its geometry is %s, but --ray needs Cartesian cells; use --slice",
                          hslab_geometry_title(mesh->geometry));

    shape->kind = HSLAB_RAY;
    shape->level = mesh->level_count - 1;
    bool has_length = false;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        shape->from[axis] = hslab_mesh_in_cells(mesh, shape->level, axis, from[axis], 0);
        shape->to[axis] = hslab_mesh_in_cells(mesh, shape->level, axis, to[axis], 0);
        const bool is_near = fabs(shape->from[axis]) < FAR_AWAY && fabs(shape->to[axis]) < FAR_AWAY;
        if (!is_near)
            return hslab_misuse(err, "--ray %s: an end is too far from the mesh", text);
        if (hslab_axis_is_uneven(&mesh->axis[axis])) {
            shape->from[axis] = from[axis];
            shape->to[axis] = to[axis];
        }
        if (shape->from[axis] != shape->to[axis])
            has_length = true;
    }
    if (!has_length)
        return hslab_misuse(err, "--ray %s has no length", text);
    return HSLAB_OK;
}

static const struct {
    const char *name;
    enum hslab_status (*parse)(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                               const char *text, struct hslab_error *err);
} parsers[] = {
    {.name = "sphere", .parse = parse_sphere}, {.name = "box", .parse = parse_box},
    {.name = "slice", .parse = parse_slice},   {.name = "point", .parse = parse_point},
    {.name = "ray", .parse = parse_ray},       {.name = "sel", .parse = parse_range_of_axis},
};

bool hslab_is_shape_name(const char *name)
{
    return HSLAB_INDEX_OF(name, parsers, HSLAB_LENGTH(parsers)) < HSLAB_LENGTH(parsers);
}

enum hslab_status hslab_shape_parse(struct hslab_shape *shape, const struct hslab_mesh *mesh,
                                    struct hslab_step step, struct hslab_error *err)
{
    *shape = (struct hslab_shape){.kind = HSLAB_BOX};
    for (size_t level = 0; level < mesh->level_count; level++)
        shape->spans[level] = hslab_mesh_domain(mesh, level);

    const size_t index = HSLAB_INDEX_OF(step.name, parsers, HSLAB_LENGTH(parsers));
    HSLAB_ASSUME(index < HSLAB_LENGTH(parsers));
    return parsers[index].parse(shape, mesh, step.value, err);
}
