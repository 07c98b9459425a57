/*
 * HDF5's region references as text, such as "/hits 15:27 40:41": a dataset, and ranges of its rows.
 */
#pragma once

#include "io/hdf5/h5.h"

/*
 * The text of a reference that is stored in a file, in pool. It is "" for none, and NULL on
 * failure.
 */
HSLAB_NODISCARD char *hslab_reference_text(struct hslab_pool *pool, hid_t file,
                                           const void *reference, const char *where,
                                           struct hslab_error *err);

/* Take the next range from such a text, after its dataset. Returns false if there is none. */
bool hslab_reference_next(const char **text, struct hslab_range *rows);
