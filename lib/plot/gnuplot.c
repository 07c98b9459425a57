#include "plot/gnuplot.h"

#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/names.h"
#include "base/number.h"
#include "base/spawn.h"

/* What a script that is run calls its data. */
#define DATA "/dev/fd/3"

enum { STREAMS = 4 };

static void close_stream(void *stream)
{
    fclose(stream);
}

/* Open a file in memory, which the pool closes. */
static enum hslab_status open_stream(struct hslab_pool *pool, FILE **stream,
                                     struct hslab_error *err)
{
    const int original = memfd_create("hslab-plot", MFD_CLOEXEC);
    if (original < 0)
        return hslab_fail_errno(err, "a file for gnuplot");

    /* Move it above the child's descriptors, so that handing over one cannot close another. */
    const int moved = fcntl(original, F_DUPFD_CLOEXEC, STREAMS);
    *stream = moved < 0 ? NULL : fdopen(moved, "w+");
    enum hslab_status status;
    if (*stream)
        status = hslab_defer(pool, close_stream, *stream, err);
    else
        status = hslab_fail_errno(err, "a file for gnuplot");
    close(original);
    return status;
}

enum hslab_status hslab_gnuplot_start(struct hslab_pool *pool, struct hslab_gnuplot *gnuplot,
                                      bool for_user, struct hslab_error *err)
{
    *gnuplot = (struct hslab_gnuplot){.for_user = for_user};
    FILE **const streams[STREAMS] = {&gnuplot->script, &gnuplot->output, &gnuplot->errors,
                                     &gnuplot->data};
    for (size_t i = 0; i < STREAMS; i++) {
        if (open_stream(pool, streams[i], err))
            return HSLAB_FAILED;
    }
    if (for_user)
        fputs("# Run this with gnuplot. The commands are at the end, after the data.\n"
              "# A curve's columns are x, y and the error of y. An image's rows go upwards.\n\n",
              gnuplot->data);
    return HSLAB_OK;
}

/* gnuplot expands macros and backquotes before it reads escapes, so those are given in octal. */
void hslab_gnuplot_quote(const struct hslab_gnuplot *gnuplot, const char *text, bool format)
{
    FILE *script = gnuplot->script;
    fputc('"', script);
    for (size_t i = 0; text && text[i] != '\0'; i++) {
        const unsigned char byte = (unsigned char)text[i];
        if (byte == '`' || byte == '@' || byte == '\\')
            fprintf(script, "\\%03o", byte);
        else if (byte == '"')
            fputs("\\\"", script);
        else if (byte == '%' && format)
            fputs("%%", script);
        else
            fputc(byte < ' ' ? ' ' : byte, script);
    }
    fputc('"', script);
}

/* Write rows as a named block of text, and write its name into the script. */
static void put_text_block(struct hslab_gnuplot *gnuplot, const double *values, size_t rows,
                           size_t columns)
{
    gnuplot->data_blocks++;
    fprintf(gnuplot->script, "$data%zu ", gnuplot->data_blocks);
    fprintf(gnuplot->data, "$data%zu << END\n", gnuplot->data_blocks);
    for (size_t i = 0; i < rows * columns; i++) {
        char digits[HSLAB_NUMBER_TEXT] = "NaN";
        if (!isnan(values[i]))
            hslab_print_number(digits, HSLAB_F64, &values[i]);
        fputs(digits, gnuplot->data);
        fputc((i + 1) % columns == 0 ? '\n' : ' ', gnuplot->data);
    }
    fputs("END\n\n", gnuplot->data);
}

void hslab_gnuplot_rows(struct hslab_gnuplot *gnuplot, const double *values, size_t rows,
                        size_t columns)
{
    if (gnuplot->for_user) {
        put_text_block(gnuplot, values, rows, columns);
        return;
    }
    fprintf(gnuplot->script, "'" DATA "' binary skip=%ld record=%zu format='%%%zufloat64' ",
            ftell(gnuplot->data), rows, columns);
    fwrite(values, columns * sizeof *values, rows, gnuplot->data);
}

