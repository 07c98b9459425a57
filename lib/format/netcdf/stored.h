/* Describing an operand's variables, and opening one of them, whichever format its file has. */
#pragma once

#include "format/netcdf/variables.h"

/* Fill in a description that has only its source. Types and meanings are still those stored. */
HSLAB_NODISCARD enum hslab_status hslab_describe_variables(struct hslab_pool *pool,
                                                           struct hslab_variables *variables,
                                                           const struct hslab_view *view,
                                                           struct hslab_error *err);

/* How to open a variable. */
struct hslab_variable_request {
    struct hslab_file *file;
    const struct hslab_variables *variables;
    const struct hslab_variable *variable;
    const struct hslab_view *view;
    const struct hslab_cut *cuts; /* by stored axis, or NULL for all of it */
    size_t threads;               /* see struct hslab_dataset */
};

/* Open a variable as a dataset that gives its unpacked values. */
HSLAB_NODISCARD enum hslab_status hslab_open_variable(struct hslab_pool *pool,
                                                      struct hslab_dataset **dataset,
                                                      const struct hslab_variable_request *request,
                                                      struct hslab_error *err);
