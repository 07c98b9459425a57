/* The pixels of an image of a mesh, and painting columns of cells onto them by area. */
#pragma once

#include "mesh/project/quadtree.h"

struct hslab_frame {
    const struct hslab_mesh *mesh;
    size_t across[2], along; /* the mesh's axes */
    struct hslab_mesh image; /* with no blocks or fields */
};

struct hslab_frame_params {
    size_t axis;
    const char *size, *extent; /* as typed, or NULL */
    bool fit;                  /* with no extent, frame the selection instead of the domain */
    size_t most;               /* with no size, the most pixels along a side, or 0 for any number */
};

HSLAB_NODISCARD enum hslab_status hslab_frame_start(struct hslab_frame *frame,
                                                    const struct hslab_mesh *mesh,
                                                    const struct hslab_frame_params *params,
                                                    struct hslab_error *err);

static inline size_t hslab_frame_size(const struct hslab_frame *frame, size_t side)
{
    return (size_t)frame->image.levels[0].cells[side];
}

/* Where the lower face of a level's cell lies along a side, in pixels, held within the image. */
double hslab_frame_place(const struct hslab_frame *frame, size_t side, size_t level, int64_t cell);

/* A box around the cells of a level that show in some rows of pixels. */
struct hslab_box hslab_frame_cells(const struct hslab_frame *frame, size_t level,
                                   struct hslab_range rows);

/* Some rows of an image. */
struct hslab_canvas {
    const struct hslab_frame *frame;
    struct hslab_range rows;
    double *values; /* the sum of each column's value times the area that it covers */
    double *areas;  /* for means, whose value is channel 0 over channel 1; else NULL */
    double *lines;  /* room for two rows */
};

/* Add a leaf to a struct hslab_canvas. A mean's columns of no weight cover nothing. */
void hslab_canvas_paint(void *canvas, const struct hslab_leaf *leaf);
