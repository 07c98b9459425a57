/* What hslab save writes when it is given no option of its own. */
#pragma once

#include "cli/job.h"

/*
 * Make a result that holds what an open input shows, as the same kind of data. name is that of the
 * output, or NULL. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_result_as_it_is(struct hslab_job *job,
                                                        struct hslab_result *result,
                                                        struct hslab_input *input, const char *name,
                                                        struct hslab_error *err);
