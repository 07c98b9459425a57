#include "events/runs.h"

#include "events/readers/extents.h"
#include "events/relations/borrowed.h"

#define KEYS_PER_READ ((size_t)4096)

/* Stands between a source of runs and the caller's visitor, to check and select the runs. */
struct run_filter {
    struct hslab_events *events;
    const struct hslab_part *part;
    bool keeps_all; /* the product is not to be cut, or only lends its keys */
    struct hslab_extent_visitor visitor;
    bool expects_all_rows; /* each run has to start where the one before it ended */
    size_t previous_end;
};

static enum hslab_status filter_run(void *context, struct hslab_extent run, struct hslab_error *err)
{
    struct run_filter *filter = context;
    const struct hslab_table *table = filter->part->table;
    if (run.rows.begin > run.rows.end || run.rows.end > table->rows)
        return hslab_fail(err, "%s: its index gives %s rows %zu to %zu of %zu", table->name,
                          hslab_key_text(&run.key).text, run.rows.begin, run.rows.end, table->rows);
    if (filter->expects_all_rows && run.rows.begin != filter->previous_end)
        return hslab_fail(err, "%s: the extent of %s starts at row %zu, but should start at %zu",
                          table->name, hslab_key_text(&run.key).text, run.rows.begin,
                          filter->previous_end);
    filter->previous_end = run.rows.end;

    if (run.rows.begin == run.rows.end)
        return HSLAB_OK;
    if (filter->keeps_all || hslab_events_keep(filter->events, &run.key))
        return filter->visitor.visit(filter->visitor.context, run, err);
    if (hslab_key_has_event(&run.key))
        hslab_event_source_meet(filter->part->source, &run.key);
    return HSLAB_OK;
}

/* Find, by bisecting rows that are in order of key, the first that is not before a bound. */
static enum hslab_status find_bound(const struct hslab_events *events,
                                    struct hslab_product *product, struct hslab_range rows,
                                    enum hslab_event_bound bound, size_t *found,
                                    struct hslab_rows *buffer, struct hslab_error *err)
{
    while (rows.begin < rows.end) {
        const size_t middle = (rows.begin + rows.end) / 2;
        struct hslab_event_key key;
        if (hslab_read_event_keys(&product->table, &product->keys, middle, 1, &key, buffer, err))
            return HSLAB_FAILED;
        if (hslab_key_is_before(events, &key, bound))
            rows.begin = middle + 1;
        else
            rows.end = middle;
    }
    *found = rows.begin;
    return HSLAB_OK;
}

/* Visit the runs that the key columns give. The first may be empty. */
static enum hslab_status visit_key_columns(const struct hslab_events *events,
                                           struct hslab_product *product,
                                           const struct hslab_part *part,
                                           struct hslab_extent_visitor visitor,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_rows buffer = {.pool = &local};
    struct hslab_range rows = part->rows; /* of the product's table */
    struct hslab_event_key *keys;
    if (HSLAB_BULK(&local, keys, hslab_min(KEYS_PER_READ, rows.end - rows.begin), err))
        return HSLAB_FAILED;

    if (events->seeking && part->source->sorted_by_key_columns) {
        if (find_bound(events, product, rows, HSLAB_START_OF_EVENTS, &rows.begin, &buffer, err) ||
            find_bound(events, product, rows, HSLAB_END_OF_EVENTS, &rows.end, &buffer, err))
            return HSLAB_FAILED;
    }

    /* Extend the current run row by row, and visit it when the key changes. */
    const size_t start = rows.begin - part->rows.begin;
    struct hslab_extent run = {.rows = {.begin = start, .end = start}};
    for (size_t first = rows.begin; first < rows.end; first += KEYS_PER_READ) {
        const size_t n = hslab_min(rows.end - first, KEYS_PER_READ);
        if (hslab_read_event_keys(&product->table, &product->keys, first, n, keys, &buffer, err))
            return HSLAB_FAILED;

        for (size_t i = 0; i < n; i++) {
            if (hslab_event_key_compare(&keys[i], &run.key) != 0) {
                if (visitor.visit(visitor.context, run, err))
                    return HSLAB_FAILED;
                run.key = keys[i];
                run.rows.begin = run.rows.end;
            }
            run.rows.end++;
        }
    }
    return visitor.visit(visitor.context, run, err);
}

