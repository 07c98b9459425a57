/* One attribute that has the values of several, as a merge needs when its inputs differ. */
#pragma once

#include "io/meaning/attribute_io.h"

/*
 * Add to a list the values of some attributes with one name, end to end. If all have the same
 * shape, they are stacked along a new first axis. If they have no type in common, each is added as
 * NAME#1, NAME#2 and so on.
 */
HSLAB_NODISCARD enum hslab_status hslab_attributes_put_series(
    struct hslab_pool *pool, struct hslab_attributes *list, const struct hslab_attribute *namesakes,
    size_t count, struct hslab_error *err);
