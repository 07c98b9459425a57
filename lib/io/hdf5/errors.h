/*
 * HDF5's failures as hslab's errors, and closing identifiers safely after a failure. In all of
 * io/hdf5, an argument called where is the name of the file, for messages.
 */
#pragma once

#include <hdf5.h>

#include "base/error.h"

/*
 * Call once for the process. It stops HDF5 from printing errors, and from cleaning up at exit,
 * where it crashes after a failed close. From then on a failed read, write or close is noted with
 * hslab_fault_note(), whichever HDF5 call meets it, even one whose result nobody checks.
 */
void hslab_h5_start(void);

/* Set the name that those notes give to the file being written. It is copied. NULL forgets it. */
void hslab_h5_writing(const char *name);

/*
 * Set err to "WHERE:OBJECT: CAUSE" from HDF5's error stack, which the next HDF5 call clears. object
 * may be NULL. The macro also has the value HSLAB_FAILED.
 */
void hslab_h5_error(struct hslab_error *err, const char *where, const char *object);
#define hslab_fail_h5(err, where, object) (hslab_h5_error(err, where, object), HSLAB_FAILED)

/* Close an identifier of any kind, which may be invalid. After a failed write it does nothing. */
void hslab_h5_close(const hid_t *id);

/* Declares an identifier that is closed when it goes out of scope. */
#define HSLAB_H5 __attribute__((cleanup(hslab_h5_close), unused)) const hid_t
