/* Every block's box, on every rank. */
#pragma once

#include "par/blocks.h"
#include "par/links.h"

struct hslab_atlas {
    const struct hslab_blocks *blocks;
    const struct hslab_bounds *boxes; /* by id */
    double period[3];
    struct hslab_bounds all; /* around them */
    struct hslab_links links;
};

/* A search for the blocks, and their periodic images, that lie within a margin of a box. */
struct hslab_atlas_search {
    const struct hslab_atlas *atlas;
    struct hslab_bounds box;
    double margin;
    int image[3], first[3], last[3];
    struct hslab_link_search links;
};

void hslab_atlas_search(struct hslab_atlas_search *search, const struct hslab_atlas *atlas,
                        const struct hslab_bounds *box, double margin);
bool hslab_atlas_next(struct hslab_atlas_search *search, struct hslab_neighbour *found);
