/* The file formats of tables. */
#pragma once

#include "store/sources.h"
#include "table/table.h"

/* Fill in a table that has its pool and name, and list the manifest's dependencies. */
typedef enum hslab_status hslab_table_opener(struct hslab_table *table,
                                             struct hslab_manifest *manifest,
                                             struct hslab_error *err);

struct hslab_table_reader {
    struct hslab_format format;
    hslab_table_opener *open;
};

/* Open each source by itself, and join their rows. Columns go by name, and widen as needed. */
HSLAB_NODISCARD enum hslab_status hslab_table_open_each(struct hslab_table *table,
                                                        struct hslab_manifest *manifest,
                                                        hslab_table_opener *open,
                                                        struct hslab_error *err);

extern const struct hslab_table_reader hslab_snapshot_reader, hslab_columns_reader,
    hslab_records_reader, hslab_matrix_reader, hslab_text_reader;

/*
 * One table from HDF5 groups with a dataset for each column, or from compound datasets, their rows
 * following one another. If unpack is true, packed and missing values are read as
 * hslab_dataset_unpack() says.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_from_groups(struct hslab_table *table,
                                                          const struct hslab_origin *groups,
                                                          size_t count, bool unpack,
                                                          struct hslab_error *err);

/* Add to such a table a float64 column with the same value in every row. */
HSLAB_NODISCARD enum hslab_status hslab_table_add_constant(struct hslab_table *table,
                                                           const char *name, double value,
                                                           struct hslab_error *err);

/* The rows of such a table that came from one of its groups. */
struct hslab_range hslab_table_group_rows(const struct hslab_table *table, size_t group);

/* Narrow any table to some ranges of its rows, in the order given. */
HSLAB_NODISCARD enum hslab_status hslab_table_slice(struct hslab_table *table,
                                                    const struct hslab_range *ranges, size_t count,
                                                    struct hslab_error *err);
