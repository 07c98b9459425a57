#include "pipe/guard/protect.h"

#include "pipe/file_type.h"
#include "pipe/guard/directory.h"
#include "pipe/scratch.h"
#include "pipe/sources.h"

/* In hslab's FITS files, the first card after the four that the standard asks for is its own. */
#define FITS_OWN_CARD ((size_t)4 * 80)

/* How files start that are not HDF5, and that hslab never writes: classic NetCDF, and HDF4. */
static const char *const foreign_signatures[] = {"CDF\001", "CDF\002", "CDF\005",
                                                 "\016\003\023\001"};

enum hslab_status hslab_guard_replaces(struct hslab_guard *guard, const char *path,
                                       struct hslab_error *err)
{
    struct hslab_names paths = {0};
    if (hslab_names_add(guard->pool, &paths, path, err))
        return HSLAB_FAILED;

    struct hslab_error ignored; /* companions that cannot be listed cannot be removed either */
    const char *companions = hslab_companions_of(guard->pool, path);
    if (companions &&
        hslab_directory_list(guard->pool, &paths, companions, HSLAB_COMPANION_PREFIX, &ignored))
        paths.count = 1;

    for (size_t i = 0; i < paths.count; i++) {
        const struct hslab_stamp stamp = hslab_stamp_file(paths.items[i]);
        if (hslab_stamps_add(guard->pool, &guard->replaced, paths.items[i], stamp, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* How a message names file i of those replaced: 0 is the output itself, and the rest its shards. */
static const char *subject(size_t i)
{
    return i == 0 ? "" : "one of its shards ";
}

/* Stamps rule out nearly every pair with no call to the file system. */
static bool is_same_file(const struct hslab_stamped_name *a, const struct hslab_stamped_name *b)
{
    /* A file may have grown since it was stamped, or another node may number inodes otherwise. */
    const bool same_state = a->stamp.size == b->stamp.size &&
                            a->stamp.seconds == b->stamp.seconds &&
                            a->stamp.nanoseconds == b->stamp.nanoseconds;
    if (a->stamp.inode != b->stamp.inode && !same_state)
        return false;
    return hslab_same_file(a->name, b->name);
}

enum hslab_status hslab_protect_stamped(struct hslab_guard *guard,
                                        const struct hslab_stamped_name *input,
                                        struct hslab_error *err)
{
    for (size_t i = 0; i < guard->replaced.count; i++)
        if (is_same_file(&guard->replaced.items[i], input))
            return hslab_fail(err, "%s: %sis an input, and inputs are never replaced", guard->name,
                              subject(i));
    hslab_file_set_add(&guard->read, &input->stamp);
    return HSLAB_OK;
}

static enum hslab_status protect_file(struct hslab_guard *guard, const char *name,
                                      struct hslab_error *err)
{
    const struct hslab_stamped_name input = {.name = name, .stamp = hslab_stamp_file(name)};
    return hslab_protect_stamped(guard, &input, err);
}

enum hslab_status hslab_protect_earlier(struct hslab_guard *guard,
                                        const struct hslab_manifest *manifest,
                                        struct hslab_error *err)
{
    struct hslab_file_set earlier = {0};
    if (hslab_file_set_parse(&earlier, manifest->earlier_inputs, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < guard->replaced.count; i++) {
        if (!hslab_file_set_has(&earlier, &guard->replaced.items[i].stamp))
            continue;
        if (hslab_file_set_is_crowded(&earlier))
            return hslab_fail(err,
                              "%s: %sseems to be among the many inputs of an earlier stage; if "
                              "not, remove it first",
                              guard->name, subject(i));
        return hslab_fail(err,
                          "%s: %sis an input of an earlier stage, and inputs are never replaced",
                          guard->name, subject(i));
    }
    const bool had_unknown = guard->read.has_unknown;
    if (hslab_file_set_parse(&guard->read, manifest->earlier_inputs, err))
        return HSLAB_FAILED;
    if (manifest->saved_in.count > 0)
        guard->read.has_unknown = had_unknown; /* the pipe before a saved manifest is over */

    for (size_t i = 0; i < manifest->saved_in.count; i++)
        if (protect_file(guard, manifest->saved_in.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_protect_input(struct hslab_guard *guard,
                                      const struct hslab_manifest *manifest,
                                      const struct hslab_stamps *stamps, struct hslab_error *err)
{
    for (size_t i = 0; i < stamps->count; i++)
        if (hslab_protect_stamped(guard, &stamps->items[i], err))
            return HSLAB_FAILED;
    return hslab_protect_earlier(guard, manifest, err);
}

enum hslab_status hslab_note_piped_text(struct hslab_pool *pool, struct hslab_manifest *manifest,
                                        struct hslab_error *err)
{
    struct hslab_file_set read = {.has_unknown = true};
    return hslab_file_set_parse(&read, manifest->earlier_inputs, err) ||
           hslab_file_set_text(pool, &manifest->earlier_inputs, &read, err);
}

enum hslab_status hslab_protect_unknown(const struct hslab_guard *guard, struct hslab_error *err)
{
    if (!guard->read.has_unknown || guard->replaced.count == 0)
        return HSLAB_OK;
    if (guard->replaced.items[0].stamp.size == 0 ||
        hslab_file_type_of(guard->name) == HSLAB_TO_PICTURE)
        return HSLAB_OK;
    return hslab_fail(err,
                      "%s: may be the source of the text that was piped in; --force replaces it",
                      guard->name);
}

static bool has_own_card(const struct hslab_file *file, const char *start)
{
    const size_t length = strlen(start);
    return file->size >= FITS_OWN_CARD + length &&
           memcmp(file->data + FITS_OWN_CARD, start, length) == 0;
}

/* A file that HDF5 cannot open may be damaged, or still being written. Either way it counts. */
static bool is_foreign_data(struct hslab_pool *pool, struct hslab_file *file)
{
    for (size_t i = 0; i < HSLAB_LENGTH(foreign_signatures); i++)
        if (hslab_file_starts_with(file, foreign_signatures[i]))
            return true;
    if (hslab_file_starts_with(file, "SIMPLE  ="))
        return !has_own_card(file, "HISTORY hslab ") && !has_own_card(file, HSLAB_FITS_SCRATCH);
    if (!hslab_file_is_hdf5(file))
        return false;

    struct hslab_error ignored;
    struct hslab_manifest manifest;
    if (hslab_manifest_embedded(pool, &manifest, file, &ignored))
        return true;
    return manifest.format == NULL;
}

enum hslab_status hslab_protect_foreign(const char *path, const char *name, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct stat info;
    if (stat(path, &info) != 0 || info.st_size == 0)
        return HSLAB_OK;
    struct hslab_file *file;
    if (hslab_file_open(&local, &file, path, err))
        return hslab_fail_within(err, "cannot see what -o would replace, so it needs --force");
    if (is_foreign_data(&local, file))
        return hslab_fail(err, "%s: holds data that hslab did not write; --force replaces it",
                          name);
    return HSLAB_OK;
}
