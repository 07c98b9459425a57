#include "events/key_columns.h"

#include <ctype.h>

const char *const hslab_usual_key_lists[] = {
    "run,subrun,evt",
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
    "eventNumber",
    "event_number",
    "EventNumber",
    NULL,
};

const char *const hslab_strict_key_lists[] = {
    "obs_id,event_id",
    "run_id,event_id",
    "run,event_id",
    "run_number,evt_number",
    "run_number,event_number",
    "runNumber,eventNumber",
    "RunNumber,EventNumber",
    "run_id,event",
    NULL,
};

static bool list_has(const char *list, const char *name)
{
    const size_t length = strlen(name);
    for (const char *item = list; item; item = strchr(item, ',')) {
        item += *item == ',' ? 1 : 0;
        if (strncmp(item, name, length) == 0 && strchr(",[", item[length]))
            return true;
    }
    return false;
}

bool hslab_is_key_name(const char *name, const char *list)
{
    for (size_t i = 0; hslab_usual_key_lists[i]; i++)
        if (list_has(hslab_usual_key_lists[i], name))
            return true;
    return list_has(list, name);
}

/* Whether a table has a column, or a component NAME[i] of a column. If so, *column is set. */
static bool find_column(const struct hslab_table *table, const char *name,
                        struct hslab_column *column)
{
    /* Most tables lack most names, and hslab_table_find() is slow to compose its error. */
    const size_t c = HSLAB_INDEX_OF(name, table->columns, table->column_count);
    if (c == table->column_count && !strchr(name, '['))
        return false;

    struct hslab_error ignored;
    return hslab_table_find(table, name, column, &ignored) == HSLAB_OK;
}

/* Whether a table has a column with one of the usual names of a single key column. */
static bool find_usual_single_key(const struct hslab_table *table, struct hslab_column *column)
{
    for (size_t i = 0; hslab_usual_key_lists[i]; i++) {
        const char *list = hslab_usual_key_lists[i];
        if (strchr(list, ','))
            continue;
        if (find_column(table, list, column))
            return true;
    }
    return false;
}

/* Whether a name, in any case, is a usual one for a run, a subrun or an event. */
static bool is_usual_name(const char *name, size_t part)
{
    static const char *const names[HSLAB_KEY_PARTS] = {
        "run,run_id,runid,run_number,runnumber",
        "subrun,sub_run,subrun_id,subrunid,subrun_number,subrunnumber",
        "evt,event,evid,event_id,eventid,evt_number,event_number,eventnumber",
    };
    char lower[32];
    size_t length = 0;
    for (; name[length] && length + 1 < sizeof lower; length++)
        lower[length] = (char)tolower((unsigned char)name[length]);
    lower[length] = '\0';
    return list_has(names[part], lower);
}

/* Take the parts that a table lacks from columns with other names, if that gives it them all. */
static void complete_by_other_names(struct hslab_key_columns *keys, const struct hslab_table *table,
                                    struct hslab_names names)
{
    struct hslab_key_columns all = *keys;
    for (size_t k = 0; k < all.count; k++) {
        const size_t part = hslab_key_part(k, all.count);
        const bool is_usual = is_usual_name(names.items[k], part) || strchr(names.items[k], '[');
        for (size_t c = 0; c < table->column_count && is_usual && !all.present[k]; c++) {
            all.columns[k] = table->columns[c];
            all.present[k] = hslab_is_integer(all.columns[k].type) &&
                             all.columns[k].components == 1 &&
                             is_usual_name(all.columns[k].name, part);
        }
        if (!all.present[k])
            return;
    }
    all.found = all.count;
    *keys = all;
}

void hslab_find_key_columns(struct hslab_key_columns *keys, const struct hslab_table *table,
                            struct hslab_names names, bool any_name)
{
    *keys = (struct hslab_key_columns){.count = hslab_min(names.count, HSLAB_KEY_PARTS)};
    for (size_t k = 0; k < keys->count; k++) {
        keys->present[k] = find_column(table, names.items[k], &keys->columns[k]);
        if (keys->present[k] && keys->found == k)
            keys->found++;
    }
    if (!any_name || hslab_has_all_key_columns(keys))
        return;

    if (keys->count > 1) {
        complete_by_other_names(keys, table, names);
        return;
    }
    keys->present[0] = find_usual_single_key(table, &keys->columns[0]);
    keys->found = keys->present[0] ? 1 : 0;
}

/* Set one part of n keys from a column's values. Returns false if a value exceeds int64_t. */
static bool set_part(struct hslab_event_key *keys, size_t part, const void *values,
                     struct hslab_type type, size_t n)
{
    /* Nearly all files have this type, so it has a loop with no conversion. */
    if (hslab_same_type(type, HSLAB_TYPE(HSLAB_UINT, 4))) {
        const uint32_t *numbers = values;
        for (size_t i = 0; i < n; i++)
            keys[i].parts[part] = numbers[i];
        return true;
    }

    int64_t all_bits = 0; /* negative if any value has its top bit set */
    for (size_t i = 0; i < n; i++) {
        const int64_t value =
            (int64_t)hslab_load_integer(type, (const char *)values + i * type.size);
        keys[i].parts[part] = value;
        all_bits |= value;
    }
    return type.kind != HSLAB_UINT || all_bits >= 0;
}

enum hslab_status hslab_read_event_keys(struct hslab_table *table,
                                        const struct hslab_key_columns *columns, size_t first,
                                        size_t n, struct hslab_event_key *keys,
                                        struct hslab_rows *buffer, struct hslab_error *err)
{
    /* A part with no column is 0 in an event's key, and is missing from any other key. */
    const bool of_events = columns->count > 0 && hslab_has_all_key_columns(columns);
    const int64_t filler = of_events ? 0 : HSLAB_NO_PART;
    for (size_t i = 0; i < n; i++)
        keys[i] = (struct hslab_event_key){{filler, filler, filler}};

    for (size_t k = 0; k < columns->found; k++) {
        const struct hslab_column *column = &columns->columns[k];
        if (!hslab_is_integer(column->type) || column->components != 1)
            return hslab_fail(err, "%s: the key '%s' is not one integer in each row", table->name,
                              column->name);
        if (hslab_table_read(table, column, first, n, buffer, err))
            return HSLAB_FAILED;
        if (!set_part(keys, hslab_key_part(k, columns->count), buffer->values, column->type, n))
            return hslab_fail(err, "%s: the key '%s' reaches 2^63", table->name, column->name);
    }
    return HSLAB_OK;
}
