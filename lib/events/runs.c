#include "events/runs.h"

#include "events/pointers.h"

#define KEYS_PER_READ ((size_t)4096)

/* Stands between a source of runs and the caller's visitor, to check and select the runs. */
struct run_filter {
    const struct hslab_events *events;
    const struct hslab_table *table; /* the part's */
    struct hslab_extent_visitor visitor;
    bool expects_all_rows; /* each run has to start where the one before it ended */
    size_t previous_end;
};

static enum hslab_status filter_run(void *context, struct hslab_extent run, struct hslab_error *err)
{
    struct run_filter *filter = context;
    const struct hslab_table *table = filter->table;
    if (run.rows.begin > run.rows.end || run.rows.end > table->rows)
        return hslab_fail(err, "%s: its index gives %s rows %zu to %zu of %zu", table->name,
                          hslab_key_text(&run.key).text, run.rows.begin, run.rows.end, table->rows);
    if (filter->expects_all_rows && run.rows.begin != filter->previous_end)
        return hslab_fail(err, "%s: the extent of %s starts at row %zu, but should start at %zu",
                          table->name, hslab_key_text(&run.key).text, run.rows.begin,
                          filter->previous_end);
    filter->previous_end = run.rows.end;

    if (run.rows.begin == run.rows.end || !hslab_events_include(filter->events, &run.key))
        return HSLAB_OK;
    return filter->visitor.visit(filter->visitor.context, run, err);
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

enum hslab_status hslab_visit_runs(struct hslab_events *events, struct hslab_product *product,
                                   const struct hslab_part *part,
                                   struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    const struct hslab_event_source *source = part->source;
    const struct hslab_table *table = part->table;
    if (table->rows == 0)
        return HSLAB_OK;

    struct run_filter filter = {.events = events, .table = table, .visitor = visitor};
    const struct hslab_extent_visitor filtered = {.visit = filter_run, .context = &filter};

    if (source->visit_extents) {
        filter.expects_all_rows = !events->seeking;
        if (source->visit_extents(events, product, part, filtered, err))
            return HSLAB_FAILED;
        if (filter.expects_all_rows && filter.previous_end != table->rows)
            return hslab_fail(err, "%s: its extents cover %zu of its %zu rows", table->name,
                              filter.previous_end, table->rows);
        return HSLAB_OK;
    }
    if (product->keys.found > 0 || source->sorted_by_key_columns)
        return visit_key_columns(events, product, part, filtered, err);
    return hslab_visit_pointed_rows(events, product, part, filtered, err);
}