void hslab_gnuplot_grid(struct hslab_gnuplot *gnuplot, const double *values, const size_t *size,
                        const double *origin, const double *step)
{
    FILE *script = gnuplot->script;
    if (gnuplot->for_user) {
        put_text_block(gnuplot, values, size[1], size[0]);
        fprintf(script, "matrix using (%.17g + $1 * %.17g):(%.17g + $2 * %.17g):3 ", origin[0],
                step[0], origin[1], step[1]);
        return;
    }
    fprintf(script, "'" DATA "' binary skip=%ld array=(%zu,%zu) format='%%float64' ",
            ftell(gnuplot->data), size[0], size[1]);
    fprintf(script, "dx=%.17g dy=%.17g origin=(%.17g,%.17g) ", step[0], step[1], origin[0],
            origin[1]);
    fwrite(values, sizeof *values, size[0] * size[1], gnuplot->data);
}

/* Read all that a stream holds. A zero follows the content. */
static enum hslab_status read_stream(struct hslab_pool *pool, FILE *stream,
                                     struct hslab_span *content, struct hslab_error *err)
{
    content->bytes = (size_t)lseek(fileno(stream), 0, SEEK_END);
    content->data = hslab_alloc(pool, hslab_saturating_sum(content->bytes, 1), 1, err);
    if (!content->data)
        return HSLAB_FAILED;
    if (pread(fileno(stream), content->data, content->bytes, 0) != (ssize_t)content->bytes)
        return hslab_fail_errno(err, "gnuplot's output");
    return HSLAB_OK;
}

enum hslab_status hslab_gnuplot_source(struct hslab_pool *pool, const struct hslab_gnuplot *gnuplot,
                                       struct hslab_span *source, struct hslab_error *err)
{
    struct hslab_span script;
    if (fflush(gnuplot->script) != 0 || ferror(gnuplot->script))
        return hslab_fail_errno(err, "the script");
    if (read_stream(pool, gnuplot->script, &script, err))
        return HSLAB_FAILED;
    fwrite(script.data, 1, script.bytes, gnuplot->data);
    if (fflush(gnuplot->data) != 0 || ferror(gnuplot->data))
        return hslab_fail_errno(err, "the script");
    return read_stream(pool, gnuplot->data, source, err);
}

/* Start gnuplot, with the streams as its first descriptors. Returns 0 or an error number. */
static int spawn(const struct hslab_gnuplot *gnuplot, pid_t *child)
{
    FILE *const streams[STREAMS] = {gnuplot->script, gnuplot->output, gnuplot->errors,
                                    gnuplot->data};
    int descriptors[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) {
        if (fflush(streams[i]) != 0 || ferror(streams[i]))
            return errno == EFBIG ? EFBIG : ENOMEM; /* the files are in memory */
        descriptors[i] = fileno(streams[i]);
    }
    char *const arguments[] = {"gnuplot", "--default-settings", "/dev/fd/0", NULL};
    return hslab_spawn(child, arguments, environ, descriptors, STREAMS);
}

/* Fail with the last line that gnuplot printed on its standard error. */
static enum hslab_status report_failure(struct hslab_pool *pool,
                                        const struct hslab_gnuplot *gnuplot,
                                        struct hslab_error *err)
{
    struct hslab_span errors;
    if (read_stream(pool, gnuplot->errors, &errors, err))
        return HSLAB_FAILED;
    const char *text = hslab_trim(errors.data);
    const char *last_break = strrchr(text, '\n');
    return hslab_fail(err, "gnuplot failed: %s", last_break ? last_break + 1 : text);
}

enum hslab_status hslab_gnuplot_run(struct hslab_pool *pool, const struct hslab_gnuplot *gnuplot,
                                    struct hslab_span *output, struct hslab_error *err)
{
    pid_t child = 0;
    const int problem = spawn(gnuplot, &child);
    if (problem != 0)
        return hslab_fail(err, "cannot run gnuplot: %s%s", strerror(problem),
                          problem == ENOENT ? "; Debian has it as gnuplot-nox" : "");
    int outcome;
    if (waitpid(child, &outcome, 0) < 0)
        return hslab_fail_errno(err, "gnuplot");

    if (WIFSIGNALED(outcome))
        return hslab_fail(err, "gnuplot: %s", strsignal(WTERMSIG(outcome)));
    if (outcome != 0)
        return report_failure(pool, gnuplot, err);
    return read_stream(pool, gnuplot->output, output, err);
}
