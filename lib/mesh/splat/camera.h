/*
 * A camera says where a point of space falls in an image. A point's coordinate along a side is its
 * distance along that side's direction. Its place is the same, counted in pixels from the image's
 * lower corner.
 */
#pragma once

#include "mesh/project/sight.h"
#include "table/positions.h"

struct hslab_camera {
    /* The caller sets these, and then calls hslab_camera_aim(). */
    struct hslab_sight sight;
    size_t dimensions;            /* of space */
    double box_low[3], period[3]; /* positions wrap into this box where the period is not 0 */
    double origin[3];             /* the point whose coordinates are 0 */

    /* The rest is by side. A side along an axis that space lacks is absent, and has one pixel. */
    bool absent[2];
    double repeat[2];         /* the length after which the image repeats, or 0 */
    double box_start[2];      /* where the periodic box begins, if it repeats */
    double left[2], right[2]; /* the extent; an end that is still to be chosen is infinite */
    bool fitted[2];           /* its upper end is that of the last thing that there is to see */
    size_t size[2];           /* in pixels */
    double pixels_per_length[2];
    double repeat_pixels[2];
};

/* Wrap positions to their nearest images around a centre. */
void hslab_camera_centre(struct hslab_camera *camera, const double *centre);

/* Choose the ends of the extent that --extent or a periodic box gives. It may be NULL. */
HSLAB_NODISCARD enum hslab_status hslab_camera_aim(struct hslab_camera *camera, const char *extent,
                                                   struct hslab_error *err);

/* Whether some end of the extent is still to be chosen. */
bool hslab_camera_is_open(const struct hslab_camera *camera);

/* Take any such ends from low and high, which are by side. */
HSLAB_NODISCARD enum hslab_status hslab_camera_close(struct hslab_camera *camera, const double *low,
                                                     const double *high, struct hslab_error *err);

/*
 * Last, cut the extent into pixels. Without the text of --size, they are about square, and the
 * longer side has usual_size of them.
 */
HSLAB_NODISCARD enum hslab_status hslab_camera_cut(struct hslab_camera *camera, const char *size,
                                                   size_t usual_size, struct hslab_error *err);

/* The number of sides that are not absent. */
static inline size_t hslab_camera_sides(const struct hslab_camera *camera)
{
    return (camera->absent[0] ? 0U : 1U) + (camera->absent[1] ? 0U : 1U);
}

/* Set the two coordinates of a point, which has three components. */
static inline void hslab_camera_see(const struct hslab_camera *camera, const double *point,
                                    double *coordinates)
{
    double offset[3];
    for (size_t axis = 0; axis < 3; axis++) {
        const double low = camera->box_low[axis];
        const double period = camera->period[axis];
        double x = point[axis];
        if (period > 0 && (x < low || x >= low + period))
            x = low + hslab_wrapped(x - low, period);
        offset[axis] = x - camera->origin[axis];
    }
    for (size_t side = 0; side < 2; side++)
        coordinates[side] = hslab_dot(offset, camera->sight.sides[side]);
}

/* The place of a coordinate. Along a side that repeats, it is the first that is not negative. */
static inline double hslab_camera_place(const struct hslab_camera *camera, size_t side, double x)
{
    if (camera->absent[side])
        return 0.5;
    const double place = (x - camera->left[side]) * camera->pixels_per_length[side];
    return hslab_wrapped(place, camera->repeat_pixels[side]);
}

/*
 * The same for a thing of no size, for which the edges of pixels matter. An edge belongs to the
 * pixel above it, except at the upper end of a side that is fitted or does not repeat.
 */
double hslab_camera_place_point(const struct hslab_camera *camera, size_t side, double x);