static enum hslab_status visit_filtered(struct run_filter filter, struct hslab_product *product,
                                        struct hslab_error *err);

/* context is the array of the keys of all the rows. */
static enum hslab_status spread_key(void *context, struct hslab_extent run, struct hslab_error *err)
{
    (void)err;
    struct hslab_event_key *keys = context;
    for (size_t row = run.rows.begin; row < run.rows.end; row++)
        keys[row] = run.key;
    return HSLAB_OK;
}

/* Find the keys of the rows that a product has in a source. lender->part is NULL if it has none. */
static enum hslab_status open_lender(struct hslab_pool *pool, struct hslab_lender *lender,
                                     struct hslab_events *events, struct hslab_product *product,
                                     const struct hslab_event_source *source,
                                     struct hslab_error *err)
{
    *lender = (struct hslab_lender){.product = product};
    const struct hslab_part *part = hslab_part_of_source(product, source);
    if (!part || part->table->rows == 0)
        return HSLAB_OK;
    struct hslab_event_key *keys;
    if (HSLAB_BULK(pool, keys, part->table->rows, err))
        return HSLAB_FAILED;
    lender->part = part;
    lender->keys = keys;
    const struct run_filter filter = {
        .events = events, .part = part, .keeps_all = true, .visitor = {spread_key, keys}};
    return visit_filtered(filter, product, err);
}

/* Visit the runs of a part that lacks some key columns, with the help of those that have all. */
static enum hslab_status visit_incomplete_keys(struct hslab_events *events,
                                               struct hslab_product *product,
                                               const struct hslab_part *part,
                                               struct hslab_extent_visitor visitor,
                                               struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool pool = {0};
    struct hslab_key_set known = {0};
    for (size_t p = 0; p < events->product_count; p++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_lender lender;
        if (!hslab_has_all_key_columns(&events->products[p].keys))
            continue;
        if (open_lender(&local, &lender, events, &events->products[p], part->source, err))
            return HSLAB_FAILED;
        if (lender.part &&
            hslab_key_set_add(&pool, &known, lender.keys, lender.part->table->rows, err))
            return HSLAB_FAILED;
    }
    hslab_key_set_sort(&known);
    return hslab_visit_completed_keys(events, product, part, known, visitor, err);
}

/* Fail unless all the leaders of a part give its rows the same keys. */
static enum hslab_status compare_leaders(struct hslab_events *events,
                                         const struct hslab_product *product,
                                         const struct hslab_part *part, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool pool = {0};
    struct hslab_product **leaders = product->relations.leaders;
    struct hslab_lender first;
    if (open_lender(&pool, &first, events, leaders[0], part->source, err))
        return HSLAB_FAILED;
    for (size_t i = 1; i < product->relations.leader_count; i++) {
        HSLAB_SCOPED struct hslab_pool local = {0};
        struct hslab_lender other;
        if (open_lender(&local, &other, events, leaders[i], part->source, err))
            return HSLAB_FAILED;
        HSLAB_ASSUME(first.part && other.part); /* they have the part's rows */
        if (memcmp(first.keys, other.keys, part->table->rows * sizeof *first.keys) != 0)
            return hslab_fail(err,
                              "%s has no keys, and could follow %s or %s; convert it with "
                              "--follow %s=LEADER, or with --whole if it follows neither",
                              part->table->name, leaders[0]->name, leaders[i]->name, product->name);
    }
    return HSLAB_OK;
}

static enum hslab_status visit_leader(struct hslab_events *events,
                                      const struct hslab_product *product,
                                      const struct hslab_part *part,
                                      struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    if (product->relations.leader_count > 1 && product->wanted) {
        if (compare_leaders(events, product, part, err))
            return HSLAB_FAILED;
    }
    struct hslab_product *leader = product->relations.leaders[0];
    const struct run_filter filter = {
        .events = events,
        .part = hslab_part_of_source(leader, part->source),
        .keeps_all = true,
        .visitor = visitor,
    };
    return visit_filtered(filter, leader, err);
}

