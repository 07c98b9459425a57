/* Snapshots and catalogues of Gadget, AREPO and SWIFT: NAME.K.hdf5 for each K below a count. */
#include "format/format.h"
#include "table/hdf5/groups.h"

#include <ctype.h>

#include "base/number.h"

#define MOST_FILES 1000000
#define MOST_TYPES 16

static const struct hslab_format_option only_named_option = {
    .name = "only-named",
    .help = "read just the given files of a snapshot",
    .changes_files = true,
};

static const struct hslab_format_option *const options[] = {&only_named_option, NULL};

/* 0 if the file has no snapshot's header. */
static size_t file_count(hid_t file)
{
    double count = 0;
    if (!hslab_h5_numbers(file, "/Header", "NumFilesPerSnapshot", &count, 1))
        hslab_h5_numbers(file, "/Header", "NumFiles", &count, 1);
    return count > MOST_FILES ? SIZE_MAX : count >= 1 ? (size_t)count : 0;
}

/* The group may be absent from the first file, if that has no particles of the type. */
static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (!evidence->path || evidence->id < 0 || evidence->object == H5I_DATASET)
        return HSLAB_NO_MATCH;
    return file_count(evidence->id) > 0 ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

struct file_list {
    struct hslab_origin *groups;
    size_t count;
    struct hslab_names seen; /* file 0 and the group of each snapshot listed */
};

static enum hslab_status add_group(struct hslab_pool *pool, struct file_list *list,
                                   struct hslab_origin group, struct hslab_error *err)
{
    hid_t id;
    if (hslab_file_hdf5(group.file, &id, err))
        return HSLAB_FAILED;
    /* A file with no particles of a type often has no group for it. */
    if (H5Lexists(id, group.path, H5P_DEFAULT) <= 0)
        return HSLAB_OK;
    if (HSLAB_GROW(pool, list->groups, list->count, err))
        return HSLAB_FAILED;
    list->groups[list->count++] = group;
    return HSLAB_OK;
}

/* List every file of the snapshot that source belongs to, unless that is done. */
static enum hslab_status add_snapshot(struct hslab_pool *pool, struct file_list *list,
                                      struct hslab_manifest *manifest,
                                      const struct hslab_source *source, size_t files,
                                      struct hslab_error *err)
{
    const char *name = source->name, *extension = strrchr(hslab_base_name(name), '.'),
               *digits = extension;
    const char *identity;
    while (digits && digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    if (files > MOST_FILES)
        return hslab_fail(err, "%s: claims to be one of more than %d files", name, MOST_FILES);
    if (digits == extension || digits == name || digits[-1] != '.')
        return hslab_fail(
            err,
            "%s: is one of %zu files, but is not called NAME.K.hdf5; --only-named reads it alone",
            name, files);
    const int stem = (int)(digits - name);
    if (HSLAB_FORMAT(pool, identity, err, "%.*s:%s", stem, name, source->path))
        return HSLAB_FAILED;
    if (HSLAB_INDEX_OF(identity, list->seen.items, list->seen.count) < list->seen.count)
        return HSLAB_OK;
    for (size_t k = 0; k < files; k++) {
        struct hslab_origin group = {.path = source->path};
        const char *sibling;
        if (HSLAB_FORMAT(pool, sibling, err, "%.*s%zu%s", stem, name, k, extension))
            return HSLAB_FAILED;
        if (hslab_file_open(pool, &group.file, sibling, err))
            return hslab_fail_within(
                err, "%s is one of %zu files (--only-named reads just those given)", name, files);
        if (hslab_names_add(pool, &manifest->dependencies, sibling, err) ||
            add_group(pool, list, group, err))
            return HSLAB_FAILED;
    }
    return hslab_names_add(pool, &list->seen, identity, err);
}

/* Particles of equal mass have no column for it, only an entry in the header. */
static enum hslab_status supply_masses(struct hslab_table *table, struct hslab_error *err)
{
    const char *group = table->origin.path + strspn(table->origin.path, "/");
    double masses[MOST_TYPES];
    size_t type;
    hid_t id;
    if (!hslab_starts_with(group, "PartType") ||
        !hslab_parse_count(group + strlen("PartType"), &type) ||
        HSLAB_INDEX_OF("Masses", table->columns, table->column_count) < table->column_count)
        return HSLAB_OK;
    if (hslab_file_hdf5(table->origin.file, &id, err))
        return HSLAB_FAILED;
    return type < hslab_h5_numbers(id, "/Header", "MassTable", masses, MOST_TYPES) &&
           masses[type] != 0 && hslab_table_add_constant(table, "Masses", masses[type], err);
}

static enum hslab_status open_snapshot(struct hslab_table *table, struct hslab_manifest *manifest,
                                       struct hslab_error *err)
{
    struct file_list list = {0};
    for (size_t i = 0; i < manifest->source_count; i++) {
        const struct hslab_source *source = &manifest->sources[i];
        hid_t id;
        if (!source->path)
            return hslab_fail(err, "%s: name a group in it, as in %s:/PartType1", source->name,
                              source->name);
        if (hslab_file_hdf5(source->file, &id, err))
            return HSLAB_FAILED;
        const size_t files =
            hslab_view_option(&manifest->view, only_named_option.name) ? 1 : file_count(id);
        if (files > 1 ? add_snapshot(table->pool, &list, manifest, source, files, err)
                      : add_group(table->pool, &list,
                                  (struct hslab_origin){source->file, source->path}, err))
            return HSLAB_FAILED;
    }
    if (!list.count)
        return hslab_fail_no_object(manifest->sources[0].file, manifest->sources[0].path, err);
    if (hslab_table_from_groups(table, list.groups, list.count, HSLAB_AS_STORED, err))
        return HSLAB_FAILED;
    if (!table->column_count)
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
