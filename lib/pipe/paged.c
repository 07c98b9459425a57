#include "pipe/paged.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pipe/scratch.h"

static void unmap(void *object)
{
    const struct hslab_paged *mapping = object;
    if (mapping->in_file)
        munmap(mapping->data, mapping->bytes);
}

/* Unlink a new file, and map it. Returns 0 or a value of errno. */
static int map_new_file(struct hslab_paged *mapping, const char *path, int descriptor)
{
    if (unlink(path) != 0)
        return errno;

    /* Without this, a full disk would show as SIGBUS in the middle of the work. */
    const int code = posix_fallocate(descriptor, 0, (off_t)mapping->bytes);
    if (code != 0)
        return code;

    mapping->data = mmap(NULL, mapping->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapping->data == MAP_FAILED)
        return errno;
    mapping->in_file = true;
    return 0;
}

/* Put paged in a file, unless the scratch directory does not allow that. */
static enum hslab_status try_file(struct hslab_pool *pool, struct hslab_paged *paged,
                                  struct hslab_error *err)
{
    const char *directory = hslab_scratch_directory();
    const char *token = hslab_token(pool, err);
    if (!token)
        return HSLAB_FAILED;
    const char *path;
    struct hslab_paged *mapping;
    if (HSLAB_FORMAT(pool, path, err, "%s/" HSLAB_PARTIAL_PREFIX "%s", directory, token) ||
        HSLAB_NEW(pool, mapping, 1, err) || hslab_defer(pool, unmap, mapping, err))
        return HSLAB_FAILED;
    mapping->bytes = paged->bytes;

    const int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int code = errno;
    if (descriptor >= 0) {
        code = map_new_file(mapping, path, descriptor);
        if (close(descriptor) != 0 && code == 0)
            code = errno;
    }

    const bool not_allowed = code == EACCES || code == EROFS || code == ENODEV;
    if (code != 0 && !not_allowed)
        return hslab_fail(err, "a scratch file in %s: %s", directory, strerror(code));
    *paged = *mapping;
    return HSLAB_OK;
}

enum hslab_status hslab_paged_create(struct hslab_pool *pool, struct hslab_paged *paged,
                                     size_t bytes, size_t most_in_memory, struct hslab_error *err)
{
    *paged = (struct hslab_paged){.bytes = bytes};
    if (bytes > most_in_memory && try_file(pool, paged, err))
        return HSLAB_FAILED;
    if (paged->in_file)
        return HSLAB_OK;
    paged->data = hslab_alloc_bulk(pool, bytes, 1, err);
    return HSLAB_CHECK_POINTER(paged->data);
}

void *hslab_alloc_paged(struct hslab_pool *pool, size_t bytes, size_t most_in_memory,
                        struct hslab_error *err)
{
    struct hslab_paged paged;
    if (hslab_paged_create(pool, &paged, bytes, most_in_memory, err))
        return NULL;
    return paged.data;
}

void hslab_paged_drop(const struct hslab_paged *paged)
{
    if (paged->in_file)
        madvise(paged->data, paged->bytes, MADV_DONTNEED);
}
