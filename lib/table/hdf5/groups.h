/*
 * Tables that are stored in HDF5, as a group with a dataset for each column or as a compound
 * dataset with a member for each. "Group" stands for either.
 */
#pragma once

#include "table/table.h"

/* Which datasets of a group are columns. Scalars never are. */
enum hslab_group_reading {
    HSLAB_AS_STORED,      /* all */
    HSLAB_WITHOUT_INDICES /* in an event file: all but indices and compound datasets */
};

/* Whether a member of a group in an event file is an index, which hslab would make anew. */
bool hslab_is_index_name(const char *name);

/*
 * Fill in a table, which has only its pool and name, from one or more groups whose rows follow one
 * another. Those with rows must have the same columns, whose types can differ only in width. A
 * group whose file is NULL has no rows.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_from_groups(struct hslab_table *table,
                                                          const struct hslab_origin *groups,
                                                          size_t count,
                                                          enum hslab_group_reading reading,
                                                          struct hslab_error *err);

/* A format's convention: it may replace *dataset by one, in pool, that gives the values meant. */
typedef enum hslab_status hslab_dataset_convention(struct hslab_pool *pool,
                                                   struct hslab_dataset **dataset,
                                                   struct hslab_error *err);

/* The same for all datasets, with a convention applied to each. It does not apply to compounds. */
HSLAB_NODISCARD enum hslab_status hslab_table_from_groups_with(struct hslab_table *table,
                                                               const struct hslab_origin *groups,
                                                               size_t count,
                                                               hslab_dataset_convention *convention,
                                                               struct hslab_error *err);
