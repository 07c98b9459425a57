/* One axis of an array: its name, its length, and the coordinate of each index. */
#pragma once

#include "io/cut.h"

struct hslab_axis {
    const char *name;
    size_t count;

    /* The coordinates, which are numbers or text in any order. */
    struct hslab_type type;
    struct hslab_meaning meaning;
    const void *values;

    /* If values is NULL, the coordinates are the int64 indices first, first + step ... */
    int64_t first, step;

    bool periodic;
};

/* An axis that has no coordinates but its indices. */
struct hslab_axis hslab_numbered_axis(const char *name, size_t count);

/* A coordinate as a double. It is NaN if it is missing, or is text. */
double hslab_axis_at(const struct hslab_axis *axis, size_t index);

/* Copy n coordinates, in the axis's type. */
void hslab_axis_copy(const struct hslab_axis *axis, size_t first, size_t n, void *out);

/* 1 if the coordinates rise, or there are fewer than two; -1 if they fall; 0 if they do neither. */
int hslab_axis_direction(const struct hslab_axis *axis);

/*
 * The coordinate of the face before a cell, for an index from 0 to count. Faces are halfway between
 * coordinates, and the outermost cells reach as far outwards as inwards. A lone cell is 1 wide.
 * Without coordinates, cell i spans i to i + 1. The axis is not empty, and rises or falls.
 */
double hslab_axis_face(const struct hslab_axis *axis, size_t index);

/* Fail unless an axis rises or falls. purpose goes into the message, as in "an integral". */
HSLAB_NODISCARD enum hslab_status hslab_axis_need_order(const struct hslab_axis *axis,
                                                        const char *purpose,
                                                        struct hslab_error *err);

/* Replace an axis by the part that a cut takes. */
HSLAB_NODISCARD enum hslab_status hslab_axis_cut(struct hslab_pool *pool, struct hslab_axis *axis,
                                                 const struct hslab_cut *cut,
                                                 struct hslab_error *err);

/* The index in the whole axis of item i of a cut. */
static inline size_t hslab_cut_index(const struct hslab_cut *cut, size_t i)
{
    return (size_t)((int64_t)cut->first + (int64_t)i * cut->step);
}

/*
 * Find one of some axes by its name. Failing that, x, y and z are the first three, and a number is
 * a place from 0.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_axis(const struct hslab_axis *axes, size_t rank,
                                                  const char *name, size_t *found,
                                                  struct hslab_error *err);

/* The names of some axes, with commas between them. NULL on failure. */
HSLAB_NODISCARD const char *hslab_axis_names(struct hslab_pool *pool, const struct hslab_axis *axes,
                                             size_t rank, struct hslab_error *err);
