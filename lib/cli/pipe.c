#include "cli/pipe.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/redirection.h"
#include "par/collective.h"
#include "pipe/handover.h"
#include "pipe/scratch.h"

/* A printed manifest has only the end of the history. Every written file carries all of it. */
#define PRINTED_LINES 16
#define PRINTED_LINE_BYTES 1024

#define FIRST_READ (2 * HSLAB_MANIFEST_LIMIT)
#define WHITE_SPACE " \t\r\n"

static bool starts_as_manifest(const char *text)
{
    return *text == '{' && strstr(text, "\"hslab\"");
}

/* A saved manifest can have any length, so reading goes on for as long as the text may be one. */
static enum hslab_status read_standard_input(struct hslab_pool *pool, const char **text,
                                             struct hslab_error *err)
{
    if (isatty(STDIN_FILENO))
        return hslab_misuse(err, "no input: name a file, or pipe in a manifest");

    size_t length = 0;
    for (size_t capacity = FIRST_READ;; capacity *= 2) {
        char *buffer;
        if (HSLAB_NEW(pool, buffer, capacity + 1, err))
            return HSLAB_FAILED;
        memcpy(buffer, *text, length);
        *text = buffer;
        length += fread(buffer + length, 1, capacity - length, stdin);
        if (ferror(stdin))
            return hslab_fail_errno(err, "standard input");

        const size_t blanks = strspn(buffer, WHITE_SPACE);
        if (length == blanks)
            return hslab_fail(err, "no manifest on standard input: an earlier stage failed");
        const bool has_ended = length < capacity;
        if (length != strlen(buffer) || (!has_ended && !starts_as_manifest(buffer + blanks)))
            return hslab_fail(err, "standard input is not a manifest; name data files as operands, "
                                   "or give - for a table as text");
        if (has_ended)
            return HSLAB_OK;
    }
}

bool hslab_pipe_has_manifest(const struct hslab_world *world)
{
    bool has_manifest = false;
    if (world->rank == 0) {
        const int first = getc(stdin);
        has_manifest = first == '{';
        ungetc(first, stdin);
    }
    hslab_broadcast(world, &has_manifest, sizeof has_manifest);
    return has_manifest;
}

enum hslab_status hslab_pipe_receive(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                     const struct hslab_world *world, bool keep,
                                     struct hslab_error *err)
{
    const char *text = "";
    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0)
        status = read_standard_input(pool, &text, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    bool owns_scratch = !keep && strstr(text, HSLAB_SCRATCH_PREFIX);
    if (owns_scratch)
        owns_scratch = !hslab_input_is_file(text);
    return hslab_manifest_take_over(pool, world, manifest, text, owns_scratch, err);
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

static bool names_scratch(const struct hslab_manifest *manifest)
{
    for (size_t i = 0; i < manifest->source_count; i++)
        if (hslab_has_scratch_name(manifest->sources[i].name))
            return true;
    return false;
}

/* Whether the printed manifest ends up in a file. Collective. */
static bool is_redirected(const struct hslab_world *world)
{
    bool redirected = world->rank == 0 && hslab_output_is_file();
    hslab_broadcast(world, &redirected, sizeof redirected);
    return redirected;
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
    pointer->scratch = !is_redirected(world);
    if (pointer->scratch)
        return HSLAB_OK;
    return hslab_keep_for_good(pool, world, &pointer->continued, err);
}

enum hslab_status hslab_pipe_send(struct hslab_pool *pool, const struct hslab_world *world,
                                  struct hslab_manifest *manifest, const char *saved,
                                  struct hslab_error *err)
{
    if (names_scratch(manifest) && is_redirected(world)) {
        if (hslab_manifest_keep_data(pool, world, manifest, err))
            return HSLAB_FAILED;
    }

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
    if (pointer.continued)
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
