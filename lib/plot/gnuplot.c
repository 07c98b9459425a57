#include "plot/gnuplot.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/names.h"

enum { FILES = 4 };

static void close_stream(void *stream)
{
    fclose(stream);
}

static enum hslab_status open_stream(struct hslab_pool *pool, FILE **stream,
                                     struct hslab_error *err)
{
    /* Above the child's descriptors, so that handing over one cannot close another. */
    const int first = memfd_create("hslab-plot", MFD_CLOEXEC);
    const int moved = first < 0 ? -1 : fcntl(first, F_DUPFD_CLOEXEC, FILES);
    *stream = moved < 0 ? NULL : fdopen(moved, "w+");
    const enum hslab_status status = (!*stream && hslab_fail_errno(err, "a file for gnuplot")) ||
                                     hslab_defer(pool, close_stream, *stream, err);
    if (first >= 0)
        close(first);
    return status;
}

enum hslab_status hslab_gnuplot_start(struct hslab_pool *pool, struct hslab_gnuplot *gnuplot,
                                      struct hslab_error *err)
{
    return open_stream(pool, &gnuplot->script, err) || open_stream(pool, &gnuplot->output, err) ||
           open_stream(pool, &gnuplot->errors, err) || open_stream(pool, &gnuplot->data, err);
}

/* gnuplot expands macros and backquotes before it reads escapes, so every byte becomes one. */
void hslab_gnuplot_quote(const struct hslab_gnuplot *gnuplot, const char *text, bool format)
{
    fputc('"', gnuplot->script);
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        fprintf(gnuplot->script, format && *c == '%' ? "\\%03o\\045" : "\\%03o",
                *c < ' ' ? ' ' : *c);
    fputc('"', gnuplot->script);
}

static enum hslab_status slurp(struct hslab_pool *pool, FILE *stream, struct hslab_span *bytes,
                               struct hslab_error *err)
{
    bytes->bytes = (size_t)lseek(fileno(stream), 0, SEEK_END);
    if (HSLAB_CHECK_POINTER(bytes->data =
                                hslab_alloc(pool, hslab_saturating_sum(bytes->bytes, 1), 1, err)))
        return HSLAB_FAILED;
    if (pread(fileno(stream), bytes->data, bytes->bytes, 0) != (ssize_t)bytes->bytes)
        return hslab_fail_errno(err, "gnuplot's output");
    return HSLAB_OK;
}

static enum hslab_status spawn(const struct hslab_gnuplot *gnuplot, int *outcome,
                               struct hslab_error *err)
{
    FILE *const streams[FILES] = {gnuplot->script, gnuplot->output, gnuplot->errors, gnuplot->data};
    char *const arguments[] = {"gnuplot", "--default-settings", "/dev/fd/0", NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    int problem = posix_spawn_file_actions_init(&actions);
    for (int i = 0; !problem && i < FILES; i++)
        problem = fflush(streams[i]) || ferror(streams[i])
                      ? ENOMEM
                      : posix_spawn_file_actions_adddup2(&actions, fileno(streams[i]), i);
    if (!problem)
        problem = posix_spawnp(&child, *arguments, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (problem)
        return hslab_fail(err, "cannot run gnuplot: %s%s", strerror(problem),
                          problem == ENOENT ? "; Debian has it as gnuplot-nox" : "");
    return waitpid(child, outcome, 0) < 0 ? hslab_fail_errno(err, "gnuplot") : HSLAB_OK;
}

enum hslab_status hslab_gnuplot_run(struct hslab_pool *pool, const struct hslab_gnuplot *gnuplot,
                                    struct hslab_span *output, struct hslab_error *err)
{
    int outcome;
    if (spawn(gnuplot, &outcome, err) ||
        slurp(pool, outcome ? gnuplot->errors : gnuplot->output, output, err))
        return HSLAB_FAILED;
    if (WIFSIGNALED(outcome))
        return hslab_fail(err, "gnuplot: %s", strsignal(WTERMSIG(outcome)));
    if (!outcome)
        return HSLAB_OK;
    const char *text = hslab_trim(output->data), *last = strrchr(text, '\n');
    return hslab_fail(err, "gnuplot failed: %s", last ? last + 1 : text);
}
