/* The one main(): start-up, --help, running the job, the line of error and the exit status. */
#pragma once

#include "cli/job.h"

/* Run a tool as a program, and return its exit status. */
int hslab_main(const struct hslab_command *command, int argc, char **argv);
