/*
 * The snapshots and catalogues of Gadget, AREPO, SWIFT and their kin, in HDF5 or in Gadget-2's
 * binary formats. Each type of particle is a table, such as FILE:/PartType1. A snapshot can be
 * split into numbered files, and naming any of them reads them all. Each file is a part.
 */
#include "format/format.h"
#include "format/snapshot/binary.h"
#include "format/snapshot/hdf5.h"
#include "format/snapshot/sets.h"
#include "table/points/uncut.h"
#include "table/schema/merge_facts.h"

static const struct hslab_format_option only_named_option = {
    .name = "only-named",
    .help = "read just the given files of a snapshot",
    .changes_files = true,
};

static const struct hslab_format_option *const options[] = {&only_named_option, NULL};

static bool reads_only_named(const struct hslab_view *view)
{
    return hslab_view_option(view, only_named_option.name) != NULL;
}

/* The group that the user named need not exist: this file may have no particles of that type. */
static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (evidence->id < 0)
        return hslab_is_gadget_binary(evidence->file) ? HSLAB_MATCH_SIGNATURE : HSLAB_NO_MATCH;
    if (!evidence->path || evidence->object == H5I_DATASET)
        return HSLAB_NO_MATCH;
    if (hslab_is_hdf5_snapshot(evidence->id, evidence->path))
        return HSLAB_MATCH_LIKELY;
    return HSLAB_NO_MATCH;
}

static enum hslab_status find_siblings(struct hslab_pool *pool, struct hslab_siblings *siblings,
                                       const struct hslab_source *source,
                                       const struct hslab_view *view, struct hslab_error *err)
{
    if (reads_only_named(view))
        return HSLAB_OK;
    struct hslab_snapshot snapshot;
    if (hslab_snapshot_of(&snapshot, source, false, err))
        return HSLAB_FAILED;
    if (snapshot.files == 1)
        return HSLAB_OK;

    siblings->count = snapshot.files;
    siblings->suffix = source->name + snapshot.number_end;
    siblings->hint = "--only-named reads just those given";
    return HSLAB_FORMAT(pool, siblings->prefix, err, "%.*s", (int)snapshot.number_begin,
                        source->name);
}

/* A misspelt group is in none of the files. Beside other operands it would pass for an empty one.
 */
static enum hslab_status check_group(struct hslab_table *const *parts, size_t count,
                                     struct hslab_error *err)
{
    for (size_t p = 0; p < count; p++)
        if (parts[p]->column_count > 0)
            return HSLAB_OK;
    const char *colon = strrchr(parts[0]->name, ':');
    if (!colon || hslab_is_usual_group(colon + 1))
        return HSLAB_OK;
    return hslab_fail(err, "%s: none of the snapshot's %zu files has columns there", parts[0]->name,
                      count);
}

/* A file that an earlier run left under the same name shows by its time. */
static enum hslab_status check_times(struct hslab_table *const *parts, size_t count,
                                     struct hslab_error *err)
{
    const struct hslab_constant *first = hslab_find_constant(&parts[0]->facts, "time");
    for (size_t p = 1; first && p < count; p++) {
        const struct hslab_constant *time = hslab_find_constant(&parts[p]->facts, "time");
        if (time && time->value != first->value)
            return hslab_fail(err,
                              "%s is of the time %g, but %s of %g, so they are not one snapshot; "
                              "--only-named reads the given files as they are",
                              parts[p]->name, time->value, parts[0]->name, first->value);
    }
    return HSLAB_OK;
}

static enum hslab_status check_siblings(struct hslab_table *const *parts, size_t count,
                                        struct hslab_error *err)
{
    return check_group(parts, count, err) || check_times(parts, count, err);
}

static enum hslab_status open_part(struct hslab_table *table,
                                   const struct hslab_part_request *request,
                                   struct hslab_error *err)
{
    const struct hslab_source *source = request->source;
    if (hslab_is_gadget_binary(source->file))
        return hslab_gadget_binary_open(table, source->file, source->path, err);
    if (!source->path)
        return hslab_fail(err, "%s: name a group in it, as in %s:/PartType1", source->name,
                          source->name);
    const bool whole_set = !reads_only_named(request->view);
    return hslab_hdf5_snapshot_open(table, source->file, source->path, whole_set, err);
}

/* What the headers of all the snapshots say about the rows. */
struct census {
    double total;         /* the sum of the totals that they give */
    double in_lone_files; /* the sum of the counts of the files that are whole snapshots */
    bool all_stated;      /* every header gives its total */
    bool all_split;       /* every snapshot is a set of files, which are all read */
    bool part_named;      /* --only-named may have left out some files of a set */
    bool cut_out;         /* a file says that it is a cut-out */
};

