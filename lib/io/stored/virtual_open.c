/*
 * Listing the mappings of a virtual dataset. One with no end becomes mappings that have an end: it
 * is cut to what its source now holds or, if its names have %b in them, it becomes one for each
 * source of the series. The dataset then reaches as far as the longest, as by default in HDF5.
 */
#include "io/stored/virtual.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>

/* The mappings of a virtual dataset, while they are being listed. */
struct listing {
    struct hslab_virtual *virtual;
    void *sources; /* a tree for tsearch(), so that mappings with one source share it */
    bool unlimited[HSLAB_MAX_RANK];
};

/* A mapping as the file has it. */
struct written_mapping {
    char name[PATH_MAX], path[PATH_MAX];
    struct hslab_stored_selection from, to;
};

/* A name in which %b has become the number, and %% a percent sign. NULL on failure. */
static const char *expand_name(struct hslab_pool *pool, const char *pattern, size_t number,
                               struct hslab_error *err)
{
    char name[PATH_MAX];
    size_t length = 0;
    for (const char *in = pattern; *in != '\0' && length < sizeof name; in++) {
        if (in[0] == '%' && in[1] == 'b') {
            length += (size_t)snprintf(name + length, sizeof name - length, "%zu", number);
            in++;
            continue;
        }
        if (in[0] == '%' && in[1] == '%')
            in++;
        name[length++] = *in;
    }
    return hslab_format(pool, err, "%.*s", (int)hslab_min(length, sizeof name - 1), name);
}

static int compare_sources(const void *first, const void *second)
{
    const struct hslab_virtual_source *a = first;
    const struct hslab_virtual_source *b = second;
    const int order = strcmp(a->written_name, b->written_name);
    return order != 0 ? order : strcmp(a->path, b->path);
}

/* The source that a mapping names, for a number of its series. NULL on failure. */
static struct hslab_virtual_source *name_source(struct listing *listing,
                                                const struct written_mapping *written,
                                                size_t number, struct hslab_error *err)
{
    struct hslab_pool *pool = &listing->virtual->memory;
    struct hslab_virtual_source *source;
    if (HSLAB_NEW(pool, source, 1, err))
        return NULL;
    source->written_name = expand_name(pool, written->name, number, err);
    source->path = expand_name(pool, written->path, number, err);
    if (!source->written_name || !source->path)
        return NULL;

    void *const *found = tsearch(source, &listing->sources, compare_sources);
    if (!found) {
        hslab_error_set(err, HSLAB_FAULT, "out of memory: cannot list the sources");
        return NULL;
    }
    return *found;
}

/* Open a source unless that has been done before, and close earlier ones if there are many. */
static enum hslab_status examine_source(struct hslab_virtual *virtual,
                                        struct hslab_virtual_source *source,
                                        struct hslab_error *err)
{
    if (source->rank > 0)
        return HSLAB_OK;
    virtual->fetch_count++;
    hslab_sources_trim(virtual);
    return hslab_source_open(virtual, source, err);
}

/* Find the files that a mapping reaches. Whether it fits a plain source may wait until it is read.
 */
static enum hslab_status examine_mapping(struct hslab_virtual *virtual,
                                         struct hslab_mapping *mapping, struct hslab_error *err)
{
    struct hslab_virtual_source *source = mapping->source;
    bool is_plain;
    if (hslab_source_find(virtual, source, err) ||
        hslab_source_file_is_plain(source->place, source->path, &is_plain, err))
        return HSLAB_FAILED;
    if (is_plain)
        return hslab_source_record(virtual, source, err);
    return examine_source(virtual, source, err) || hslab_mapping_check(virtual, mapping, err);
}

static enum hslab_status add_mapping(struct hslab_virtual *virtual, struct hslab_mapping mapping,
                                     struct hslab_error *err)
{
    if (!virtual->stored->file->links_examined && examine_mapping(virtual, &mapping, err))
        return HSLAB_FAILED;
    if (hslab_selection_size(&mapping.to) == 0)
        return HSLAB_OK;
    if (HSLAB_GROW(&virtual->memory, virtual->mappings, virtual->mapping_count, err))
        return HSLAB_FAILED;
    virtual->mappings[virtual->mapping_count++] = mapping;
    return HSLAB_OK;
}

/* Whether a source of a series exists. This sets source->place. */
static enum hslab_status probe_source(struct hslab_virtual *virtual,
                                      struct hslab_virtual_source *source, bool *exists,
                                      struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    *exists = false;
    source->place = hslab_source_file_find(virtual->home, source->written_name, err);
    if (!source->place)
        return HSLAB_FAILED;
    if (!source->place->file)
        return HSLAB_OK;

    hid_t id;
    if (hslab_source_file_use(&local, source->place, err) ||
        hslab_file_hdf5(source->place->file, &id, err))
        return HSLAB_FAILED;
    /* A link that is broken counts, so that opening it says so. */
    *exists = H5Lexists(id, source->path, H5P_DEFAULT) > 0;
    return HSLAB_OK;
}

