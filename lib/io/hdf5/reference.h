/*
 * HDF5's region references as text. "/hits 15:27 40:41" refers to rows 15 to 26, and to row 40, of
 * the dataset /hits. Unlike the stored reference, the text means the same in another file.
 */
#pragma once

#include "io/hdf5/h5.h"

/*
 * The text of a reference that was read from file, or from an object in it. The text is in pool.
 * It is "" for a null reference, and NULL on failure.
 */
HSLAB_NODISCARD char *hslab_reference_text(struct hslab_pool *pool, hid_t file,
                                           const void *reference, const char *where,
                                           struct hslab_error *err);

/*
 * Parse the next range of rows and advance *text, which starts just after the dataset's path.
 * Returns false if there is no further range.
 */
bool hslab_reference_next(const char **text, struct hslab_range *rows);
