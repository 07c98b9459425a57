#include "pipe/output.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "par/collective.h"
#include "par/shared_file.h"
#include "pipe/scratch.h"
#include "pipe/sources.h"

/* Rank 0's token, on every rank. Collective. */
static enum hslab_status share_token(struct hslab_pool *pool, const struct hslab_world *world,
                                     const char **token, struct hslab_error *err)
{
    return hslab_agree(world, HSLAB_CHECK_POINTER(*token = hslab_token(pool, err)), err) ||
           hslab_broadcast_text(pool, world, token, err);
}

static enum hslab_status name_scratch(struct hslab_output *out, const char *token,
                                      struct hslab_error *err)
{
    const char *directory = hslab_scratch_directory();
    const bool elsewhere = strcmp(directory, ".") != 0;
    if (HSLAB_FORMAT(out->pool, out->name, err, "%s%s" HSLAB_SCRATCH_PREFIX "%s",
                     elsewhere ? directory : "", elsewhere ? "/" : "", token))
        return HSLAB_FAILED;
    out->path = out->name;
    out->manifest.scratch = true;
    return hslab_delete_on_exit(out->path, err);
}

static enum hslab_status resolve(struct hslab_output *out, struct hslab_error *err)
{
    struct stat status;
    out->path = out->name;
    if (!*hslab_base_name(out->name))
        return hslab_fail(err, "'%s' is not the name of a file", out->name);
    if (hslab_ends_with(out->name, ".gz"))
        return hslab_fail(err, "%s: hslab writes no gzip; leave out .gz", out->name);
    if (stat(out->name, &status))
        return errno == ENOENT ? HSLAB_OK : hslab_fail_errno(err, out->name);
    /* Renaming would replace a device, and a file that its owner has protected. */
    if (!S_ISREG(status.st_mode))
        return hslab_fail(err, "%s: %s", out->name,
                          S_ISDIR(status.st_mode) ? "Is a directory" : "Not a regular file");
    if (access(out->name, W_OK))
        return hslab_fail_errno(err, out->name);
    char *real = realpath(out->name, NULL);
    if (!real)
        return hslab_fail_errno(err, out->name);
    out->path = real;
    return hslab_defer(out->pool, free, real, err);
}

static enum hslab_status prepare(struct hslab_output *out, const char *token,
                                 struct hslab_error *err)
{
    const char *partial;
    if ((out->name ? resolve(out, err) : name_scratch(out, token, err)) ||
        HSLAB_FORMAT(out->pool, partial, err, HSLAB_PARTIAL_PREFIX "%s", token) ||
        HSLAB_CHECK_POINTER(out->temporary =
                                hslab_sibling_path(out->pool, out->path, partial, err)) ||
        hslab_delete_on_exit(out->temporary, err))
        return HSLAB_FAILED;
    if (out->world->rank)
        return HSLAB_OK;
    const int descriptor = open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return descriptor < 0 || close(descriptor) ? hslab_fail_errno(err, out->name) : HSLAB_OK;
}

enum hslab_status hslab_output_create(struct hslab_pool *pool, struct hslab_output **out,
                                      const struct hslab_world *world, const char *name,
                                      struct hslab_error *err)
{
    const char *token;
    if (hslab_agree(world, HSLAB_NEW(pool, *out, 1, err), err) ||
        share_token(pool, world, &token, err))
        return HSLAB_FAILED;
    **out = (struct hslab_output){.pool = pool, .world = world, .name = name};
    return hslab_agree(world, prepare(*out, token, err), err);
}

enum hslab_status hslab_output_protect_file(const struct hslab_output *out, const char *name,
                                            struct hslab_error *err)
{
    if (name && !out->world->rank && hslab_same_file(out->path, name))
        return hslab_fail(err, "%s: is an input, and inputs are never replaced", out->name);
    return HSLAB_OK;
}

enum hslab_status hslab_output_protect(const struct hslab_output *out,
                                       const struct hslab_manifest *input, struct hslab_error *err)
{
    bool used = false;
    for (size_t i = 0; !used && i < input->source_count; i++)
        used = hslab_output_protect_file(out, input->sources[i].name, err) ||
               hslab_output_protect_file(out, input->sources[i].mask, err) ||
               hslab_output_protect_file(out, input->sources[i].beam, err);
    for (size_t i = 0; !used && i < input->dependencies.count; i++)
        used = hslab_output_protect_file(out, input->dependencies.items[i], err);
    for (size_t i = 0; !used && i < input->saved_in.count; i++)
        used = hslab_output_protect_file(out, input->saved_in.items[i], err);
    return used;
}

