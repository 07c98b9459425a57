/* A summary of any input, for people. */
#pragma once

#include "format/open.h"

/* Print lines of the form "name: value" on standard output. */
HSLAB_NODISCARD enum hslab_status hslab_describe(struct hslab_pool *pool, struct hslab_input *input,
                                                 struct hslab_error *err);
