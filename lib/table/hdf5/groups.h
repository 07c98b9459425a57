/*
 * Tables that are stored in HDF5, as a group with a dataset for each column or as a compound
 * dataset with a member for each. "Group" stands for either. The values are those that are stored;
 * format/columns/group.h applies a format's conventions.
 */
#pragma once

#include "table/table.h"

struct hslab_dataset_list {
    struct hslab_dataset **items;
    size_t count;
};

HSLAB_NODISCARD enum hslab_status hslab_dataset_list_add(struct hslab_pool *pool,
                                                         struct hslab_dataset_list *list,
                                                         struct hslab_dataset *dataset,
                                                         struct hslab_error *err);

/* Open a dataset as hslab_dataset_describe() does, and add its attributes to its meaning. */
HSLAB_NODISCARD enum hslab_status hslab_dataset_open_meaningful(struct hslab_pool *pool,
                                                                struct hslab_dataset **dataset,
                                                                struct hslab_file *file,
                                                                const char *path,
                                                                struct hslab_error *err);

struct hslab_group {
    struct hslab_origin origin;
    struct hslab_dataset_list columns, scalars;
    struct hslab_names subgroups; /* their paths */
};

/* Open the members of a group that has only its origin. Its columns must have the same rows. */
HSLAB_NODISCARD enum hslab_status hslab_group_open(struct hslab_pool *pool,
                                                   struct hslab_group *group,
                                                   struct hslab_error *err);

/*
 * Fill in a table, which has only its pool and name, from a group's columns. Their list has to last
 * as long as the table. A column is named by its path from the group. Text may be left unmeasured;
 * see table/text_width.h.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_from_group(struct hslab_table *table,
                                                         const struct hslab_group *group,
                                                         struct hslab_error *err);
