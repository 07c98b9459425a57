/*
 * Writing numpy's .npy files. Integers of which some are missing become float64 with NaN, and are
 * refused if that would change a value. Each function writes the whole of an output, without
 * committing it, and is collective.
 */
#pragma once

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

/* Fail unless a mesh has one field. name is the output's. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_check_npy_array(const struct hslab_mesh *mesh,
                                                        const char *name, struct hslab_error *err);
