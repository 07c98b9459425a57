/*
 * A gang is a group of consecutive ranks that holds the coefficients of a run of consecutive sets.
 * With several gangs, sets are transformed side by side, each on fewer ranks.
 */
#pragma once

#include "par/world.h"

/* The gang that this rank belongs to. Ranks are divided among gangs as hslab_share() does. */
struct hslab_gang {
    const struct hslab_world *all; /* the ranks of every gang */
    struct hslab_world world;      /* the ranks of this gang */
    size_t index;                  /* of this gang */
    size_t count;                  /* of gangs */
    struct hslab_range sets;       /* the sets that this gang holds */
};

static inline bool hslab_gang_holds(const struct hslab_gang *gang, size_t set)
{
    return set >= gang->sets.begin && set < gang->sets.end;
}
