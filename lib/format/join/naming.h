/*
 * What a command says of an array's variables and axes. That has to be known before the array has
 * any fields, so it is found by looking for names as whole words in the text of the options.
 */
#pragma once

#include "pipe/view.h"

/* Whether an option of the command or of the view names something, and no --define makes it. */
bool hslab_command_names(const struct hslab_view *view, const char *name);

/* The same, leaving out --axis, --sel and --slice, which name axes and not fields. */
bool hslab_command_uses(const struct hslab_view *view, const char *name);

/* Whether it is shown or aggregated, and not just used to select, weigh or group. */
bool hslab_command_reports(const struct hslab_view *view, const char *name);

/*
 * Whether the command takes a sum, or a like total, that would count a variable's values many times
 * only because it names larger variables too. That is not so if those enter the total or pick its
 * cells, as in --sum area --where 'ice > 0.15'. This adds to the list of their names, in pool.
 */
HSLAB_NODISCARD enum hslab_status hslab_command_overcounts(
    struct hslab_pool *pool, const struct hslab_view *view, const char *name,
    struct hslab_names *larger, bool *overcounts, struct hslab_error *err);

/* The first of some options, named as a|b|c, that the command or the view has, or NULL. */
const char *hslab_command_has(const struct hslab_view *view, const char *options);
