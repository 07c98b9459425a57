#include "cli/progress.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 2.0
#define BAR_SECONDS 0.1
#define LONGEST_GAP 60.0 /* between lines of a log, whose gaps double until then */

static struct {
    const char *tool;
    double start, next;
    bool bar_shown;
} state;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void hslab_progress_start(const char *tool)
{
    state.tool = tool;
    state.start = now();
    state.next = QUIET_SECONDS;
}

void hslab_progress_show(const char *activity, size_t done, size_t total)
{
    static const char full[] = "##############################";
    const double elapsed = now() - state.start;
    if (elapsed < state.next || !total)
        return;
    const double fraction = (double)done / (double)total;
    const int width = (int)sizeof full - 1;
    state.bar_shown = isatty(STDERR_FILENO);
    if (state.bar_shown)
        fprintf(stderr, "\r\033[K%s: %s [%-*.*s] %3.0f%%", state.tool, activity, width,
                (int)(fraction * width), full, 100 * fraction);
    else
        fprintf(stderr, "%s: %s, %.0f%% after %.0f s\n", state.tool, activity, 100 * fraction,
                elapsed);
    state.next = elapsed + (state.bar_shown ? BAR_SECONDS : fmin(elapsed, LONGEST_GAP));
}

void hslab_progress_clear(void)
{
    if (state.bar_shown)
        fputs("\r\033[K", stderr);
    state.bar_shown = false;
}
