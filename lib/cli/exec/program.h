/* Running a user's program, with no shell. */
#pragma once

#include "base/names.h"

/*
 * Run the program that words[0] names, and wait for it. It fails unless the program exits with 0.
 * If divert_output is set, what the program prints goes to standard error. A signal that ends this
 * process is passed on to the program, which otherwise knows nothing of any launcher.
 */
HSLAB_NODISCARD enum hslab_status hslab_run_program(struct hslab_names words, bool divert_output,
                                                    struct hslab_error *err);
