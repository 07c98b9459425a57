#include "events/events.h"

#include <stdio.h>

#include "io/hdf5/reference.h"
#include "table/schema/concatenate.h"

struct hslab_product *hslab_events_find(struct hslab_events *events, const char *name)
{
    /* Files list their products in the same order, so the next one is near the last one found. */
    for (size_t step = 0; step < events->product_count; step++) {
        const size_t p = (events->last_found + step) % events->product_count;
        if (strcmp(events->products[p].name, name) == 0) {
            events->last_found = p;
            return &events->products[p];
        }
    }
    return NULL;
}

struct hslab_product *hslab_product_at(struct hslab_events *events, const char *reference)
{
    if (reference[0] != '/')
        return NULL;
    char name[HSLAB_LONGEST_OBJECT_PATH];
    snprintf(name, sizeof name, "%.*s", (int)hslab_reference_path_length(reference) - 1,
             reference + 1);
    struct hslab_product *product = hslab_events_find(events, name);
    char *slash = strrchr(name, '/');
    if (product || !slash)
        return product;

    *slash = '\0'; /* it may be a column */
    product = hslab_events_find(events, name);
    return product && hslab_table_has(&product->table, slash + 1) ? product : NULL;
}

const struct hslab_part *hslab_part_of_source(const struct hslab_product *product,
                                              const struct hslab_event_source *source)
{
    const struct hslab_part *low = product->parts;
    for (size_t count = product->part_count; count > 1; count -= count / 2)
        if (low[count / 2].source <= source)
            low += count / 2;
    return low->source == source ? low : NULL;
}

const struct hslab_part *hslab_part_of_row(const struct hslab_product *product, size_t row)
{
    const struct hslab_part *low = product->parts;
    for (size_t count = product->part_count; count > 1; count -= count / 2)
        if (low[count / 2].rows.begin <= row)
            low += count / 2;
    return low;
}

bool hslab_in_same_group(const struct hslab_product *a, const struct hslab_product *b)
{
    const size_t length = (size_t)(hslab_base_name(a->name) - a->name);
    return strncmp(a->name, b->name, length) == 0 && hslab_base_name(b->name) == b->name + length;
}

/* Whether a wanted name is the product's own, or that of a module or group that contains it. */
static bool name_covers(const char *wanted, const char *product)
{
    if (!hslab_starts_with(product, wanted))
        return false;
    const char next = product[strlen(wanted)];
    return next == '\0' || next == '.' || next == '/';
}

bool hslab_events_want(const struct hslab_events *events, const char *name)
{
    if (strcmp(name, HSLAB_EVENT_LIST) == 0)
        return false;
    if (events->wanted.count == 0)
        return true;

    for (size_t i = 0; i < events->wanted.count; i++) {
        const char *wanted = events->wanted.items[i];
        const bool matches =
            events->seeking ? strcmp(wanted, name) == 0 : name_covers(wanted, name);
        if (matches)
            return true;
    }
    return false;
}

bool hslab_events_want_inside(const struct hslab_events *events, const char *name)
{
    for (size_t i = 0; i < events->wanted.count; i++)
        if (name_covers(name, events->wanted.items[i]))
            return true;
    return false;
}

enum hslab_status hslab_events_mark_whole(struct hslab_events *events, struct hslab_error *err)
{
    struct hslab_names names = {0};
    if (events->whole_list && hslab_names_split(events->pool, &names, events->whole_list, ',', err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < names.count; i++) {
        bool found = false;
        for (size_t p = 0; p < events->product_count; p++) {
            if (name_covers(names.items[i], events->products[p].name)) {
                events->products[p].whole = true;
                found = true;
            }
        }
        if (!found)
            return hslab_fail_unknown(err, "--whole", "product", names.items[i], events->products,
                                      events->product_count);
    }
    return HSLAB_OK;
}

static bool covers_some_product(const struct hslab_events *events, const char *wanted)
{
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        if (product->wanted && name_covers(wanted, product->name))
            return true;
    }
    return false;
}

const char *hslab_events_unmatched_name(const struct hslab_events *events)
{
    for (size_t i = 0; i < events->wanted.count; i++) {
        if (!covers_some_product(events, events->wanted.items[i]))
            return events->wanted.items[i];
    }
    return NULL;
}

