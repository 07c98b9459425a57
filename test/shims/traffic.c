/*
 * Preloaded into a tool, this has each rank add a line to $TRAFFIC with six counts: bytes received,
 * peak KiB, files opened below the current directory, writes, messages sent, and collective calls.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static long received, opens, writes, messages, collectives;

static void note_received(int count, MPI_Datatype type, int copies)
{
    int size;
    PMPI_Type_size(type, &size);
    received += (long)count * size * copies;
}

static int size_of(MPI_Comm comm)
{
    int size;
    PMPI_Comm_size(comm, &size);
    return size;
}

static void note_open(const char *path)
{
    char here[4096];
    if (path[0] != '/' || (getcwd(here, sizeof here) && strncmp(path, here, strlen(here)) == 0))
        opens++;
}

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    note_open(path);
    return openat(AT_FDCWD, path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

FILE *fopen64(const char *path, const char *mode)
{
    note_open(path);
    return ((FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen64"))(path, mode);
}

ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t offset)
{
    writes++;
    ssize_t (*real)(int, const void *, size_t, off_t) = dlsym(RTLD_NEXT, "pwrite");
    return real(descriptor, data, bytes, offset);
}

ssize_t pwrite64(int descriptor, const void *data, size_t bytes, off_t offset)
    __attribute__((alias("pwrite")));

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    messages++;
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Issend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    messages++;
    return PMPI_Issend(data, count, type, to, tag, comm, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note_received(count, type, 1);
    return PMPI_Irecv(data, count, type, from, tag, comm, request);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    collectives++;
    return PMPI_Ibarrier(comm, request);
}

int MPI_Ibcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request *request)
{
    collectives++;
    note_received(count, type, 1);
    return PMPI_Ibcast(data, count, type, root, comm, request);
}

int MPI_Iexscan(const void *in, void *out, int count, MPI_Datatype type, MPI_Op operation,
                MPI_Comm comm, MPI_Request *request)
{
    collectives++;
    return PMPI_Iexscan(in, out, count, type, operation, comm, request);
}

int MPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op operation,
                   MPI_Comm comm, MPI_Request *request)
{
    collectives++;
    note_received(count, type, 2);
    return PMPI_Iallreduce(in, out, count, type, operation, comm, request);
}

int MPI_Iallgatherv(const void *in, int count, MPI_Datatype in_type, void *out, const int *counts,
                    const int *places, MPI_Datatype type, MPI_Comm comm, MPI_Request *request)
{
    collectives++;
    for (int rank = 0; rank < size_of(comm); rank++)
        note_received(counts[rank], type, 1);
    return PMPI_Iallgatherv(in, count, in_type, out, counts, places, type, comm, request);
}

int MPI_Finalize(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const long opened = opens;
    FILE *file = getenv("TRAFFIC") ? fopen(getenv("TRAFFIC"), "a") : NULL;
    if (file) {
        fprintf(file, "%ld %ld %ld %ld %ld %ld\n", received, usage.ru_maxrss, opened, writes,
                messages, collectives);
        fclose(file);
    }
    return PMPI_Finalize();
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
