/*
 * Progress on standard error, for work that lasts: a bar on a terminal, occasional lines in a log.
 */
#pragma once

#include <stddef.h>

/* Start the clock. Lines begin with tool. */
void hslab_progress_start(const char *tool);

void hslab_progress_show(const char *activity, size_t done, size_t total);

/* Erase the bar, if there is one. */
void hslab_progress_clear(void);
