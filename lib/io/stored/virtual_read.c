/* Fetching the elements of a virtual dataset from its sources. */
#include "io/stored/virtual.h"

#include "io/stored/pieces.h"
#include "kernel/move.h"

#define MOST_OPEN_SOURCES 256

/* A fetch, while it takes elements from one source. */
struct reading {
    const struct hslab_virtual *virtual;
    const struct hslab_fetch *fetch;
    void *out;
    const struct hslab_virtual_source *source;
    struct hslab_pool *pool;
    struct hslab_buffer buffer;
};

static enum hslab_status read_piece(void *context, const struct hslab_piece *piece,
                                    struct hslab_error *err)
{
    struct reading *reading = context;
    const struct hslab_fetch *fetch = reading->fetch;
    const struct hslab_stored *stored = reading->virtual->stored;
    const size_t rank = stored->rank;
    const size_t *count = piece->results.count;

    /* From a source of another type, HDF5 makes whole elements of the virtual dataset's. */
    struct hslab_fetch from_source = *fetch;
    from_source.slab = piece->source;
    size_t offset = 0;
    if (!fetch->type && !reading->source->same_type) {
        from_source.type = reading->virtual->type;
        from_source.offset = 0;
        from_source.size = stored->element_size;
        offset = fetch->offset;
    }

    const struct hslab_strided to =
        hslab_find_slab(reading->out, rank, fetch->slab.count, fetch->size, &piece->results);
    if (from_source.size == fetch->size && hslab_is_gapless(&to, rank, count, fetch->size))
        return hslab_stored_read(reading->source->stored, &from_source, to.first, err);

    const size_t bytes = hslab_slab_size(&piece->results, rank) * from_source.size;
    if (hslab_reserve(reading->pool, &reading->buffer, bytes, err) ||
        hslab_stored_read(reading->source->stored, &from_source, reading->buffer.data, err))
        return HSLAB_FAILED;
    const char *first = (const char *)reading->buffer.data + offset;
    const struct hslab_strided from = hslab_find_whole(first, rank, count, from_source.size);
    hslab_copy_box(&to, &from, rank, count, fetch->size);
    return HSLAB_OK;
}

static enum hslab_status store_fill(struct hslab_pool *pool, const struct hslab_virtual *virtual,
                                    const struct hslab_fetch *fetch, void *out,
                                    struct hslab_error *err)
{
    const struct hslab_stored *stored = virtual->stored;
    const size_t n = hslab_slab_size(&fetch->slab, stored->rank);
    if (stored->variable) {
        memset(out, 0, n * fetch->size);
        return HSLAB_OK;
    }

    char *fill = virtual->fill;
    if (fetch->type) {
        const size_t size = hslab_max(stored->element_size, fetch->size);
        char *background;
        if (HSLAB_NEW(pool, fill, size, err) || HSLAB_NEW(pool, background, size, err))
            return HSLAB_FAILED;
        memcpy(fill, virtual->fill, stored->element_size);
        if (H5Tconvert(virtual->type, fetch->type, 1, fill, background, H5P_DEFAULT) < 0)
            return hslab_fail_h5(err, stored->file->name, stored->path);
    }
    hslab_copy_strided(out, fetch->size, fill + fetch->offset, 0, n, fetch->size);
    return HSLAB_OK;
}

/* The mappings that may have elements of a slab. */
static struct hslab_range find_mappings(const struct hslab_virtual *virtual,
                                        const struct hslab_hyperslab *slab)
{
    const size_t count = virtual->mapping_count;
    if (!virtual->first_rows)
        return (struct hslab_range){.end = count};
    const size_t last_row = slab->start[0] + (slab->count[0] - 1) * slab->step[0];
    return (struct hslab_range){
        .begin = hslab_find_interval(virtual->first_rows, count, slab->start[0]),
        .end = hslab_find_interval(virtual->first_rows, count, last_row) + 1,
    };
}

enum hslab_status hslab_virtual_read(struct hslab_stored *stored, const struct hslab_fetch *fetch,
                                     void *out, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_virtual *virtual = stored->reader;
    virtual->fetch_count++;
    if (virtual->fill && store_fill(&local, virtual, fetch, out, err))
        return HSLAB_FAILED;

    struct reading reading = {.virtual = virtual, .fetch = fetch, .out = out, .pool = &local};
    const struct hslab_piece_visitor visitor = {.visit = read_piece, .context = &reading};
    const struct hslab_range mappings = find_mappings(virtual, &fetch->slab);
    for (size_t m = mappings.begin; m < mappings.end; m++) {
        struct hslab_mapping *mapping = &virtual->mappings[m];
        if (!hslab_slab_meets(&fetch->slab, &mapping->to))
            continue;
        if (virtual->open_count > MOST_OPEN_SOURCES)
            hslab_sources_close(virtual);
        reading.source = mapping->source;
        if (hslab_source_open(virtual, mapping->source, err) ||
            hslab_mapping_check(virtual, mapping, err) ||
            hslab_visit_pieces(&fetch->slab, &mapping->to, &mapping->from, visitor, err))
            return hslab_fail_in_source(virtual, err);
    }
    hslab_sources_trim(virtual);
    return HSLAB_OK;
}
