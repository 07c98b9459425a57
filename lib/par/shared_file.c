#include "par/shared_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "par/collective.h"
#include "par/small_writes.h"
#include "par/transport.h"

/* Ranks take turns at the file's lock, so no write should hold it long. */
#define WRITE_PIECE (2 * HSLAB_MIB)

#ifdef OPEN_MPI
static const bool is_open_mpi = true;
#else
static const bool is_open_mpi = false;
#endif

struct hslab_shared_file {
    const struct hslab_world *world;
    const char *name; /* for errors */
    int descriptor;   /* -1 when the file is not open */
    MPI_File handle;  /* MPI_FILE_NULL unless writes go through MPI-IO */
    struct hslab_small_writes writes;
};

/* For the pool: close whatever is still open after a failure. */
static void close_unchecked(void *object)
{
    struct hslab_shared_file *file = object;
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->handle != MPI_FILE_NULL)
        MPI_File_close(&file->handle);
    hslab_pool_release(&file->writes.memory);
}

/* Turn the return code of an MPI-IO call into a status. */
static enum hslab_status check_mpi(const struct hslab_shared_file *file, int code,
                                   struct hslab_error *err)
{
    if (code == MPI_SUCCESS)
        return HSLAB_OK;

    int error_class;
    MPI_Error_class(code, &error_class);
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(error_class, text, &length);
    return hslab_fail(err, "%s: %s", file->name, text);
}

/* The next two write some or all of the bytes, and set *written to how many. */

static enum hslab_status write_directly(const struct hslab_shared_file *file, size_t offset,
                                        const void *data, size_t bytes, size_t *written,
                                        struct hslab_error *err)
{
    const ssize_t result = pwrite(file->descriptor, data, bytes, (off_t)offset);
    if (result < 0 && errno != EINTR)
        return hslab_fail_errno(err, file->name);
    *written = result < 0 ? 0 : (size_t)result;
    return HSLAB_OK;
}

static enum hslab_status write_through_mpi(const struct hslab_shared_file *file, size_t offset,
                                           const void *data, size_t bytes, size_t *written,
                                           struct hslab_error *err)
{
    MPI_Status status;
    const int code =
        MPI_File_write_at(file->handle, (MPI_Offset)offset, data, (int)bytes, MPI_BYTE, &status);
    if (check_mpi(file, code, err))
        return HSLAB_FAILED;

    int count;
    MPI_Get_count(&status, MPI_BYTE, &count);
    if (count <= 0)
        return hslab_fail(err, "%s: MPI-IO wrote nothing", file->name);
    *written = (size_t)count;
    return HSLAB_OK;
}

static enum hslab_status write_now(void *context, size_t offset, const void *data, size_t bytes,
                                   struct hslab_error *err)
{
    const struct hslab_shared_file *file = context;
    const char *next = data;
    while (bytes > 0) {
        /* Pieces end at multiples of WRITE_PIECE in the file. */
        const size_t piece = hslab_min(bytes, WRITE_PIECE - offset % WRITE_PIECE);
        size_t written = 0;
        enum hslab_status status;
        if (file->handle == MPI_FILE_NULL)
            status = write_directly(file, offset, next, piece, &written, err);
        else
            status = write_through_mpi(file, offset, next, piece, &written, err);
        if (status)
            return HSLAB_FAILED;

        next += written;
        offset += written;
        bytes -= written;
    }
    return HSLAB_OK;
}

/* Open the file on this rank. Rank 0 also reserves its bytes, if the file system is able to. */
static enum hslab_status open_locally(struct hslab_pool *pool, struct hslab_shared_file **out,
                                      const struct hslab_world *world, const char *path,
                                      const char *name, size_t bytes, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *out, 1, err))
        return HSLAB_FAILED;
    struct hslab_shared_file *file = *out;
    *file = (struct hslab_shared_file){
        .world = world,
        .name = name,
        .descriptor = -1,
        .handle = MPI_FILE_NULL,
        .writes = {.write = write_now, .context = file},
    };
    if (hslab_defer(pool, close_unchecked, file, err))
        return HSLAB_FAILED;

    file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (file->descriptor < 0)
        return hslab_fail_errno(err, name);

    if (world->rank == 0 && bytes > 0) {
        const int result = fallocate(file->descriptor, 0, 0, (off_t)bytes);
        if (result != 0 && errno != EOPNOTSUPP)
            return hslab_fail_errno(err, name);
    }
    return HSLAB_OK;
}

/* Whether to write through MPI-IO. If any rank's environment asks for it, all do. Collective. */
static bool choose_mpi_io(const struct hslab_world *world, bool requested)
{
    if (!world->transport)
        return false;
    const char *method = getenv("HSLAB_IO");
    size_t wanted = requested || !world->one_node || (method && strcmp(method, "mpi") == 0);
    hslab_all_reduce(world, &wanted, 1, HSLAB_MAX);
    return wanted != 0;
}

