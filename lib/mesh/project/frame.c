#include "mesh/project/frame.h"

#include "mesh/select/selection.h"
#include "table/region.h"

#define DEFAULT_MOST_PIXELS 2048 /* along a side, unless level 0 has more cells */

/* What the image shows along one side, counted in cells of a level. */
struct span {
    double start;
    double length;
};

static struct span span_of(const struct hslab_frame *frame, size_t side, size_t level)
{
    const size_t axis = frame->across[side];
    const double start = hslab_mesh_in_cells(frame->mesh, level, axis, frame->image.left[side], 0);
    const double end = hslab_mesh_in_cells(frame->mesh, level, axis, frame->image.right[side], 0);
    const double shift = (double)frame->copy[side] * (double)frame->mesh->levels[level].cells[axis];
    return (struct span){.start = start - shift, .length = end - start};
}

/* Check the extent along a side, and find the copies of the domain that it shows. */
static enum hslab_status find_copies(struct hslab_frame *frame, size_t side, const char *extent,
                                     struct hslab_error *err)
{
    const struct hslab_mesh *mesh = frame->mesh;
    const size_t axis = frame->across[side];
    const struct span span = span_of(frame, side, 0);
    const double cells = (double)mesh->levels[0].cells[axis];
    const double first = floor(span.start / cells);
    const double last = ceil((span.start + span.length) / cells) - 1;
    const double most = mesh->periodic[axis] ? HSLAB_MOST_COPIES : 0;
    if (!(span.length > 0 && first >= -most && last <= most))
        return hslab_fail(err, "%s: --extent %s is not within its domain, where %s is %g:%g",
                          mesh->name, extent, hslab_mesh_axis_name(mesh, axis), mesh->left[axis],
                          mesh->right[axis]);

    frame->image.periodic[side] = mesh->periodic[axis] && span.length == cells;
    frame->first_copy[side] = frame->copy[side] = (int64_t)first;
    frame->last_copy[side] = (int64_t)last;
    return HSLAB_OK;
}

bool hslab_frame_next_copy(struct hslab_frame *frame)
{
    for (size_t side = 0; side < 2; side++) {
        if (frame->copy[side] < frame->last_copy[side]) {
            frame->copy[side]++;
            return true;
        }
        frame->copy[side] = frame->first_copy[side];
    }
    return false;
}

/* Set the domain of an image that has so many dimensions. */
static enum hslab_status set_extent(struct hslab_frame *frame, size_t dimensions,
                                    const struct hslab_frame_params *params,
                                    struct hslab_error *err)
{
    const struct hslab_mesh *mesh = frame->mesh;
    double low[2] = {-INFINITY, -INFINITY};
    double high[2] = {INFINITY, INFINITY};
    if (params->extent &&
        hslab_parse_ranges("--extent", params->extent, low, high, dimensions, err))
        return HSLAB_FAILED;

    /* This box supplies the ends that were not given, which are infinite. */
    const size_t finest = mesh->level_count - 1;
    struct hslab_box box = hslab_mesh_domain(mesh, finest);
    if (params->fit && !params->extent && mesh->selection->count > 0)
        box = hslab_selection_unwrapped_bounds(mesh, finest);

