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

/* Add to a list an attribute with values as HDF5 has them in memory. It replaces any namesake. */
HSLAB_NODISCARD enum hslab_status hslab_attributes_put(struct hslab_pool *pool,
                                                       struct hslab_attributes *list,
                                                       const char *name, hid_t type, hid_t space,
                                                       const void *values, struct hslab_error *err);

/* An attribute's type and space, which the caller closes. */
hid_t hslab_attribute_type(const struct hslab_attribute *attribute);
hid_t hslab_attribute_space(const struct hslab_attribute *attribute);

/* Its values as HDF5 has them in memory, in pool. Their strings point into the list. */
HSLAB_NODISCARD enum hslab_status hslab_attribute_values(struct hslab_pool *pool,
                                                         const struct hslab_attribute *attribute,
                                                         void **values, size_t *count,
                                                         struct hslab_error *err);

/* Attach count values, or a scalar if count is 0, of an HDF5 type. Returns false on failure. */
bool hslab_attach(hid_t object, const char *name, hid_t type, size_t count, const void *values);

/* Attach a string. Returns false on failure. */
bool hslab_attach_text(hid_t object, const char *name, const char *text);

/* Whether an attribute is one that hslab writes for itself, and so is never carried along. */
bool hslab_is_own_attribute(const struct hslab_attribute *attribute);
