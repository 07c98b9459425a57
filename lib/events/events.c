#include "events/events.h"

#include <stdlib.h>

static const char *const spellings[][HSLAB_KEY_PARTS] = {
    {"run", "subrun", "evt"},
    {"run", "subrun", "event"},
};

const char *const *hslab_key_names(hid_t file, const char *group)
{
    HSLAB_H5 id = H5Gopen2(file, group, H5P_DEFAULT);
    for (size_t s = 0; id >= 0 && s < HSLAB_LENGTH(spellings); s++) {
        size_t found = 0;
        while (found < HSLAB_KEY_PARTS && H5Lexists(id, spellings[s][found], H5P_DEFAULT) > 0)
            found++;
        if (found == HSLAB_KEY_PARTS)
            return spellings[s];
    }
    return NULL;
}

enum hslab_status hslab_events_start(struct hslab_events *events, struct hslab_names names,
                                     struct hslab_error *err)
{
    if (HSLAB_NEW(events->pool, events->products, names.count, err))
        return HSLAB_FAILED;
    events->product_count = names.count;
    for (size_t p = 0; p < names.count; p++) {
        struct hslab_product *product = &events->products[p];
        product->name = names.items[p];
        product->table.pool = events->pool;
        if (HSLAB_FORMAT(events->pool, product->table.name, err, "%s:/%s", events->sources[0].name,
                         product->name) ||
            HSLAB_NEW(events->pool, product->from_source, events->source_count, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

enum hslab_status hslab_product_finish(struct hslab_product *product, struct hslab_error *err)
{
    struct hslab_table *table = &product->table;
    hid_t file;
    if (hslab_table_choose(table, NULL, err) || hslab_file_hdf5(table->origin.file, &file, err))
        return HSLAB_FAILED;
    const char *const *names = hslab_key_names(file, table->origin.path);
    product->keyed = names != NULL;
    for (size_t k = 0; names && k < HSLAB_KEY_PARTS; k++) {
        if (hslab_table_find(table, names[k], &product->keys[k], err))
            return HSLAB_FAILED;
        if (table->rows &&
            (!hslab_is_integer(product->keys[k].type) || product->keys[k].components != 1))
            return hslab_fail(err, "%s: the key '%s' is not one integer in each row", table->name,
                              names[k]);
    }
    return HSLAB_OK;
}

int hslab_key_compare(const struct hslab_event_key *a, const struct hslab_event_key *b)
{
    for (size_t k = 0; k < HSLAB_KEY_PARTS; k++)
        if (a->parts[k] != b->parts[k])
            return a->parts[k] < b->parts[k] ? -1 : 1;
    return 0;
}

enum hslab_status hslab_product_keys(struct hslab_product *product, size_t first, size_t n,
                                     struct hslab_event_key *keys, struct hslab_rows *rows,
                                     struct hslab_error *err)
{
    for (size_t k = 0; k < HSLAB_KEY_PARTS; k++) {
        const struct hslab_type type = product->keys[k].type;
        if (hslab_table_read(&product->table, &product->keys[k], first, n, rows, err))
            return HSLAB_FAILED;
        for (size_t i = 0; i < n; i++) {
            keys[i].parts[k] =
                (int64_t)hslab_load_integer(type, (const char *)rows->values + i * type.size);
            if (type.kind == HSLAB_UINT && keys[i].parts[k] < 0)
                return hslab_fail(err, "%s: the key '%s' reaches 2^63", product->table.name,
                                  product->keys[k].name);
        }
    }
    return HSLAB_OK;
}

/*
 * Parse a key or a prefix of one, setting the other parts to missing. Returns what follows, or
 * NULL.
 */
static const char *parse_key(const char *text, struct hslab_event_key *key, int64_t missing)
{
    *key = (struct hslab_event_key){{missing, missing, missing}};
    for (size_t k = 0; k < HSLAB_KEY_PARTS; k++) {
        char *end;
        errno = 0;
        key->parts[k] = strtoll(text, &end, 10);
        if (end == text || errno)
            return NULL;
        if (*end != ':')
            return end;
        text = end + 1;
    }
    return NULL;
}

enum hslab_status hslab_parse_events(const char *text, struct hslab_event_key *low,
                                     struct hslab_event_key *high, struct hslab_error *err)
{
    const char *rest = parse_key(text, low, INT64_MIN);
    if (rest && (!*rest || *rest == '-'))
        rest = parse_key(*rest ? rest + 1 : text, high, INT64_MAX);
    if (!rest || *rest || hslab_key_compare(low, high) > 0)
        return hslab_misuse(
            err, "--events needs RUN[:SUBRUN[:EVENT]] or an ascending range A-B of those, not '%s'",
            text);
    return HSLAB_OK;
}
