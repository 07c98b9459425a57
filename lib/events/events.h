/*
 * Events: tables, called products, whose rows belong to events, subruns, runs or the file. Each
 * source, which is a user's file or a set in any layout, gives a product a part of its rows.
 */
#pragma once

#include "events/keys.h"
#include "table/hdf5/groups.h"

enum hslab_layout {
    HSLAB_TREE,
    HSLAB_SQLITE,
    HSLAB_PER_PRODUCT,
    HSLAB_PER_SEQUENCE,
    HSLAB_SHARED,
    HSLAB_MASTER,
    HSLAB_SHARDED,
    HSLAB_FLAT,
    HSLAB_FOREIGN
};

#define HSLAB_LAYOUT_CHOICES "tree|sqlite|per-product|per-sequence|shared|master|sharded|flat"

/* Ends with "groups", for HSLAB_FOREIGN. */
extern const char *const hslab_layout_names[];

/* The group with a set's catalogue, and that with a product's own index. See hslab-layouts(7). */
#define HSLAB_INDEX "_index"

/* The table in which a flat file lists its events, if some have no rows. */
#define HSLAB_EVENT_LIST "hslab_events"

struct hslab_event_source {
    struct hslab_file *file;
    enum hslab_layout layout;
    struct hslab_dataset *events; /* the keys that a catalogue lists, or NULL */
    double event_count;           /* as a set records it, or -1 */
    struct sqlite3 *database;
    struct hslab_companion {
        const char *name; /* as linked */
        struct hslab_file *file;
    } * companions;
    size_t companion_count;
};

struct hslab_part {
    struct hslab_event_source *source;
    struct hslab_table *table;
    struct hslab_range rows;     /* in the product */
    struct hslab_origin extents; /* in a set: a dataset, or a group with them as attributes */
};

struct hslab_product {
    const char *name;
    bool wanted; /* or else it is only here to say what events there are, or where their rows are */
    struct hslab_table table;
    struct hslab_key_columns keys;
    struct hslab_part *parts; /* in order of source; an empty one may be left out */
    size_t part_count;
};

/* Give it pool, the sources and any options, and call hslab_events_load(). */
struct hslab_events {
    struct hslab_pool *pool;
    const struct hslab_source *given;
    size_t source_count;
    const char *key_list, *product_list, *event_range; /* as typed, or NULL */
    bool seeking; /* just the rows in the range are wanted, and not the file's own too */

    struct hslab_event_source *sources;
    struct hslab_product *products;
    size_t product_count, latest;
    struct hslab_names key_names, wanted, files; /* files are those besides the sources */
    struct hslab_event_key low, high;
};

HSLAB_NODISCARD enum hslab_status hslab_events_load(struct hslab_events *events,
                                                    struct hslab_error *err);

/* The product of a name, or NULL. It moves when another is added. */
struct hslab_product *hslab_events_find(struct hslab_events *events, const char *name);

bool hslab_events_want(const struct hslab_events *events, const char *name);

/*
 * For readers: give the product of a name a part, whose table is new but for its name. NULL on
 * failure.
 */
HSLAB_NODISCARD struct hslab_part *hslab_events_add(struct hslab_events *events,
                                                    struct hslab_event_source *source,
                                                    const char *name, struct hslab_error *err);

/* Readers: of users' files and flat ones, and of the layouts that have a catalogue. */
HSLAB_NODISCARD enum hslab_status hslab_walk_tables(struct hslab_events *events,
                                                    struct hslab_event_source *source,
                                                    struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_read_catalogue(struct hslab_events *events,
                                                       struct hslab_event_source *source,
                                                       struct hslab_error *err);

/* A stored extent: rows [begin, end) of a product belong to the key. */
struct hslab_extent {
    struct hslab_event_key key;
    struct hslab_range rows;
};

#define HSLAB_EXTENT_WORDS 5

/* Is shown runs of a part's rows that have one key. Their rows count from the part's first. */
struct hslab_visitor {
    enum hslab_status (*visit)(void *context, struct hslab_extent run, struct hslab_error *err);
    void *context;
};

/* Visit the runs of a part that are in the range of events. */
HSLAB_NODISCARD enum hslab_status hslab_visit_runs(struct hslab_events *events,
                                                   struct hslab_product *product,
                                                   const struct hslab_part *part,
                                                   struct hslab_visitor visitor,
                                                   struct hslab_error *err);

/*
 * Its ways, which may show more than the range: by a catalogue, by key columns, by another table.
 */
HSLAB_NODISCARD enum hslab_status hslab_visit_extents(const struct hslab_events *events,
                                                      const struct hslab_product *product,
                                                      const struct hslab_part *part,
                                                      struct hslab_visitor visitor,
                                                      struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_visit_keys(const struct hslab_events *events,
                                                   struct hslab_product *product,
                                                   const struct hslab_part *part,
                                                   struct hslab_visitor visitor,
                                                   struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_visit_pointers(struct hslab_events *events,
                                                       const struct hslab_product *product,
                                                       const struct hslab_part *part,
                                                       struct hslab_visitor visitor,
                                                       struct hslab_error *err);

/* Whether a key's event, or any event of its subrun or run, is in the range. */
static inline bool hslab_in_range(const struct hslab_events *events,
                                  const struct hslab_event_key *key)
{
    const size_t level = hslab_key_level(key);
    return (level || !events->seeking) && hslab_key_compare(key, &events->low, level) >= 0 &&
           hslab_key_compare(key, &events->high, level) <= 0;
}

/* For bisecting keys that are in order: whether one is before the range, or before its end. */
static inline bool hslab_precedes(const struct hslab_events *events,
                                  const struct hslab_event_key *key, bool end)
{
    const size_t level = hslab_key_level(key);
    return !level || hslab_key_compare(key, end ? &events->high : &events->low, level) < (int)end;
}
