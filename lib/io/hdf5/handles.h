/*
 * A limit on open HDF5 files and datasets. An input can be thousands of files, which is more than a
 * process may keep open, so only the most recently opened identifiers stay open. The owner of an
 * identifier checks it before each use, and opens the object again if it has become invalid.
 */
#pragma once

#include <hdf5.h>

#define HSLAB_MOST_HANDLES 128

struct hslab_file;

/*
 * Register the variable that holds a newly opened identifier. This may close the oldest registered
 * identifier, and set its variable to H5I_INVALID_HID. file is the one that the identifier stands
 * for, or NULL if it stands for a dataset.
 */
void hslab_handle_hold(hid_t *id, struct hslab_file *file);

/* List the files that are open, which are at most HSLAB_MOST_HANDLES, and return their number. */
size_t hslab_handle_files(struct hslab_file **files);

/*
 * Close and unregister the identifier in the hid_t that id points to, unless it is invalid. This
 * must happen before the variable goes away; the argument is a void pointer for hslab_defer().
 */
void hslab_handle_drop(void *id);
