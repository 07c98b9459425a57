/* Progress on standard error, for long work: a bar on a terminal, occasional lines in a log. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct hslab_progress {
    const char *tool; /* with which each line starts */
    double start;     /* by the monotonic clock, in seconds */
    double next;      /* how long after the start the next report is due */
    bool bar_shown;
};

void hslab_progress_start(struct hslab_progress *progress, const char *tool);

/* Report, if a report is due. context is a struct hslab_progress. */
void hslab_progress_show(void *context, const char *activity, size_t done, size_t total);

/* Erase the bar, if one is shown. */
void hslab_progress_clear(struct hslab_progress *progress);
