/* A tool's --help. */
#pragma once

#include "cli/request.h"

/* Print what the tool is for, an example, its usage and its options on standard output. */
void hslab_print_help(const struct hslab_request *request);
