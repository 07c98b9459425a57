/* The one main(): start-up, --help, running the job, the line of error and the exit status. */
#pragma once

#include "cli/job.h"

/* Run a tool as a program, and return its exit status. */
int hslab_main(const struct hslab_command *command, int argc, char **argv);

/* The same, for a request that has been started, and perhaps given another name. */
int hslab_main_for(const struct hslab_request *request, int argc, char **argv);
