#include "pipe/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include "par/collective.h"
#include "pipe/guard/in_use.h"
#include "pipe/scratch.h"

static void close_descriptor(void *object)
{
    const int *descriptor = object;
    if (*descriptor >= 0)
        close(*descriptor);
}

/* Give every rank the path that rank 0 chooses. Collective. */
static enum hslab_status choose_path(struct hslab_pool *pool, struct hslab_spill *spill,
                                     struct hslab_error *err)
{
    enum hslab_status status = HSLAB_FAILED;
    const char *token = hslab_token(pool, err);
    if (token)
        status = HSLAB_FORMAT(pool, spill->path, err, "%s/" HSLAB_PARTIAL_PREFIX "%s",
                              hslab_scratch_directory(), token);
    if (hslab_agree(spill->world, status, err))
        return HSLAB_FAILED;
    return hslab_broadcast_text(pool, spill->world, &spill->path, err);
}

/* Every rank arranges to clean up, and rank 0 makes the empty file. */
static enum hslab_status make_file(struct hslab_pool *pool, struct hslab_spill *spill,
                                   struct hslab_error *err)
{
    if (HSLAB_FORMAT(pool, spill->name, err, "a scratch file in %s", hslab_scratch_directory()) ||
        HSLAB_NEW(pool, spill->descriptor, 1, err))
        return HSLAB_FAILED;
    *spill->descriptor = -1;
    if (hslab_defer(pool, close_descriptor, spill->descriptor, err) ||
        hslab_delete_on_exit(spill->path, err))
        return HSLAB_FAILED;
    if (spill->world->rank != 0)
        return HSLAB_OK;

    const int descriptor = open(spill->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0 || close(descriptor) != 0)
        return hslab_fail_errno(err, spill->name);
    if (spill->world->one_node)
        return HSLAB_OK; /* it is about to lose its name, so clean will not find it */
    return hslab_mark_in_use(pool, spill->path, err);
}

/* Collective. */
static enum hslab_status open_to_read(struct hslab_spill *spill, struct hslab_error *err)
{
    enum hslab_status status = HSLAB_OK;
    *spill->descriptor = open(spill->path, O_RDONLY | O_CLOEXEC);
    if (*spill->descriptor < 0)
        status = hslab_fail_errno(err, spill->name);
    return hslab_agree(spill->world, status, err);
}

enum hslab_status hslab_spill_create(struct hslab_pool *pool, struct hslab_spill *spill,
                                     const struct hslab_world *world, size_t bytes,
                                     struct hslab_error *err)
{
    *spill = (struct hslab_spill){.world = world};
    if (choose_path(pool, spill, err))
        return HSLAB_FAILED;
    const enum hslab_status status = make_file(pool, spill, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (hslab_shared_open(pool, &spill->file, world, spill->path, spill->name, bytes, false, err))
        return HSLAB_FAILED;

    /*
     * On one node, a file that every rank has open needs no name, and without one it cannot outlive
     * a kill. Across nodes it keeps its name, since NFS keeps a removed file for just one node.
     */
    if (world->one_node) {
        if (open_to_read(spill, err))
            return HSLAB_FAILED;
        hslab_remove(spill->path);
        hslab_cancel_deletion(spill->path);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_spill_seal(struct hslab_spill *spill, struct hslab_error *err)
{
    if (hslab_shared_close(spill->file, false, err))
        return HSLAB_FAILED;
    if (spill->world->one_node)
        return HSLAB_OK;
    /* NFS shows other nodes' writes only to those who open the file afterwards. */
    return open_to_read(spill, err);
}

void hslab_spill_remove(const struct hslab_spill *spill)
{
    if (spill->world->one_node)
        return; /* it has no name, and goes when it is closed */
    if (spill->world->rank == 0)
        hslab_remove(spill->path);
    hslab_cancel_deletion(spill->path);
}

enum hslab_status hslab_spill_read(const struct hslab_spill *spill, size_t offset, void *data,
                                   size_t bytes, struct hslab_error *err)
{
    size_t done = 0;
    while (done < bytes) {
        const ssize_t got =
            pread(*spill->descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (got < 0)
            return hslab_fail_errno(err, spill->name);
        if (got == 0)
            return hslab_fail(err, "%s: is cut short", spill->name);
        done += (size_t)got;
    }
    return HSLAB_OK;
}
