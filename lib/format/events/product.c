/* One product of event files, FILE:/PRODUCT, as a table. --events narrows it to some events. */
#include "events/layouts/layout.h"
#include "events/runs.h"
#include "format/events/load.h"
#include "format/format.h"
#include "par/collective.h"
#include "table/slice.h"

static const struct hslab_format_option events_option = {
    .name = "events",
    .value = "KEYS",
    .help = "rows of RUN[:SUBRUN[:EVENT]], or of a range A-B",
    .refusal = "--events needs a product of an event file, as in FILE:/PRODUCT",
    .narrows = true,
};

static const struct hslab_format_option *const options[] = {&events_option, NULL};

/* The rows of a product that are in the range of events. */
struct selection {
    struct hslab_pool *pool;
    size_t part_start; /* the first row of the part that is being visited */
    struct hslab_range *ranges;
    size_t count;
};

static enum hslab_status select_run(void *context, struct hslab_extent run, struct hslab_error *err)
{
    struct selection *selection = context;
    const struct hslab_range rows = {.begin = selection->part_start + run.rows.begin,
                                     .end = selection->part_start + run.rows.end};
    if (selection->count > 0) {
        struct hslab_range *last = &selection->ranges[selection->count - 1];
        if (last->end == rows.begin) {
            last->end = rows.end;
            return HSLAB_OK;
        }
    }

    if (HSLAB_GROW(selection->pool, selection->ranges, selection->count, err))
        return HSLAB_FAILED;
    selection->ranges[selection->count++] = rows;
    return HSLAB_OK;
}

/* Select rows from the parts of the sources that this rank has examined. */
static enum hslab_status select_my_rows(struct selection *selection, struct hslab_events *events,
                                        struct hslab_product *product, struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(events->world, events->source_count);
    const struct hslab_extent_visitor visitor = {.visit = select_run, .context = selection};
    for (size_t i = 0; i < product->part_count; i++) {
        const struct hslab_part *part = &product->parts[i];
        const size_t s = (size_t)(part->source - events->sources);
        if (s < mine.begin || s >= mine.end)
            continue;
        selection->part_start = part->rows.begin;
        if (hslab_visit_runs(events, product, part, visitor, err))
            return HSLAB_FAILED;
        hslab_event_source_rest(part->source);
    }
    return HSLAB_OK;
}

/* Narrow a copy of a product's table to the range of events. Collective. */
static enum hslab_status select_events(struct hslab_table *table, struct hslab_events *events,
                                       struct hslab_product *product, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = events->world;
    struct selection selection = {.pool = &local};
    if (hslab_agree(world, select_my_rows(&selection, events, product, err), err))
        return HSLAB_FAILED;

    const size_t range_bytes = sizeof *selection.ranges;
    const struct hslab_span mine = {.data = selection.ranges,
                                    .bytes = selection.count * range_bytes};
    struct hslab_span all;
    if (hslab_all_gather(events->pool, world, mine, &all, err))
        return HSLAB_FAILED;
    return hslab_agree(world, hslab_table_slice(table, all.data, all.bytes / range_bytes, err),
                       err);
}

/* Make the events in which to look up the product that the sources name. */
static enum hslab_status start_events(struct hslab_pool *pool, struct hslab_events **events,
                                      const struct hslab_manifest *manifest,
                                      struct hslab_error *err)
{
    const struct hslab_source *operands = manifest->sources;
    for (size_t s = 0; s < manifest->source_count; s++) {
        if (!operands[s].path || strcmp(operands[s].path, operands[0].path) != 0)
            return hslab_fail(err, "%s: name the same product in every file, as --path does",
                              operands[s].name);
    }

    if (HSLAB_NEW(pool, *events, 1, err))
        return HSLAB_FAILED;
    **events = (struct hslab_events){
        .pool = pool,
        .operands = operands,
        .source_count = manifest->source_count,
        .event_range = hslab_view_option(&manifest->view, events_option.name),
        .seeking = true,
    };
    const char *name = operands[0].path + 1; /* without the slash */
    return hslab_names_add(pool, &(*events)->wanted, name, err);
}

/* Collective. */
static enum hslab_status open_product(const struct hslab_world *world, struct hslab_table *table,
                                      struct hslab_manifest *manifest, struct hslab_error *err)
{
    struct hslab_events *events = NULL;
    if (hslab_agree(world, start_events(table->pool, &events, manifest, err), err))
        return HSLAB_FAILED;
    events->world = world;
    if (hslab_events_load(events, err))
        return HSLAB_FAILED;
    manifest->dependencies = events->companion_paths;

    struct hslab_product *product = hslab_events_find(events, events->wanted.items[0]);
    HSLAB_ASSUME(product); /* loading fails if a wanted name matches nothing */
    *table = product->table;
    if (!events->event_range)
        return HSLAB_OK;
    return select_events(table, events, product, err);
}

static enum hslab_match recognise(const struct hslab_evidence *evidence)
{
    if (evidence->id < 0 || !evidence->path)
        return HSLAB_NO_MATCH;
    if (hslab_view_option(evidence->view, events_option.name))
        return HSLAB_MATCH_REQUESTED;
    if (hslab_layout_named(evidence->written) != HSLAB_NO_LAYOUT)
        return HSLAB_MATCH_WRITTEN;
    return HSLAB_NO_MATCH;
}

const struct hslab_format hslab_product_format = {
    .name = "product",
    .kind = HSLAB_TABLE,
    .recognise = recognise,
    .open_shared = open_product,
    .options = options,
};