    for (size_t side = 0; side < 2; side++) {
        const size_t axis = frame->across[side];
        const double left = hslab_mesh_face(mesh, finest, axis, box.low[axis]);
        const double right = hslab_mesh_face(mesh, finest, axis, box.high[axis]);
        frame->image.left[side] = isinf(low[side]) ? left : low[side];
        frame->image.right[side] = isinf(high[side]) ? right : high[side];
        if (find_copies(frame, side, params->extent, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static bool shows_too_many_cells(const struct hslab_frame *frame, size_t level)
{
    return span_of(frame, 0, level).length > DEFAULT_MOST_PIXELS ||
           span_of(frame, 1, level).length > DEFAULT_MOST_PIXELS;
}

size_t hslab_finest_selected_level(const struct hslab_mesh *mesh)
{
    size_t level = 0;
    for (size_t i = 0; i < mesh->selection->count; i++)
        level = hslab_max(level, mesh->blocks[mesh->selection->blocks[i]].level);
    return level;
}

/* By default there is a pixel for each cell of the finest selected level with not too many. */
static void default_size(const struct hslab_frame *frame, size_t most, size_t *size)
{
    size_t level = hslab_finest_selected_level(frame->mesh);
    while (level > 0 && shows_too_many_cells(frame, level))
        level--;

    for (size_t side = 0; side < 2; side++) {
        size[side] = (size_t)fmax(rint(span_of(frame, side, level).length), 1);
        if (most > 0)
            size[side] = hslab_min(size[side], most);
    }
}

enum hslab_status hslab_parse_image_size(const char *text, size_t dimensions, size_t *size,
                                         struct hslab_error *err)
{
    size_t given;
    if (hslab_parse_shape("--size", text, 2, size, &given, err))
        return HSLAB_FAILED;
    if (given > dimensions)
        return hslab_misuse(err, "--size %s has two numbers, but the result has one axis", text);
    if (given == 1)
        size[1] = size[0];
    return HSLAB_OK;
}

/*
 * Without a size or an extent, the user of an array with coordinates expects the same coordinates
 * and a plain mean. An image has even pixels, and weighs cells by their depth.
 */
static enum hslab_status check_coordinates(const struct hslab_mesh *mesh,
                                           const struct hslab_frame_params *params,
                                           struct hslab_error *err)
{
    if (params->size || params->extent || params->fit)
        return HSLAB_OK;
    for (size_t axis = 0; axis < mesh->dimensions; axis++) {
        if (mesh->axis[axis].centres && hslab_axis_is_uneven(&mesh->axis[axis]))
            return hslab_fail(err,
                              "%s: is read as a mesh here, whose uneven '%s' would be resampled; "
                              "select with --sel and --where, or give --size for an image",
                              mesh->name, hslab_mesh_axis_name(mesh, axis));
    }
    return HSLAB_OK;
}

enum hslab_status hslab_frame_start(struct hslab_frame *frame, const struct hslab_mesh *mesh,
                                    const struct hslab_frame_params *params,
                                    struct hslab_error *err)
{
    const size_t along = params->axis;
    *frame = (struct hslab_frame){
        .mesh = mesh,
        .across = {along == 0 ? 1 : 0, along == 2 ? 1 : 2},
        .along = along,
        .image = {.pool = mesh->pool, .name = mesh->name},
    };
    const struct hslab_box domain = hslab_mesh_domain(mesh, 0);
    if (hslab_box_volume(&domain) == 0)
        return hslab_fail(err, "%s: has no cells to make an image of", mesh->name);
    if (check_coordinates(mesh, params, err))
        return HSLAB_FAILED;

    /* The image loses the line of sight if the mesh has that axis, but keeps at least one. */
    size_t dimensions = mesh->dimensions;
    if (along < dimensions && dimensions > 1)
        dimensions--;
    if (set_extent(frame, dimensions, params, err))
        return HSLAB_FAILED;

    size_t size[2] = {0};
    if (!params->size)
        default_size(frame, params->most, size);
    else if (hslab_parse_image_size(params->size, dimensions, size, err))
        return HSLAB_FAILED;

    /* Starting a mesh resets the upper corner of its domain. */
    struct hslab_mesh *image = &frame->image;
    const double right[2] = {image->right[0], image->right[1]};
    if (hslab_mesh_start(image, dimensions, size, false, err))
        return HSLAB_FAILED;
    memcpy(image->right, right, sizeof right);

    image->facts = mesh->facts;
    memcpy(image->units, mesh->units, sizeof mesh->units);
    HSLAB_ASSUME(dimensions <= 2);
    for (size_t side = 0; side < dimensions; side++) {
        const struct hslab_mesh_axis *axis = &mesh->axis[frame->across[side]];
        image->labels[side] = hslab_mesh_label(mesh, frame->across[side]);
        image->axis[side].name = axis->name;
        image->axis[side].meaning.unit = axis->meaning.unit;
        image->axis[side].meaning.attributes = axis->meaning.attributes; /* such as a calendar */
    }
    return HSLAB_OK;
}

static bool is_uneven(const struct hslab_frame *frame, size_t side)
{
    return hslab_axis_is_uneven(&frame->mesh->axis[frame->across[side]]);
}

/* The coordinate in the domain itself at which the image starts, in the current copy. */
static double left_in_copy(const struct hslab_frame *frame, size_t side)
{
    const size_t axis = frame->across[side];
    const double period = frame->mesh->right[axis] - frame->mesh->left[axis];
    return frame->image.left[side] - (double)frame->copy[side] * period;
}

static double pixel_width(const struct hslab_frame *frame, size_t side)
{
    return hslab_mesh_width(&frame->image, 0, side);
}

void hslab_frame_faces(const struct hslab_frame *frame, size_t side, size_t level, int64_t first,
                       size_t n, double *faces)
{
    const struct span span = span_of(frame, side, level);
    const double pixels = (double)hslab_frame_size(frame, side);
    for (size_t i = 0; i < n; i++) {
        const int64_t cell = first + (int64_t)i;
        double face = ((double)cell - span.start) * pixels / span.length;
        if (is_uneven(frame, side)) {
            const double x = hslab_mesh_face(frame->mesh, level, frame->across[side], cell);
            face = (x - left_in_copy(frame, side)) / pixel_width(frame, side);
        }
        if (face < 0)
            face = 0;
        if (face > pixels)
            face = pixels;
        faces[i] = face;
    }
}

/* Where the lower edge of a pixel is, counted in cells of a level. */
static double edge_in_cells(const struct hslab_frame *frame, size_t side, size_t level,
                            size_t pixel)
{
    if (is_uneven(frame, side)) {
        const double x = left_in_copy(frame, side) + (double)pixel * pixel_width(frame, side);
        return hslab_mesh_in_cells(frame->mesh, level, frame->across[side], x, 0);
    }
    const struct span span = span_of(frame, side, level);
    return span.start + (double)pixel * (span.length / (double)hslab_frame_size(frame, side));
}

struct hslab_box hslab_frame_cells(const struct hslab_frame *frame, size_t level,
                                   const struct hslab_window *window)
{
    const struct hslab_range *pixels = window->sides;
    const struct hslab_box domain = hslab_mesh_domain(frame->mesh, level);
    struct hslab_box box = domain;
    for (size_t side = 0; side < 2; side++) {
        const size_t axis = frame->across[side];

        /* Take one more cell at each end, for rounding. */
        box.low[axis] = (int64_t)floor(edge_in_cells(frame, side, level, pixels[side].begin)) - 1;
        box.high[axis] = (int64_t)ceil(edge_in_cells(frame, side, level, pixels[side].end)) + 1;
    }
    return hslab_box_intersect(&box, &domain);
}
