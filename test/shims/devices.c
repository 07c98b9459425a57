/*
 * clang's host devices share the host's memory, so a stray access goes unnoticed. Preloaded, this
 * makes them as strict as GPUs: a device's memory can be touched only while that device runs code.
 *
 * Each allocation is mapped twice. The program gets a mapping that is normally protected. The other
 * is for omp_target_memcpy() and, if DEVICES_GPU_AWARE is set, for MPI, which is then GPU-aware.
 * Each process appends a line to the file DEVICES_REPORT, if that is set: the bytes copied between
 * host and devices, the messages that MPI took from or to a device, and the devices that ran code.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { DEVICES = 4, MOST_ALLOCATIONS = 4096 };

static struct allocation {
    char *guarded, *open;
    size_t bytes;
    int device;
} allocations[MOST_ALLOCATIONS];
static size_t allocation_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t crossed_bytes, device_messages;
static unsigned used_devices; /* a bit for each */

static void fail(const char *why)
{
    fprintf(stderr, "devices: %s\n", why);
    abort();
}

/* The allocation that holds some bytes, or NULL if they are the host's. */
static struct allocation *find(const char *data, size_t bytes)
{
    for (size_t i = 0; i < allocation_count; i++) {
        struct allocation *found = &allocations[i];
        const size_t offset = (uintptr_t)data - (uintptr_t)found->guarded;
        if (offset >= found->bytes)
            continue;
        if (bytes > found->bytes - offset)
            fail("an access goes past the end of an allocation");
        return found;
    }
    return NULL;
}

static char *unguarded(const struct allocation *allocation, const char *data)
{
    return allocation ? allocation->open + (data - allocation->guarded) : (char *)data;
}

EXPORT void *omp_target_alloc(size_t bytes, int device)
{
    const char *limit = getenv("DEVICES_LARGEST");
    if (limit && bytes > strtoull(limit, NULL, 10))
        return NULL;
    const int file = memfd_create("device", MFD_CLOEXEC);
    if (device >= DEVICES || allocation_count == MOST_ALLOCATIONS || ftruncate(file, (off_t)bytes))
        fail("cannot allocate");
    struct allocation *made = &allocations[allocation_count++];
    made->guarded = mmap(NULL, bytes, PROT_NONE, MAP_SHARED, file, 0);
    made->open = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    made->bytes = bytes;
    made->device = device;
    close(file);
    memset(made->open, 0xff, bytes);
    return made->guarded;
}

EXPORT void omp_target_free(void *data, int device)
{
    struct allocation *found = find(data, 0);
    if (!found || found->guarded != data || found->device != device)
        fail("memory is freed on the wrong device");
    munmap(found->guarded, found->bytes);
    munmap(found->open, found->bytes);
    *found = allocations[--allocation_count];
}

/* As gcc's, this does not copy between two devices. */
EXPORT int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset,
                             size_t from_offset, int to_device, int from_device)
{
    const struct allocation *target = find((char *)to + to_offset, bytes);
    const struct allocation *source = find((const char *)from + from_offset, bytes);
    if ((target ? target->device : DEVICES) != to_device ||
        (source ? source->device : DEVICES) != from_device)
        fail("a copy names the wrong device");
    if (target && source && to_device != from_device)
        return 1;
    if (!target || !source)
        crossed_bytes += bytes;
    memcpy(unguarded(target, to) + to_offset, unguarded(source, from) + from_offset, bytes);
    return 0;
}

static void protect(int64_t device, int access)
{
    for (size_t i = 0; i < allocation_count; i++) {
        if (allocations[i].device == device)
            mprotect(allocations[i].guarded, allocations[i].bytes, access);
    }
}

typedef int launcher(void *, int64_t, void *, int32_t, void **, void **, int64_t *, int64_t *,
                     void *, void **, int32_t, int32_t);

/* What clang calls for "target teams". One device runs at a time, so none can reach another's. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
EXPORT int __tgt_target_teams_mapper(void *where, int64_t device, void *code, int32_t count,
                                     void **bases, void **arguments, int64_t *sizes, int64_t *types,
                                     void *names, void **mappers, int32_t teams, int32_t threads)
{
    launcher *launch = (launcher *)dlsym(RTLD_NEXT, "__tgt_target_teams_mapper");
    pthread_mutex_lock(&lock);
    used_devices |= 1U << device;
    protect(device, PROT_READ | PROT_WRITE);
    const int failed = launch(where, device, code, count, bases, arguments, sizes, types, names,
                              mappers, teams, threads);
    protect(device, PROT_NONE);
    pthread_mutex_unlock(&lock);
    return failed;
}

static void *for_mpi(const void *data, int count)
{
    const struct allocation *found = find(data, (size_t)count);
    if (found && !getenv("DEVICES_GPU_AWARE"))
        fail("MPI is given a device's memory");
    device_messages += found != NULL;
    return unguarded(found, data);
}

EXPORT int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    return PMPI_Isend(for_mpi(data, count), count, type, to, tag, comm, request);
}

EXPORT int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    return PMPI_Irecv(for_mpi(data, count), count, type, from, tag, comm, request);
}

__attribute__((destructor)) static void report(void)
{
    const char *name = getenv("DEVICES_REPORT");
    FILE *file = name && used_devices != 0 ? fopen(name, "a") : NULL;
    if (!file)
        return;
    fprintf(file, "%zu %zu ", crossed_bytes, device_messages);
    for (unsigned device = 0; device < DEVICES; device++) {
        if (used_devices >> device & 1)
            fprintf(file, "%u", device);
    }
    fprintf(file, "\n");
    fclose(file);
}
