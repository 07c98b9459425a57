/*
 * Writing numpy's .npy files. Integers of which some are missing become float64 with NaN, and are
 * refused if that would change a value. Each function writes the whole of an output, without
 * committing it, and is collective.
 */
#pragma once

#include "array/array.h"
#include "mesh/mesh.h"
#include "pipe/output.h"

/* A structured array of the chosen columns of a table that is not streamed, and has no filter. */
HSLAB_NODISCARD enum hslab_status hslab_write_npy_table(struct hslab_output *out,
                                                        struct hslab_table *table,
                                                        struct hslab_error *err);

/* The one chosen field of a mesh that has been opened from a file of whole arrays in C order. */
HSLAB_NODISCARD enum hslab_status hslab_write_npy_array(struct hslab_output *out,
                                                        struct hslab_mesh *mesh,
                                                        struct hslab_error *err);

/* The one chosen column of the table of an array that has been opened, with no filter. */
HSLAB_NODISCARD enum hslab_status hslab_write_npy_cells(struct hslab_output *out,
                                                        const struct hslab_ndarray *array,
                                                        struct hslab_error *err);

/* Fail unless an array's number of fields is 1. name is the output's. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_check_npy_array(size_t fields, const char *name,
                                                        struct hslab_error *err);
