/* The work of hslab exec: a file for a program to read, the program, and what it has written. */
#pragma once

#include "cli/job.h"

#define HSLAB_IN "{in}"
#define HSLAB_OUT "{out}"

/* Whether any word of a request's program has a placeholder in it. */
bool hslab_exec_mentions(const struct hslab_request *request, const char *placeholder);

/* A tool's run(). Rank 0 runs the program, and the others help to read and write. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_exec(struct hslab_job *job, struct hslab_error *err);
