/* Recognising event files, and reading one product as a table. */
#include "events/events.h"
#include "format/format.h"

static const struct hslab_format_option events_option = {
    .name = "events",
    .value = "KEYS",
    .help = "rows of RUN[:SUBRUN[:EVENT]], or of a range A-B",
    .refusal = "--events needs a product of an event file, as in FILE:/PRODUCT",
};

static const struct hslab_format_option *const product_options[] = {&events_option, NULL};

struct ranges {
    struct hslab_pool *pool;
    const struct hslab_part *part;
    struct hslab_range *items;
    size_t count;
};

static bool is_set(const struct hslab_evidence *evidence)
{
    return HSLAB_INDEX_OF(evidence->written, hslab_layout_names, HSLAB_FOREIGN) < HSLAB_FOREIGN;
}

/* 1 for a sign of events, 2 for a sign of something else, or 0 to go on. */
static herr_t look(hid_t root, const char *name, const H5L_info_t *info, void *records)
{
    (void)info;
    HSLAB_H5 object = H5Oopen(root, name, H5P_DEFAULT);
    if (H5Iget_type(object) != H5I_DATASET)
        return (H5Lexists(object, "run", H5P_DEFAULT) > 0 &&
                H5Lexists(object, "subrun", H5P_DEFAULT) > 0) ||
               H5Lexists(object, "event_id", H5P_DEFAULT) > 0;
    HSLAB_H5 type = H5Dget_type(object);
    *(bool *)records = true;
    return H5Tget_class(type) == H5T_COMPOUND ? 0 : 2;
}

static enum hslab_match recognise_events(const struct hslab_evidence *evidence)
{
    if (evidence->id < 0 || evidence->path)
        return HSLAB_NO_MATCH;
    if (is_set(evidence))
        return HSLAB_MATCH_WRITTEN;
    /* To a tool that reads only events, any tables may be events whose keys the user will name. */
    if (evidence->kinds == HSLAB_READS(HSLAB_EVENTS))
        return HSLAB_MATCH_LIKELY;
    bool records = H5Aexists(evidence->id, "PYTABLES_FORMAT_VERSION") > 0;
    const herr_t sign =
        H5Literate(evidence->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, look, &records);
    return sign == 1 || (!sign && records) ? HSLAB_MATCH_LIKELY : HSLAB_NO_MATCH;
}

const struct hslab_format hslab_events_format = {
    .name = "events",
    .kind = HSLAB_EVENTS,
    .recognise = recognise_events,
};

static enum hslab_status add_range(void *context, struct hslab_extent run, struct hslab_error *err)
{
    struct ranges *r = context;
    const size_t begin = r->part->rows.begin + run.rows.begin;
    if (!r->count || r->items[r->count - 1].end != begin) {
        if (HSLAB_GROW(r->pool, r->items, r->count, err))
            return HSLAB_FAILED;
        r->items[r->count++].begin = begin;
    }
    r->items[r->count - 1].end = r->part->rows.begin + run.rows.end;
    return HSLAB_OK;
}

static enum hslab_status open_product(struct hslab_table *table, struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    const struct hslab_source *sources = manifest->sources;
    struct ranges ranges = {table->pool};
    struct hslab_events *events;
    if (HSLAB_NEW(table->pool, events, 1, err))
        return HSLAB_FAILED;
    *events = (struct hslab_events){
        table->pool, sources, manifest->source_count,
        .event_range = hslab_view_option(&manifest->view, events_option.name), .seeking = true};
    for (size_t s = 1; s < manifest->source_count; s++)
        if (!sources[s].path || strcmp(sources[s].path, sources->path) != 0)
            return hslab_fail(err, "%s: name the same product in every file, as --path does",
                              sources[s].name);
    if (hslab_names_add(table->pool, &events->wanted, sources->path + 1, err) ||
        hslab_events_load(events, err))
        return HSLAB_FAILED;
    struct hslab_product *product = hslab_events_find(events, sources->path + 1);
    HSLAB_ASSUME(product);
    for (size_t i = 0; events->event_range && i < product->part_count; i++)
        if (hslab_visit_runs(events, product, ranges.part = &product->parts[i],
                             (struct hslab_visitor){add_range, &ranges}, err))
            return HSLAB_FAILED;
    manifest->dependencies = events->files;
    *table = product->table;
    return events->event_range && hslab_table_slice(table, ranges.items, ranges.count, err);
}

static enum hslab_match recognise_product(const struct hslab_evidence *evidence)
{
    if (evidence->id < 0 || !evidence->path)
        return HSLAB_NO_MATCH;
    if (hslab_view_option(evidence->view, events_option.name))
        return HSLAB_MATCH_REQUESTED;
    return is_set(evidence) ? HSLAB_MATCH_WRITTEN : HSLAB_NO_MATCH;
}

const struct hslab_format hslab_product_format = {
    .name = "product",
    .kind = HSLAB_TABLE,
    .recognise = recognise_product,
    .open_table = open_product,
    .options = product_options,
};
