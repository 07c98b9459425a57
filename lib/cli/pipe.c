#include "cli/pipe.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "par/collective.h"
#include "pipe/scratch.h"

/* A printed history is the end of the whole, which every written file carries. */
#define PRINTED_LINES 16
#define PRINTED_LINE_BYTES 1024

/* Leaves room for a manifest that jq has spread out. */
#define READ_LIMIT (2 * HSLAB_MANIFEST_LIMIT)

static enum hslab_status read_input(struct hslab_pool *pool, const char **text, bool *piped,
                                    struct hslab_error *err)
{
    struct stat status;
    char *buffer;
    if (isatty(STDIN_FILENO))
        return hslab_misuse(err, "no input: name a file, or pipe in a manifest");
    if (HSLAB_NEW(pool, buffer, READ_LIMIT + 1, err))
        return HSLAB_FAILED;
    const size_t length = fread(buffer, 1, READ_LIMIT, stdin);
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

static enum hslab_status parse_file(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                    const struct hslab_file *file, struct hslab_error *err)
{
    char *text;
    return hslab_file_text(pool, &text, file, err) ||
           (hslab_manifest_parse(pool, manifest, text, err) &&
            hslab_fail_within(err, "%s", file->name)) ||
           hslab_names_add(pool, &manifest->saved_in, file->name, err);
}

/* Follow a manifest's pointer to its full text, and doom what it hands over if consume is true. */
static enum hslab_status accept(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                bool consume, struct hslab_error *err)
{
    struct hslab_file *file;
    if (manifest->continued) {
        consume &= manifest->scratch;
        if ((consume && hslab_delete_scratch_on_exit(manifest->continued, err)) ||
            hslab_file_open(pool, &file, manifest->continued, err) ||
            parse_file(pool, manifest, file, err))
            return HSLAB_FAILED;
    }
    manifest->scratch &= consume;
    manifest->continued = manifest->scratch_name = manifest->companions = NULL;
    for (size_t i = 0; manifest->scratch && i < manifest->source_count; i++)
        if (hslab_delete_scratch_on_exit(manifest->sources[i].name, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_pipe_receive(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                     const struct hslab_world *world, bool keep,
                                     struct hslab_error *err)
{
    const char *text = "";
    bool piped = false;
    if (hslab_agree(world, !world->rank && read_input(pool, &text, &piped, err), err) ||
        hslab_broadcast_text(pool, world, &text, err))
        return HSLAB_FAILED;
    hslab_broadcast(world, &piped, sizeof piped);
    return hslab_agree(world,
                       (hslab_manifest_parse(pool, manifest, text, err) &&
                        hslab_fail_within(err, "standard input")) ||
                           accept(pool, manifest, piped && !keep, err),
                       err);
}

enum hslab_status hslab_manifest_load(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                      const struct hslab_file *file, struct hslab_error *err)
{
    return parse_file(pool, manifest, file, err) || accept(pool, manifest, false, err);
}

enum hslab_status hslab_manifest_save(struct hslab_output *out,
                                      const struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    struct hslab_manifest copy = *manifest;
    const char *text = "";
    copy.scratch_name = out->manifest.scratch ? hslab_base_name(out->path) : NULL;
    return hslab_agree(out->world,
                       hslab_manifest_text(out->pool, &text, &copy, err) ||
                           HSLAB_FORMAT(out->pool, text, err, "%s\n", text),
                       err) ||
           hslab_output_put(out, text, strlen(text), err) || hslab_output_commit(out, err);
}

static enum hslab_status shorten_history(struct hslab_pool *pool, struct hslab_names *history,
                                         struct hslab_error *err)
{
    const struct hslab_names whole = *history;
    *history = (struct hslab_names){0};
    for (size_t i = whole.count - hslab_min(whole.count, PRINTED_LINES); i < whole.count; i++) {
        const char *line = whole.items[i];
        size_t length = strnlen(line, PRINTED_LINE_BYTES);
        while (length && (line[length] & 0xc0) == 0x80) /* not in the middle of a character */
            length--;
        if (HSLAB_FORMAT(pool, line, err, "%.*s%s", (int)length, line,
                         line[length] ? " ..." : "") ||
            hslab_names_add(pool, history, line, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status fit(struct hslab_pool *pool, const struct hslab_world *world,
                             const struct hslab_manifest *manifest, const char *saved,
                             const char **text, const char **spilled, struct hslab_error *err)
{
    struct hslab_manifest pointer = {
        .kind = manifest->kind, .format = manifest->format, .continued = saved};
    struct hslab_output *copy;
    if (hslab_agree(world, hslab_manifest_text(pool, text, manifest, err), err))
        return HSLAB_FAILED;
    bool fits = strlen(*text) < HSLAB_MANIFEST_LIMIT;
    hslab_broadcast(world, &fits, sizeof fits);
    if (fits)
        return HSLAB_OK;
    if (!saved) {
        if (hslab_output_create(pool, &copy, world, NULL, err) ||
            hslab_manifest_save(copy, manifest, err))
            return HSLAB_FAILED;
        *spilled = pointer.continued = copy->path;
        pointer.scratch = true;
    }
    return hslab_agree(world, hslab_manifest_text(pool, text, &pointer, err), err);
}

enum hslab_status hslab_pipe_send(struct hslab_pool *pool, const struct hslab_world *world,
                                  struct hslab_manifest *manifest, const char *saved,
                                  struct hslab_error *err)
{
    const char *text = "", *spilled = NULL;
    if (hslab_agree(world, shorten_history(pool, &manifest->history, err), err) ||
        fit(pool, world, manifest, saved, &text, &spilled, err))
        return HSLAB_FAILED;
    if (!world->rank)
        puts(text);
    if (hslab_agree(world, hslab_flush(err), err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < manifest->source_count; i++)
        hslab_keep_scratch(manifest->sources[i].name);
    if (spilled)
        hslab_keep_scratch(spilled);
    return HSLAB_OK;
}

enum hslab_status hslab_flush(struct hslab_error *err)
{
    if (!fflush(stdout) && !ferror(stdout))
        return HSLAB_OK;
    hslab_error_set(err, errno == EPIPE ? HSLAB_READER_GONE : HSLAB_FAULT, "standard output: %s",
                    strerror(errno));
    return HSLAB_FAILED;
}
