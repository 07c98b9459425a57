#include "par/shared_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "par/collective.h"
#include "par/transport.h"

/* Ranks take turns at the file's lock, so no write should hold it long. */
#define WRITE_PIECE (2 * HSLAB_MIB)

/* MPICH takes what precedes a colon for the name of a file system, and Open MPI does not. */
#ifdef OPEN_MPI
#define PLAIN_FILE ""
#else
#define PLAIN_FILE "ufs:"
#endif

struct hslab_shared_file {
    const struct hslab_world *world;
    const char *name;
    int descriptor;  /* or -1 */
    MPI_File handle; /* or MPI_FILE_NULL */
};

static void abandon(void *object)
{
    struct hslab_shared_file *file = object;
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->handle != MPI_FILE_NULL)
        MPI_File_close(&file->handle);
}

static enum hslab_status check_mpi(const struct hslab_shared_file *file, int code,
                                   struct hslab_error *err)
{
    char text[MPI_MAX_ERROR_STRING];
    int class, length;
    if (code == MPI_SUCCESS)
        return HSLAB_OK;
    MPI_Error_class(code, &class);
    MPI_Error_string(class, text, &length);
    return hslab_fail(err, "%s: %s", file->name, text);
}

static enum hslab_status open_here(struct hslab_pool *pool, struct hslab_shared_file **out,
                                   const struct hslab_world *world, const char *path,
                                   const char *name, size_t bytes, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *out, 1, err))
        return HSLAB_FAILED;
    struct hslab_shared_file *file = *out;
    *file = (struct hslab_shared_file){world, name, -1, MPI_FILE_NULL};
    if (hslab_defer(pool, abandon, file, err))
        return HSLAB_FAILED;
    file->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (file->descriptor < 0)
        return hslab_fail_errno(err, name);
    if (!world->rank && bytes && fallocate(file->descriptor, 0, 0, (off_t)bytes) &&
        errno != EOPNOTSUPP)
        return hslab_fail_errno(err, name);
    return HSLAB_OK;
}

enum hslab_status hslab_shared_open(struct hslab_pool *pool, struct hslab_shared_file **file,
                                    const struct hslab_world *world, const char *path,
                                    const char *name, size_t bytes, bool mpi_io,
                                    struct hslab_error *err)
{
    const char *method = getenv("HSLAB_IO"), *mpi_path = NULL;
    size_t use_mpi =
        world->transport && (mpi_io || !world->one_node || (method && !strcmp(method, "mpi")));
    hslab_all_reduce(world, &use_mpi, 1, HSLAB_MAX);

    if (hslab_agree(world,
                    open_here(pool, file, world, path, name, bytes, err) ||
                        HSLAB_FORMAT(pool, mpi_path, err, "%s%s",
                                     strchr(path, ':') ? PLAIN_FILE : "", path),
                    err))
        return HSLAB_FAILED;
    if (!use_mpi || !world->transport)
        return HSLAB_OK;
    const int code = MPI_File_open(world->transport->comm, mpi_path, MPI_MODE_WRONLY, MPI_INFO_NULL,
                                   &(*file)->handle);
    return hslab_agree(world, check_mpi(*file, code, err), err);
}

static enum hslab_status write_piece(struct hslab_shared_file *file, size_t offset,
                                     const void *data, size_t *bytes, struct hslab_error *err)
{
    if (file->handle == MPI_FILE_NULL) {
        const ssize_t written = pwrite(file->descriptor, data, *bytes, (off_t)offset);
        *bytes = written < 0 ? 0 : (size_t)written;
        return written < 0 && errno != EINTR ? hslab_fail_errno(err, file->name) : HSLAB_OK;
    }
    MPI_Status status;
    int written;
    if (check_mpi(file,
                  MPI_File_write_at(file->handle, (MPI_Offset)offset, data, (int)*bytes, MPI_BYTE,
                                    &status),
                  err))
        return HSLAB_FAILED;
    MPI_Get_count(&status, MPI_BYTE, &written);
    *bytes = (size_t)written;
    return written > 0 ? HSLAB_OK : hslab_fail(err, "%s: MPI-IO wrote nothing", file->name);
}

enum hslab_status hslab_shared_write(struct hslab_shared_file *file, size_t offset,
                                     const void *data, size_t bytes, struct hslab_error *err)
{
    for (size_t done = 0; done < bytes;) {
        size_t piece = hslab_min(bytes - done, WRITE_PIECE - (offset + done) % WRITE_PIECE);
        if (write_piece(file, offset + done, (const char *)data + done, &piece, err))
            return HSLAB_FAILED;
        done += piece;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_shared_close(struct hslab_shared_file *file, bool sync,
                                     struct hslab_error *err)
{
    enum hslab_status status = HSLAB_OK;
    if (file->handle != MPI_FILE_NULL) {
        hslab_barrier(file->world); /* MPI_File_close would spin while waiting */
        status = check_mpi(file, MPI_File_close(&file->handle), err);
    }
    if (!status && sync && fsync(file->descriptor))
        status = hslab_fail_errno(err, file->name);
    if (close(file->descriptor) && !status)
        status = hslab_fail_errno(err, file->name);
    file->descriptor = -1;
    return hslab_agree(file->world, status, err);
}
