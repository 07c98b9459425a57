#include "format/events/load.h"

#include "events/relations/owners.h"
#include "format/events/conventions.h"
#include "format/events/share.h"
#include "format/format.h"
#include "par/collective.h"

/* Read every source, and join their parts into products. Collective. */
static enum hslab_status read_products(struct hslab_events *events, struct hslab_error *err)
{
    if (hslab_share_event_sources(events, err))
        return HSLAB_FAILED;
    enum hslab_status status;
    if (events->seeking)
        status =
            hslab_events_apply_conventions(events, err) || hslab_events_join_parts(events, err);
    else
        status =
            hslab_events_join_parts(events, err) || hslab_events_compare_conventions(events, err);
    return hslab_agree(events->world, status, err);
}

/*
 * Unwanted products were skipped, so the first source is read again to suggest the nearest names.
 * Collective.
 */
static enum hslab_status fail_unknown_product(const struct hslab_events *events, const char *name,
                                              struct hslab_error *err)
{
    struct hslab_events all = {
        .pool = events->pool,
        .world = events->world,
        .operands = events->operands,
        .source_count = 1,
        .key_list = events->key_list,
        .heap = events->heap,
    };
    const bool has_key_list = all.key_list != NULL;
    if (read_products(&all, err) || hslab_events_find_keys(&all, has_key_list, err))
        return HSLAB_FAILED;
    return hslab_fail_unknown(err, events->operands[0].name, "product", name, all.products,
                              all.product_count);
}

/* Narrow the range of events to the one that a text gives. It may become empty. */
static enum hslab_status narrow_range(struct hslab_events *events, const char *text,
                                      struct hslab_error *err)
{
    struct hslab_event_key low;
    struct hslab_event_key high;
    if (hslab_parse_event_range(text, events->key_names.count, &low, &high, err))
        return HSLAB_FAILED;
    if (hslab_event_key_compare(&low, &events->low) > 0)
        events->low = low;
    if (hslab_event_key_compare(&high, &events->high) < 0)
        events->high = high;
    return HSLAB_OK;
}

static enum hslab_status set_range(struct hslab_events *events, struct hslab_error *err)
{
    events->low = HSLAB_FILE_KEY;
    events->high = HSLAB_HIGHEST_KEY;
    if (!events->event_range)
        return HSLAB_OK;

    char *rest;
    if (HSLAB_FORMAT(events->pool, rest, err, "%s", events->event_range))
        return HSLAB_FAILED;
    char *end;
    while ((end = strstr(rest, HSLAB_NARROWED_BY))) {
        *end = '\0';
        if (narrow_range(events, rest, err))
            return HSLAB_FAILED;
        rest = end + strlen(HSLAB_NARROWED_BY);
    }
    return narrow_range(events, rest, err);
}

static enum hslab_status start_loading(struct hslab_events *events, struct hslab_error *err)
{
    if (HSLAB_NEW(events->pool, events->heap, 1, err))
        return HSLAB_FAILED;
    events->heap->pool = hslab_subpool(events->pool, err);
    if (!events->heap->pool)
        return HSLAB_FAILED;
    if (!events->product_list)
        return HSLAB_OK;
    return hslab_names_split(events->pool, &events->wanted, events->product_list, ',', err);
}

enum hslab_status hslab_events_load(struct hslab_events *events, struct hslab_error *err)
{
    static const struct hslab_world alone = HSLAB_ALONE;
    if (!events->world)
        events->world = &alone;
    if (hslab_agree(events->world, start_loading(events, err), err))
        return HSLAB_FAILED;

    const struct hslab_events request = *events;
    const bool keys_from_user = events->key_list != NULL;
    if (read_products(events, err))
        return HSLAB_FAILED;
    const char *unmatched = hslab_events_unmatched_name(events);
    if (unmatched)
        return hslab_agree(events->world, fail_unknown_product(events, unmatched, err), err);

    /* Most files have many tables, so the unwanted ones are opened only if the wanted lack keys. */
    enum hslab_status status = hslab_events_find_keys(events, keys_from_user, err);
    size_t needs_others = hslab_needs_other_tables(events) ? 1 : 0;
    hslab_all_reduce(events->world, &needs_others, 1, HSLAB_MAX);
    if (needs_others) {
        *events = request;
        events->opens_all = true;
        if (read_products(events, err))
            return HSLAB_FAILED;
        status = hslab_events_find_keys(events, keys_from_user, err);
    }

    if (status == HSLAB_OK)
        status = set_range(events, err) || hslab_events_mark_whole(events, err) ||
                 hslab_relate_products(events, err);
    return hslab_agree(events->world, status, err);
}
