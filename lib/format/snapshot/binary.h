/*
 * One file of a snapshot in Gadget-2's binary format 1 or 2. Each type of particle is offered as
 * /PartTypeN, with the names that its columns have in HDF5.
 */
#pragma once

#include "format/snapshot/records.h"
#include "table/table.h"

/* The number of files that the header claims. */
HSLAB_NODISCARD enum hslab_status hslab_gadget_binary_file_count(const struct hslab_file *file,
                                                                 double *count,
                                                                 struct hslab_error *err);

/* Add the numbers of the header that describe the whole snapshot. */
HSLAB_NODISCARD enum hslab_status hslab_gadget_binary_constants(struct hslab_pool *pool,
                                                                struct hslab_facts *facts,
                                                                const struct hslab_file *file,
                                                                struct hslab_error *err);

/*
 * Fill in a table, which has only its pool and name, with the type that path names. It gets no
 * columns if the file has no such particles.
 */
HSLAB_NODISCARD enum hslab_status hslab_gadget_binary_open(struct hslab_table *table,
                                                           struct hslab_file *file,
                                                           const char *path,
                                                           struct hslab_error *err);

/* Fail, saying which types the snapshot has. path is what the user named instead, or NULL. */
HSLAB_NODISCARD enum hslab_status hslab_gadget_binary_fail_type(const struct hslab_file *file,
                                                                const char *path,
                                                                struct hslab_error *err);