/*
 * The name to give to MPI-IO, or NULL if there is none that is safe. MPICH takes what precedes a
 * colon for the name of a file system, and naming one would turn off what it does for NFS. So it is
 * given the open descriptor, in buffer. Open MPI makes files of its own beside the name.
 */
static const char *name_for_mpi(const struct hslab_shared_file *file, const char *path,
                                char *buffer, size_t size)
{
    if (is_open_mpi)
        return path;
    snprintf(buffer, size, "/proc/self/fd/%d", file->descriptor);
    if (access(buffer, F_OK) == 0)
        return buffer;
    return strchr(path, ':') ? NULL : path;
}

/* Whether this is NFS with no lock daemon, on which MPI-IO's first write would abort the job. */
static bool lacks_locks(const struct hslab_shared_file *file)
{
    struct flock lock = {
        .l_type = F_WRLCK,
        .l_whence = SEEK_SET,
        .l_start = HSLAB_BEYOND_ANY_FILE + 1 + (off_t)file->world->rank,
        .l_len = 1,
    };
    if (fcntl(file->descriptor, F_SETLK, &lock) != 0)
        return errno == ENOLCK;
    lock.l_type = F_UNLCK;
    fcntl(file->descriptor, F_SETLK, &lock);
    return false;
}

/*
 * Whether MPI-IO would lock all of the file for each write, as Open MPI's does on NFS. It would
 * wait for ever, since the job holds a lock beyond the file's end to show that it is in use.
 */
static bool would_lock_whole_file(const struct hslab_shared_file *file)
{
    struct statfs info;
    return is_open_mpi && fstatfs(file->descriptor, &info) == 0 && info.f_type == NFS_SUPER_MAGIC;
}

/*
 * With no lock held, Linux's NFS client may send a whole cached page for a write to a part of it,
 * and so undo another node's write. With O_DSYNC it sends just the bytes that were written.
 */
static enum hslab_status reopen_uncached(struct hslab_shared_file *file, const char *path,
                                         struct hslab_error *err)
{
    const int cached = file->descriptor;
    file->descriptor = -1;
    if (close(cached) != 0)
        return hslab_fail_errno(err, file->name);
    file->descriptor = open(path, O_WRONLY | O_DSYNC | O_CLOEXEC);
    if (file->descriptor < 0)
        return hslab_fail_errno(err, file->name);
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status start_mpi_io(struct hslab_shared_file *file, const char *path,
                                      struct hslab_error *err)
{
    const struct hslab_world *world = file->world;
    char buffer[32];
    const char *mpi_name = name_for_mpi(file, path, buffer, sizeof buffer);
    size_t unusable = !mpi_name || would_lock_whole_file(file) || lacks_locks(file);
    hslab_all_reduce(world, &unusable, 1, HSLAB_MAX);
    if (unusable)
        return hslab_agree(world, reopen_uncached(file, path, err), err);

    const int code = MPI_File_open(world->transport->comm, mpi_name, MPI_MODE_WRONLY, MPI_INFO_NULL,
                                   &file->handle);
    return hslab_agree(world, check_mpi(file, code, err), err);
}

enum hslab_status hslab_shared_open(struct hslab_pool *pool, struct hslab_shared_file **file,
                                    const struct hslab_world *world, const char *path,
                                    const char *name, size_t bytes, bool mpi_io,
                                    struct hslab_error *err)
{
    const bool use_mpi = choose_mpi_io(world, mpi_io);
    const enum hslab_status status = open_locally(pool, file, world, path, name, bytes, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    if (!use_mpi)
        return HSLAB_OK;
    return start_mpi_io(*file, path, err);
}

enum hslab_status hslab_shared_write(struct hslab_shared_file *file, size_t offset,
                                     const void *data, size_t bytes, struct hslab_error *err)
{
    return hslab_small_writes_add(&file->writes, offset, data, bytes, err);
}

enum hslab_status hslab_shared_write_now(struct hslab_shared_file *file, size_t offset,
                                         const void *data, size_t bytes, struct hslab_error *err)
{
    return write_now(file, offset, data, bytes, err);
}

bool hslab_shared_uses_mpi(const struct hslab_shared_file *file)
{
    return file->handle != MPI_FILE_NULL;
}

enum hslab_status hslab_shared_close(struct hslab_shared_file *file, bool sync,
                                     struct hslab_error *err)
{
    enum hslab_status status = hslab_small_writes_flush(&file->writes, err);
    hslab_pool_release(&file->writes.memory);
    if (file->handle != MPI_FILE_NULL) {
        hslab_barrier(file->world); /* MPI_File_close would spin while waiting */
        const int code = MPI_File_close(&file->handle);
        if (status == HSLAB_OK)
            status = check_mpi(file, code, err);
    }
    if (status == HSLAB_OK && sync) {
        if (fsync(file->descriptor) != 0)
            status = hslab_fail_errno(err, file->name);
    }

    /* Close even after a failure, but report the first error. */
    const int result = close(file->descriptor);
    if (result != 0 && status == HSLAB_OK)
        status = hslab_fail_errno(err, file->name);
    file->descriptor = -1;
    return hslab_agree(file->world, status, err);
}
