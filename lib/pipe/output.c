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

#define PERMISSION_BITS 0777

/* Give every rank rank 0's random token. Collective. */
static enum hslab_status share_token(struct hslab_pool *pool, const struct hslab_world *world,
                                     const char **token, struct hslab_error *err)
{
    *token = hslab_token(pool, err);
    if (hslab_agree(world, HSLAB_CHECK_POINTER(*token), err))
        return HSLAB_FAILED;
    return hslab_broadcast_text(pool, world, token, err);
}

/* Set out->name and out->path for an output that the user did not name. */
static enum hslab_status choose_scratch_path(struct hslab_output *out, const char *token,
                                             struct hslab_error *err)
{
    const char *directory = hslab_scratch_directory();
    if (strcmp(directory, ".") == 0)
        out->name = hslab_format(out->pool, err, HSLAB_SCRATCH_PREFIX "%s", token);
    else
        out->name = hslab_format(out->pool, err, "%s/" HSLAB_SCRATCH_PREFIX "%s", directory, token);
    if (!out->name)
        return HSLAB_FAILED;
    out->path = out->name;
    out->manifest.scratch = true;
    return hslab_delete_on_exit(out->path, err);
}

/* Check the name that the user gave, and set out->path. */
static enum hslab_status resolve_name(struct hslab_output *out, struct hslab_error *err)
{
    const char *name = out->name;
    out->path = name;
    if (*hslab_base_name(name) == '\0')
        return hslab_fail(err, "'%s' is not the name of a file", name);
    if (hslab_ends_with(name, ".gz"))
        return hslab_fail(err, "%s: hslab writes no gzip; leave out .gz", name);

    struct stat info;
    if (stat(name, &info) != 0) {
        if (errno == ENOENT)
            return HSLAB_OK; /* a new file */
        return hslab_fail_errno(err, name);
    }
    /* Renaming would replace even a device, or a file that its owner has protected. */
    if (S_ISDIR(info.st_mode))
        return hslab_fail(err, "%s: Is a directory", name);
    if (!S_ISREG(info.st_mode))
        return hslab_fail(err, "%s: Not a regular file", name);
    if (access(name, W_OK) != 0)
        return hslab_fail_errno(err, name);

    char *real_path = realpath(name, NULL);
    if (!real_path)
        return hslab_fail_errno(err, name);
    out->path = real_path;
    return hslab_defer(out->pool, free, real_path, err);
}

/* Every rank lists the temporary file for deletion, and rank 0 makes it. */
static enum hslab_status make_temporary(struct hslab_output *out, const char *token,
                                        struct hslab_error *err)
{
    const char *name;
    if (HSLAB_FORMAT(out->pool, name, err, HSLAB_PARTIAL_PREFIX "%s", token))
        return HSLAB_FAILED;
    out->temporary = hslab_sibling_path(out->pool, out->path, name, err);
    if (!out->temporary)
        return HSLAB_FAILED;
    if (hslab_delete_on_exit(out->temporary, err))
        return HSLAB_FAILED;
    if (out->world->rank != 0)
        return HSLAB_OK;

    const int descriptor = open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 || close(descriptor) != 0)
        return hslab_fail_errno(err, out->name);
    return HSLAB_OK;
}

/* Keep the name of this output out of the HDF5 errors of a later job. */
static void forget_written_name(void *unused)
{
    (void)unused;
    hslab_h5_writing(NULL);
}

