/*
 * The model of event data, which is the same however the files are laid out.
 *
 * A product is a table whose rows belong to events, subruns, runs or the file; see keys.h. A source
 * is one operand: a user's file, or a set of files that hslab wrote. Each source gives each product
 * a part, and the product's table is its parts end to end:
 *
 *                    source 0   source 1
 *     product hits  | part     | part         |
 *     product spill | part | part |
 *
 * hslab_events_load(), in format/events/load.h, fills in the model. runs.h tells which rows have
 * which key, and index/index.h puts all the rows in order of key.
 */
#pragma once

#include "events/form.h"
#include "events/key_columns.h"
#include "events/layouts/layout.h"
#include "io/hdf5/variable.h"
#include "pipe/manifest.h"

/* A table of this name only lists the events of its file, and is never a product to be kept. */
#define HSLAB_EVENT_LIST "hslab_events"

/* Consecutive rows that have one key. Files store it as HSLAB_EXTENT_WORDS 64-bit integers. */
struct hslab_extent {
    struct hslab_event_key key;
    struct hslab_range rows;
};

#define HSLAB_EXTENT_WORDS 5

/* A function to call for each of some extents, and its first argument. */
struct hslab_extent_visitor {
    enum hslab_status (*visit)(void *context, struct hslab_extent extent, struct hslab_error *err);
    void *context;
};

struct hslab_events;
struct hslab_part;
struct hslab_pointer;
struct hslab_product;

/* A further file that holds some of a source's data. */
struct hslab_companion {
    const char *name; /* as the source's main file spells it */
    struct hslab_file *file;
};

struct hslab_event_source {
    struct hslab_pool *pool; /* owns the tables of its parts */
    struct hslab_file *file;
    enum hslab_layout layout;
    const char *layout_name; /* as info shows it */
    struct hslab_companion *companions;
    size_t companion_count;

    const char *database; /* the path of the companion that has its extents, or NULL */

    double event_count;                 /* as the file records it, or -1 if it does not */
    const char *key_list;               /* likewise, or NULL */
    struct hslab_attributes attributes; /* of its root, with hslab's own */

    /* Whether its tables are known to be in order of their key columns, and to need no index. */
    bool sorted_by_key_columns;

    /*
     * For a source that stores its parts' extents, else NULL. It visits them in order of key, with
     * rows counted from the part's first. If events->seeking is set, it may skip extents that are
     * outside the range of events. reader is for its own use, and lives in reader_pool.
     */
    enum hslab_status (*visit_extents)(const struct hslab_events *events,
                                       const struct hslab_product *product,
                                       const struct hslab_part *part,
                                       struct hslab_extent_visitor visitor,
                                       struct hslab_error *err);
    void *reader;
    struct hslab_pool *reader_pool;

    /* The lowest and highest events that this rank has met in it, if it has met any. */
    bool has_events;
    struct hslab_event_key lowest, highest;
};

/* The rows that one source gives to one product. */
struct hslab_part {
    struct hslab_event_source *source;
    struct hslab_table *table;
    struct hslab_form form;
    struct hslab_range rows;     /* where they are in the product's table */
    struct hslab_origin extents; /* the HDF5 object that stores their extents, if there is one */

    /* The groups that store them, in order. A reader lists none for the product's own path. */
    struct hslab_origin *shards;
    size_t shard_count;
    size_t *shard_rows; /* if there are several, all with just the table's columns; else NULL */
};

/* Where a product's keys come from in users' files, if it has none; see relations/owners.h. */
struct hslab_relations {
    size_t step; /* in which they were found, from 1; or 0 if it has no relations */

    struct hslab_product *referrer; /* whose region references lead to its rows, or NULL */
    const char *references;         /* the name of that column */

    const struct hslab_pointer **pointers; /* that may lead to its rows */
    size_t pointer_count;
    const struct hslab_pointer *to_events; /* its own, into a table of events, or NULL */

    struct hslab_product **leaders; /* with its lengths; if there are several, they have to agree */
    size_t leader_count;

    const char
        *conflict; /* if it follows a leader in only some files, the error to give; or NULL */
};

struct hslab_product {
    const char *name;
    /* A product that is not wanted only says what events there are, or where their rows are. */
    bool wanted;
    bool whole;               /* no skim cuts it */
    struct hslab_table table; /* the parts, end to end */
    struct hslab_form form;
    struct hslab_key_columns keys;
    struct hslab_relations relations;
    struct hslab_part *parts; /* in order of source; an empty part may be left out */
    size_t part_count;
};

/* What to do with rows of a subrun, a run or the file that several sources have; see repeats.h. */
enum hslab_repeats { HSLAB_REPEATS_ONCE, HSLAB_REPEATS_EACH, HSLAB_JUDGE_REPEATS };

struct hslab_events {
    /* Set these before loading, and zero the rest. */
    struct hslab_pool *pool;
    const struct hslab_world *world;     /* the ranks that load it together, or NULL if alone */
    const struct hslab_source *operands; /* one for each source, with its file */
    size_t source_count;
    const char *key_list;       /* --keys, or NULL; loading sets it to the list that is used */
    const char *product_list;   /* --products, or NULL */
    const char *event_range;    /* --events, or NULL */
    const char *whole_list;     /* --whole, or NULL */
    struct hslab_names follows; /* each --follow */
    struct hslab_names declared_pointers; /* each --pointer */
    enum hslab_repeats repeats;           /* matters only to an index */
    /*
     * Set to look up events in a product, rather than to go through whole files. Wanted names then
     * have to match exactly, and the file's own rows are outside every range of events.
     */
    bool seeking;

