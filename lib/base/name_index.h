/* Finding a name among many, in a time that does not grow with their number. */
#pragma once

#include "base/pool.h"

#define HSLAB_NO_NAME SIZE_MAX

/* Numbers names from 0, in the order in which they are added. Zero it to start. */
struct hslab_name_index {
    size_t count;

    /* Private: a hash table that is at most half full. */
    struct hslab_name_slot *slots;
    size_t slot_count;
};

/* Give a name, which has to last as long as the index, the next number. */
HSLAB_NODISCARD enum hslab_status hslab_name_index_add(struct hslab_pool *pool,
                                                       struct hslab_name_index *index,
                                                       const char *name, struct hslab_error *err);

/* The first number that a name was given, or HSLAB_NO_NAME. */
size_t hslab_name_index_find(const struct hslab_name_index *index, const char *name);