/* Returns NULL on failure. */
static struct hslab_product *add_product(struct hslab_events *events, const char *name,
                                         struct hslab_error *err)
{
    if (HSLAB_GROW(events->pool, events->products, events->product_count, err))
        return NULL;
    struct hslab_product *product = &events->products[events->product_count];
    if (HSLAB_FORMAT(events->pool, product->name, err, "%s", name))
        return NULL;
    product->wanted = hslab_events_want(events, name);
    events->product_count++;
    return product;
}

struct hslab_part *hslab_events_add_part(struct hslab_events *events,
                                         struct hslab_event_source *source, const char *name,
                                         struct hslab_error *err)
{
    struct hslab_pool *pool = events->pool;
    struct hslab_product *product = hslab_events_find(events, name);
    if (!product)
        product = add_product(events, name, err);
    if (!product)
        return NULL;

    if (HSLAB_GROW(pool, product->parts, product->part_count, err))
        return NULL;
    struct hslab_part *part = &product->parts[product->part_count++];
    part->source = source;

    if (HSLAB_NEW(source->pool, part->table, 1, err) ||
        HSLAB_FORMAT(source->pool, part->table->name, err, "%s:/%s", source->file->name, name))
        return NULL;
    part->table->pool = source->pool;
    return part;
}

void hslab_event_source_rest(struct hslab_event_source *source)
{
    if (source->reader_pool)
        hslab_pool_release(source->reader_pool);
    source->reader = NULL;
    hslab_file_unmap_if_many(source->file);
    for (size_t i = 0; i < source->companion_count; i++)
        hslab_file_unmap_if_many(source->companions[i].file);
}

/* The form comes from the parts that give the table its columns, and its indices from any. */
static enum hslab_status merge_forms(struct hslab_pool *pool, struct hslab_product *product,
                                     struct hslab_error *err)
{
    const struct hslab_part *first = &product->parts[0];
    for (size_t i = 0; i < product->part_count && first->table->rows == 0; i++) {
        const struct hslab_table *table = product->parts[i].table;
        if (table->rows > 0 || table->column_count > first->table->column_count)
            first = &product->parts[i];
    }

    struct hslab_form *form = &product->form;
    *form = first->form;
    for (size_t i = 0; i < product->part_count; i++) {
        const struct hslab_part *part = &product->parts[i];
        if (!form->counts)
            form->counts = part->form.counts;
        if (!form->indexed)
            form->indexed = part->form.indexed;
        if (part == first || part->table->rows == 0)
            continue;
        const enum hslab_status status =
            hslab_form_merge(pool, form, first->table->name, &part->form, part->table->name, err);
        if (status && product->wanted)
            return HSLAB_FAILED;
    }

    /* Sets of format 1 have PyTables' tables as groups, which still say what they were. */
    const char *class = hslab_attributes_text(first->table->facts.attributes, "CLASS");
    if (class && strcmp(class, "TABLE") == 0 && first->table->column_count > 0)
        form->storage = HSLAB_RECORDS;
    return HSLAB_OK;
}

static enum hslab_status join_parts(struct hslab_pool *pool, struct hslab_product *product,
                                    struct hslab_error *err)
{
    struct hslab_table **tables = hslab_alloc(pool, product->part_count, sizeof(void *), err);
    if (!tables)
        return HSLAB_FAILED;

    size_t rows = 0;
    for (size_t i = 0; i < product->part_count; i++) {
        struct hslab_part *part = &product->parts[i];
        tables[i] = part->table;
        part->rows = (struct hslab_range){.begin = rows, .end = rows + part->table->rows};
        rows = part->rows.end;
    }

    product->table = (struct hslab_table){.pool = pool, .name = product->parts[0].table->name};
    if (merge_forms(pool, product, err) ||
        hslab_table_concatenate(&product->table, tables, product->part_count, product->wanted, err))
        return HSLAB_FAILED;
    if (!product->wanted)
        return HSLAB_OK;
    return hslab_table_choose(&product->table, NULL, err);
}

