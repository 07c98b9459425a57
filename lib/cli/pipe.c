#include "cli/pipe.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "par/collective.h"
#include "pipe/handover.h"
#include "pipe/scratch.h"

/* A printed manifest has only the end of the history. Every written file carries all of it. */
#define PRINTED_LINES 16
#define PRINTED_LINE_BYTES 1024

/* Leaves room for a manifest that jq has spread over many lines. */
#define READ_LIMIT (2 * HSLAB_MANIFEST_LIMIT)

/* *piped tells a pipe from a redirected file. */
static enum hslab_status read_standard_input(struct hslab_pool *pool, const char **text,
                                             bool *piped, struct hslab_error *err)
{
    if (isatty(STDIN_FILENO))
        return hslab_misuse(err, "no input: name a file, or pipe in a manifest");
    char *buffer;
    if (HSLAB_NEW(pool, buffer, READ_LIMIT + 1, err))
        return HSLAB_FAILED;

    const size_t length = fread(buffer, 1, READ_LIMIT, stdin);
    struct stat status;
    if (ferror(stdin) || fstat(STDIN_FILENO, &status))
        return hslab_fail_errno(err, "standard input");
    if (length == strspn(buffer, " \t\r\n"))
        return hslab_fail(err, "no manifest on standard input: an earlier stage failed");
    if (length == READ_LIMIT || length != strlen(buffer))
        return hslab_fail(err, "standard input is not a manifest; name data files as operands");
    *piped = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    *text = buffer;
    return HSLAB_OK;
}

static enum hslab_status parse_received(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                        const char *text, bool owns_scratch,
                                        struct hslab_error *err)
{
    if (hslab_manifest_parse(pool, manifest, text, err))
        return hslab_fail_within(err, "standard input");
    return hslab_manifest_take_over(pool, manifest, owns_scratch, err);
}

enum hslab_status hslab_pipe_receive(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                     const struct hslab_world *world, bool keep,
                                     struct hslab_error *err)
{
    const char *text = "";
    bool piped = false;
    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0)
        status = read_standard_input(pool, &text, &piped, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    if (hslab_broadcast_text(pool, world, &text, err))
        return HSLAB_FAILED;
    hslab_broadcast(world, &piped, sizeof piped);
    status = parse_received(pool, manifest, text, piped && !keep, err);
    return hslab_agree(world, status, err);
}

static bool is_utf8_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static enum hslab_status shorten_history(struct hslab_pool *pool, struct hslab_names *history,
                                         struct hslab_error *err)
{
    const struct hslab_names whole = *history;
    const size_t first = whole.count - hslab_min(whole.count, PRINTED_LINES);
    *history = (struct hslab_names){0};
    for (size_t i = first; i < whole.count; i++) {
        const char *line = whole.items[i];
        size_t length = strnlen(line, PRINTED_LINE_BYTES);
        while (length > 0 && is_utf8_continuation(line[length]))
            length--;
        const char *ellipsis = line[length] ? " ..." : "";
        if (HSLAB_FORMAT(pool, line, err, "%.*s%s", (int)length, line, ellipsis) ||
            hslab_names_add(pool, history, line, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Make a short manifest that points to a file with the text of a long one. Collective. */
static enum hslab_status make_pointer(struct hslab_pool *pool, struct hslab_manifest *pointer,
                                      const struct hslab_world *world,
                                      const struct hslab_manifest *manifest, const char *saved,
                                      struct hslab_error *err)
{
    *pointer = (struct hslab_manifest){
        .kind = manifest->kind,
        .format = manifest->format,
        .continued = saved,
    };
    if (saved)
        return HSLAB_OK;

    struct hslab_output *copy;
    if (hslab_output_create(pool, &copy, world, NULL, err))
        return HSLAB_FAILED;
    if (hslab_manifest_save(copy, manifest, err))
        return HSLAB_FAILED;
    pointer->continued = copy->path;
    pointer->scratch = true;
    return HSLAB_OK;
}

enum hslab_status hslab_pipe_send(struct hslab_pool *pool, const struct hslab_world *world,
                                  struct hslab_manifest *manifest, const char *saved,
                                  struct hslab_error *err)
{
    const char *text = "";
    enum hslab_status status = shorten_history(pool, &manifest->history, err) ||
                               hslab_manifest_text(pool, &text, manifest, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    struct hslab_manifest pointer = {0};
    bool fits = strlen(text) < HSLAB_MANIFEST_LIMIT;
    hslab_broadcast(world, &fits, sizeof fits);
    if (!fits) {
        if (make_pointer(pool, &pointer, world, manifest, saved, err))
            return HSLAB_FAILED;
        status = hslab_manifest_text(pool, &text, &pointer, err);
        if (hslab_agree(world, status, err))
            return HSLAB_FAILED;
    }

    if (world->rank == 0)
        puts(text);
    if (hslab_agree(world, hslab_flush(err), err))
        return HSLAB_FAILED;

    for (size_t i = 0; i < manifest->source_count; i++)
        hslab_keep_scratch(manifest->sources[i].name);
    if (pointer.scratch)
        hslab_keep_scratch(pointer.continued);
    return HSLAB_OK;
}

enum hslab_status hslab_flush(struct hslab_error *err)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return HSLAB_OK;
    const enum hslab_cause cause = errno == EPIPE ? HSLAB_READER_GONE : HSLAB_FAULT;
    hslab_error_set(err, cause, "standard output: %s", strerror(errno));
    return HSLAB_FAILED;
}
