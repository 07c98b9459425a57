#include "events/relations/borrowed.h"

#include <stdlib.h>

#include "io/hdf5/reference.h"

/* The runs that have been found in a part, in any order. */
struct run_list {
    struct hslab_pool *pool;
    struct hslab_extent *runs;
    size_t count;
};

static enum hslab_status add_run(struct run_list *list, struct hslab_event_key key,
                                 struct hslab_range rows, struct hslab_error *err)
{
    if (rows.begin == rows.end)
        return HSLAB_OK;
    if (HSLAB_GROW(list->pool, list->runs, list->count, err))
        return HSLAB_FAILED;
    list->runs[list->count++] = (struct hslab_extent){.key = key, .rows = rows};
    return HSLAB_OK;
}

static int compare_first_rows(const void *a, const void *b)
{
    const size_t row_a = ((const struct hslab_extent *)a)->rows.begin;
    const size_t row_b = ((const struct hslab_extent *)b)->rows.begin;
    if (row_a == row_b)
        return 0;
    return row_a < row_b ? -1 : 1;
}

static void sort_runs(struct run_list *list)
{
    if (list->count > 0)
        qsort(list->runs, list->count, sizeof *list->runs, compare_first_rows);
}

/* Whether sorted runs have each of a part's rows once. */
static bool cover_exactly(const struct run_list *list, size_t rows)
{
    size_t end = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct hslab_range next = list->runs[i].rows;
        if (next.begin != end || next.end < next.begin)
            return false;
        end = next.end;
    }
    return end == rows;
}

static enum hslab_status visit_file_rows(struct hslab_extent_visitor visitor, size_t begin,
                                         size_t end, struct hslab_error *err)
{
    const struct hslab_extent run = {.key = HSLAB_FILE_KEY, .rows = {.begin = begin, .end = end}};
    return visitor.visit(visitor.context, run, err);
}

/* Visit sorted runs, and the rows between them. Runs of one event may overlap. */
static enum hslab_status visit_list(const struct run_list *list, const struct hslab_part *part,
                                    struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    size_t previous_end = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct hslab_extent run = list->runs[i];
        if (run.rows.begin < previous_end) {
            if (hslab_event_key_compare(&run.key, &list->runs[i - 1].key) != 0)
                return hslab_fail(err, "%s: its index gives row %zu to two events",
                                  part->table->name, run.rows.begin);
            run.rows.begin = previous_end;
            run.rows.end = hslab_max(run.rows.end, previous_end);
        }
        if (visit_file_rows(visitor, previous_end, hslab_min(run.rows.begin, part->table->rows),
                            err) ||
            visitor.visit(visitor.context, run, err))
            return HSLAB_FAILED;
        previous_end = run.rows.end;
    }
    return visit_file_rows(visitor, previous_end, part->table->rows, err);
}

/* Read what all the rows of a part of a pointer's holder point to, into pool. */
static enum hslab_status read_whole_pointer(struct hslab_pool *pool,
                                            struct hslab_pointed_rows **pointed,
                                            const struct hslab_pointer *pointer,
                                            const struct hslab_part *holder,
                                            const struct hslab_part *target,
                                            struct hslab_error *err)
{
    const struct hslab_range all = {.end = holder->table->rows};
    return HSLAB_BULK(pool, *pointed, all.end, err) ||
           hslab_read_pointer(pointer, holder, all, target->table->rows, *pointed, err);
}

