/* --each for a tool that makes a table: the tables of all the operands, one after another. */
#pragma once

#include "cli/job.h"

/* Make the table of one operand, in part->pool. Collective over part->world. */
typedef enum hslab_status hslab_table_maker(void *context, struct hslab_job *part,
                                            struct hslab_table **table, struct hslab_error *err);

/*
 * Give one table, whose first columns are "file" and, if any operand's is known, "time". prefix
 * goes before those two names, and may be NULL. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_job_each_table(struct hslab_job *job,
                                                       struct hslab_table **result,
                                                       hslab_table_maker *make, void *context,
                                                       const char *prefix, struct hslab_error *err);
