/* Painting columns of cells onto the pixels of an image, in proportion to the areas they share. */
#pragma once

#include "mesh/project/frame.h"
#include "mesh/project/quadtree.h"

/* A window of an image that is being painted. Areas are counted in pixels. */
struct hslab_canvas {
    const struct hslab_frame *frame;
    struct hslab_window window;
    double *values; /* by pixel: the sum of each column's value times the area that it covers */

    /*
     * For a mean, by pixel, the area that is covered; otherwise NULL. In a mean, a column's value
     * is channel 0 over channel 1, and a column with no weight covers nothing.
     */
    double *areas;

    double *lines; /* work space for two of the window's rows */
};

/* Add a leaf to a struct hslab_canvas. This is a visitor for hslab_quadtree_visit(). */
void hslab_canvas_paint(void *context, const struct hslab_leaf *leaf);