enum hslab_status hslab_visit_pointed_rows(const struct hslab_part *part,
                                           const struct hslab_pointer *pointer,
                                           struct hslab_lender lender, bool *fits,
                                           struct hslab_extent_visitor visitor,
                                           struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct run_list list = {.pool = &local};
    struct hslab_pointed_rows *pointed;
    if (read_whole_pointer(&local, &pointed, pointer, lender.part, part, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < lender.part->table->rows; i++) {
        const struct hslab_range rows = {(size_t)pointed[i].begin, (size_t)pointed[i].end};
        if (pointed[i].begin >= 0 && add_run(&list, lender.keys[i], rows, err))
            return HSLAB_FAILED;
    }

    sort_runs(&list);
    *fits = pointer->certain || cover_exactly(&list, part->table->rows);
    if (!*fits)
        return HSLAB_OK;
    return visit_list(&list, part, visitor, err);
}

/* Add the runs of one reference, if it refers to the product. */
static enum hslab_status follow_reference(struct run_list *list, struct hslab_events *events,
                                          const struct hslab_product *product, const char *text,
                                          struct hslab_event_key key, struct hslab_error *err)
{
    if (hslab_product_at(events, text) != product)
        return HSLAB_OK;
    const char *rest = text + hslab_reference_path_length(text);
    struct hslab_region_block block;
    while (hslab_reference_next(&rest, &block))
        if (add_run(list, key, block.rows, err))
            return HSLAB_FAILED;
    return HSLAB_OK;
}

enum hslab_status hslab_visit_referred_rows(
    struct hslab_events *events, const struct hslab_product *product, const struct hslab_part *part,
    struct hslab_lender lender, struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct run_list list = {.pool = &local};
    struct hslab_rows rows = {.pool = &local};
    struct hslab_table *table = &lender.product->table;
    struct hslab_column column;
    if (hslab_table_find(table, product->relations.references, &column, err))
        return HSLAB_FAILED;

    const size_t length = lender.part->table->rows;
    for (size_t first = 0, n = 0; first < length; first += n) {
        n = hslab_min(hslab_heap_next_batch(events->heap, n), length - first);
        if (hslab_table_read(table, &column, lender.part->rows.begin + first, n, &rows, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n * column.components; i++) {
            const struct hslab_event_key key = lender.keys[first + i / column.components];
            if (follow_reference(&list, events, product, hslab_text_at(rows.values, i), key, err))
                return HSLAB_FAILED;
        }
    }
    sort_runs(&list);
    return visit_list(&list, part, visitor, err);
}

/* Extend a run by one row with a key, or else visit it and start the next. */
static enum hslab_status add_row(struct hslab_extent *run, const struct hslab_event_key *key,
                                 struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    if (hslab_event_key_compare(key, &run->key) != 0) {
        if (visitor.visit(visitor.context, *run, err))
            return HSLAB_FAILED;
        run->key = *key;
        run->rows.begin = run->rows.end;
    }
    run->rows.end++;
    return HSLAB_OK;
}

enum hslab_status hslab_visit_pointing_rows(const struct hslab_part *part,
                                            const struct hslab_pointer *pointer,
                                            struct hslab_lender lender, bool *fits,
                                            struct hslab_extent_visitor visitor,
                                            struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct hslab_pointed_rows *pointed;
    if (read_whole_pointer(&local, &pointed, pointer, part, lender.part, err))
        return HSLAB_FAILED;
    *fits = false;
    for (size_t i = 0; i < part->table->rows; i++)
        if (pointed[i].begin >= (int64_t)lender.part->table->rows)
            return HSLAB_OK;

    *fits = true;
    struct hslab_extent run = {0};
    for (size_t i = 0; i < part->table->rows; i++) {
        const int64_t row = pointed[i].begin;
        const struct hslab_event_key key = row < 0 ? HSLAB_FILE_KEY : lender.keys[row];
        if (add_row(&run, &key, visitor, err))
            return HSLAB_FAILED;
    }
    return visitor.visit(visitor.context, run, err);
}

/* A known event, under the key that a table sees for it. */
struct completion {
    struct hslab_event_key partial; /* with 0 for the parts that the table lacks */
    struct hslab_event_key whole;
};

struct completer {
    const struct hslab_key_columns *columns;
    struct completion *events; /* in order of their partial keys */
    size_t count;
    bool is_uniform; /* all of them have the same values in the parts that are lacking */
};

/* A key with another's values in the parts that a table lacks. */
static struct hslab_event_key fill_lacking(const struct hslab_key_columns *columns,
                                           struct hslab_event_key key, struct hslab_event_key other)
{
    for (size_t k = 0; k + 1 < columns->count; k++)
        if (!columns->present[k])
            key.parts[k] = other.parts[k];
    return key;
}

static enum hslab_status start_completer(struct hslab_pool *pool, struct completer *completer,
                                         struct hslab_key_set known, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, completer->events, known.count, err))
        return HSLAB_FAILED;
    completer->count = known.count;
    completer->is_uniform = known.count > 0;
    for (size_t i = 0; i < known.count; i++) {
        const struct hslab_event_key key = known.keys[i];
        const struct hslab_event_key alike = fill_lacking(completer->columns, key, known.keys[0]);
        if (hslab_event_key_compare(&key, &alike) != 0)
            completer->is_uniform = false;
        completer->events[i].partial =
            fill_lacking(completer->columns, key, (struct hslab_event_key){0});
        completer->events[i].whole = key;
    }
    qsort(completer->events, known.count, sizeof *completer->events, hslab_event_key_order);
    return HSLAB_OK;
}

/* Returns false unless exactly one event fits. */
static bool complete_key(const struct completer *completer, struct hslab_event_key *key)
{
    if (completer->is_uniform) {
        *key = fill_lacking(completer->columns, *key, completer->events[0].whole);
        return true;
    }
    *key = fill_lacking(completer->columns, *key, (struct hslab_event_key){0});
    const struct completion *first = completer->events;
    const struct completion *found =
        bsearch(key, first, completer->count, sizeof *first, hslab_event_key_order);
    if (!found)
        return false;
    if (found > first && hslab_event_key_compare(&found[-1].partial, key) == 0)
        return false;
    if (found + 1 < first + completer->count &&
        hslab_event_key_compare(&found[1].partial, key) == 0)
        return false;
    *key = found->whole;
    return true;
}

enum hslab_status hslab_visit_completed_keys(
    const struct hslab_events *events, struct hslab_product *product, const struct hslab_part *part,
    struct hslab_key_set known, struct hslab_extent_visitor visitor, struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    struct completer completer = {.columns = &product->keys};
    struct hslab_rows buffer = {.pool = &local};
    struct hslab_event_key *keys;
    if (start_completer(&local, &completer, known, err) ||
        HSLAB_BULK(&local, keys, HSLAB_BATCH, err))
        return HSLAB_FAILED;

    /* The event's column stands in for those that are lacking, whose parts are then replaced. */
    struct hslab_key_columns columns = product->keys;
    columns.found = columns.count;
    for (size_t k = 0; k < columns.count; k++)
        if (!columns.present[k])
            columns.columns[k] = columns.columns[columns.count - 1];

    struct hslab_extent run = {0};
    for (size_t first = part->rows.begin; first < part->rows.end; first += HSLAB_BATCH) {
        const size_t n = hslab_min(part->rows.end - first, HSLAB_BATCH);
        if (hslab_read_event_keys(&product->table, &columns, first, n, keys, &buffer, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            if (!complete_key(&completer, &keys[i]))
                return hslab_fail(err,
                                  "%s has no '%s', and row %zu fits no single event of its file; "
                                  "name keys that it has with --keys",
                                  part->table->name, events->key_names.items[product->keys.found],
                                  run.rows.end);
            if (add_row(&run, &keys[i], visitor, err))
                return HSLAB_FAILED;
        }
    }
    return visitor.visit(visitor.context, run, err);
}
