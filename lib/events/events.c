/* Joining the sources' parts into products. */
#include "events/events.h"

const char *const hslab_layout_names[] = {"tree",         "sqlite", "per-product",
                                          "per-sequence", "shared", "master",
                                          "sharded",      "flat",   "groups"};

/* Files list their products in one order, so the search starts after the last that was found. */
struct hslab_product *hslab_events_find(struct hslab_events *events, const char *name)
{
    for (size_t step = 0; step < events->product_count; step++) {
        const size_t p = (events->latest + step) % events->product_count;
        if (!strcmp(events->products[p].name, name))
            return &events->products[events->latest = p];
    }
    return NULL;
}

/* Naming a module, or a group, wants all that is in it. */
static bool covers(const char *wanted, const char *name)
{
    return hslab_starts_with(name, wanted) &&
           (!name[strlen(wanted)] || strchr("./", name[strlen(wanted)]));
}

bool hslab_events_want(const struct hslab_events *events, const char *name)
{
    bool wanted = !events->wanted.count;
    for (size_t i = 0; i < events->wanted.count; i++)
        wanted |= events->seeking ? !strcmp(events->wanted.items[i], name)
                                  : covers(events->wanted.items[i], name);
    return wanted && strcmp(name, HSLAB_EVENT_LIST) != 0;
}

struct hslab_part *hslab_events_add(struct hslab_events *events, struct hslab_event_source *source,
                                    const char *name, struct hslab_error *err)
{
    struct hslab_pool *pool = events->pool;
    struct hslab_product *product = hslab_events_find(events, name);
    if (!product) {
        if (HSLAB_GROW(pool, events->products, events->product_count, err))
            return NULL;
        product = &events->products[events->product_count];
        product->wanted = hslab_events_want(events, name);
        if (HSLAB_FORMAT(pool, product->name, err, "%s", name))
            return NULL;
        events->product_count++;
    }
    if (HSLAB_GROW(pool, product->parts, product->part_count, err))
        return NULL;
    struct hslab_part *part = &product->parts[product->part_count++];
    part->source = source;
    if (HSLAB_NEW(pool, part->table, 1, err) ||
        HSLAB_FORMAT(pool, part->table->name, err, "%s:/%s", source->file->name, name))
        return NULL;
    part->table->pool = pool;
    return part;
}

static enum hslab_status open_source(struct hslab_events *events, const struct hslab_source *given,
                                     struct hslab_event_source *source, struct hslab_error *err)
{
    struct hslab_manifest inside;
    const char *keys = NULL;
    hid_t id;
    source->file = given->file;
    if (hslab_file_hdf5(given->file, &id, err) ||
        hslab_h5_text(events->pool, &keys, id, "/", "hslab_keys", given->name, err) ||
        hslab_manifest_embedded(events->pool, &inside, given->file, err))
        return HSLAB_FAILED;
    if (inside.format && inside.kind != HSLAB_EVENTS)
        return hslab_fail(err, "%s: holds no events", given->name);
    source->event_count = -1;
    if (hslab_file_hdf5(given->file, &id, err))
        return HSLAB_FAILED;
    hslab_h5_numbers(id, "/", "hslab_events", &source->event_count, 1);
    source->layout = (enum hslab_layout)HSLAB_INDEX_OF(inside.format ? inside.format : "",
                                                       hslab_layout_names, HSLAB_FOREIGN);
    events->key_list = events->key_list ? events->key_list : keys;
    return (source->layout >= HSLAB_FLAT ? hslab_walk_tables : hslab_read_catalogue)(events, source,
                                                                                     err);
}

static enum hslab_status join_parts(struct hslab_pool *pool, struct hslab_product *product,
                                    struct hslab_error *err)
{
    struct hslab_table **tables;
    if (HSLAB_CHECK_POINTER(tables = hslab_alloc(pool, product->part_count, sizeof(void *), err)))
        return HSLAB_FAILED;
    for (size_t i = 0, rows = 0; i < product->part_count; i++) {
        tables[i] = product->parts[i].table;
        product->parts[i].rows = (struct hslab_range){rows, rows + tables[i]->rows};
        rows += tables[i]->rows;
    }
    product->table = (struct hslab_table){pool, product->parts->table->name};
    return hslab_table_concatenate(&product->table, tables, product->part_count, true, err) ||
           hslab_table_choose(&product->table, NULL, err);
}

/* Sets *complete if some product has all the columns of a list. */
static enum hslab_status try_keys(struct hslab_events *events, const char *list, bool any_name,
                                  bool *complete, struct hslab_error *err)
{
    events->key_names = (struct hslab_names){0};
    if (hslab_names_split(events->pool, &events->key_names, list, ',', err))
        return HSLAB_FAILED;
    if (events->key_names.count > HSLAB_KEY_PARTS)
        return hslab_misuse(err, "--keys takes one to three columns, not '%s'", list);
    for (struct hslab_product *p = events->products; p < events->products + events->product_count;
         p++) {
        hslab_find_keys(&p->keys, &p->table, events->key_names, any_name);
        *complete |= p->keys.found == p->keys.count;
    }
    return HSLAB_OK;
}

