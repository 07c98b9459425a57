#include "events/keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *const hslab_key_spellings[] = {"run,subrun,evt",
                                           "run,subrun,event",
                                           "Run,SubRun,Event",
                                           "event_id[0],event_id[1],event_id[2]",
                                           "Run,Event",
                                           "run,event",
                                           "run,evt",
                                           "group_id",
                                           "event",
                                           "evt_number",
                                           "evid",
                                           "event_id",
                                           "evt",
                                           NULL};

struct hslab_key_text hslab_key_text(const struct hslab_event_key *key)
{
    struct hslab_key_text t = {"file"};
    for (size_t k = 0, used = 0; k < hslab_key_level(key); k++)
        used += (size_t)snprintf(t.text + used, sizeof t.text - used, "%s%" PRId64, k ? ":" : "",
                                 key->parts[k]);
    return t;
}

/* Parse up to three numbers, and return what follows them, or NULL. */
static const char *parse_parts(const char *text, int64_t *parts, size_t *count)
{
    for (*count = 1; *count <= HSLAB_KEY_PARTS; ++*count) {
        char *end;
        errno = 0;
        parts[*count - 1] = strtoll(text, &end, 10);
        if (end == text || errno)
            return NULL;
        if (*end != ':')
            return end;
        text = end + 1;
    }
    return NULL;
}

bool hslab_parse_key(const char *text, struct hslab_event_key *key)
{
    size_t count;
    *key = HSLAB_FILE_KEY;
    return !strcmp(text, "file") || ((text = parse_parts(text, key->parts, &count)) && !*text);
}

static const char *parse_end(const char *text, size_t columns, struct hslab_event_key *key,
                             int64_t missing)
{
    int64_t parts[HSLAB_KEY_PARTS];
    size_t count;
    if (!(text = parse_parts(text, parts, &count)))
        return NULL;
    const int64_t unnamed = count == columns ? 0 : missing;
    *key = (struct hslab_event_key){{unnamed, unnamed, unnamed}};
    for (size_t k = 0; k < count; k++)
        key->parts[count == columns ? hslab_key_part(k, count) : k] = parts[k];
    return text;
}

enum hslab_status hslab_parse_events(const char *text, size_t count, struct hslab_event_key *low,
                                     struct hslab_event_key *high, struct hslab_error *err)
{
    const char *rest = parse_end(text, count, low, INT64_MIN);
    if (rest && (!*rest || *rest == '-'))
        rest = parse_end(*rest ? rest + 1 : text, count, high, INT64_MAX);
    if (!rest || *rest || hslab_key_compare(low, high, HSLAB_KEY_PARTS) > 0)
        return hslab_misuse(
            err, "--events needs RUN[:SUBRUN[:EVENT]] or an ascending range A-B of those, not '%s'",
            text);
    return HSLAB_OK;
}

static bool find(const struct hslab_table *table, const char *name, struct hslab_column *column)
{
    struct hslab_error ignored;
    const bool listed =
        HSLAB_INDEX_OF(name, table->columns, table->column_count) < table->column_count;
    return (listed || strchr(name, '[')) && !hslab_table_find(table, name, column, &ignored);
}

void hslab_find_keys(struct hslab_key_columns *keys, const struct hslab_table *table,
                     struct hslab_names names, bool any_name)
{
    *keys = (struct hslab_key_columns){.count = hslab_min(names.count, HSLAB_KEY_PARTS)};
    while (keys->found < keys->count &&
           find(table, names.items[keys->found], &keys->columns[keys->found]))
        keys->found++;
    for (const char *const *name = hslab_key_spellings;
         any_name && keys->count == 1 && !keys->found && *name; name++)
        keys->found = !strchr(*name, ',') && find(table, *name, keys->columns);
}

enum hslab_status hslab_read_keys(struct hslab_table *table,
                                  const struct hslab_key_columns *columns, size_t first, size_t n,
                                  struct hslab_event_key *keys, struct hslab_rows *rows,
                                  struct hslab_error *err)
{
    const int64_t unnamed = columns->count && columns->found == columns->count ? 0 : HSLAB_NO_PART;
    for (size_t i = 0; i < n; i++)
        keys[i] = (struct hslab_event_key){{unnamed, unnamed, unnamed}};
    for (size_t k = 0; k < columns->found; k++) {
        const struct hslab_column *column = &columns->columns[k];
        const struct hslab_type type = column->type;
        const size_t part = hslab_key_part(k, columns->count);
        int64_t signs = 0;
        if (!hslab_is_integer(type) || column->components != 1)
            return hslab_fail(err, "%s: the key '%s' is not one integer in each row", table->name,
                              column->name);
        if (hslab_table_read(table, column, first, n, rows, err))
            return HSLAB_FAILED;
        for (size_t i = 0; hslab_same_type(type, HSLAB_TYPE(HSLAB_UINT, 4)) && i < n; i++)
            keys[i].parts[part] = ((const uint32_t *)rows->values)[i];
        for (size_t i = 0; !hslab_same_type(type, HSLAB_TYPE(HSLAB_UINT, 4)) && i < n; i++)
            signs |= keys[i].parts[part] =
                (int64_t)hslab_load_integer(type, (const char *)rows->values + i * type.size);
        if (type.kind == HSLAB_UINT && signs < 0)
            return hslab_fail(err, "%s: the key '%s' reaches 2^63", table->name, column->name);
    }
    return HSLAB_OK;
}