    struct hslab_event_source *sources;
    struct hslab_product *products;
    size_t product_count;
    struct hslab_names key_names;       /* key_list, split up */
    struct hslab_names wanted;          /* product_list, split up; empty if all are wanted */
    struct hslab_names companion_paths; /* of all the sources */
    struct hslab_pointer *pointers;     /* see relations/pointers.h */
    size_t pointer_count;
    struct hslab_heap *heap;          /* for the values of all the special columns */
    struct hslab_event_key low, high; /* the range of events, which includes both */

    /* The keys that a skim keeps, and how many of their parts count, or 0; see skim.h. */
    struct hslab_key_set skim;
    size_t skim_level;

    /* Private. */
    bool opens_all;       /* tables that are not wanted are opened too, for their keys */
    size_t relation_step; /* the current one */
    size_t last_found;    /* where hslab_events_find() starts to look */
};

/* The product with a name, or NULL. The pointer is valid until another product is added. */
struct hslab_product *hslab_events_find(struct hslab_events *events, const char *name);

/* The product with the dataset at a path, which may be followed by a region; or NULL. */
struct hslab_product *hslab_product_at(struct hslab_events *events, const char *reference);

/* The part that a source gives to a product, or NULL. */
const struct hslab_part *hslab_part_of_source(const struct hslab_product *product,
                                              const struct hslab_event_source *source);

/* The part that has a row of a product's table. */
const struct hslab_part *hslab_part_of_row(const struct hslab_product *product, size_t row);

bool hslab_in_same_group(const struct hslab_product *a, const struct hslab_product *b);

/* Whether a product has a leader, and nothing else that could give it keys. */
static inline bool hslab_only_follows(const struct hslab_product *product)
{
    const struct hslab_relations *relations = &product->relations;
    return relations->leader_count > 0 && relations->pointer_count == 0 && !relations->to_events;
}

/* Whether the user wants the product with a name. */
bool hslab_events_want(const struct hslab_events *events, const char *name);

/* Whether a wanted name is that of something inside the group of a product. */
bool hslab_events_want_inside(const struct hslab_events *events, const char *name);

/* Mark the products that events->whole_list names. */
HSLAB_NODISCARD enum hslab_status hslab_events_mark_whole(struct hslab_events *events,
                                                          struct hslab_error *err);

/* The first of the wanted names that matches no product, or NULL if all of them match. */
const char *hslab_events_unmatched_name(const struct hslab_events *events);

/*
 * For readers: add a part to the named product, which is created if it is new. The part's table has
 * only its pool and name, and the reader fills in the rest. Returns NULL on failure.
 */
HSLAB_NODISCARD struct hslab_part *hslab_events_add_part(struct hslab_events *events,
                                                         struct hslab_event_source *source,
                                                         const char *name, struct hslab_error *err);

/* Record that a source has an event. */
static inline void hslab_event_source_meet(struct hslab_event_source *source,
                                           const struct hslab_event_key *key)
{
    if (!source->has_events || hslab_event_key_compare(key, &source->lowest) < 0)
        source->lowest = *key;
    if (!source->has_events || hslab_event_key_compare(key, &source->highest) > 0)
        source->highest = *key;
    source->has_events = true;
}

/* Close what need not stay open of a source that is done with for now. */
void hslab_event_source_rest(struct hslab_event_source *source);

/* When all the parts have been added, make each product's table from them. */
HSLAB_NODISCARD enum hslab_status hslab_events_join_parts(struct hslab_events *events,
                                                          struct hslab_error *err);

/*
 * After joining, find each product's key columns. They are those in events->key_list or, if that is
 * NULL, the first usual list that some product has. from_user tells whether the user gave the list.
 */
HSLAB_NODISCARD enum hslab_status hslab_events_find_keys(struct hslab_events *events,
                                                         bool from_user, struct hslab_error *err);

/* Whether a key's event, or any event of its subrun, run or file, is in the range of events. */
static inline bool hslab_events_include(const struct hslab_events *events,
                                        const struct hslab_event_key *key)
{
    const size_t level = hslab_key_level(key);
    if (level == 0)
        return !events->seeking;
    return hslab_event_key_compare_parts(key, &events->low, level) >= 0 &&
           hslab_event_key_compare_parts(key, &events->high, level) <= 0;
}

static inline bool hslab_events_are_cut(const struct hslab_events *events)
{
    return events->event_range || events->skim_level > 0;
}

/* As hslab_events_include(), and whether the key passes any skim. */
static inline bool hslab_events_keep(struct hslab_events *events, const struct hslab_event_key *key)
{
    if (!hslab_events_include(events, key))
        return false;
    if (events->skim_level == 0)
        return true;
    const size_t parts = hslab_min(hslab_key_level(key), events->skim_level);
    return parts == 0 || hslab_key_set_has(&events->skim, key, parts);
}

enum hslab_event_bound { HSLAB_START_OF_EVENTS, HSLAB_END_OF_EVENTS };

/* For bisecting sorted keys: whether a key is before the start, or the end, of the range. */
static inline bool hslab_key_is_before(const struct hslab_events *events,
                                       const struct hslab_event_key *key,
                                       enum hslab_event_bound bound)
{
    const size_t level = hslab_key_level(key);
    if (level == 0)
        return true;
    if (bound == HSLAB_START_OF_EVENTS)
        return hslab_event_key_compare_parts(key, &events->low, level) < 0;
    return hslab_event_key_compare_parts(key, &events->high, level) <= 0;
}
