#include "pipe/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include "par/collective.h"
#include "pipe/scratch.h"

static void release(void *descriptor)
{
    if (*(int *)descriptor >= 0)
        close(*(int *)descriptor);
}

static enum hslab_status make_file(struct hslab_pool *pool, struct hslab_spill *spill,
                                   struct hslab_error *err)
{
    if (HSLAB_FORMAT(pool, spill->name, err, "a scratch file in %s", hslab_scratch_directory()) ||
        HSLAB_NEW(pool, spill->descriptor, 1, err))
        return HSLAB_FAILED;
    *spill->descriptor = -1;
    if (hslab_defer(pool, release, spill->descriptor, err) ||
        hslab_delete_on_exit(spill->path, err))
        return HSLAB_FAILED;
    if (spill->world->rank)
        return HSLAB_OK;
    const int descriptor = open(spill->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return descriptor < 0 || close(descriptor) ? hslab_fail_errno(err, spill->name) : HSLAB_OK;
}

/* On one node the file then needs no name, and so cannot outlive a kill. Collective. */
static enum hslab_status open_to_read(struct hslab_spill *spill, struct hslab_error *err)
{
    *spill->descriptor = open(spill->path, O_RDONLY | O_CLOEXEC);
    if (hslab_agree(spill->world, *spill->descriptor < 0 && hslab_fail_errno(err, spill->name),
                    err))
        return HSLAB_FAILED;
    if (spill->world->one_node) {
        hslab_remove(spill->path);
        hslab_cancel_deletion(spill->path);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_spill_create(struct hslab_pool *pool, struct hslab_spill *spill,
                                     const struct hslab_world *world, size_t bytes,
                                     struct hslab_error *err)
{
    const char *token = hslab_token(pool, err);
    *spill = (struct hslab_spill){world};
    return hslab_agree(world,
                       !token ||
                           HSLAB_FORMAT(pool, spill->path, err, "%s/" HSLAB_PARTIAL_PREFIX "%s",
                                        hslab_scratch_directory(), token),
                       err) ||
           hslab_broadcast_text(pool, world, &spill->path, err) ||
           hslab_agree(world, make_file(pool, spill, err), err) ||
           hslab_shared_open(pool, &spill->file, world, spill->path, spill->name, bytes, false,
                             err) ||
           (world->one_node && open_to_read(spill, err));
}

/* NFS shows other nodes' writes only after an open, and keeps a removed file for just one node. */
enum hslab_status hslab_spill_seal(struct hslab_spill *spill, struct hslab_error *err)
{
    return hslab_shared_close(spill->file, false, err) ||
           (!spill->world->one_node && open_to_read(spill, err));
}

enum hslab_status hslab_spill_read(const struct hslab_spill *spill, size_t offset, void *data,
                                   size_t bytes, struct hslab_error *err)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t got =
            pread(*spill->descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (got <= 0)
            return got ? hslab_fail_errno(err, spill->name)
                       : hslab_fail(err, "%s: is cut short", spill->name);
        done += (size_t)got;
    }
    return HSLAB_OK;
}
