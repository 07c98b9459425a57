#include "pipe/guard/replace.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pipe/guard/directory.h"
#include "pipe/scratch.h"

#define PERMISSION_BITS 0777

static enum hslab_status inherit_permissions(const struct hslab_replacement *replacement,
                                             const struct stat *old, struct hslab_error *err)
{
    if (chmod(replacement->temporary, old->st_mode & PERMISSION_BITS) == 0)
        return HSLAB_OK;
    if (errno == EPERM)
        return HSLAB_OK; /* some file systems have no permissions to set */
    return hslab_fail_errno(err, replacement->name);
}

/* Wait until everything is on the disk that the new name will lead to. */
static enum hslab_status sync_content(const struct hslab_replacement *replacement,
                                      const char *directory, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *companions = replacement->companions;
    struct hslab_names paths = {0};

    /* If the older file came only after the writers had started, they did not know to wait. */
    if (!replacement->synced) {
        if (hslab_names_add(&local, &paths, replacement->temporary, err))
            return HSLAB_FAILED;
        if (companions &&
            hslab_directory_list(&local, &paths, companions, HSLAB_COMPANION_PREFIX, err))
            return HSLAB_FAILED;
    }
    for (size_t i = 0; i < paths.count; i++)
        if (hslab_sync_path(paths.items[i], err))
            return HSLAB_FAILED;

    if (!companions)
        return HSLAB_OK;
    return hslab_sync_path(companions, err) || hslab_sync_path(directory, err);
}

/*
 * List the directories NAME.TOKEN whose writers have finished, which shows in their temporary files
 * being gone. Returns false if that cannot be found out.
 */
static bool list_finished(struct hslab_pool *pool, struct hslab_names *finished, const char *path,
                          const char *directory)
{
    struct hslab_error ignored;
    struct hslab_names entries = {0};
    const char *prefix;
    if (HSLAB_FORMAT(pool, prefix, &ignored, "%s.", hslab_base_name(path)) ||
        hslab_directory_list(pool, &entries, directory, prefix, &ignored))
        return false;

    for (size_t i = 0; i < entries.count; i++) {
        const char *token = hslab_base_name(entries.items[i]) + strlen(prefix);
        if (!hslab_is_token(token))
            continue;
        const char *temporary;
        if (HSLAB_FORMAT(pool, temporary, &ignored, "%s/" HSLAB_PARTIAL_PREFIX "%s", directory,
                         token))
            return false;
        const bool is_gone = access(temporary, F_OK) != 0 && errno == ENOENT;
        if (is_gone && hslab_names_add(pool, finished, entries.items[i], &ignored))
            return false;
    }
    return true;
}

/*
 * Another job can put its file in place between this one's look at the older file and its rename.
 * Append the companions of such jobs: those that have finished since before that look. They have
 * been replaced only if the file in place is still this job's, which has the given inode.
 */
static enum hslab_status add_overtaken(struct hslab_pool *pool, struct hslab_names *stale,
                                       const struct hslab_replacement *replacement,
                                       const char *directory, struct hslab_names finished_before,
                                       uint64_t inode, struct hslab_error *err)
{
    struct hslab_names finished = {0};
    if (!list_finished(pool, &finished, replacement->path, directory))
        return HSLAB_OK;
    const struct hslab_stamp in_place = hslab_stamp_file(replacement->path);
    if (!in_place.exists || in_place.inode != inode)
        return HSLAB_OK;

    const char *own = replacement->companions ? hslab_base_name(replacement->companions) : "";
    for (size_t i = 0; i < finished.count; i++) {
        const char *path = finished.items[i];
        const size_t place = HSLAB_INDEX_OF(path, finished_before.items, finished_before.count);
        if (place < finished_before.count || strcmp(hslab_base_name(path), own) == 0)
            continue;
        if (hslab_names_add(pool, stale, path, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status rename_file(struct hslab_replacement *replacement, struct hslab_error *err)
{
    if (rename(replacement->temporary, replacement->path) != 0)
        return hslab_fail_errno(err, replacement->name);
    replacement->done = true;
    return HSLAB_OK;
}

/* Rename the file, and list the directories of companions that have lost their main files by it. */
static enum hslab_status rename_over_sets(struct hslab_pool *pool, struct hslab_names *stale,
                                          struct hslab_replacement *replacement,
                                          const char *directory, struct hslab_error *err)
{
    /* While the file is mapped, no later file can be given its inode. */
    struct hslab_file *own;
    if (hslab_file_open(pool, &own, replacement->temporary, err))
        return HSLAB_FAILED;

    struct hslab_names finished = {0};
    const bool listed = list_finished(pool, &finished, replacement->path, directory);
    const char *old_companions = hslab_companions_of(pool, replacement->path);
    if (old_companions && hslab_names_add(pool, stale, old_companions, err))
        return HSLAB_FAILED;
    if (hslab_fault_noted(err) || rename_file(replacement, err))
        return HSLAB_FAILED;

    /* The job has succeeded, and a failure to tidy up after another must not keep old shards. */
    struct hslab_error ignored;
    if (listed &&
        add_overtaken(pool, stale, replacement, directory, finished, own->stamp.inode, &ignored))
        stale->count = old_companions ? 1 : 0;
    return HSLAB_OK;
}

enum hslab_status hslab_replace(struct hslab_replacement *replacement, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const char *directory = hslab_directory_of(&local, replacement->path, err);
    if (!directory)
        return HSLAB_FAILED;

    struct stat old;
    const bool replaces = stat(replacement->path, &old) == 0;
    if ((replaces || replacement->synced) && sync_content(replacement, directory, err))
        return HSLAB_FAILED;
    if (replaces && inherit_permissions(replacement, &old, err))
        return HSLAB_FAILED;

    const bool replaces_set = replaces && hslab_companions_of(&local, replacement->path);
    if (!replacement->companions && !replaces_set)
        return hslab_fault_noted(err) ? HSLAB_FAILED : rename_file(replacement, err);

    struct hslab_names stale = {0};
    if (rename_over_sets(&local, &stale, replacement, directory, err))
        return HSLAB_FAILED;

    /* After a crash the old main file could be back, unless the rename is on the disk. */
    if (stale.count > 0 && hslab_sync_path(directory, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < stale.count; i++)
        hslab_remove(stale.items[i]);
    return HSLAB_OK;
}
