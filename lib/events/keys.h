/* The keys of events, and the columns that hold them. */
#pragma once

#include "table/table.h"

#define HSLAB_KEY_PARTS 3

/* A part that a key lacks: the event in a subrun's key, or all three in the file's. */
#define HSLAB_NO_PART INT64_MIN

/* Run, subrun and event. Files that have no subruns, or no runs either, have 0 for them. */
struct hslab_event_key {
    int64_t parts[HSLAB_KEY_PARTS];
};

#define HSLAB_FILE_KEY ((struct hslab_event_key){{HSLAB_NO_PART, HSLAB_NO_PART, HSLAB_NO_PART}})

/* 3 for an event, down to 0 for the file. */
static inline size_t hslab_key_level(const struct hslab_event_key *key)
{
    size_t level = 0;
    while (level < HSLAB_KEY_PARTS && key->parts[level] != HSLAB_NO_PART)
        level++;
    return level;
}

/* Compare the first parts of two keys: less than, equal to or greater than 0. */
static inline int hslab_key_compare(const struct hslab_event_key *a,
                                    const struct hslab_event_key *b, size_t parts)
{
    for (size_t k = 0; k < parts && k < HSLAB_KEY_PARTS; k++)
        if (a->parts[k] != b->parts[k])
            return a->parts[k] < b->parts[k] ? -1 : 1;
    return 0;
}

/* Such as 11981:7:1911, 11981:7 or "file". */
struct hslab_key_text {
    char text[64];
};

struct hslab_key_text hslab_key_text(const struct hslab_event_key *key);
bool hslab_parse_key(const char *text, struct hslab_event_key *key);

/*
 * Parse --events, for files whose keys have count columns, into the lowest and highest key meant.
 */
HSLAB_NODISCARD enum hslab_status hslab_parse_events(const char *text, size_t count,
                                                     struct hslab_event_key *low,
                                                     struct hslab_event_key *high,
                                                     struct hslab_error *err);

/* The usual lists of one to three key columns, the likeliest first. Ends with NULL. */
extern const char *const hslab_key_spellings[];

/* Which part of a key the k-th of count columns is. */
static inline size_t hslab_key_part(size_t k, size_t count)
{
    return k + 1 == count ? HSLAB_KEY_PARTS - 1 : k;
}

/* The leading ones of some key columns that a table has. */
struct hslab_key_columns {
    struct hslab_column columns[HSLAB_KEY_PARTS];
    size_t found, count;
};

/* A lone key also goes by the other usual names of one, if any_name is true. */
void hslab_find_keys(struct hslab_key_columns *keys, const struct hslab_table *table,
                     struct hslab_names names, bool any_name);

/* The keys of n rows. */
HSLAB_NODISCARD enum hslab_status hslab_read_keys(struct hslab_table *table,
                                                  const struct hslab_key_columns *columns,
                                                  size_t first, size_t n,
                                                  struct hslab_event_key *keys,
                                                  struct hslab_rows *rows, struct hslab_error *err);
