#include "io/file.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/transcript.h"

#define LARGE_FILE HSLAB_MIB
#define SMALLEST_USER_BLOCK 512

/* Enough that most inputs are examined only once, and far below Linux's limit of 65,530 maps. */
#define MANY_FILES 512

/*
 * The head of the list of mapped files. It is process-wide because resident memory is: a caller of
 * hslab_files_drop_pages() does not know which files lie behind its input. A file leaves the list
 * when its pool is released, so the list is empty between jobs.
 */
static struct hslab_file *newest_mapped;
static size_t mapped_count;

static void add_to_mapped(struct hslab_file *file)
{
    file->lasts = mapped_count < MANY_FILES;
    mapped_count++;
    file->newer = NULL;
    file->older = newest_mapped;
    if (newest_mapped)
        newest_mapped->newer = file;
    newest_mapped = file;
}

static void remove_from_mapped(const struct hslab_file *file)
{
    mapped_count--;
    if (file->newer)
        file->newer->older = file->older;
    else
        newest_mapped = file->older;
    if (file->older)
        file->older->newer = file->newer;
}

static void unmap_file(void *object)
{
    struct hslab_file *file = object;
    hslab_handle_drop(&file->id);
    if (file->data && file->size > 0 && !file->is_copy) {
        munmap((void *)file->data, file->size);
        remove_from_mapped(file);
    }
    file->data = NULL;
}

bool hslab_file_will_last(const struct hslab_file *file)
{
    return file->data ? file->lasts : mapped_count < MANY_FILES;
}

void hslab_file_unmap_if_many(struct hslab_file *file)
{
    if (!file->lasts)
        unmap_file(file);
}

void hslab_file_drop_range(const struct hslab_file *file, size_t begin, size_t end)
{
    begin -= begin % (size_t)sysconf(_SC_PAGESIZE);
    end = hslab_min(end, file->size);
    if (file->data && begin < end && !file->is_copy)
        madvise((void *)(file->data + begin), end - begin, MADV_DONTNEED);
}

void hslab_file_drop_pages(const struct hslab_file *file)
{
    hslab_file_drop_range(file, 0, file->size);
}

void hslab_file_put_aside(struct hslab_file *file)
{
    hslab_handle_drop(&file->id);
    hslab_file_unmap_if_many(file);
    hslab_file_drop_pages(file);
}

void hslab_files_drop_pages(void)
{
    for (const struct hslab_file *file = newest_mapped; file; file = file->older)
        if (file->size > LARGE_FILE)
            hslab_file_drop_pages(file);
}

/* Give the file the stamp that it has now, or check that against the one it has or should have. */
static enum hslab_status stamp_file(struct hslab_file *file, int descriptor,
                                    struct hslab_error *err)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0)
        return hslab_fail_errno(err, file->name);
    if (S_ISDIR(info.st_mode))
        return hslab_fail(err, "%s: Is a directory", file->name);
    if (!S_ISREG(info.st_mode))
        return hslab_fail(err, "%s: Not a regular file", file->name);

    const struct hslab_stamp now = hslab_stamp_of(&info);
    const struct hslab_stamp *earlier =
        file->stamp.exists ? &file->stamp : hslab_expected_stamp(file->name);
    if (earlier && hslab_stamp_check(file->name, earlier, &now, err))
        return HSLAB_FAILED;
    file->stamp = now;
    file->size = (size_t)info.st_size;
    return HSLAB_OK;
}

static enum hslab_status map_descriptor(struct hslab_file *file, int descriptor,
                                        struct hslab_error *err)
{
    if (stamp_file(file, descriptor, err))
        return HSLAB_FAILED;
    if (file->size == 0) {
        file->data = ""; /* an empty file cannot be mapped */
        file->lasts = true;
        return HSLAB_OK;
    }

    /* Some FUSE file systems refuse shared mappings. */
    const void *data = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return hslab_fail_errno(err, file->name);
    file->data = data;
    add_to_mapped(file);
    return HSLAB_OK;
}

static enum hslab_status take_copy(struct hslab_file *file, const struct hslab_file_copy *copy,
                                   struct hslab_error *err)
{
    char *data;
    if (HSLAB_NEW(file->pool, data, copy->stamp.size + 1, err))
        return HSLAB_FAILED;
    memcpy(data, copy->data, copy->stamp.size);
    file->data = data;
    file->size = copy->stamp.size;
    file->stamp = copy->stamp;
    file->is_copy = true;
    file->lasts = true;
    return HSLAB_OK;
}

