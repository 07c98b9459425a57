/* Moving lists of attributes between memory and open HDF5 objects. */
#pragma once

#include "io/hdf5/errors.h"
#include "io/meaning/attribute_list.h"

/*
 * Read the attributes of the object at a path from location into pool. Those that hold references
 * are left out, since they mean nothing outside their file.
 */
HSLAB_NODISCARD enum hslab_status hslab_attributes_load(struct hslab_pool *pool,
                                                        struct hslab_attributes *list,
                                                        hid_t location, const char *path,
                                                        const char *where, struct hslab_error *err);

/* Give an object a copy of an attribute, with the type and the shape that it had. */
HSLAB_NODISCARD enum hslab_status hslab_attribute_store(hid_t object,
                                                        const struct hslab_attribute *attribute,
                                                        const char *where, struct hslab_error *err);