static enum hslab_status choose_keys(struct hslab_events *events, bool typed,
                                     struct hslab_error *err)
{
    bool complete = !typed && (events->key_list || !events->product_count);
    for (const char *const *list = hslab_key_spellings; !complete && !events->key_list && *list;
         list++)
        if (try_keys(events, *list, false, &complete, err) ||
            (complete && HSLAB_CHECK_POINTER(events->key_list = *list)))
            return HSLAB_FAILED;
    events->key_list = events->key_list || !complete ? events->key_list : *hslab_key_spellings;
    if (events->key_list && try_keys(events, events->key_list, !typed, &complete, err))
        return HSLAB_FAILED;
    if (complete)
        return HSLAB_OK;
    return typed ? hslab_fail(err, "%s: no table has the columns %s", events->given->name,
                              events->key_list)
                 : hslab_fail(err,
                              "%s: no table has columns that hslab knows as keys, such as "
                              "run,subrun,evt; name them with --keys",
                              events->given->name);
}

static enum hslab_status check_wanted(const struct hslab_events *events, struct hslab_error *err)
{
    for (size_t i = 0; i < events->wanted.count; i++) {
        bool found = false;
        for (size_t p = 0; p < events->product_count; p++)
            found |= events->products[p].wanted &&
                     covers(events->wanted.items[i], events->products[p].name);
        if (found)
            continue;
        /* Only all the products can show which was meant. */
        struct hslab_events all = {events->pool, events->given, 1, events->key_list};
        return hslab_events_load(&all, err) ||
               hslab_fail_unknown(err, events->given->name, "product", events->wanted.items[i],
                                  all.products, all.product_count);
    }
    return HSLAB_OK;
}

enum hslab_status hslab_events_load(struct hslab_events *events, struct hslab_error *err)
{
    const bool typed = events->key_list;
    events->low = HSLAB_FILE_KEY;
    events->high = (struct hslab_event_key){{INT64_MAX, INT64_MAX, INT64_MAX}};
    if (HSLAB_NEW(events->pool, events->sources, events->source_count, err) ||
        (events->product_list &&
         hslab_names_split(events->pool, &events->wanted, events->product_list, ',', err)))
        return HSLAB_FAILED;
    for (size_t s = 0; s < events->source_count; s++) {
        if (open_source(events, &events->given[s], &events->sources[s], err))
            return HSLAB_FAILED;
        /* HDF5 would keep megabytes of each file's groups. */
        if (events->source_count > 1) {
            hslab_handle_drop(&events->given[s].file->id);
            hslab_file_drop_pages(events->given[s].file);
        }
    }
    for (size_t p = 0; p < events->product_count; p++)
        if (join_parts(events->pool, &events->products[p], err))
            return HSLAB_FAILED;
    return check_wanted(events, err) || choose_keys(events, typed, err) ||
           (events->event_range && hslab_parse_events(events->event_range, events->key_names.count,
                                                      &events->low, &events->high, err));
}

struct filter {
    const struct hslab_events *events;
    const struct hslab_part *part;
    struct hslab_visitor visitor;
    bool tiles; /* the runs are stored extents, all of them, in order */
    size_t end;
};

static enum hslab_status pass_on(void *context, struct hslab_extent run, struct hslab_error *err)
{
    struct filter *f = context;
    if (run.rows.begin > run.rows.end || run.rows.end > f->part->table->rows)
        return hslab_fail(err, "%s: its index gives %s rows %zu to %zu of %zu",
                          f->part->table->name, hslab_key_text(&run.key).text, run.rows.begin,
                          run.rows.end, f->part->table->rows);
    if (f->tiles && run.rows.begin != f->end)
        return hslab_fail(err, "%s: the extent of %s starts at row %zu, but should start at %zu",
                          f->part->table->name, hslab_key_text(&run.key).text, run.rows.begin,
                          f->end);
    f->end = run.rows.end;
    return run.rows.begin < run.rows.end && hslab_in_range(f->events, &run.key) &&
           f->visitor.visit(f->visitor.context, run, err);
}

enum hslab_status hslab_visit_runs(struct hslab_events *events, struct hslab_product *product,
                                   const struct hslab_part *part, struct hslab_visitor visitor,
                                   struct hslab_error *err)
{
    struct filter f = {events, part, visitor,
                       part->source->layout < HSLAB_FLAT && !events->seeking};
    const struct hslab_visitor filtered = {pass_on, &f};
    if (!part->table->rows)
        return HSLAB_OK;
    if (part->source->layout < HSLAB_FLAT)
        return hslab_visit_extents(events, product, part, filtered, err) ||
               (f.tiles && f.end != part->table->rows &&
                hslab_fail(err, "%s: its extents cover %zu of its %zu rows", part->table->name,
                           f.end, part->table->rows));
    return product->keys.found || part->source->layout == HSLAB_FLAT
               ? hslab_visit_keys(events, product, part, filtered, err)
               : hslab_visit_pointers(events, product, part, filtered, err);
}
