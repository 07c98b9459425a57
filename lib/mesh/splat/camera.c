#include "mesh/splat/camera.h"

#include <float.h>

#include "mesh/project/frame.h"
#include "table/region.h"

void hslab_camera_centre(struct hslab_camera *camera, const double *centre)
{
    for (size_t axis = 0; axis < 3; axis++)
        camera->box_low[axis] = centre[axis] - camera->period[axis] / 2;
}

/*
 * If a side runs along a periodic axis, it repeats. By default it shows the box once, unless the
 * other side is fitted to what there is to see.
 */
static void heed_period(struct hslab_camera *camera, size_t side, size_t axis)
{
    const double period = camera->period[axis];
    if (period == 0)
        return;
    camera->repeat[side] = period;

    const double low = camera->box_low[axis] - camera->origin[axis];
    const double start = camera->sight.sides[side][axis] > 0 ? low : 0 - (low + period);
    camera->box_start[side] = start;
    if (hslab_sight_side_axis(&camera->sight, 1 - side) == 3)
        return;
    if (isinf(camera->left[side]))
        camera->left[side] = start;
    if (isinf(camera->right[side]))
        camera->right[side] = start + period;
}

enum hslab_status hslab_camera_aim(struct hslab_camera *camera, const char *extent,
                                   struct hslab_error *err)
{
    size_t axes[2];
    for (size_t side = 0; side < 2; side++) {
        axes[side] = hslab_sight_side_axis(&camera->sight, side);
        camera->absent[side] = axes[side] < 3 && axes[side] >= camera->dimensions;
        camera->left[side] = camera->absent[side] ? 0 : -INFINITY;
        camera->right[side] = camera->absent[side] ? 1 : INFINITY;
    }
    const size_t sides = hslab_camera_sides(camera);
    if (extent && hslab_parse_ranges("--extent", extent, camera->left, camera->right, sides, err))
        return HSLAB_FAILED;

    for (size_t side = 0; side < sides; side++)
        if (axes[side] < 3)
            heed_period(camera, side, axes[side]);
    return HSLAB_OK;
}

bool hslab_camera_is_open(const struct hslab_camera *camera)
{
    return isinf(camera->left[0]) || isinf(camera->left[1]) || isinf(camera->right[0]) ||
           isinf(camera->right[1]);
}

static enum hslab_status close_side(struct hslab_camera *camera, size_t side, double low,
                                    double high, struct hslab_error *err)
{
    /* Nothing to show, or all of it at one coordinate, still gets a width. */
    if (!(low <= high))
        low = high = 0;
    if (low == high) {
        const double margin = fmax(0.5, fabs(low) * 1e-6);
        low -= margin;
        high += margin;
    }
    const double start = camera->box_start[side];
    if (camera->repeat[side] > 0 && (low < start || high >= start + camera->repeat[side])) {
        low = start;
        high = start + camera->repeat[side];
    } else {
        camera->fitted[side] = isinf(camera->right[side]);
    }
    if (isinf(camera->left[side]))
        camera->left[side] = low;
    if (isinf(camera->right[side]))
        camera->right[side] = high;

    const double length = camera->right[side] - camera->left[side];
    if (!(length > 0) || !isnormal(length))
        return hslab_fail(err, "the image would span %g:%g; give another --extent",
                          camera->left[side], camera->right[side]);
    if (camera->repeat[side] > 0 && length > HSLAB_MOST_COPIES * camera->repeat[side])
        return hslab_fail(err, "--extent spans the periodic box more than %d times",
                          HSLAB_MOST_COPIES);
    return HSLAB_OK;
}

enum hslab_status hslab_camera_close(struct hslab_camera *camera, const double *low,
                                     const double *high, struct hslab_error *err)
{
    for (size_t side = 0; side < hslab_camera_sides(camera); side++)
        if (close_side(camera, side, low[side], high[side], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

/* The period in pixels. It is exact where the extent is the box, so that no mass is lost or
 * doubled. */
static double count_repeat_pixels(const struct hslab_camera *camera, size_t side)
{
    const double left = camera->left[side];
    const double right = camera->right[side];
    const double pixels = (double)camera->size[side];
    const double rounding = 2 * DBL_EPSILON * (fabs(left) + fabs(right));
    if (camera->repeat[side] > 0 && fabs(right - left - camera->repeat[side]) <= rounding)
        return pixels;
    return camera->repeat[side] * camera->pixels_per_length[side];
}

enum hslab_status hslab_camera_cut(struct hslab_camera *camera, const char *size, size_t usual_size,
                                   struct hslab_error *err)
{
    const size_t sides = hslab_camera_sides(camera);
    double lengths[2] = {0};
    for (size_t side = 0; side < sides; side++)
        lengths[side] = camera->right[side] - camera->left[side];
    if (size && hslab_parse_image_size(size, hslab_max(sides, 1), camera->size, err))
        return HSLAB_FAILED;

    for (size_t side = 0; side < 2; side++) {
        if (camera->absent[side]) {
            camera->size[side] = 1;
            continue;
        }
        const double fraction = lengths[side] / fmax(lengths[0], lengths[1]);
        if (!size)
            camera->size[side] = (size_t)fmax(rint(fraction * (double)usual_size), 1);
        camera->pixels_per_length[side] = (double)camera->size[side] / lengths[side];
        camera->repeat_pixels[side] = count_repeat_pixels(camera, side);
    }
    return HSLAB_OK;
}

double hslab_camera_place_point(const struct hslab_camera *camera, size_t side, double x)
{
    if (camera->absent[side])
        return 0.5;
    const double left = camera->left[side];
    const double scale = camera->pixels_per_length[side];
    double place = (x - left) * scale;

    /* 0.29 is an edge among 100 pixels, although 0.29 * 100 is just under 29. */
    const double edge = rint(place);
    if (fabs(place - edge) <= 2 * DBL_EPSILON * (fabs(x) + fabs(left)) * scale)
        place = edge;
    const bool wraps = camera->repeat[side] > 0 && !camera->fitted[side];
    if (!wraps && place == (double)camera->size[side])
        return place - 0.5;
    return hslab_wrapped(place, camera->repeat_pixels[side]);
}
