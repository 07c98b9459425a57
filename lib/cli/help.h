/* A tool's --help. */
#pragma once

#include "cli/request.h"

/* Print the usage, the options and an example on standard output. */
void hslab_print_help(const struct hslab_request *request);
