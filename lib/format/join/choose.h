/*
 * Choosing among the variables of a file, which have different axes. One of them leads: the one
 * that the command names, or else the largest. It is read together with all that have the same
 * axes, and with any others that the command names.
 */
#pragma once

#include "format/netcdf/variables.h"

/*
 * Reduce a new description to the chosen variables, as they are when unpacked, and give their
 * dimensions coordinates. No variable is left if the file has no array of numbers.
 */
HSLAB_NODISCARD enum hslab_status hslab_choose_variables(struct hslab_pool *pool,
                                                         struct hslab_variables *variables,
                                                         const struct hslab_view *view,
                                                         struct hslab_error *err);

/* Whether the leader of one file has a better claim to lead than that of another. */
bool hslab_leads_better(const struct hslab_variables *a, const struct hslab_variables *b,
                        const struct hslab_view *view);
