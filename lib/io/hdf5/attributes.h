/* Reading HDF5 attributes. object is a path from location, a file or a group. */
#pragma once

#include "base/names.h"
#include "io/hdf5/errors.h"

/*
 * Read a numeric attribute as doubles. Returns how many there are, or 0 if the attribute is absent,
 * is unreadable or has more values than capacity.
 */
size_t hslab_h5_numbers(hid_t location, const char *object, const char *name, double *values,
                        size_t capacity);

/* Read a string attribute into pool. *text is NULL if it is absent or is not a single string. */
HSLAB_NODISCARD enum hslab_status hslab_h5_text(struct hslab_pool *pool, const char **text,
                                                hid_t location, const char *object,
                                                const char *name, const char *where,
                                                struct hslab_error *err);

bool hslab_h5_has_attributes(hid_t location, const char *object);