/* The mapping of one source of a series, which fills one block along the axis that has no end. */
static enum hslab_status add_block(struct hslab_virtual *virtual,
                                   const struct written_mapping *written,
                                   struct hslab_virtual_source *source, size_t number,
                                   struct hslab_error *err)
{
    struct hslab_mapping mapping = {.source = source, .from = written->from, .to = written->to};
    if (HSLAB_NEW(&virtual->memory, mapping.to.axes, mapping.to.rank, err))
        return HSLAB_FAILED;
    memcpy(mapping.to.axes, written->to.axes, mapping.to.rank * sizeof *mapping.to.axes);
    struct hslab_comb *comb = &mapping.to.axes[hslab_selection_unlimited_axis(&mapping.to)];
    comb->start += number * comb->stride;
    comb->length = comb->block;
    return add_mapping(virtual, mapping, err);
}

/* A series ends before its first absent source. That is missing if it is the first, or in a gap. */
static enum hslab_status add_series(struct listing *listing, const struct written_mapping *written,
                                    struct hslab_error *err)
{
    struct hslab_virtual *virtual = listing->virtual;
    struct hslab_virtual_source *absent = NULL;
    for (size_t number = 0;; number++) {
        struct hslab_virtual_source *source = name_source(listing, written, number, err);
        bool exists;
        if (!source || probe_source(virtual, source, &exists, err))
            return HSLAB_FAILED;

        if (absent && !exists && number > 1)
            return HSLAB_OK;
        if (absent && hslab_source_find(virtual, absent, err))
            return HSLAB_FAILED;
        if (absent)
            return hslab_fail(err, "%s: no dataset '%s'", absent->place->file->name, absent->path);

        if (!exists)
            absent = source;
        else if (add_block(virtual, written, source, number, err))
            return HSLAB_FAILED;
    }
}

/* Give a mapping that has no end on either side the end that its source now has. */
static enum hslab_status cut_to_source(struct hslab_virtual *virtual, struct hslab_mapping *mapping,
                                       struct hslab_error *err)
{
    if (examine_source(virtual, mapping->source, err))
        return HSLAB_FAILED;
    const size_t from_axis = hslab_selection_unlimited_axis(&mapping->from);
    const size_t to_axis = hslab_selection_unlimited_axis(&mapping->to);
    struct hslab_comb *from = &mapping->from.axes[from_axis];
    from->length = hslab_comb_count_below(from, mapping->source->shape[from_axis]);
    mapping->to.axes[to_axis].length = from->length;
    return HSLAB_OK;
}

static enum hslab_status list_mapping(struct listing *listing, hid_t creation, size_t index,
                                      struct hslab_error *err)
{
    struct hslab_virtual *virtual = listing->virtual;
    struct hslab_pool *pool = &virtual->memory;
    const struct hslab_stored *stored = virtual->stored;
    HSLAB_H5 to = H5Pget_virtual_vspace(creation, index);
    if (H5Sget_select_type(to) == H5S_SEL_NONE)
        return HSLAB_OK;

    struct written_mapping written = {0};
    HSLAB_H5 from = H5Pget_virtual_srcspace(creation, index);
    if (H5Pget_virtual_filename(creation, index, written.name, sizeof written.name) < 0 ||
        H5Pget_virtual_dsetname(creation, index, written.path, sizeof written.path) < 0)
        return hslab_fail_h5(err, stored->file->name, stored->path);
    if (hslab_selection_read(pool, &written.from, from, err) ||
        hslab_selection_read(pool, &written.to, to, err))
        return HSLAB_FAILED;
    if (!written.to.axes && hslab_select_all(pool, &written.to, stored->rank, stored->shape, err))
        return HSLAB_FAILED;
    if (written.to.rank != stored->rank)
        return hslab_fail(err, "it is mapped to the wrong number of axes");

    const size_t axis = hslab_selection_unlimited_axis(&written.to);
    if (axis != HSLAB_NO_AXIS) {
        listing->unlimited[axis] = true;
        if (hslab_selection_unlimited_axis(&written.from) == HSLAB_NO_AXIS)
            return add_series(listing, &written, err);
    }

    struct hslab_mapping mapping = {.from = written.from, .to = written.to};
    mapping.source = name_source(listing, &written, 0, err);
    if (!mapping.source)
        return HSLAB_FAILED;
    if (axis != HSLAB_NO_AXIS && cut_to_source(virtual, &mapping, err))
        return HSLAB_FAILED;
    return add_mapping(virtual, mapping, err);
}

static void keep_source(void *source)
{
    (void)source; /* it is in a pool */
}

