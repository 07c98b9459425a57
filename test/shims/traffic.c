/*
 * Preloaded into a tool, this has each rank add a line to $TRAFFIC: bytes received, and peak KiB.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static long received;

static void note(int count, MPI_Datatype type, int copies)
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

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note(count, type, 1);
    return PMPI_Irecv(data, count, type, from, tag, comm, request);
}

int MPI_Ibcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request *request)
{
    note(count, type, 1);
    return PMPI_Ibcast(data, count, type, root, comm, request);
}

int MPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op operation,
                   MPI_Comm comm, MPI_Request *request)
{
    note(count, type, 2);
    return PMPI_Iallreduce(in, out, count, type, operation, comm, request);
}

int MPI_Iallgatherv(const void *in, int count, MPI_Datatype in_type, void *out, const int *counts,
                    const int *places, MPI_Datatype type, MPI_Comm comm, MPI_Request *request)
{
    for (int rank = 0; rank < size_of(comm); rank++)
        note(counts[rank], type, 1);
    return PMPI_Iallgatherv(in, count, in_type, out, counts, places, type, comm, request);
}

int MPI_Finalize(void)
{
    struct rusage usage;
    FILE *file = getenv("TRAFFIC") ? fopen(getenv("TRAFFIC"), "a") : NULL;
    getrusage(RUSAGE_SELF, &usage);
    if (file) {
        fprintf(file, "%ld %ld\n", received, usage.ru_maxrss);
        fclose(file);
    }
    return PMPI_Finalize();
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
