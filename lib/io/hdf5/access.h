/*
 * How HDF5 opens inputs. It takes no locks, which fail on many cluster file systems.
 *
 * HDF5's own way of following an external link would open the target with other settings, and tell
 * nobody. It is replaced here, for the whole process. So whichever HDF5 call crosses a link, the
 * target is opened like any input, and is recorded in the hslab_file from which the call started.
 */
#pragma once

#include "io/file.h"

/*
 * Open a file with HDF5; the caller closes *id. It fails if the file has changed since it was
 * mapped, or if another program has it open for writing.
 */
HSLAB_NODISCARD enum hslab_status hslab_h5_open_input(struct hslab_file *file, hid_t *id,
                                                      struct hslab_error *err);

/* Fail in the same cases, for a file that is to be read without HDF5. */
HSLAB_NODISCARD enum hslab_status hslab_h5_check_input(const struct hslab_file *file,
                                                       struct hslab_error *err);
