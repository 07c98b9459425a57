#include "mesh/project/pixels.h"

#include "mesh/select/selection.h"
#include "table/region.h"

#define USUAL_MOST_PIXELS 2048 /* along a side, unless level 0 has more cells */

/* The image's extent along a side, in cells of a level. */
static double span(const struct hslab_frame *frame, size_t side, size_t level, double *start)
{
    const size_t axis = frame->across[side];
    *start = hslab_mesh_in_cells(frame->mesh, level, axis, frame->image.left[side], 0);
    return hslab_mesh_in_cells(frame->mesh, level, axis, frame->image.right[side], 0) - *start;
}

static double longer_span(const struct hslab_frame *frame, size_t level)
{
    double unused;
    return fmax(span(frame, 0, level, &unused), span(frame, 1, level, &unused));
}

static enum hslab_status set_extent(struct hslab_frame *frame, size_t dimensions,
                                    const struct hslab_frame_params *params,
                                    struct hslab_error *err)
{
    const struct hslab_mesh *mesh = frame->mesh;
    const size_t finest = mesh->level_count - 1;
    struct hslab_box box = hslab_mesh_domain(mesh, finest);
    double low[] = {-INFINITY, -INFINITY}, high[] = {INFINITY, INFINITY};
    if (params->extent &&
        hslab_parse_ranges("--extent", params->extent, low, high, dimensions, err))
        return HSLAB_FAILED;
    if (params->fit && !params->extent && mesh->selection->count)
        box = hslab_selection_bounds(mesh, finest);
    for (size_t side = 0; side < 2; side++) {
        const size_t axis = frame->across[side];
        const double left = hslab_mesh_face(mesh, finest, axis, box.low[axis]);
        const double right = hslab_mesh_face(mesh, finest, axis, box.high[axis]);
        frame->image.left[side] = isinf(low[side]) ? left : low[side];
        frame->image.right[side] = isinf(high[side]) ? right : high[side];
        double start;
        const double cells = span(frame, side, 0, &start);
        if (!(cells > 0 && start >= 0 && start + cells <= (double)mesh->levels[0].cells[axis]))
            return hslab_fail(err, "%s: --extent %s is not within its domain, where %c is %g:%g",
                              mesh->name, params->extent, "xyz"[axis], left, right);
        frame->image.periodic[side] =
            mesh->periodic[axis] && cells == (double)mesh->levels[0].cells[axis];
    }
    return HSLAB_OK;
}

/* A pixel for each cell of the finest selected level that does not have too many. */
static void choose_size(const struct hslab_frame *frame, size_t most, size_t *size)
{
    const struct hslab_mesh *mesh = frame->mesh;
    size_t level = 0;
    double unused;
    for (size_t i = 0; i < mesh->selection->count; i++)
        level = hslab_max(level, mesh->blocks[mesh->selection->blocks[i]].level);
    while (level && longer_span(frame, level) > USUAL_MOST_PIXELS)
        level--;
    for (size_t side = 0; side < 2; side++) {
        size[side] = (size_t)fmax(rint(span(frame, side, level, &unused)), 1);
        size[side] = most ? hslab_min(size[side], most) : size[side];
    }
}

enum hslab_status hslab_frame_start(struct hslab_frame *frame, const struct hslab_mesh *mesh,
                                    const struct hslab_frame_params *params,
                                    struct hslab_error *err)
{
    const size_t axis = params->axis;
    const size_t dimensions = hslab_max(mesh->dimensions - (axis < mesh->dimensions), 1);
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    size_t size[2] = {0}, given = dimensions;
    *frame = (struct hslab_frame){
        mesh, {axis ? 0 : 1, axis == 2 ? 1 : 2}, axis, {mesh->pool, mesh->name}};
    if (!hslab_box_volume(&domain))
        return hslab_fail(err, "%s: has no cells to make an image of", mesh->name);
    if (set_extent(frame, dimensions, params, err) ||
        (params->size && hslab_parse_shape("--size", params->size, 2, size, &given, err)))
        return HSLAB_FAILED;
    if (given > dimensions)
        return hslab_misuse(err, "--size %s has two numbers, but the result has one axis",
                            params->size);
    if (!params->size)
        choose_size(frame, params->most, size);
    size[1] = size[given - 1];
    const struct hslab_mesh placed = frame->image;
    if (hslab_mesh_start(&frame->image, dimensions, size, false, err))
        return HSLAB_FAILED;
    memcpy(frame->image.right, placed.right, 2 * sizeof(double));
    memcpy(frame->image.units, mesh->units, sizeof mesh->units);
    for (size_t side = 0; side < dimensions; side++)
        frame->image.labels[side] = hslab_mesh_label(mesh, frame->across[side]);
    return HSLAB_OK;
}

