/*
 * The HDF5 snapshots and catalogues of Gadget, AREPO and SWIFT. Each type of particle is a group of
 * columns, such as /PartType1. A snapshot can be split into files NAME.0.hdf5, NAME.1.hdf5 and so
 * on, whose number is in each one's /Header. Naming any of them reads them all.
 */
#include <ctype.h>

#include "base/number.h"
#include "format/columns/constant.h"
#include "format/columns/period.h"
#include "format/format.h"
#include "table/hdf5/groups.h"

#define MOST_FILES 1000000
#define MOST_TYPES 16

static const struct hslab_format_option only_named_option = {
    .name = "only-named",
    .help = "read just the given files of a snapshot",
    .changes_files = true,
};

static const struct hslab_format_option *const options[] = {&only_named_option, NULL};

/* How many files a file's header claims: 0 if it has no such header, and SIZE_MAX if too many. */
static size_t file_count(hid_t file)
{
    double count = 0;
    if (hslab_h5_numbers(file, "/Header", "NumFilesPerSnapshot", &count, 1) == 0)
        hslab_h5_numbers(file, "/Header", "NumFiles", &count, 1);

    if (count > MOST_FILES)
        return SIZE_MAX;
    return count >= 1 ? (size_t)count : 0;
}

/* The group that the user named need not exist: this file may have no particles of that type. */
static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (!evidence->path || evidence->id < 0 || evidence->object == H5I_DATASET)
        return HSLAB_NO_MATCH;
    return file_count(evidence->id) > 0 ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

/* The groups that make up the table, in order. */
struct group_list {
    struct hslab_pool *pool;
    struct hslab_origin *groups;
    size_t count;
    struct hslab_names snapshots; /* "NAME.:/GROUP" for each split snapshot that is listed */
};

static enum hslab_status add_group(struct group_list *list, struct hslab_file *file,
                                   const char *path, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    if (H5Lexists(id, path, H5P_DEFAULT) <= 0)
        return HSLAB_OK; /* a file with no particles of a type often has no group for it */

    if (HSLAB_GROW(list->pool, list->groups, list->count, err))
        return HSLAB_FAILED;
    list->groups[list->count++] = (struct hslab_origin){.file = file, .path = path};
    return HSLAB_OK;
}

/*
 * Whether a name has the form NAME.K.EXTENSION for a number K. If so, give the length of "NAME.",
 * and point *extension at the last dot.
 */
static bool split_numbered_name(const char *name, int *stem_length, const char **extension)
{
    *extension = strrchr(hslab_base_name(name), '.');
    if (!*extension)
        return false;

    const char *digits = *extension;
    while (digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    *stem_length = (int)(digits - name);
    return digits < *extension && digits > name && digits[-1] == '.';
}

/* List the group in every file of the snapshot that a source is part of, unless that is done. */
static enum hslab_status add_split_snapshot(struct group_list *list,
                                            struct hslab_manifest *manifest,
                                            const struct hslab_source *source, size_t files,
                                            struct hslab_error *err)
{
    struct hslab_pool *pool = list->pool;
    const char *name = source->name;
    if (files > MOST_FILES)
        return hslab_fail(err, "%s: claims to be one of more than %d files", name, MOST_FILES);

    int stem_length;
    const char *extension;
    if (!split_numbered_name(name, &stem_length, &extension))
        return hslab_fail(
            err,
            "%s: is one of %zu files, but is not called NAME.K.hdf5; --only-named reads it alone",
            name, files);

    const char *snapshot;
    if (HSLAB_FORMAT(pool, snapshot, err, "%.*s:%s", stem_length, name, source->path))
        return HSLAB_FAILED;
    const struct hslab_names *listed = &list->snapshots;
    if (HSLAB_INDEX_OF(snapshot, listed->items, listed->count) < listed->count)
        return HSLAB_OK;

    for (size_t k = 0; k < files; k++) {
        const char *sibling;
        if (HSLAB_FORMAT(pool, sibling, err, "%.*s%zu%s", stem_length, name, k, extension))
            return HSLAB_FAILED;

        struct hslab_file *file;
        if (hslab_file_open(pool, &file, sibling, err))
            return hslab_fail_within(
                err, "%s is one of %zu files (--only-named reads just those given)", name, files);
        if (hslab_names_add(pool, &manifest->dependencies, sibling, err) ||
            add_group(list, file, source->path, err))
            return HSLAB_FAILED;
    }
    return hslab_names_add(pool, &list->snapshots, snapshot, err);
}

/* List the groups that one operand stands for. */
static enum hslab_status add_source(struct group_list *list, struct hslab_manifest *manifest,
                                    const struct hslab_source *source, struct hslab_error *err)
{
    if (!source->path)
        return hslab_fail(err, "%s: name a group in it, as in %s:/PartType1", source->name,
                          source->name);
    hid_t id;
    if (hslab_file_hdf5(source->file, &id, err))
        return HSLAB_FAILED;

    const bool only_named = hslab_view_option(&manifest->view, only_named_option.name) != NULL;
    const size_t files = only_named ? 1 : file_count(id);
    if (files > 1)
        return add_split_snapshot(list, manifest, source, files, err);
    return add_group(list, source->file, source->path, err);
}

/* Whether a group is called PartTypeN. If so, set *type to N. */
static bool parse_particle_type(const char *path, size_t *type)
{
    const char *group = path + strspn(path, "/");
    if (!hslab_starts_with(group, "PartType"))
        return false;
    return hslab_parse_count(group + strlen("PartType"), type);
}

/* Particles of equal mass have no column for it, only an entry in the header. Add the column. */
static enum hslab_status supply_masses(struct hslab_table *table, struct hslab_error *err)
{
    size_t type;
    if (!parse_particle_type(table->origin.path, &type) || hslab_table_has(table, "Masses"))
        return HSLAB_OK;

    hid_t id;
    if (hslab_file_hdf5(table->origin.file, &id, err))
        return HSLAB_FAILED;

    double masses[MOST_TYPES];
    const size_t count = hslab_h5_numbers(id, "/Header", "MassTable", masses, MOST_TYPES);
    if (type >= count || masses[type] == 0)
        return HSLAB_OK; /* this type has no fixed mass */
    return hslab_table_add_constant(table, "Masses", masses[type], err);
}

static enum hslab_status open_snapshot(struct hslab_table *table, struct hslab_manifest *manifest,
                                       struct hslab_error *err)
{
    struct group_list list = {.pool = table->pool};
    for (size_t i = 0; i < manifest->source_count; i++)
        if (add_source(&list, manifest, &manifest->sources[i], err))
            return HSLAB_FAILED;
    if (list.count == 0)
        return hslab_fail_no_object(manifest->sources[0].file, manifest->sources[0].path, err);

    if (hslab_table_from_groups(table, list.groups, list.count, HSLAB_AS_STORED, err))
        return HSLAB_FAILED;
    if (table->column_count == 0)
        return hslab_fail(err, "%s has no columns", table->name);

    return hslab_table_read_period(table, table->origin.file, "/Header", "BoxSize", err) ||
           supply_masses(table, err);
}

const struct hslab_format hslab_snapshot_format = {
    .name = "snapshot",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_table = open_snapshot,
    .options = options,
};
