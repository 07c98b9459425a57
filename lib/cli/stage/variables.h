/* Between the columns and fields of the library, and the variables that a user's stage sees. */
#pragma once

#include "cli/stage/stage.h"

/* Describe the chosen columns of the input, in the job's pool. */
HSLAB_NODISCARD enum hslab_status hslab_list_variables(const struct hslab_stage_state *state,
                                                       struct hslab_stage_variables *variables,
                                                       struct hslab_error *err);

/* Check a user's variable, and describe it as a column. */
HSLAB_NODISCARD enum hslab_status hslab_describe_variable(
    struct hslab_pool *pool, struct hslab_column *column,
    const struct hslab_stage_variable *variable, struct hslab_error *err);

/* A hash of such a column, by which ranks can tell whether they describe the same. */
uint64_t hslab_hash_column(const struct hslab_column *column);

/* Describe a variable that every rank is to add to a stage's output. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_column_of_variable(
    const struct hslab_stage_state *state, struct hslab_column *column,
    const struct hslab_stage_variable *variable, struct hslab_error *err);

/* Zeroed room for added values, which lasts until the output is written. NULL on failure. */
HSLAB_NODISCARD void *hslab_room_for_values(struct hslab_stage_state *state, size_t count,
                                            size_t size, struct hslab_error *err);

/* Fail unless a column can be read as a type: its own, or float64 if it holds numbers. */
HSLAB_NODISCARD enum hslab_status hslab_check_wanted_type(const struct hslab_column *column,
                                                          struct hslab_type wanted,
                                                          struct hslab_error *err);