static void place_faces(const struct hslab_frame *frame, size_t side, size_t level, int64_t first,
                        size_t n, double *places)
{
    double start;
    const double cells = span(frame, side, level, &start);
    const double pixels = (double)hslab_frame_size(frame, side);
    for (size_t i = 0; i < n; i++) {
        const double place = ((double)(first + (int64_t)i) - start) * pixels / cells;
        places[i] = place < 0 ? 0 : place > pixels ? pixels : place;
    }
}

double hslab_frame_place(const struct hslab_frame *frame, size_t side, size_t level, int64_t cell)
{
    double place;
    place_faces(frame, side, level, cell, 1, &place);
    return place;
}

struct hslab_box hslab_frame_cells(const struct hslab_frame *frame, size_t level,
                                   struct hslab_range rows)
{
    const struct hslab_box domain = hslab_mesh_domain(frame->mesh, level);
    struct hslab_box box = domain;
    for (size_t side = 0; side < 2; side++) {
        const size_t axis = frame->across[side], size = hslab_frame_size(frame, side);
        double start;
        const double per_pixel = span(frame, side, level, &start) / (double)size;
        /* One more at each end, for rounding. */
        box.low[axis] = (int64_t)floor(start + (double)(side ? 0 : rows.begin) * per_pixel) - 1;
        box.high[axis] = (int64_t)ceil(start + (double)(side ? size : rows.end) * per_pixel) + 1;
    }
    return hslab_box_intersect(&box, &domain);
}

/* How much of a pixel lies between two places. */
static double overlap(size_t pixel, const double *places)
{
    const double low = (double)pixel, high = low + 1;
    return (places[1] < high ? places[1] : high) - (places[0] > low ? places[0] : low);
}

/* The pixels with some part between two places. */
static struct hslab_range touched(double low, double high)
{
    const size_t whole = (size_t)high;
    return (struct hslab_range){(size_t)low, high > low ? whole + ((double)whole < high) : 0};
}

/* Spread a row of a leaf's columns along the canvas's lines: values, then areas. */
static void spread(const struct hslab_canvas *canvas, const struct hslab_leaf *leaf, size_t row,
                   const double *places, struct hslab_range all)
{
    double *values = canvas->lines, *areas = values + hslab_frame_size(canvas->frame, 1);
    for (size_t p = all.begin; p < all.end; p++)
        values[p] = areas[p] = 0;
    for (size_t j = 0; j < HSLAB_TILE; j++) {
        const double weight = canvas->areas ? leaf->integrals[1][row][j] : 1;
        const double value = leaf->integrals[0][row][j] / weight;
        const struct hslab_range pixels = touched(places[j], places[j + 1]);
        for (size_t p = pixels.begin; weight != 0 && p < pixels.end; p++) {
            values[p] += value * overlap(p, places + j);
            areas[p] += overlap(p, places + j);
        }
    }
}

static void add_scaled(double *restrict to, const double *restrict from, double factor,
                       struct hslab_range range)
{
#pragma omp simd
    for (size_t p = range.begin; p < range.end; p++)
        to[p] += factor * from[p];
}

void hslab_canvas_paint(void *canvas, const struct hslab_leaf *leaf)
{
    const struct hslab_canvas *c = canvas;
    const size_t width = hslab_frame_size(c->frame, 1);
    double places[2][HSLAB_TILE + 1];
    for (size_t side = 0; side < 2; side++)
        place_faces(c->frame, side, leaf->level, leaf->low[side], HSLAB_TILE + 1, places[side]);
    const struct hslab_range all = touched(places[1][0], places[1][HSLAB_TILE]);
    for (size_t i = 0; i < HSLAB_TILE; i++) {
        const struct hslab_range rows = touched(places[0][i], places[0][i + 1]);
        const size_t begin = hslab_max(rows.begin, c->rows.begin),
                     end = hslab_min(rows.end, c->rows.end);
        if (begin < end)
            spread(c, leaf, i, places[1], all);
        for (size_t row = begin; row < end; row++) {
            const size_t at = (row - c->rows.begin) * width;
            add_scaled(c->values + at, c->lines, overlap(row, places[0] + i), all);
            if (c->areas)
                add_scaled(c->areas + at, c->lines + width, overlap(row, places[0] + i), all);
        }
    }
}
