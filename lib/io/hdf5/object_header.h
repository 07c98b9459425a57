/*
 * Examining an HDF5 object by reading its header straight from the file's mapping. This is far
 * faster than having HDF5 open the object, which matters in files with many thousands of groups:
 * files that each have a thousand, mostly empty, merge four times as fast with it.
 * Only the commonest layouts are understood; for any other the caller has to ask HDF5.
 */
#pragma once

#include "io/dataset.h"

/* A column is a dataset that has at least one axis, and whose type is not compound. */
enum hslab_object_class {
    HSLAB_UNKNOWN_OBJECT, /* the header does not tell, so HDF5 has to be asked */
    HSLAB_EMPTY_COLUMN,   /* a column with no rows */
    HSLAB_COLUMN,         /* a column that may have rows */
    HSLAB_EMPTY_TABLE     /* a group that has only empty columns, and no attributes */
};

/* Classify the object whose header is at an address, as a hard link in that same file gives it. */
enum hslab_object_class hslab_classify_object(const struct hslab_file *file, size_t address);

/* The address of the header of the object at an absolute path, or 0 if HDF5 has to be asked. */
size_t hslab_find_object_header(const struct hslab_file *file, const char *path);

/*
 * If the object at an address is a contiguous array of float32 or float64 that is not empty, set
 * the type, shape and mapping of a zeroed dataset. Otherwise return false.
 */
bool hslab_describe_plain_floats(struct hslab_dataset *dataset, const struct hslab_file *file,
                                 size_t address);
