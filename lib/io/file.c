#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGE_FILE HSLAB_MIB
#define SMALLEST_USER_BLOCK 512

/*
 * The head of the list of mapped files. It is process-wide because resident memory is: a caller of
 * hslab_files_drop_pages() does not know which files lie behind its input. A file leaves the list
 * when its pool is released, so the list is empty between jobs.
 */
static struct hslab_file *newest_mapped;

static void add_to_mapped(struct hslab_file *file)
{
    file->older = newest_mapped;
    if (newest_mapped)
        newest_mapped->newer = file;
    newest_mapped = file;
}

static void remove_from_mapped(const struct hslab_file *file)
{
    if (file->newer)
        file->newer->older = file->older;
    else
        newest_mapped = file->older;
    if (file->older)
        file->older->newer = file->newer;
}

static void release_file(void *object)
{
    struct hslab_file *file = object;
    hslab_handle_drop(&file->id);
    if (file->size == 0)
        return; /* it was never mapped */
    munmap((void *)file->data, file->size);
    remove_from_mapped(file);
}

void hslab_file_drop_pages(const struct hslab_file *file)
{
    madvise((void *)file->data, file->size, MADV_DONTNEED);
}

void hslab_files_drop_pages(void)
{
    for (const struct hslab_file *file = newest_mapped; file; file = file->older)
        if (file->size > LARGE_FILE)
            hslab_file_drop_pages(file);
}

static enum hslab_status map_file(struct hslab_file *file, int descriptor, struct hslab_error *err)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0)
        return hslab_fail_errno(err, file->name);
    if (S_ISDIR(info.st_mode))
        return hslab_fail(err, "%s: Is a directory", file->name);
    if (!S_ISREG(info.st_mode))
        return hslab_fail(err, "%s: Not a regular file", file->name);
    if (info.st_size == 0)
        return HSLAB_OK; /* an empty file cannot be mapped */

    const void *data = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED)
        return hslab_fail_errno(err, file->name);
    file->data = data;
    file->size = (size_t)info.st_size;
    add_to_mapped(file);
    return HSLAB_OK;
}

enum hslab_status hslab_file_open(struct hslab_pool *pool, struct hslab_file **file,
                                  const char *name, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *file, 1, err))
        return HSLAB_FAILED;
    **file = (struct hslab_file){.data = "", .id = H5I_INVALID_HID};
    if (HSLAB_FORMAT(pool, (*file)->name, err, "%s", name) ||
        hslab_defer(pool, release_file, *file, err))
        return HSLAB_FAILED;

    /* Without O_NONBLOCK, opening a named pipe would wait for a writer before it was refused. */
    const int descriptor = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return hslab_fail_errno(err, name);
    const enum hslab_status status = map_file(*file, descriptor, err);
    close(descriptor);
    return status;
}

static bool has_magic_at(const struct hslab_file *file, size_t offset, const char *magic)
{
    const size_t length = strlen(magic);
    return file->size >= offset + length && memcmp(file->data + offset, magic, length) == 0;
}

bool hslab_file_starts_with(const struct hslab_file *file, const char *magic)
{
    return has_magic_at(file, 0, magic);
}

bool hslab_file_is_hdf5(const struct hslab_file *file)
{
    if (has_magic_at(file, 0, HSLAB_HDF5_SIGNATURE))
        return true;
    /* The signature may follow a user block of 512, 1024, 2048 ... bytes. */
    for (size_t offset = SMALLEST_USER_BLOCK; offset < file->size; offset *= 2)
        if (has_magic_at(file, offset, HSLAB_HDF5_SIGNATURE))
            return true;
    return false;
}

enum hslab_status hslab_file_text(struct hslab_pool *pool, char **text,
                                  const struct hslab_file *file, struct hslab_error *err)
{
    if (memchr(file->data, '\0', file->size))
        return hslab_fail(err, "%s: not UTF-8 text", file->name);
    if (HSLAB_NEW(pool, *text, file->size + 1, err))
        return HSLAB_FAILED;
    size_t skip = 0;
    if (hslab_file_starts_with(file, HSLAB_BYTE_ORDER_MARK))
        skip = strlen(HSLAB_BYTE_ORDER_MARK);
    memcpy(*text, file->data + skip, file->size - skip);
    return HSLAB_OK;
}

const char *hslab_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *hslab_sibling_path(struct hslab_pool *pool, const char *path, const char *name,
                               struct hslab_error *err)
{
    const int directory_length = (int)(hslab_base_name(path) - path);
    return hslab_format(pool, err, "%.*s%s", directory_length, path, name);
}
