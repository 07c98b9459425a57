/*
 * HDF5's types, groups and datasets in the library's terms. With the headers that it includes, this
 * is all that code which calls HDF5 itself needs.
 */
#pragma once

#include <hdf5.h>

#include "base/names.h"
#include "base/type.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/errors.h"
#include "io/hdf5/paths.h"

/* Older versions of HDF5 have these functions under other names. */
#if !H5_VERSION_GE(1, 12, 0)
#define H5Treclaim H5Dvlen_reclaim
#define H5Sencode2(space, bytes, size, access) H5Sencode(space, bytes, size)
#endif
#if !H5_VERSION_GE(2, 0, 0)
#define H5Tdecode2(bytes, size) ((void)(size), H5Tdecode(bytes))
#endif

/* A new HDF5 type for values in memory. The caller closes it. */
hid_t hslab_h5_type(struct hslab_type type);

/* A new type for UTF-8 strings of variable length. The caller closes it. */
hid_t hslab_h5_variable_text_type(void);

/* H5I_GROUP, H5I_DATASET or, where there is no such object, H5I_BADID. */
H5I_type_t hslab_h5_object_type(hid_t location, const char *path);

/*
 * A dataset's space as its header has it, which the caller closes. Unlike H5Dget_space(), this
 * opens no source of a virtual dataset. creation is its creation properties, or negative if it is
 * known not to be virtual.
 */
hid_t hslab_h5_written_space(hid_t dataset, hid_t creation);

/* List the names in a group: in order of creation where the file records it, or else sorted. */
HSLAB_NODISCARD enum hslab_status hslab_h5_members(struct hslab_pool *pool,
                                                   struct hslab_names *names, hid_t file,
                                                   const char *group, const char *where,
                                                   struct hslab_error *err);

/*
 * A new property list of a kind such as H5P_GROUP_CREATE, which the caller closes. It turns time
 * stamps off, so that the same content gives the same bytes.
 */
hid_t hslab_h5_creation_properties(hid_t kind);

/*
 * Select n whole rows of a dataset's space, or all of a scalar's. Returns a space for them in
 * memory, which the caller closes, or an invalid one on failure.
 */
hid_t hslab_h5_select_rows(hid_t space, size_t first, size_t n);

/* Read or write n whole rows of a dataset. Returns false on failure. */
bool hslab_h5_transfer(hid_t dataset, hid_t type, size_t first, size_t n, void *data, bool writes);
