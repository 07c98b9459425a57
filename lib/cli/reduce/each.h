/*
 * --each: doing a tool's work for every operand on its own. The ranks form gangs, which share the
 * operands out in order. A gang has one rank, unless there are fewer operands than ranks. Each
 * operand is opened only by its gang, and closed before the next.
 */
#pragma once

#include "cli/job.h"
#include "par/pack.h"

struct hslab_operand {
    const char *title; /* as it was typed, or as its manifest names it */
    double time;       /* NaN if it is not known */
};

/* What every rank knows once the work is done. */
struct hslab_each {
    struct hslab_operand *operands;
    size_t count;
    bool has_times; /* whether any operand's is known */

    struct hslab_world gang; /* this rank's */
    struct hslab_range mine; /* the operands of that gang */

    struct hslab_unpacker packed; /* by the tasks, in order of operand */
};

/*
 * The work for one operand. part is a job that has just that input, and whose world is the gang.
 * Its pool is released when the task returns. What the first rank of the gang packs goes to every
 * rank. Collective over the gang.
 */
typedef enum hslab_status hslab_operand_task(void *context, struct hslab_job *part,
                                             struct hslab_packer *packer, struct hslab_error *err);

/*
 * Run a task for each of a job's operands or, if it has a single manifest, for each of the sources
 * of that. The command's opens_operands_with has kept the job from opening them. *each is in the
 * job's pool. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_job_each(struct hslab_job *job, struct hslab_each **each,
                                                 hslab_operand_task *task, void *context,
                                                 struct hslab_error *err);
