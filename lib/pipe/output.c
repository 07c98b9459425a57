#include "pipe/output.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "par/pack.h"
#include "par/shared_file.h"
#include "pipe/guard/in_use.h"
#include "pipe/guard/replace.h"
#include "pipe/scratch.h"
#include "pipe/sources.h"

#define MOST_LINKS 40 /* in a chain, as for Linux itself */

/* Follow symbolic links to the path of a file, which need not exist. NULL on failure. */
static const char *follow_links(struct hslab_pool *pool, const char *name, struct hslab_error *err)
{
    const char *path = name;
    for (size_t i = 0; i < MOST_LINKS && path; i++) {
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            break;
        if (target[0] == '/')
            path = hslab_format(pool, err, "%s", target);
        else
            path = hslab_sibling_path(pool, path, target, err);
    }
    return path;
}

/* Check the name that the user gave, and set out->path. */
static enum hslab_status resolve_name(struct hslab_output *out, struct hslab_error *err)
{
    const char *name = out->name;
    out->path = follow_links(out->pool, name, err);
    if (!out->path)
        return HSLAB_FAILED;
    if (*hslab_base_name(out->path) == '\0')
        return hslab_fail(err, "'%s' is not the name of a file", name);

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

    out->sync = true;
    return hslab_guard_replaces(&out->guard, out->path, err);
}

/* Set out->path for an output that the user did not name. */
static enum hslab_status choose_scratch_path(struct hslab_output *out, const char *token,
                                             struct hslab_error *err)
{
    const char *directory = hslab_scratch_directory();
    if (strcmp(directory, ".") == 0)
        return HSLAB_FORMAT(out->pool, out->path, err, HSLAB_SCRATCH_PREFIX "%s", token);
    return HSLAB_FORMAT(out->pool, out->path, err, "%s/" HSLAB_SCRATCH_PREFIX "%s", directory,
                        token);
}

/* Set out->path and out->temporary. */
static enum hslab_status choose_paths(struct hslab_output *out, struct hslab_error *err)
{
    const char *token = hslab_token(out->pool, err);
    if (!token)
        return HSLAB_FAILED;
    if (out->name ? resolve_name(out, err) : choose_scratch_path(out, token, err))
        return HSLAB_FAILED;

    const char *name;
    if (HSLAB_FORMAT(out->pool, name, err, HSLAB_PARTIAL_PREFIX "%s", token))
        return HSLAB_FAILED;
    out->temporary = hslab_sibling_path(out->pool, out->path, name, err);
    return HSLAB_CHECK_POINTER(out->temporary);
}

/*
 * Only rank 0 looks for the output's name, and tells the others. On NFS, another node that had
 * looked would go on believing that there is no such file. Collective.
 */
static enum hslab_status share_paths(struct hslab_output *out, struct hslab_error *err)
{
    struct hslab_packer packer = {.pool = out->pool};
    enum hslab_status status = HSLAB_OK;
    if (out->world->rank == 0) {
        status = choose_paths(out, err);
        hslab_pack_text(&packer, out->path);
        hslab_pack_text(&packer, out->temporary);
        HSLAB_PACK(&packer, out->sync);
    }
    struct hslab_unpacker chosen;
    if (hslab_pack_gather(out->pool, out->world, status, &packer, &chosen, err))
        return HSLAB_FAILED;
    out->path = hslab_unpack_text(&chosen);
    out->temporary = hslab_unpack_text(&chosen);
    HSLAB_UNPACK(&chosen, out->sync);
    return HSLAB_OK;
}

/* Every rank lists the files for deletion, and rank 0 makes the temporary one. */
static enum hslab_status make_temporary(struct hslab_output *out, struct hslab_error *err)
{
    if (out->manifest.scratch && hslab_delete_on_exit(out->path, err))
        return HSLAB_FAILED;
    if (hslab_delete_on_exit(out->temporary, err))
        return HSLAB_FAILED;
    if (out->world->rank != 0)
        return HSLAB_OK;

    const int descriptor = open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && out->manifest.scratch)
        return hslab_fail(err, "a scratch file in %s: %s; give -o, or set HSLAB_SCRATCH",
                          hslab_scratch_directory(), strerror(errno));
    if (descriptor < 0 || close(descriptor) != 0)
        return hslab_fail_errno(err, out->name);
    return hslab_mark_in_use(out->pool, out->temporary, err);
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
    const enum hslab_status status =
        HSLAB_NEW(pool, *out, 1, err) || hslab_defer(pool, forget_written_name, NULL, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    **out = (struct hslab_output){
        .pool = pool,
        .world = world,
        .name = name,
        .type = hslab_file_type_of(name),
        .manifest.scratch = name == NULL,
        .guard = {.pool = pool, .name = name},
    };
    if (share_paths(*out, err))
        return HSLAB_FAILED;
    if (!name)
        (*out)->name = (*out)->path;
    return hslab_agree(world, make_temporary(*out, err), err);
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

enum hslab_status hslab_output_manifest_text(const struct hslab_output *out, const char **text,
                                             enum hslab_kind kind, const char *format,
                                             struct hslab_error *err)
{
    const struct hslab_manifest embedded = {
        .kind = kind,
        .format = format,
        .history = out->manifest.history,
        .scratch_name = out->manifest.scratch ? hslab_base_name(out->path) : NULL,
        .companions = out->companions ? hslab_base_name(out->companions) : NULL,
    };
    return hslab_manifest_text(out->pool, text, &embedded, err);
}

enum hslab_status hslab_output_begin(struct hslab_output *out, enum hslab_kind kind,
                                     const char *format, struct hslab_error *err)
{
    out->manifest.kind = kind;
    out->manifest.format = format;
    const char *text;
    if (hslab_output_manifest_text(out, &text, kind, format, err))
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

/*
 * Make the output the source of its manifest. Renaming changes neither size nor time, so the stamp
 * is taken from the temporary file, while a failure is still harmless.
 */
static enum hslab_status add_to_manifest(struct hslab_output *out, struct hslab_error *err)
{
    struct hslab_source source = {.name = out->temporary};
    if (out->world->rank == 0 && hslab_source_stamp(out->pool, &source, err))
        return HSLAB_FAILED;
    if (hslab_file_set_text(out->pool, &out->manifest.earlier_inputs, &out->guard.read, err))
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
    /* The job checked these at its start, but it may have read more, or the name been taken. */
    if (status == HSLAB_OK && out->world->rank == 0 && !out->force)
        status = hslab_protect_foreign(out->path, out->name, err) ||
                 hslab_protect_unknown(&out->guard, err);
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

    struct hslab_replacement replacement = {
        .name = out->name,
        .temporary = out->temporary,
        .path = out->path,
        .companions = out->companions,
        .synced = out->sync,
    };
    if (out->world->rank == 0)
        status = hslab_replace(&replacement, err);
    if (status != HSLAB_OK && !replacement.done && keep_companions) {
        hslab_remove(out->companions);
        hslab_remove(out->temporary);
    }
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    return hslab_agree(out->world, status, err);
}