enum hslab_status hslab_file_map(struct hslab_file *file, struct hslab_error *err)
{
    if (file->data)
        return HSLAB_OK;
    const struct hslab_file_copy *copy = hslab_transcript_find(file->name);
    if (copy)
        return take_copy(file, copy, err);

    const int descriptor = hslab_open_for_reading(file->name);
    if (descriptor < 0)
        return hslab_fail_errno(err, file->name);
    const enum hslab_status status = map_descriptor(file, descriptor, err);
    close(descriptor);
    return status;
}

enum hslab_status hslab_file_declare(struct hslab_pool *pool, struct hslab_file **file,
                                     const char *name, const struct hslab_stamp *stamp,
                                     struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *file, 1, err))
        return HSLAB_FAILED;
    **file = (struct hslab_file){.pool = pool, .id = H5I_INVALID_HID};
    if (stamp) {
        (*file)->stamp = *stamp;
        (*file)->size = stamp->size;
    }
    return HSLAB_FORMAT(pool, (*file)->name, err, "%s", name) ||
           hslab_defer(pool, unmap_file, *file, err);
}

enum hslab_status hslab_file_open(struct hslab_pool *pool, struct hslab_file **file,
                                  const char *name, struct hslab_error *err)
{
    return hslab_file_declare(pool, file, name, NULL, err) || hslab_file_map(*file, err);
}

enum hslab_status hslab_file_check(const struct hslab_file *file, int descriptor,
                                   struct hslab_error *err)
{
    struct stat info;
    if (fstat(descriptor, &info) != 0)
        return hslab_fail_errno(err, file->name);
    const struct hslab_stamp now = hslab_stamp_of(&info);
    return hslab_stamp_check(file->name, &file->stamp, &now, err);
}

enum hslab_status hslab_file_add_linked(struct hslab_file *file, const char *name,
                                        struct hslab_error *err)
{
    struct hslab_names *linked = &file->linked;
    size_t place = 0;
    size_t end = linked->count;
    while (place < end) {
        const size_t middle = (place + end) / 2;
        const int order = strcmp(name, linked->items[middle]);
        if (order == 0)
            return HSLAB_OK;
        if (order < 0)
            end = middle;
        else
            place = middle + 1;
    }

    if (hslab_names_add(file->pool, linked, name, err))
        return HSLAB_FAILED;
    const size_t last = linked->count - 1;
    const char *copy = linked->items[last];
    memmove(&linked->items[place + 1], &linked->items[place], (last - place) * sizeof copy);
    linked->items[place] = copy;
    return HSLAB_OK;
}

/* Mapping changes nothing that the file's users can see, so it is done to constant files too. */
static bool has_content(const struct hslab_file *file)
{
    struct hslab_error err;
    if (hslab_file_map((struct hslab_file *)file, &err) == HSLAB_OK)
        return true;
    hslab_fault_note(&err);
    return false;
}

static bool has_magic_at(const struct hslab_file *file, size_t offset, const char *magic)
{
    const size_t length = strlen(magic);
    return file->size >= offset + length && memcmp(file->data + offset, magic, length) == 0;
}

bool hslab_file_starts_with(const struct hslab_file *file, const char *magic)
{
    return has_content(file) && has_magic_at(file, 0, magic);
}

bool hslab_file_is_hdf5(const struct hslab_file *file)
{
    if (!has_content(file))
        return false;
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
    if (hslab_file_map((struct hslab_file *)file, err))
        return HSLAB_FAILED;
    if (memchr(file->data, '\0', file->size))
        return hslab_fail(err, "%s: not UTF-8 text", file->name);
    if (HSLAB_NEW(pool, *text, file->size + 1, err))
        return HSLAB_FAILED;
    size_t skip = 0;
    if (hslab_file_starts_with(file, HSLAB_BYTE_ORDER_MARK))
        skip = strlen(HSLAB_BYTE_ORDER_MARK);
    memcpy(*text, file->data + skip, file->size - skip);

    const struct hslab_file_copy copy = {
        .name = file->name, .data = file->data, .stamp = file->stamp};
    return hslab_transcript_add(copy, err);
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
