#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define FIRST_REPORT_SECONDS 2.0 /* shorter work reports nothing */
#define BAR_SECONDS 0.1          /* between drawings of the bar */
#define LONGEST_GAP_SECONDS 60.0 /* between lines of a log, whose gaps double until then */
#define ERASE_LINE "\r\033[K"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void hslab_progress_start(struct hslab_progress *progress, const char *tool)
{
    *progress = (struct hslab_progress){.tool = tool, .start = now(), .next = FIRST_REPORT_SECONDS};
}

static void draw_bar(const char *tool, const char *activity, double fraction)
{
    static const char full[] = "##############################";
    const int width = (int)sizeof full - 1;
    const int filled = (int)(fraction * width);
    fprintf(stderr, ERASE_LINE "%s: %s [%-*.*s] %3.0f%%", tool, activity, width, filled, full,
            100 * fraction);
}

void hslab_progress_show(void *context, const char *activity, size_t done, size_t total)
{
    struct hslab_progress *progress = context;
    const double elapsed = now() - progress->start;
    if (elapsed < progress->next || total == 0)
        return;

    const double fraction = (double)done / (double)total;
    progress->bar_shown = isatty(STDERR_FILENO);
    if (progress->bar_shown) {
        draw_bar(progress->tool, activity, fraction);
        progress->next = elapsed + BAR_SECONDS;
    } else {
        fprintf(stderr, "%s: %s, %.0f%% after %.0f s\n", progress->tool, activity, 100 * fraction,
                elapsed);
        progress->next = elapsed + fmin(elapsed, LONGEST_GAP_SECONDS);
    }
}

void hslab_progress_clear(struct hslab_progress *progress)
{
    if (progress->bar_shown)
        fputs(ERASE_LINE, stderr);
    progress->bar_shown = false;
}
