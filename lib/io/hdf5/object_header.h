/* A glance at an HDF5 object's header, which is far faster than opening it. */
#pragma once

#include "io/file.h"

/*
 * A column is a dataset with axes and no compound type, and an empty table a group of empty ones.
 */
enum hslab_object_outline {
    HSLAB_UNKNOWN_OBJECT, /* HDF5 has to be asked */
    HSLAB_EMPTY_COLUMN,
    HSLAB_FULL_COLUMN,
    HSLAB_EMPTY_TABLE
};

enum hslab_object_outline hslab_peek(const struct hslab_file *file, size_t address);
