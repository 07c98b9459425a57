#include "format/snapshot/sets.h"

#include <ctype.h>
#include <stdlib.h>

#include "format/snapshot/binary.h"
#include "format/snapshot/hdf5.h"
#include "pipe/sources.h"

#define MOST_FILES 1000000

/* Where the digits that end at end begin, if a dot comes before them. Otherwise end. */
static size_t digits_after_dot(const char *name, size_t end)
{
    size_t begin = end;
    while (begin > 0 && isdigit((unsigned char)name[begin - 1]))
        begin--;
    return begin > 0 && name[begin - 1] == '.' ? begin : end;
}

/* Find the K of NAME.K or NAME.K.EXTENSION. Its range is empty if the name has neither form. */
static void find_number(struct hslab_snapshot *snapshot)
{
    const char *name = snapshot->source->name;
    const char *last_dot = strrchr(hslab_base_name(name), '.');
    size_t end = strlen(name);
    if (last_dot && digits_after_dot(name, end) == end)
        end = (size_t)(last_dot - name);
    snapshot->number_begin = digits_after_dot(name, end);
    snapshot->number_end = end;
}

static bool has_number(const struct hslab_snapshot *snapshot)
{
    return snapshot->number_begin < snapshot->number_end;
}

static size_t number_of(const struct hslab_snapshot *snapshot)
{
    return strtoull(snapshot->source->name + snapshot->number_begin, NULL, 10);
}

/* The name of file k of a snapshot that is split. NULL on failure. */
static const char *file_name(struct hslab_pool *pool, const struct hslab_snapshot *snapshot,
                             size_t k, struct hslab_error *err)
{
    const char *name = snapshot->source->name;
    return hslab_format(pool, err, "%.*s%zu%s", (int)snapshot->number_begin, name, k,
                        name + snapshot->number_end);
}

/* Whether an operand with a number names the same table as a listed snapshot, by one of its files.
 */
static enum hslab_status is_file_of(bool *belongs, const struct hslab_snapshot *operand,
                                    const struct hslab_snapshot *listed, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_source *source = operand->source;
    *belongs = false;
    if (!has_number(listed) || listed->files == 1 || number_of(operand) >= listed->files)
        return HSLAB_OK;
    if (!source->path || strcmp(source->path, listed->source->path) != 0)
        return HSLAB_OK;

    const char *name = file_name(&local, listed, number_of(operand), err);
    if (!name)
        return HSLAB_FAILED;
    if (strcmp(name, source->name) == 0)
        *belongs = true;
    else if (strcmp(hslab_base_name(name), hslab_base_name(source->name)) == 0)
        *belongs = hslab_same_file(name, source->name); /* its directory may be spelt otherwise */
    return HSLAB_OK;
}

/* Set snapshot->files from the header of its source. */
static enum hslab_status count_files(struct hslab_snapshot *snapshot, struct hslab_error *err)
{
    const struct hslab_source *source = snapshot->source;
    struct hslab_file *file = source->file;
    if (hslab_file_map(file, err))
        return HSLAB_FAILED;

    double files;
    if (hslab_is_gadget_binary(file)) {
        if (hslab_gadget_binary_file_count(file, &files, err))
            return HSLAB_FAILED;
    } else {
        hid_t id;
        if (hslab_file_hdf5(file, &id, err))
            return HSLAB_FAILED;
        files = hslab_hdf5_snapshot_file_count(id);
    }

    snapshot->files = 1;
    if (files > MOST_FILES)
        snapshot->files = SIZE_MAX;
    else if (files > 1 && source->path) /* with no path, opening the file says what to name */
        snapshot->files = (size_t)files;
    return HSLAB_OK;
}

/* Fail unless the other files of a snapshot that is split can be named. */
static enum hslab_status check_name(const struct hslab_snapshot *snapshot, struct hslab_error *err)
{
    const char *name = snapshot->source->name;
    if (snapshot->files > MOST_FILES)
        return hslab_fail(err, "%s: claims to be one of more than %d files", name, MOST_FILES);
    if (!has_number(snapshot))
        return hslab_fail(err,
                          "%s: is one of %zu files, but is not called NAME.K.hdf5 or NAME.K; "
                          "--only-named reads it alone",
                          name, snapshot->files);
    if (number_of(snapshot) >= snapshot->files)
        return hslab_fail(err,
                          "%s: is one of %zu files, whose numbers are all lower; --only-named "
                          "reads it alone",
                          name, snapshot->files);
    return HSLAB_OK;
}

enum hslab_status hslab_snapshot_of(struct hslab_snapshot *snapshot,
                                    const struct hslab_source *source, bool only_named,
                                    struct hslab_error *err)
{
    *snapshot = (struct hslab_snapshot){.source = source};
    find_number(snapshot);
    if (count_files(snapshot, err))
        return HSLAB_FAILED;
    if (snapshot->files == 1 || only_named)
        return HSLAB_OK;
    return check_name(snapshot, err);
}

static enum hslab_status add_operand(struct hslab_pool *pool, struct hslab_snapshots *snapshots,
                                     const struct hslab_source *source, bool only_named,
                                     struct hslab_error *err)
{
    struct hslab_snapshot snapshot = {.source = source};
    find_number(&snapshot);
    for (size_t s = snapshots->count; has_number(&snapshot) && s-- > 0;) {
        bool listed;
        if (is_file_of(&listed, &snapshot, &snapshots->items[s], err))
            return HSLAB_FAILED;
        if (listed)
            return HSLAB_OK;
    }

    if (hslab_snapshot_of(&snapshot, source, only_named, err) ||
        HSLAB_GROW(pool, snapshots->items, snapshots->count, err))
        return HSLAB_FAILED;
    snapshots->items[snapshots->count++] = snapshot;
    return HSLAB_OK;
}

enum hslab_status hslab_list_snapshots(struct hslab_pool *pool, struct hslab_snapshots *snapshots,
                                       const struct hslab_manifest *manifest, bool only_named,
                                       struct hslab_error *err)
{
    *snapshots = (struct hslab_snapshots){0};
    for (size_t i = 0; i < manifest->source_count; i++)
        if (add_operand(pool, snapshots, &manifest->sources[i], only_named, err))
            return HSLAB_FAILED;
    HSLAB_ASSUME(snapshots->count > 0);
    return HSLAB_OK;
}

enum hslab_status hslab_snapshot_fail_empty(const struct hslab_snapshot *snapshot,
                                            struct hslab_error *err)
{
    const struct hslab_source *source = snapshot->source;
    struct hslab_file *file = source->file;
    if (hslab_file_map(file, err))
        return HSLAB_FAILED;
    if (hslab_is_gadget_binary(file))
        return hslab_gadget_binary_fail_type(file, source->path, err);

    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (hslab_h5_object_type(id, source->path) == H5I_GROUP)
        return hslab_fail(err, "%s:%s has no columns", source->name, source->path);
    return hslab_fail_no_object(file, source->path, err);
}
