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

/* Give an object the attributes of a list that it lacks, with the types and shapes they had. */
HSLAB_NODISCARD enum hslab_status hslab_attributes_store(hid_t object, struct hslab_attributes list,
                                                         const char *where,
                                                         struct hslab_error *err);

/* Attach count values, or a scalar if count is 0, of an HDF5 type. Returns false on failure. */
bool hslab_attach(hid_t object, const char *name, hid_t type, size_t count, const void *values);

/* Attach a string. Returns false on failure. */
bool hslab_attach_text(hid_t object, const char *name, const char *text);

/* Whether an attribute is one that hslab writes for itself, and so is never carried along. */
bool hslab_is_own_attribute(const struct hslab_attribute *attribute);
