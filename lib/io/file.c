#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_HANDLES 128

/* Like HDF5's own identifiers, these belong to the process. */
static hid_t *held[OPEN_HANDLES];
static size_t oldest;
static struct hslab_file *mapped;

void hslab_handle_drop(void *id)
{
    hid_t *handle = id;
    if (*handle < 0)
        return;
    for (size_t i = 0; i < OPEN_HANDLES; i++)
        if (held[i] == handle)
            held[i] = NULL;
    hslab_h5_close(handle);
    *handle = H5I_INVALID_HID;
}

void hslab_handle_hold(hid_t *id)
{
    if (held[oldest])
        hslab_handle_drop(held[oldest]);
    held[oldest] = id;
    oldest = (oldest + 1) % OPEN_HANDLES;
}

static void release_file(void *object)
{
    struct hslab_file *file = object;
    hslab_handle_drop(&file->id);
    if (!file->size)
        return;
    munmap((void *)file->data, file->size);
    *file->link = file->older;
    if (file->older)
        file->older->link = file->link;
}

void hslab_file_drop_pages(const struct hslab_file *file)
{
    madvise((void *)file->data, file->size, MADV_DONTNEED);
}

void hslab_files_drop_pages(void)
{
    for (const struct hslab_file *file = mapped; file; file = file->older)
        if (file->size > HSLAB_MIB)
            hslab_file_drop_pages(file);
}

static enum hslab_status map(struct hslab_file *file, int descriptor, struct hslab_error *err)
{
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status))
        return hslab_fail_errno(err, file->name);
    if (!S_ISREG(status.st_mode))
        return hslab_fail(err, "%s: %s", file->name,
                          S_ISDIR(status.st_mode) ? "Is a directory" : "Not a regular file");
    if (!status.st_size)
        return HSLAB_OK;
    const void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED)
        return hslab_fail_errno(err, file->name);
    file->data = data;
    file->size = (size_t)status.st_size;
    file->older = mapped;
    file->link = &mapped;
    if (mapped)
        mapped->link = &file->older;
    mapped = file;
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
    const int descriptor = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const enum hslab_status status = map(*file, descriptor, err);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

static bool has_at(const struct hslab_file *file, size_t offset, const char *magic)
{
    return file->size >= offset + strlen(magic) &&
           !memcmp(file->data + offset, magic, strlen(magic));
}

bool hslab_file_starts_with(const struct hslab_file *file, const char *magic)
{
    return has_at(file, 0, magic);
}

bool hslab_file_is_hdf5(const struct hslab_file *file)
{
    /* The signature follows a user block of 0, 512, 1024 ... bytes. */
    for (size_t offset = 0; offset < file->size; offset = offset ? 2 * offset : 512)
        if (has_at(file, offset, HSLAB_HDF5_SIGNATURE))
            return true;
    return false;
}

enum hslab_status hslab_file_hdf5(struct hslab_file *file, hid_t *id, struct hslab_error *err)
{
    if (file->id < 0) {
        if (!hslab_file_is_hdf5(file))
            return hslab_fail(err, "%s: not an HDF5 file", file->name);
        /* Locks fail on many cluster file systems, and a reader needs none. */
        HSLAB_H5 access = H5Pcreate(H5P_FILE_ACCESS);
        H5Pset_file_locking(access, false, true);
        file->id = H5Fopen(file->name, H5F_ACC_RDONLY, access);
        if (file->id < 0)
            return hslab_fail_h5(err, file->name, NULL);
        hslab_handle_hold(&file->id);
    }
    *id = file->id;
    return HSLAB_OK;
}

enum hslab_status hslab_file_text(struct hslab_pool *pool, char **text,
                                  const struct hslab_file *file, struct hslab_error *err)
{
    const size_t skip =
        hslab_file_starts_with(file, HSLAB_BYTE_ORDER_MARK) ? strlen(HSLAB_BYTE_ORDER_MARK) : 0;
    if (memchr(file->data, 0, file->size))
        return hslab_fail(err, "%s: not UTF-8 text", file->name);
    if (HSLAB_NEW(pool, *text, file->size + 1, err))
        return HSLAB_FAILED;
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
    return hslab_format(pool, err, "%.*s%s", (int)(hslab_base_name(path) - path), path, name);
}

enum hslab_status hslab_fail_no_object(struct hslab_file *file, const char *path,
                                       struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_names members;
    const char *parent = hslab_sibling_path(&local, path, ".", err);
    hid_t id;
    if (!parent || hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, parent) != H5I_GROUP)
        return hslab_fail(err, "%s: no object '%s'", file->name, path);
    if (hslab_h5_members(&local, &members, id, parent, file->name, err))
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(hslab_base_name(path), members.items, members.count) < members.count) {
        HSLAB_H5 object = H5Oopen(id, path, H5P_DEFAULT); /* for HDF5's reason why it fails */
        return hslab_fail_h5(err, file->name, path);
    }
    return hslab_fail_unknown(err, file->name, "object", hslab_base_name(path), members.items,
                              members.count);
}
