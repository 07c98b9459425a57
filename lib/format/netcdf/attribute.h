/* Making attributes that come from no HDF5 file; see io/meaning/attribute_list.h. */
#pragma once

#include "io/meaning/attribute_list.h"

/* Add an attribute of count numbers, at least one, unless the list has one of that name. */
HSLAB_NODISCARD enum hslab_status hslab_attributes_add(struct hslab_pool *pool,
                                                       struct hslab_attributes *list,
                                                       const char *name, struct hslab_type type,
                                                       size_t count, const void *values,
                                                       struct hslab_error *err);

/* The same for an attribute that is one string. */
HSLAB_NODISCARD enum hslab_status hslab_attributes_add_text(struct hslab_pool *pool,
                                                            struct hslab_attributes *list,
                                                            const char *name, const char *text,
                                                            struct hslab_error *err);
