/*
 * Meanings in HDF5 datasets. The logical type is the dataset's type, as h5py has it. The unit is
 * the attribute units and the missing value is _FillValue, as NetCDF has them. What no convention
 * covers is in attributes whose names start with hslab_.
 */
#pragma once

#include "io/meaning.h"
#include "io/meaning/attribute_io.h"

/* A new HDF5 type in which to store values that have a meaning. The caller closes it. */
hid_t hslab_stored_type(struct hslab_type type, const struct hslab_meaning *meaning);

/* Give a new dataset, whose type hslab_stored_type() made, the attributes of its meaning. */
HSLAB_NODISCARD enum hslab_status hslab_meaning_store(hid_t dataset, struct hslab_type type,
                                                      const struct hslab_meaning *meaning,
                                                      const char *where, struct hslab_error *err);

/*
 * Add to a meaning the attributes of the dataset at a path from location, and the unit, factor and
 * role that they give. Which values are missing is for a format to say; see format/cf.h.
 */
HSLAB_NODISCARD enum hslab_status hslab_meaning_load(struct hslab_pool *pool,
                                                     struct hslab_meaning *meaning, hid_t location,
                                                     const char *path, const char *where,
                                                     struct hslab_error *err);
