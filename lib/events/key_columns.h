/* The columns of a table that hold its rows' keys: finding them, and reading keys from them. */
#pragma once

#include "base/names.h"
#include "events/keys.h"
#include "table/table.h"

/* The usual lists of one to three key columns, the likeliest first. Ends with NULL. */
extern const char *const hslab_usual_key_lists[];

/*
 * Further lists of a run and an event, which ends with NULL. Files have these names with other
 * meanings too, so one counts only if every table with its event has its run.
 */
extern const char *const hslab_strict_key_lists[];

/* Whether a column's name is in one of the usual lists, or in a further list, which may be NULL. */
bool hslab_is_key_name(const char *name, const char *list);

/*
 * The key columns of one table. A table of events has them all. A table of subruns or runs has only
 * the leading ones, and any other table has none.
 */
struct hslab_key_columns {
    struct hslab_column columns[HSLAB_KEY_PARTS];
    bool present[HSLAB_KEY_PARTS];
    size_t found; /* how many of the leading columns this table has */
    size_t count; /* how many columns an event's key has */
};

static inline bool hslab_has_all_key_columns(const struct hslab_key_columns *keys)
{
    return keys->found == keys->count;
}

static inline bool hslab_has_event_column(const struct hslab_key_columns *keys)
{
    return keys->count > 0 && keys->present[keys->count - 1];
}

/* Whether a table has the event's number, but not its run or its subrun. */
static inline bool hslab_lacks_leading_keys(const struct hslab_key_columns *keys)
{
    return hslab_has_event_column(keys) && !hslab_has_all_key_columns(keys);
}

/*
 * Look in a table for the named columns. If any_name is true, their other usual names are accepted
 * too, such as Event for evt, as long as the table then has the whole key.
 */
void hslab_find_key_columns(struct hslab_key_columns *keys, const struct hslab_table *table,
                            struct hslab_names names, bool any_name);

/* Fill keys with the keys of rows [first, first + n). buffer is working memory. */
HSLAB_NODISCARD enum hslab_status hslab_read_event_keys(
    struct hslab_table *table, const struct hslab_key_columns *columns, size_t first, size_t n,
    struct hslab_event_key *keys, struct hslab_rows *buffer, struct hslab_error *err);