static enum hslab_status list_mappings(struct hslab_virtual *virtual, hid_t creation,
                                       struct hslab_error *err)
{
    struct listing listing = {.virtual = virtual};
    size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    enum hslab_status status = HSLAB_OK;
    for (size_t i = 0; i < count && status == HSLAB_OK; i++)
        status = list_mapping(&listing, creation, i, err);
    tdestroy(listing.sources, keep_source);
    if (status)
        return hslab_fail_in_source(virtual, err);

    struct hslab_stored *stored = virtual->stored;
    for (size_t axis = 0; axis < stored->rank; axis++) {
        if (!listing.unlimited[axis])
            continue;
        stored->shape[axis] = 0;
        for (size_t m = 0; m < virtual->mapping_count; m++) {
            const size_t end = hslab_comb_end(&virtual->mappings[m].to.axes[axis]);
            stored->shape[axis] = hslab_max(stored->shape[axis], end);
        }
    }
    return HSLAB_OK;
}

/* Set virtual->first_rows, if the mappings allow it. */
static enum hslab_status index_rows(struct hslab_virtual *virtual, struct hslab_error *err)
{
    const size_t count = virtual->mapping_count;
    const struct hslab_mapping *mappings = virtual->mappings;
    if (count == 0)
        return HSLAB_OK;
    for (size_t m = 1; m < count; m++)
        if (mappings[m].to.axes[0].start < hslab_comb_end(&mappings[m - 1].to.axes[0]))
            return HSLAB_OK;

    /* The first stays 0, so that every row has a mapping at or before it. */
    if (HSLAB_NEW(&virtual->memory, virtual->first_rows, count, err))
        return HSLAB_FAILED;
    for (size_t m = 1; m < count; m++)
        virtual->first_rows[m] = mappings[m].to.axes[0].start;
    return HSLAB_OK;
}

/* Whether the mappings are known to leave no element out. */
static bool covers_all(const struct hslab_virtual *virtual)
{
    const struct hslab_stored *stored = virtual->stored;
    if (!virtual->first_rows)
        return false;
    size_t covered = 0;
    for (size_t m = 0; m < virtual->mapping_count; m++) {
        const struct hslab_stored_selection *to = &virtual->mappings[m].to;
        for (size_t axis = 0; axis < stored->rank; axis++)
            if (hslab_comb_end(&to->axes[axis]) > stored->shape[axis])
                return false;
        covered += hslab_selection_size(to);
    }
    const struct hslab_hyperslab whole = hslab_whole_slab(stored->rank, stored->shape);
    return covered == hslab_slab_size(&whole, stored->rank);
}

static enum hslab_status read_fill(struct hslab_virtual *virtual, hid_t creation,
                                   struct hslab_error *err)
{
    const struct hslab_stored *stored = virtual->stored;
    if (HSLAB_NEW(&virtual->memory, virtual->fill, stored->element_size, err))
        return HSLAB_FAILED;
    H5D_fill_value_t kind;
    if (H5Pfill_value_defined(creation, &kind) < 0)
        return hslab_fail_h5(err, stored->file->name, stored->path);
    if (kind != H5D_FILL_VALUE_USER_DEFINED)
        return HSLAB_OK;

    if (stored->variable)
        return hslab_fail(err, "%s:%s is virtual, and has a fill value of variable length",
                          stored->file->name, stored->path);
    if (H5Pget_fill_value(creation, virtual->type, virtual->fill) < 0)
        return hslab_fail_h5(err, stored->file->name, stored->path);
    return HSLAB_OK;
}

static void release_virtual(void *object)
{
    struct hslab_virtual *virtual = object;
    hslab_sources_close(virtual);
    hslab_pool_release(&virtual->memory);
    hslab_h5_close(&virtual->type);
}

enum hslab_status hslab_virtual_open(struct hslab_pool *pool, struct hslab_stored *stored,
                                     hid_t creation, const char *home, size_t depth,
                                     hslab_stored_opener *open, struct hslab_error *err)
{
    struct hslab_virtual *virtual;
    if (hslab_source_files_keep(pool, err) || HSLAB_NEW(pool, virtual, 1, err))
        return HSLAB_FAILED;
    HSLAB_H5 type = H5Dget_type(stored->id);
    *virtual = (struct hslab_virtual){
        .stored = stored, .home = home, .depth = depth, .open = open, .type = H5Tcopy(type)};
    stored->read = hslab_virtual_read;
    stored->reader = virtual;
    if (hslab_defer(pool, release_virtual, virtual, err))
        return HSLAB_FAILED;

    if (list_mappings(virtual, creation, err) || index_rows(virtual, err))
        return HSLAB_FAILED;
    hslab_sources_close(virtual); /* this dataset may never be read */
    return covers_all(virtual) ? HSLAB_OK : read_fill(virtual, creation, err);
}
