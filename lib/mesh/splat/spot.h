/* A spot is a particle or a cell as an image sees it. It is painted onto strips of the image. */
#pragma once

#include "base/pool.h"

struct hslab_spot {
    double place[2];   /* of its centre; see camera.h */
    double size;       /* a particle's smoothing length, or a cell's level */
    double amounts[2]; /* what it shares out among the pixels, for each channel */
};

/* The doubles that follow each row of a strip. Vector loops may add zeros to them. */
#define HSLAB_STRIP_PADDING 8

/* Some whole rows of an image. An integral has one channel, and a mean has the weights in another.
 */
struct hslab_strip {
    struct hslab_range rows;
    size_t width;
    size_t stride; /* doubles from one row to the next */
    size_t channels;
    double *sums[2];
};

/* Give a share of a spot to the pixel in a row and a column of the image. */
static inline void hslab_strip_add(const struct hslab_strip *strip, size_t row, size_t column,
                                   const struct hslab_spot *spot, double share)
{
    const size_t pixel = (row - strip->rows.begin) * strip->stride + column;
    strip->sums[0][pixel] += share * spot->amounts[0];
    if (strip->channels > 1)
        strip->sums[1][pixel] += share * spot->amounts[1];
}

/* Those of some pixels along a side that are within reach of a place. There may be none. */
static inline struct hslab_range hslab_pixels_reached(double place, double reach,
                                                      struct hslab_range pixels)
{
    const double low = place - reach;
    const double high = place + reach;
    const double begin = (double)(int64_t)pixels.begin;
    const double end = (double)(int64_t)pixels.end;
    if (high < begin || low >= end)
        return (struct hslab_range){0};
    return (struct hslab_range){
        .begin = (size_t)(int64_t)(low > begin ? low : begin),
        .end = (size_t)(int64_t)(high < end - 1 ? high : end - 1) + 1,
    };
}
