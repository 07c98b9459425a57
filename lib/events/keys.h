/*
 * Keys say what a row belongs to. An event's key has three parts: run, subrun and event. A subrun's
 * key lacks the last part, a run's key lacks the last two, and the file's key lacks all three.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"
#include "par/world.h"

#define HSLAB_KEY_PARTS 3

/* The value of a part that a key lacks. It is the lowest, so a run sorts before its events. */
#define HSLAB_NO_PART INT64_MIN

/* Run, subrun and event. Files that have no subruns, or no runs either, have 0 for them. */
struct hslab_event_key {
    int64_t parts[HSLAB_KEY_PARTS];
};

/* The key of the file itself, which is the lowest of all, and the highest key that there can be. */
#define HSLAB_FILE_KEY ((struct hslab_event_key){{HSLAB_NO_PART, HSLAB_NO_PART, HSLAB_NO_PART}})
#define HSLAB_HIGHEST_KEY ((struct hslab_event_key){{INT64_MAX, INT64_MAX, INT64_MAX}})

/* How many parts a key has: 3 for an event, 2 for a subrun, 1 for a run and 0 for the file. */
static inline size_t hslab_key_level(const struct hslab_event_key *key)
{
    size_t level = 0;
    while (level < HSLAB_KEY_PARTS && key->parts[level] != HSLAB_NO_PART)
        level++;
    return level;
}

/* Whether a key has the last part, the event's number. */
static inline bool hslab_key_has_event(const struct hslab_event_key *key)
{
    return key->parts[HSLAB_KEY_PARTS - 1] != HSLAB_NO_PART;
}

/* Compare the first few parts of two keys. The result is less than, equal to or greater than 0. */
static inline int hslab_event_key_compare_parts(const struct hslab_event_key *a,
                                                const struct hslab_event_key *b, size_t parts)
{
    for (size_t k = 0; k < parts && k < HSLAB_KEY_PARTS; k++) {
        if (a->parts[k] != b->parts[k])
            return a->parts[k] < b->parts[k] ? -1 : 1;
    }
    return 0;
}

/* Compare two whole keys. */
static inline int hslab_event_key_compare(const struct hslab_event_key *a,
                                          const struct hslab_event_key *b)
{
    return hslab_event_key_compare_parts(a, b, HSLAB_KEY_PARTS);
}

/* The comparison for qsort(), of structures that start with a key. */
int hslab_event_key_order(const void *a, const void *b);

/*
 * Which part of a key is held by key column k, in a file that has count key columns. The last
 * column always holds the event, so two columns are run and event.
 */
static inline size_t hslab_key_part(size_t k, size_t count)
{
    return k + 1 == count ? HSLAB_KEY_PARTS - 1 : k;
}

/* Keys in memory. Zero it to start. */
struct hslab_key_set {
    struct hslab_event_key *keys;
    size_t count;
    size_t last_found; /* private: where a search starts */
};

/* Append n keys, but for those that repeat the one before them. */
HSLAB_NODISCARD enum hslab_status hslab_key_set_add(struct hslab_pool *pool,
                                                    struct hslab_key_set *set,
                                                    const struct hslab_event_key *keys, size_t n,
                                                    struct hslab_error *err);

/* Put the keys in order, and keep each once. */
void hslab_key_set_sort(struct hslab_key_set *set);

/* Give every rank the keys of all the ranks, sorted, in pool. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_key_set_gather(struct hslab_pool *pool,
                                                       const struct hslab_world *world,
                                                       struct hslab_key_set *set,
                                                       struct hslab_error *err);

/* Whether a sorted set has a key with the same first few parts. It is fastest for rising keys. */
bool hslab_key_set_has(struct hslab_key_set *set, const struct hslab_event_key *key, size_t parts);

/* A key as users see it: 11981:7:1911, 11981:7, 11981 or "file". */
struct hslab_key_text {
    char text[64];
};

struct hslab_key_text hslab_key_text(const struct hslab_event_key *key);

/* The reverse of hslab_key_text(). Returns false if the text is not a key. */
bool hslab_parse_key(const char *text, struct hslab_event_key *key);

/*
 * Parse the value of --events into the lowest and the highest key that it includes. columns is the
 * number of key columns that the files have.
 */
HSLAB_NODISCARD enum hslab_status hslab_parse_event_range(const char *text, size_t columns,
                                                          struct hslab_event_key *low,
                                                          struct hslab_event_key *high,
                                                          struct hslab_error *err);
