/* Opening the one map that a tool works on. None of this is collective. */
#pragma once

#include "sky/sets.h"

/* Which of a file's columns become the components, unless the user has named some. */
enum hslab_map_choice {
    HSLAB_MAP_STOKES,  /* I; Q and U; or all three */
    HSLAB_MAP_WEIGHTS, /* those of a mask: one, or one for each part of a set */
    HSLAB_MAP_ALL
};

/*
 * Open a set's map. *left_out is set to the number of its file's columns that were not chosen.
 * memory is as for hslab_map_load().
 */
HSLAB_NODISCARD enum hslab_status hslab_open_map(struct hslab_pool *pool, struct hslab_map *map,
                                                 size_t *left_out, const struct hslab_set *set,
                                                 enum hslab_map_choice choice, size_t memory,
                                                 struct hslab_error *err);
