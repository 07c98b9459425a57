/* Choosing whether near passes on its whole table, or the short form that refers to its input. */
#pragma once

#include "cli/job.h"
#include "particle/near/near.h"

/* Set job->result. This fails only where there is one rank. */
HSLAB_NODISCARD enum hslab_status hslab_set_near_result(struct hslab_job *job,
                                                        struct hslab_near *near,
                                                        struct hslab_error *err);