enum hslab_status hslab_events_join_parts(struct hslab_events *events, struct hslab_error *err)
{
    for (size_t p = 0; p < events->product_count; p++) {
        if (join_parts(events->pool, &events->products[p], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Look in every product for the columns in a list. any_name is as for hslab_find_key_columns(). */
static enum hslab_status apply_key_list(struct hslab_events *events, const char *list,
                                        bool any_name, struct hslab_error *err)
{
    events->key_names = (struct hslab_names){0};
    if (hslab_names_split(events->pool, &events->key_names, list, ',', err))
        return HSLAB_FAILED;
    if (events->key_names.count > HSLAB_KEY_PARTS)
        return hslab_misuse(err, "--keys takes one to three columns, not '%s'", list);

    for (size_t p = 0; p < events->product_count; p++) {
        struct hslab_product *product = &events->products[p];
        product->keys = (struct hslab_key_columns){.count = events->key_names.count};
        if (product->form.storage != HSLAB_SCALAR)
            hslab_find_key_columns(&product->keys, &product->table, events->key_names, any_name);
    }
    return HSLAB_OK;
}

static bool some_product_has_all_keys(const struct hslab_events *events)
{
    for (size_t p = 0; p < events->product_count; p++) {
        if (hslab_has_all_key_columns(&events->products[p].keys))
            return true;
    }
    return false;
}

/* If the key is one column, and every table with it has a run too, make the run part of the key. */
static enum hslab_status add_run_to_key(struct hslab_events *events, struct hslab_error *err)
{
    const char *event_column = events->key_list;
    for (size_t i = 0; hslab_strict_key_lists[i]; i++) {
        const char *list = hslab_strict_key_lists[i];
        if (strcmp(strchr(list, ',') + 1, event_column) != 0)
            continue;
        if (apply_key_list(events, list, false, err))
            return HSLAB_FAILED;
        bool fits = true;
        for (size_t p = 0; p < events->product_count; p++)
            fits = fits && !hslab_lacks_leading_keys(&events->products[p].keys);
        if (fits) {
            events->key_list = list;
            break;
        }
    }
    return HSLAB_OK;
}

/* Arrays that are in no table cannot make one key together, and the event's alone may not do. */
static enum hslab_status refuse_loose_keys(const struct hslab_events *events,
                                           struct hslab_error *err)
{
    const struct hslab_product *event = NULL;
    const struct hslab_product *other = NULL;
    for (size_t p = 0; p < events->product_count; p++) {
        const struct hslab_product *product = &events->products[p];
        if (product->form.storage != HSLAB_ARRAY)
            continue;
        if (hslab_has_all_key_columns(&product->keys))
            event = product;
        else if (hslab_is_key_name(hslab_base_name(product->name), NULL))
            other = product;
    }
    if (!event || !other || !hslab_in_same_group(event, other))
        return HSLAB_OK;
    return hslab_fail(
        err,
        "%s: %s and %s look like keys, but are not columns of one group; if %s is enough, "
        "name it with --keys",
        events->operands[0].name, other->name, event->name, event->name);
}

/* Set events->key_list to the first usual list that fits. With no products, any list fits. */
static enum hslab_status guess_key_list(struct hslab_events *events, struct hslab_error *err)
{
    for (size_t i = 0; hslab_usual_key_lists[i]; i++) {
        if (apply_key_list(events, hslab_usual_key_lists[i], false, err))
            return HSLAB_FAILED;
        if (events->product_count == 0 || some_product_has_all_keys(events)) {
            events->key_list = hslab_usual_key_lists[i];
            return refuse_loose_keys(events, err) || add_run_to_key(events, err);
        }
    }
    return hslab_fail(err,
                      "%s: no table has columns that hslab knows as keys, such as "
                      "run,subrun,evt; name them with --keys",
                      events->operands[0].name);
}

enum hslab_status hslab_events_find_keys(struct hslab_events *events, bool from_user,
                                         struct hslab_error *err)
{
    if (!events->key_list && guess_key_list(events, err))
        return HSLAB_FAILED;
    if (!from_user)
        return apply_key_list(events, events->key_list, true, err);

    if (apply_key_list(events, events->key_list, false, err))
        return HSLAB_FAILED;
    if (!some_product_has_all_keys(events))
        return hslab_fail(err, "%s: no table has the columns %s", events->operands[0].name,
                          events->key_list);
    if (events->key_names.count == 1)
        return HSLAB_OK; /* the user may have chosen it over another usual name */
    return apply_key_list(events, events->key_list, true, err);
}