/* Visit the runs that a pointer to or from a part gives, if *fits. */
static enum hslab_status try_pointer(struct hslab_events *events, const struct hslab_part *part,
                                     const struct hslab_pointer *pointer, bool *fits,
                                     struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const bool is_own = pointer->kind == HSLAB_SINGLE_ROWS;
    struct hslab_product *other = is_own ? pointer->target : pointer->holder;
    struct hslab_lender lender;
    if (open_lender(&local, &lender, events, other, part->source, err))
        return HSLAB_FAILED;
    if (!lender.part)
        return HSLAB_OK;
    if (is_own)
        return hslab_visit_pointing_rows(part, pointer, lender, fits, visitor, err);
    return hslab_visit_pointed_rows(part, pointer, lender, fits, visitor, err);
}

/* Visit the runs of a part of a user's file that has no key columns. */
static enum hslab_status visit_relations(struct hslab_events *events, struct hslab_product *product,
                                         const struct hslab_part *part,
                                         struct hslab_extent_visitor visitor,
                                         struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_relations *relations = &product->relations;
    if (relations->referrer) {
        struct hslab_lender lender;
        if (open_lender(&local, &lender, events, relations->referrer, part->source, err))
            return HSLAB_FAILED;
        if (lender.part)
            return hslab_visit_referred_rows(events, product, part, lender, visitor, err);
    }

    bool fits = false;
    for (size_t i = 0; i < relations->pointer_count && !fits; i++)
        if (try_pointer(events, part, relations->pointers[i], &fits, visitor, err))
            return HSLAB_FAILED;
    if (!fits && relations->to_events) {
        if (try_pointer(events, part, relations->to_events, &fits, visitor, err))
            return HSLAB_FAILED;
    }
    if (fits)
        return HSLAB_OK;

    if (relations->leader_count > 0)
        return visit_leader(events, product, part, visitor, err);
    if (relations->conflict)
        return hslab_fail(err, "%s", relations->conflict);
    const struct hslab_extent all = {.key = HSLAB_FILE_KEY, .rows.end = part->table->rows};
    return visitor.visit(visitor.context, all, err);
}

/* Visit the runs of the filter's part. This calls itself for the tables that lend their keys. */
static enum hslab_status visit_filtered(struct run_filter filter, struct hslab_product *product,
                                        struct hslab_error *err)
{
    struct hslab_events *events = filter.events;
    const struct hslab_part *part = filter.part;
    const struct hslab_event_source *source = part->source;
    const struct hslab_extent_visitor filtered = {.visit = filter_run, .context = &filter};

    if (source->visit_extents || part->extents.file) {
        filter.expects_all_rows = !events->seeking;
        const enum hslab_status status =
            source->visit_extents ? source->visit_extents(events, product, part, filtered, err)
                                  : hslab_visit_hdf5_extents(events, product, part, filtered, err);
        if (status)
            return HSLAB_FAILED;
        if (filter.expects_all_rows && filter.previous_end != part->table->rows)
            return hslab_fail(err, "%s: its extents cover %zu of its %zu rows", part->table->name,
                              filter.previous_end, part->table->rows);
        return HSLAB_OK;
    }

    if (source->sorted_by_key_columns)
        return visit_key_columns(events, product, part, filtered, err);
    if (hslab_lacks_leading_keys(&product->keys))
        return visit_incomplete_keys(events, product, part, filtered, err);
    if (product->keys.found > 0)
        return visit_key_columns(events, product, part, filtered, err);
    return visit_relations(events, product, part, filtered, err);
}

enum hslab_status hslab_visit_runs(struct hslab_events *events, struct hslab_product *product,
                                   const struct hslab_part *part,
                                   struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    if (part->table->rows == 0)
        return HSLAB_OK;
    const struct run_filter filter = {
        .events = events,
        .part = part,
        .keeps_all = product->whole || !(events->seeking || hslab_events_are_cut(events)),
        .visitor = visitor,
    };
    return visit_filtered(filter, product, err);
}

bool hslab_runs_need_only_keys(const struct hslab_events *events,
                               const struct hslab_product *product, const struct hslab_part *part)
{
    if (events->seeking || hslab_events_are_cut(events))
        return false;
    if (part->source->visit_extents || part->extents.file)
        return false;
    return product->keys.found > 0 && !hslab_lacks_leading_keys(&product->keys);
}