enum hslab_status hslab_output_add_companions(struct hslab_output *out, struct hslab_error *err)
{
    const char *token = hslab_base_name(out->temporary) + strlen(HSLAB_PARTIAL_PREFIX);
    return hslab_agree(out->world,
                       HSLAB_FORMAT(out->pool, out->companions, err, "%s.%s", out->path, token) ||
                           hslab_delete_on_exit(out->companions, err) ||
                           (!out->world->rank && mkdir(out->companions, 0777) &&
                            hslab_fail_errno(err, out->companions)),
                       err);
}

enum hslab_status hslab_output_begin(struct hslab_output *out, enum hslab_kind kind,
                                     const char *format, struct hslab_error *err)
{
    const struct hslab_manifest inside = {
        .kind = kind,
        .format = format,
        .history = out->manifest.history,
        .scratch_name = out->manifest.scratch ? hslab_base_name(out->path) : NULL,
        .companions = out->companions ? hslab_base_name(out->companions) : NULL,
    };
    const char *text;
    out->manifest.kind = kind;
    out->manifest.format = format;
    return hslab_manifest_text(out->pool, &text, &inside, err) ||
           hslab_skeleton_create(out->pool, &out->skeleton, out->world, out->temporary, out->name,
                                 err) ||
           hslab_skeleton_text(out->skeleton, "/", "hslab", text, err);
}

enum hslab_status hslab_output_put(struct hslab_output *out, const void *data, size_t bytes,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct hslab_shared_file *file;
    return hslab_shared_open(&local, &file, world, out->temporary, out->name, bytes, false, err) ||
           hslab_agree(world, !world->rank && hslab_shared_write(file, 0, data, bytes, err), err) ||
           hslab_shared_close(file, out->sync, err);
}

static enum hslab_status sync_directory(const char *path, struct hslab_error *err)
{
    const int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const enum hslab_status status =
        descriptor < 0 || fsync(descriptor) ? hslab_fail_errno(err, path) : HSLAB_OK;
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static enum hslab_status put_in_place(struct hslab_output *out, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *replaced = hslab_companions_of(&local, out->path);
    struct stat old;
    if (!stat(out->path, &old) && chmod(out->temporary, old.st_mode & 0777) && errno != EPERM)
        return hslab_fail_errno(err, out->name);
    if (out->sync && out->companions && sync_directory(out->companions, err))
        return HSLAB_FAILED;
    if (rename(out->temporary, out->path))
        return hslab_fail_errno(err, out->name);
    if (replaced)
        hslab_remove(replaced);
    return HSLAB_OK;
}

/*
 * Renaming changes neither size nor time, so the stamp can be taken while failure is still
 * harmless.
 */
static enum hslab_status name_in_manifest(struct hslab_output *out, struct hslab_error *err)
{
    struct hslab_source source = {.name = out->temporary};
    if (!out->world->rank && hslab_source_stamp(out->pool, &source, err))
        return HSLAB_FAILED;
    source.name = out->name;
    return hslab_manifest_add_source(out->pool, &out->manifest, source, err);
}

enum hslab_status hslab_output_commit(struct hslab_output *out, struct hslab_error *err)
{
    const bool keep_companions = out->companions && !out->manifest.scratch;
    if ((out->skeleton && hslab_skeleton_close(out->skeleton, out->sync, err)) ||
        hslab_agree(out->world, name_in_manifest(out, err), err))
        return HSLAB_FAILED;
    /*
     * A signal handler cannot tell whether the rename has happened, so it has to leave a set alone
     * from before then. Holding signals back lets the set be put in place, or removed here.
     */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (keep_companions) {
        hslab_cancel_deletion(out->companions);
        hslab_cancel_deletion(out->temporary);
    }
    hslab_barrier(out->world);
    const enum hslab_status status = !out->world->rank && put_in_place(out, err);
    if (status && keep_companions) {
        hslab_remove(out->companions);
        hslab_remove(out->temporary);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return hslab_agree(out->world, status, err);
}
