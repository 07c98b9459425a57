#include "events/index/flaws.h"

#include "events/naming.h"
#include "io/meaning/attribute_references.h"

enum hslab_status hslab_check_followers(const struct hslab_event_index *index,
                                        struct hslab_error *err)
{
    for (size_t p = 0; p < index->product_count; p++) {
        const struct hslab_indexed_product *follower = &index->products[p];
        if (!hslab_only_follows(follower->product))
            continue;
        const char *name = follower->product->relations.leaders[0]->name;
        const size_t leader = hslab_index_find_product(index, name);
        if (leader == index->product_count)
            continue;
        const size_t rows = index->products[leader].rows.rows;
        if (follower->rows.rows != rows)
            return hslab_fail(err,
                              "%s has no keys and follows %s, but some input lacks it, so it has "
                              "%zu rows to %zu; if it belongs to no events, use --whole %s",
                              follower->product->name, name, follower->rows.rows, rows,
                              follower->product->name);
    }
    return HSLAB_OK;
}

/* Describe the first event with several rows in a product, if there is one. */
static enum hslab_status find_long_extent(struct hslab_pool *pool, const char **text,
                                          const struct hslab_indexed_product *indexed,
                                          struct hslab_error *err)
{
    struct hslab_extent_cursor cursor = {.indexed = indexed};
    for (size_t i = 0; i < indexed->extents.rows; i++) {
        struct hslab_extent extent;
        if (hslab_extent_next(&cursor, &extent, err))
            return HSLAB_FAILED;
        const size_t rows = extent.rows.end - extent.rows.begin;
        if (rows == 1 || !hslab_key_has_event(&extent.key))
            continue;

        struct hslab_stretch stretches[HSLAB_INDEX_BATCH + 1];
        if (hslab_index_read_stretches(indexed, extent.rows.begin, stretches, err))
            return HSLAB_FAILED;
        const size_t row = stretches[0].source_row + (extent.rows.begin - stretches[0].row);
        return HSLAB_FORMAT(pool, *text, err, "%s lists the event %s %zu times",
                            hslab_part_of_row(indexed->product, row)->table->name,
                            hslab_key_text(&extent.key).text, rows);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_find_event_listed_twice(struct hslab_pool *pool, const char **text,
                                                const struct hslab_event_index *index,
                                                struct hslab_error *err)
{
    *text = NULL;
    for (size_t p = 0; p < index->product_count && !*text; p++) {
        const struct hslab_indexed_product *indexed = &index->products[p];
        if (indexed->extents.rows == indexed->rows.rows)
            continue;
        if (hslab_names_an_event_list(indexed->product->name) &&
            find_long_extent(pool, text, indexed, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The name of the first attribute of a list that referred to a region, or else found. */
static const char *find_regions(struct hslab_attributes list, const char *found)
{
    struct hslab_attribute attribute = {0};
    while (!found && hslab_attributes_next(list, &attribute))
        if (hslab_ends_with(attribute.name, HSLAB_REGIONS_SUFFIX))
            found = attribute.name;
    return found;
}

enum hslab_status hslab_find_region_attribute(struct hslab_pool *pool, const char **text,
                                              const struct hslab_event_index *index,
                                              struct hslab_error *err)
{
    const char *name = find_regions(index->attributes, NULL);
    for (size_t p = 0; p < index->product_count; p++) {
        const struct hslab_table *table = &index->products[p].rows;
        name = find_regions(table->facts.attributes, name);
        for (size_t c = 0; c < table->column_count; c++)
            name = find_regions(table->columns[c].meaning.attributes, name);
    }
    *text = NULL;
    if (!name)
        return HSLAB_OK;
    return HSLAB_FORMAT(
        pool, *text, err,
        "the attribute %s is text, and counts the rows of the file that it came from", name);
}

/* An empty table is often not listed as a part, so the file is asked. */
static enum hslab_status source_has(const struct hslab_event_source *source,
                                    const struct hslab_product *product, bool *has,
                                    struct hslab_error *err)
{
    *has = hslab_part_of_source(product, source) != NULL;
    if (*has || source->visit_extents)
        return HSLAB_OK;
    hid_t file;
    if (hslab_file_map(source->file, err) || hslab_file_hdf5(source->file, &file, err))
        return HSLAB_FAILED;
    *has = H5Lexists(file, product->name, H5P_DEFAULT) > 0;
    return HSLAB_OK;
}

/* Pack a sentence about the first table that a source lacks, if it lacks any. */
static enum hslab_status examine_source(struct hslab_packer *packer,
                                        const struct hslab_event_index *index,
                                        struct hslab_event_source *source, struct hslab_error *err)
{
    for (size_t p = 0; p < index->product_count && packer->bytes == 0; p++) {
        const struct hslab_product *product = index->products[p].product;
        bool has = true;
        if (index->products[p].has_event_rows && source_has(source, product, &has, err))
            return HSLAB_FAILED;
        if (has)
            continue;
        const char *text;
        if (HSLAB_FORMAT(packer->pool, text, err, "%s lacks the table %s, which %s has",
                         source->file->name, product->name, product->parts[0].source->file->name))
            return HSLAB_FAILED;
        hslab_pack_text(packer, text);
    }
    hslab_event_source_rest(source);
    return HSLAB_OK;
}

enum hslab_status hslab_find_missing_table(struct hslab_pool *pool, const char **text,
                                           const struct hslab_event_index *index,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_events *events = index->events;
    const struct hslab_range mine = hslab_my_share(events->world, events->source_count);
    struct hslab_packer packer = {.pool = &local};
    enum hslab_status status = HSLAB_OK;
    for (size_t s = mine.begin; s < mine.end && status == HSLAB_OK; s++)
        if (events->sources[s].has_events && !index->kinship.sources[s].shares_events)
            status = examine_source(&packer, index, &events->sources[s], err);

    struct hslab_unpacker all;
    if (hslab_pack_gather(pool, events->world, status, &packer, &all, err))
        return HSLAB_FAILED;
    *text = all.next < all.end ? hslab_unpack_text(&all) : NULL;
    return HSLAB_OK;
}