/* Read a snapshot's constants from the file that stands for it, and count it in the census. */
static enum hslab_status survey(struct hslab_pool *pool, struct hslab_facts *facts,
                                struct census *census, const struct hslab_snapshot *snapshot,
                                bool only_named, struct hslab_error *err)
{
    struct hslab_file *file = snapshot->source->file;
    if (hslab_file_map(file, err))
        return HSLAB_FAILED;
    census->all_split &= snapshot->files > 1 && !only_named;
    census->part_named |= snapshot->files > 1 && only_named;

    if (hslab_is_gadget_binary(file)) {
        census->all_stated = false; /* the variants of the format disagree on the totals */
        return hslab_gadget_binary_constants(pool, facts, file, err);
    }

    hid_t id;
    if (hslab_file_hdf5(file, &id, err))
        return HSLAB_FAILED;
    const double total = hslab_hdf5_snapshot_total(id, snapshot->source->path);
    census->total += total;
    if (snapshot->files == 1)
        census->in_lone_files += hslab_hdf5_snapshot_rows(id, snapshot->source->path);
    census->all_stated &= total > 0;
    census->cut_out |= hslab_is_cut_out(id);
    return hslab_hdf5_snapshot_constants(pool, facts, id, file->name, err);
}

/* Refuse a set of files that lacks rows, and record the count of a snapshot that is read in part.
 */
static enum hslab_status apply_census(struct hslab_table *table, const struct census *census,
                                      struct hslab_error *err)
{
    const bool falls_short = census->total > (double)table->rows;
    if (falls_short && census->all_split)
        return hslab_fail(err,
                          "%s: its files have %zu rows, but its header counts %.0f; --only-named "
                          "reads the given files as they are",
                          table->name, table->rows, census->total);

    if (falls_short && census->all_stated)
        return hslab_set_uncut_rows(table, census->total, err);
    const bool unknown = falls_short || (census->part_named && !census->all_stated);
    const bool stale = census->in_lone_files > (double)table->rows;
    if (unknown || stale || census->cut_out)
        return hslab_set_uncut_rows(table, 0, err);
    return HSLAB_OK;
}

/* Put the constants of the headers before those that the table has from its groups. */
static enum hslab_status add_header_constants(struct hslab_table *table,
                                              const struct hslab_named_facts *headers, size_t count,
                                              struct hslab_error *err)
{
    struct hslab_facts merged;
    if (hslab_facts_merge(table->pool, &merged, headers, count, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < table->facts.constant_count; i++) {
        const struct hslab_constant *constant = &table->facts.constants[i];
        if (hslab_find_constant(&merged, constant->name))
            continue;
        if (HSLAB_GROW(table->pool, merged.constants, merged.constant_count, err))
            return HSLAB_FAILED;
        merged.constants[merged.constant_count++] = *constant;
    }
    table->facts.constants = merged.constants;
    table->facts.constant_count = merged.constant_count;
    return HSLAB_OK;
}

/*
 * A snapshot has hundreds of parameters, which all its files repeat. So they are not read with each
 * part, but here, from one file of each snapshot.
 */
static enum hslab_status complete(struct hslab_table *table, const struct hslab_manifest *manifest,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const bool only_named = reads_only_named(&manifest->view);
    struct hslab_snapshots snapshots;
    if (hslab_list_snapshots(&local, &snapshots, manifest, only_named, err))
        return HSLAB_FAILED;
    if (table->column_count == 0)
        return hslab_snapshot_fail_empty(&snapshots.items[0], err);

    struct hslab_facts *facts;
    struct hslab_named_facts *headers;
    if (HSLAB_NEW(&local, facts, snapshots.count, err) ||
        HSLAB_NEW(&local, headers, snapshots.count, err))
        return HSLAB_FAILED;
    struct census census = {.all_stated = true, .all_split = true};
    for (size_t s = 0; s < snapshots.count; s++) {
        const struct hslab_source *source = snapshots.items[s].source;
        headers[s] = (struct hslab_named_facts){.name = source->name, .facts = &facts[s]};
        if (survey(table->pool, &facts[s], &census, &snapshots.items[s], only_named, err))
            return HSLAB_FAILED;
    }
    return add_header_constants(table, headers, snapshots.count, err) ||
           apply_census(table, &census, err);
}

const struct hslab_format hslab_snapshot_format = {
    .name = "snapshot",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .options = options,
    .find_siblings = find_siblings,
    .check_siblings = check_siblings,
    .open_part = open_part,
    .complete = complete,
};
