/* Opening and closing the sources of a virtual dataset, which may be more than can be open. */
#include "io/stored/virtual.h"

#define FEW_SOURCES 8

enum hslab_status hslab_fail_in_source(const struct hslab_virtual *virtual, struct hslab_error *err)
{
    if (virtual->depth > 0)
        return HSLAB_FAILED; /* the outermost dataset names itself */
    return hslab_fail_within(err, "%s:%s: source of the virtual dataset",
                             virtual->stored->file->name, virtual->stored->path);
}

enum hslab_status hslab_source_find(const struct hslab_virtual *virtual,
                                    struct hslab_virtual_source *source, struct hslab_error *err)
{
    if (!source->place)
        source->place = hslab_source_file_find(virtual->home, source->written_name, err);
    if (!source->place)
        return HSLAB_FAILED;
    if (!source->place->file)
        return hslab_fail(err, "%s: %s", source->written_name, strerror(ENOENT));
    return HSLAB_OK;
}

enum hslab_status hslab_source_record(const struct hslab_virtual *virtual,
                                      const struct hslab_virtual_source *source,
                                      struct hslab_error *err)
{
    struct hslab_file *top = virtual->stored->file;
    const struct hslab_file *file = source->place->file;
    if (file == top)
        return HSLAB_OK;
    if (strcmp(file->name, top->name) != 0 && hslab_file_add_linked(top, file->name, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < file->linked.count; i++)
        if (hslab_file_add_linked(top, file->linked.items[i], err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

static enum hslab_status open_source(struct hslab_virtual *virtual,
                                     struct hslab_virtual_source *source, struct hslab_error *err)
{
    if (virtual->depth == HSLAB_DEEPEST_NESTING)
        return hslab_fail(err, "virtual datasets nest more than %d deep, or in a circle",
                          HSLAB_DEEPEST_NESTING);
    if (hslab_source_find(virtual, source, err) ||
        hslab_source_file_use(&source->memory, source->place, err))
        return HSLAB_FAILED;

    /* A source that is opened again, if it is virtual too, need not examine its own sources. */
    struct hslab_file *file = source->place->file;
    const bool was_examined = file->links_examined;
    file->links_examined = source->rank > 0 || virtual->stored->file->links_examined;
    struct hslab_stored *stored;
    const enum hslab_status status = virtual->open(&source->memory, &stored, file, source->path,
                                                   virtual->depth + 1, err);
    file->links_examined = was_examined;
    if (status)
        return HSLAB_FAILED;

    if (!stored->usable)
        return hslab_fail(err, "%s:%s has no shape that hslab can use", file->name, source->path);
    HSLAB_H5 type = H5Dget_type(stored->id);
    source->same_type = H5Tequal(type, virtual->type) > 0;
    source->rank = stored->rank;
    memcpy(source->shape, stored->shape, sizeof source->shape);
    if (hslab_source_record(virtual, source, err))
        return HSLAB_FAILED;
    source->stored = stored;
    return HSLAB_OK;
}

enum hslab_status hslab_source_open(struct hslab_virtual *virtual,
                                    struct hslab_virtual_source *source, struct hslab_error *err)
{
    source->last_fetch = virtual->fetch_count;
    if (source->stored)
        return HSLAB_OK;
    if (open_source(virtual, source, err)) {
        hslab_pool_release(&source->memory);
        return HSLAB_FAILED;
    }
    source->next_open = virtual->open_sources;
    virtual->open_sources = source;
    virtual->open_count++;
    return HSLAB_OK;
}

enum hslab_status hslab_mapping_check(struct hslab_virtual *virtual, struct hslab_mapping *mapping,
                                      struct hslab_error *err)
{
    const struct hslab_virtual_source *source = mapping->source;
    struct hslab_stored_selection *from = &mapping->from;
    if (!from->axes && hslab_select_all(&virtual->memory, from, source->rank, source->shape, err))
        return HSLAB_FAILED;

    bool fits = from->rank == source->rank &&
                hslab_selection_size(from) == hslab_selection_size(&mapping->to);
    for (size_t axis = 0; fits && axis < from->rank; axis++)
        fits = hslab_comb_end(&from->axes[axis]) <= source->shape[axis];
    if (!fits)
        return hslab_fail(err, "%s:%s does not have the shape that is expected of it",
                          source->place->file->name, source->path);
    return HSLAB_OK;
}

/* Close the source that a link of the list of open ones points to. */
static void close_source(struct hslab_virtual *virtual, struct hslab_virtual_source **link)
{
    struct hslab_virtual_source *source = *link;
    *link = source->next_open;
    hslab_pool_release(&source->memory);
    source->stored = NULL;
    virtual->open_count--;
}

void hslab_sources_trim(struct hslab_virtual *virtual)
{
    if (virtual->open_count <= FEW_SOURCES)
        return;
    struct hslab_virtual_source **link = &virtual->open_sources;
    while (*link) {
        if ((*link)->last_fetch == virtual->fetch_count)
            link = &(*link)->next_open;
        else
            close_source(virtual, link);
    }
}

void hslab_sources_close(struct hslab_virtual *virtual)
{
    while (virtual->open_sources)
        close_source(virtual, &virtual->open_sources);
}
