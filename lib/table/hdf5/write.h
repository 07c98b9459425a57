/*
 * Columns as the datasets of an HDF5 group. The writer of tables, format/native/table_write.c,
 * shares this with the layouts of event files. Nothing here is collective.
 */
#pragma once

#include "io/hdf5/skeleton.h"
#include "table/table.h"

/* The attribute that gives a dataset in a subgroup its place among all the columns. */
#define HSLAB_PLACE_ATTRIBUTE "hslab_column"

/*
 * Declare a dataset under group for each of count columns, with the given number of rows and the
 * column's meaning. A column that came from a subgroup goes into one again. The skeleton gives the
 * datasets consecutive numbers.
 */
HSLAB_NODISCARD enum hslab_status hslab_declare_columns(struct hslab_skeleton *skeleton,
                                                        const char *group,
                                                        const struct hslab_column *columns,
                                                        size_t count, size_t rows,
                                                        struct hslab_error *err);

/*
 * Copy a range of a table's rows. Chosen column c goes to the dataset numbered dataset + c, and the
 * first row of the range to its row place.
 */
HSLAB_NODISCARD enum hslab_status hslab_write_columns(struct hslab_skeleton *skeleton,
                                                      size_t dataset, size_t place,
                                                      struct hslab_table *table,
                                                      struct hslab_range range,
                                                      struct hslab_error *err);
