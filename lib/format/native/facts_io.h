/*
 * Facts in HDF5 files. Attributes are those of a group, and each that holds a few numbers is also a
 * constant. hslab's own files list all their constants in two attributes of the root.
 */
#pragma once

#include "io/hdf5/skeleton.h"
#include "table/schema/facts.h"

/* Add the attributes of an object to facts, and the constants of that object and of the root. */
HSLAB_NODISCARD enum hslab_status hslab_read_facts(struct hslab_pool *pool,
                                                   struct hslab_facts *facts,
                                                   struct hslab_origin object,
                                                   struct hslab_error *err);

/* The same for the group that holds the dataset at a path, or for the root if that is NULL. */
HSLAB_NODISCARD enum hslab_status hslab_read_group_facts(struct hslab_pool *pool,
                                                         struct hslab_facts *facts,
                                                         struct hslab_file *file, const char *path,
                                                         struct hslab_error *err);

/* Fill in empty facts from the attributes of a file that is not HDF5. */
HSLAB_NODISCARD enum hslab_status hslab_facts_of_attributes(struct hslab_pool *pool,
                                                            struct hslab_facts *facts,
                                                            struct hslab_attributes list,
                                                            struct hslab_error *err);

/* Give the root of a file the constants and the attributes. */
HSLAB_NODISCARD enum hslab_status hslab_declare_facts(struct hslab_skeleton *skeleton,
                                                      const struct hslab_facts *facts,
                                                      struct hslab_error *err);
