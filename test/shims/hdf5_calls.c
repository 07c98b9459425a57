/*
 * Preloaded to watch how HDF5 files are read. Each chunk that is inflated, and each call of
 * H5Dread() or H5Fopen(), adds a line to the file $CALL_LOG. If $NO_LOCKS is set, flock() fails as
 * it does on some NFS mounts.
 */
#include <dlfcn.h>
#include <errno.h>
#include <hdf5.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static void log_call(const char *name)
{
    const char *path = getenv("CALL_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log)
        return;
    fprintf(log, "%s\n", name);
    fclose(log);
}

EXPORTED enum libdeflate_result libdeflate_zlib_decompress(
    struct libdeflate_decompressor *decompressor, const void *in, size_t in_nbytes, void *out,
    size_t out_nbytes_avail, size_t *actual_out_nbytes_ret)
{
    log_call("inflate");
    return NEXT(libdeflate_zlib_decompress)(decompressor, in, in_nbytes, out, out_nbytes_avail,
                                            actual_out_nbytes_ret);
}

EXPORTED herr_t H5Dread(hid_t dset_id, hid_t mem_type_id, hid_t mem_space_id, hid_t file_space_id,
                        hid_t dxpl_id, void *buf)
{
    log_call("H5Dread");
    return NEXT(H5Dread)(dset_id, mem_type_id, mem_space_id, file_space_id, dxpl_id, buf);
}

EXPORTED hid_t H5Fopen(const char *filename, unsigned flags, hid_t fapl_id)
{
    log_call("H5Fopen");
    return NEXT(H5Fopen)(filename, flags, fapl_id);
}

EXPORTED int flock(int fd, int operation)
{
    if (!getenv("NO_LOCKS"))
        return NEXT(flock)(fd, operation);
    errno = ENOLCK;
    return -1;
}
