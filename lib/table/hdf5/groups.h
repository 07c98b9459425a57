/* Tables made of HDF5 groups, or of other tables. */
#pragma once

#include "pipe/sources.h"
#include "table/table.h"

/* Join the rows of open tables in that way. If strict, numbers cannot change their kind. */
HSLAB_NODISCARD enum hslab_status hslab_table_concatenate(struct hslab_table *table,
                                                          struct hslab_table *const *tables,
                                                          size_t count, bool strict,
                                                          struct hslab_error *err);

enum hslab_group_reading {
    HSLAB_AS_STORED,
    HSLAB_UNPACKED,       /* as hslab_dataset_unpack() says */
    HSLAB_WITHOUT_INDICES /* as stored, but only the plain columns of an event file's table */
};

/* Whether a member of a group in an event file is an index, which hslab would make anew. */
bool hslab_is_index_name(const char *name);

/*
 * One table from HDF5 groups with a dataset for each column, or from compound datasets, their rows
 * following one another.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_from_groups(struct hslab_table *table,
                                                          const struct hslab_origin *groups,
                                                          size_t count,
                                                          enum hslab_group_reading reading,
                                                          struct hslab_error *err);

/* Take the periods of positions from an attribute of its file, if there is one. */
HSLAB_NODISCARD enum hslab_status hslab_table_read_period(struct hslab_table *table,
                                                          struct hslab_file *file,
                                                          const char *object, const char *name,
                                                          struct hslab_error *err);

/* Add to such a table a float64 column with the same value in every row. */
HSLAB_NODISCARD enum hslab_status hslab_table_add_constant(struct hslab_table *table,
                                                           const char *name, double value,
                                                           struct hslab_error *err);

/* Narrow any table to some ranges of its rows, in the order given. */
HSLAB_NODISCARD enum hslab_status hslab_table_slice(struct hslab_table *table,
                                                    const struct hslab_range *ranges, size_t count,
                                                    struct hslab_error *err);
