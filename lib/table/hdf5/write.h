/* Writing tables: a dataset for each column. */
#pragma once

#include "pipe/output.h"
#include "table/table.h"

/* Declare columns of rows rows under group, with their attributes. They get consecutive numbers. */
HSLAB_NODISCARD enum hslab_status hslab_declare_columns(struct hslab_skeleton *skeleton,
                                                        const char *group,
                                                        const struct hslab_column *columns,
                                                        size_t count, size_t rows,
                                                        struct hslab_error *err);

/* Start out as a table whose chosen column c is dataset c, ready for writing. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_table_create(struct hslab_output *out,
                                                     const struct hslab_table *table,
                                                     struct hslab_error *err);

/*
 * Copy a range of the chosen columns' rows to the datasets from dataset on, starting at row place.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_copy(struct hslab_skeleton *skeleton, size_t dataset,
                                                   size_t place, struct hslab_table *table,
                                                   struct hslab_range range,
                                                   struct hslab_error *err);

/* Write the chosen columns of the rows that pass the filter. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_table_save(struct hslab_output *out,
                                                   struct hslab_table *table,
                                                   struct hslab_error *err);