enum hslab_status hslab_output_create(struct hslab_pool *pool, struct hslab_output **out,
                                      const struct hslab_world *world, const char *name,
                                      struct hslab_error *err)
{
    enum hslab_status status =
        HSLAB_NEW(pool, *out, 1, err) || hslab_defer(pool, forget_written_name, NULL, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    const char *token;
    if (share_token(pool, world, &token, err))
        return HSLAB_FAILED;

    **out = (struct hslab_output){.pool = pool, .world = world, .name = name};
    (*out)->type = hslab_file_type_of(name);
    if (name)
        status = resolve_name(*out, err);
    else
        status = choose_scratch_path(*out, token, err);
    if (status == HSLAB_OK)
        status = make_temporary(*out, token, err);
    return hslab_agree(world, status, err);
}

enum hslab_status hslab_output_protect_file(const struct hslab_output *out, const char *name,
                                            struct hslab_error *err)
{
    if (name && out->world->rank == 0 && hslab_same_file(out->path, name))
        return hslab_fail(err, "%s: is an input, and inputs are never replaced", out->name);
    return HSLAB_OK;
}

static enum hslab_status protect_files(const struct hslab_output *out, struct hslab_names names,
                                       struct hslab_error *err)
{
    for (size_t i = 0; i < names.count; i++)
        if (hslab_output_protect_file(out, names.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_output_protect(const struct hslab_output *out,
                                       const struct hslab_manifest *input, struct hslab_error *err)
{
    for (size_t i = 0; i < input->source_count; i++) {
        const struct hslab_source *source = &input->sources[i];
        if (hslab_output_protect_file(out, source->name, err) ||
            hslab_output_protect_file(out, source->mask, err) ||
            hslab_output_protect_file(out, source->beam, err))
            return HSLAB_FAILED;
    }
    return protect_files(out, input->dependencies, err) || protect_files(out, input->saved_in, err);
}

/* Every rank lists the directory for deletion, and rank 0 makes it. */
static enum hslab_status make_companions(struct hslab_output *out, struct hslab_error *err)
{
    const char *token = hslab_base_name(out->temporary) + strlen(HSLAB_PARTIAL_PREFIX);
    if (HSLAB_FORMAT(out->pool, out->companions, err, "%s.%s", out->path, token) ||
        hslab_delete_on_exit(out->companions, err))
        return HSLAB_FAILED;
    if (out->world->rank == 0 && mkdir(out->companions, 0777) != 0)
        return hslab_fail_errno(err, out->companions);
    return HSLAB_OK;
}

enum hslab_status hslab_output_add_companions(struct hslab_output *out, struct hslab_error *err)
{
    const enum hslab_status status = make_companions(out, err);
    return hslab_agree(out->world, status, err);
}

enum hslab_status hslab_output_begin(struct hslab_output *out, enum hslab_kind kind,
                                     const char *format, struct hslab_error *err)
{
    out->manifest.kind = kind;
    out->manifest.format = format;
    const struct hslab_manifest embedded = {
        .kind = kind,
        .format = format,
        .history = out->manifest.history,
        .scratch_name = out->manifest.scratch ? hslab_base_name(out->path) : NULL,
        .companions = out->companions ? hslab_base_name(out->companions) : NULL,
    };
    const char *text;
    if (hslab_manifest_text(out->pool, &text, &embedded, err))
        return HSLAB_FAILED;
    if (hslab_skeleton_create(out->pool, &out->skeleton, out->world, out->temporary, out->name,
                              err))
        return HSLAB_FAILED;
    return hslab_skeleton_text(out->skeleton, "/", "hslab", text, err);
}

enum hslab_status hslab_output_put(struct hslab_output *out, const void *data, size_t bytes,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct hslab_shared_file *file;
    if (hslab_shared_open(&local, &file, world, out->temporary, out->name, bytes, false, err))
        return HSLAB_FAILED;
    enum hslab_status status = HSLAB_OK;
    if (world->rank == 0)
        status = hslab_shared_write(file, 0, data, bytes, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    return hslab_shared_close(file, out->sync, err);
}

static enum hslab_status sync_directory(const char *path, struct hslab_error *err)
{
    const int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return hslab_fail_errno(err, path);
    enum hslab_status status = HSLAB_OK;
    if (fsync(descriptor) != 0)
        status = hslab_fail_errno(err, path);
    close(descriptor);
    return status;
}

/* Give the temporary file the permissions of the file that it will replace, if there is one. */
static enum hslab_status inherit_permissions(const struct hslab_output *out,
                                             struct hslab_error *err)
{
    struct stat old;
    if (stat(out->path, &old) != 0)
        return HSLAB_OK;
    if (chmod(out->temporary, old.st_mode & PERMISSION_BITS) == 0)
        return HSLAB_OK;
    if (errno == EPERM)
        return HSLAB_OK; /* some file systems have no permissions to set */
    return hslab_fail_errno(err, out->name);
}

/* For rank 0. */
static enum hslab_status rename_into_place(struct hslab_output *out, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *old_companions = hslab_companions_of(&local, out->path);
    if (inherit_permissions(out, err))
        return HSLAB_FAILED;
    if (out->sync && out->companions && sync_directory(out->companions, err))
        return HSLAB_FAILED;
    if (rename(out->temporary, out->path) != 0)
        return hslab_fail_errno(err, out->name);
    if (old_companions)
        hslab_remove(old_companions);
    return HSLAB_OK;
}

/*
 * Make the output the source of its manifest. Renaming changes neither size nor time, so the stamp
 * is taken from the temporary file, while a failure is still harmless.
 */
static enum hslab_status add_to_manifest(struct hslab_output *out, struct hslab_error *err)
{
    struct hslab_source source = {.name = out->temporary};
    if (out->world->rank == 0 && hslab_source_stamp(out->pool, &source, err))
        return HSLAB_FAILED;
    source.name = out->name;
    return hslab_manifest_add_source(out->pool, &out->manifest, source, err);
}

enum hslab_status hslab_output_commit(struct hslab_output *out, struct hslab_error *err)
{
    if (out->skeleton) {
        if (hslab_skeleton_close(out->skeleton, out->sync, err))
            return HSLAB_FAILED;
    }
    enum hslab_status status = add_to_manifest(out, err);
    if (hslab_agree(out->world, status, err))
        return HSLAB_FAILED;

    /*
     * A signal handler cannot tell whether the rename has happened, and must not delete the
     * companions of a file that is in place. So every rank takes them off its list before the
     * rename. Signals are held back until the rename is done, or has failed and been cleaned up.
     */
    sigset_t all_signals;
    sigset_t old_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &old_mask);
    const bool keep_companions = out->companions && !out->manifest.scratch;
    if (keep_companions) {
        hslab_cancel_deletion(out->companions);
        hslab_cancel_deletion(out->temporary);
    }
    hslab_barrier(out->world);

    if (out->world->rank == 0)
        status = rename_into_place(out, err);
    if (status != HSLAB_OK && keep_companions) {
        hslab_remove(out->companions);
        hslab_remove(out->temporary);
    }
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    return hslab_agree(out->world, status, err);
}
