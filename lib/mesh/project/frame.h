/*
 * The frame of an image of a mesh: which part of the mesh it shows, and in how many pixels.
 *
 * The two axes of an image are called sides. Side 0 counts its rows, and side 1 the pixels in a
 * row. An image with only one axis has one pixel along side 1.
 */
#pragma once

#include "mesh/mesh.h"

#define HSLAB_MOST_COPIES 1024 /* of a periodic box, along a side of an image */

struct hslab_frame_params {
    size_t axis;        /* the line of sight */
    const char *size;   /* the text of --size, or NULL */
    const char *extent; /* the text of --extent, or NULL */
    bool fit;           /* with no extent, frame the selection instead of the domain */
    size_t most;        /* with no size, the most pixels along a side, or 0 for no limit */
};

struct hslab_frame {
    const struct hslab_mesh *mesh;
    size_t across[2];        /* by side, the mesh's axis */
    size_t along;            /* the mesh's axis that is the line of sight */
    struct hslab_mesh image; /* has a cell for each pixel, and at first no blocks or fields */

    /*
     * An image may reach through a periodic wall, and then shows several copies of the domain. By
     * side, these are the first and the last, and the one that the functions below work on. Each is
     * counted in periods from the domain itself.
     */
    int64_t first_copy[2], last_copy[2], copy[2];
};

/* Fill in a frame for a mesh that has a selection. */
HSLAB_NODISCARD enum hslab_status hslab_frame_start(struct hslab_frame *frame,
                                                    const struct hslab_mesh *mesh,
                                                    const struct hslab_frame_params *params,
                                                    struct hslab_error *err);

/* Move on to the next copy of the domain. After the last, return to the first and give false. */
bool hslab_frame_next_copy(struct hslab_frame *frame);

/* Parse --size for an image with so many axes. One number serves both sides. */
HSLAB_NODISCARD enum hslab_status hslab_parse_image_size(const char *text, size_t dimensions,
                                                         size_t *size, struct hslab_error *err);

size_t hslab_finest_selected_level(const struct hslab_mesh *mesh);

/* The number of pixels along a side. */
static inline size_t hslab_frame_size(const struct hslab_frame *frame, size_t side)
{
    return (size_t)frame->image.levels[0].cells[side];
}

/*
 * Give where the lower faces of n cells of a level lie along a side, from the cell first on. They
 * are counted in pixels, and those outside the image are moved to its edge.
 */
void hslab_frame_faces(const struct hslab_frame *frame, size_t side, size_t level, int64_t first,
                       size_t n, double *faces);

/* A rectangle of an image's pixels. */
struct hslab_window {
    struct hslab_range sides[2];
};

static inline size_t hslab_window_size(const struct hslab_window *window, size_t side)
{
    return window->sides[side].end - window->sides[side].begin;
}

/* A box around the cells of a level that show in a window. */
struct hslab_box hslab_frame_cells(const struct hslab_frame *frame, size_t level,
                                   const struct hslab_window *window);
