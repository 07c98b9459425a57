#include "format/events/load.h"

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
        status = hslab_events_join_parts(events, err) || hslab_events_keep_conventions(events, err);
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

enum hslab_status hslab_events_load(struct hslab_events *events, struct hslab_error *err)
{
    static const struct hslab_world alone = HSLAB_ALONE;
    if (!events->world)
        events->world = &alone;

    const bool keys_from_user = events->key_list != NULL;
    enum hslab_status status = HSLAB_OK;
    if (events->product_list)
        status = hslab_names_split(events->pool, &events->wanted, events->product_list, ',', err);
    if (hslab_agree(events->world, status, err))
        return HSLAB_FAILED;
    if (read_products(events, err))
        return HSLAB_FAILED;

    const char *unmatched = hslab_events_unmatched_name(events);
    if (unmatched)
        status = fail_unknown_product(events, unmatched, err);
    else
        status = hslab_events_find_keys(events, keys_from_user, err) || set_range(events, err);
    return hslab_agree(events->world, status, err);
}
