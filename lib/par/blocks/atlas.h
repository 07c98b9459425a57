/*
 * An atlas holds the box of every block, on every rank, and finds the blocks that lie near a place.
 * Along an axis that wraps, a block also has images: copies of it, moved by whole periods. Making
 * an atlas and listing neighbours are public, in hslab.h. This header adds the search itself.
 */
#pragma once

#include "par/blocks.h"
#include "par/links.h"

struct hslab_atlas {
    const struct hslab_blocks *blocks;
    const struct hslab_bounds *boxes; /* by block id */
    double period[3];                 /* by axis; 0 if the axis does not wrap */
    struct hslab_bounds all;          /* the box around all the boxes */
    struct hslab_links links;         /* a tree of the boxes that are not empty */
};

/* A search in progress. It goes through the tree once for each image. */
struct hslab_atlas_search {
    const struct hslab_atlas *atlas;
    struct hslab_bounds box;
    double margin;
    int image[3];          /* the image being searched, in periods along each axis */
    int first[3], last[3]; /* the range of images that could be near the box, inclusive */
    struct hslab_link_search links;
};

/* Start a search for the blocks, and their images, that touch a box or lie within margin of it. */
void hslab_atlas_search(struct hslab_atlas_search *search, const struct hslab_atlas *atlas,
                        const struct hslab_bounds *box, double margin);

/* Set *found to the next block of a search. Returns false when there are no more. */
bool hslab_atlas_next(struct hslab_atlas_search *search, struct hslab_neighbour *found);
