/* Events: tables, called products, whose rows belong to run, subrun and event keys. */
#pragma once

#include "store/sources.h"
#include "table/table.h"

#define HSLAB_KEY_PARTS 3

struct hslab_product {
    const char *name;
    struct hslab_table table;
    bool keyed; /* false if its rows belong to no event */
    struct hslab_column keys[HSLAB_KEY_PARTS];
    struct hslab_range *from_source; /* the rows that each source gave */
};

struct hslab_events {
    struct hslab_pool *pool;
    const struct hslab_source *sources;
    size_t source_count;
    struct hslab_product *products;
    size_t product_count;

    /* Known only for a set that has an index; else shard_count is 0. */
    size_t event_count, shard_count;
};

struct hslab_events_reader {
    struct hslab_format format;

    /* Fill in the products of events, which has its pool and sources, and list the dependencies. */
    enum hslab_status (*open)(struct hslab_events *events, struct hslab_manifest *manifest,
                              struct hslab_error *err);
};

extern const struct hslab_events_reader hslab_sharded_reader, hslab_groups_reader;

/* The names of the key columns in an HDF5 group, or NULL if it has none that hslab recognises. */
const char *const *hslab_key_names(hid_t file, const char *group);

/* For readers: make room for count products, with their names, pools and from_source. */
HSLAB_NODISCARD enum hslab_status hslab_events_start(struct hslab_events *events,
                                                     struct hslab_names names,
                                                     struct hslab_error *err);

/* For readers: once a product's table is open, choose all its columns and find its keys. */
HSLAB_NODISCARD enum hslab_status hslab_product_finish(struct hslab_product *product,
                                                       struct hslab_error *err);

struct hslab_event_key {
    int64_t parts[HSLAB_KEY_PARTS];
};

/* Less than, equal to or greater than 0. */
int hslab_key_compare(const struct hslab_event_key *a, const struct hslab_event_key *b);

/* The keys of n rows of a keyed product. */
HSLAB_NODISCARD enum hslab_status hslab_product_keys(struct hslab_product *product, size_t first,
                                                     size_t n, struct hslab_event_key *keys,
                                                     struct hslab_rows *rows,
                                                     struct hslab_error *err);

/* Parse --events, a key, a prefix of one or a range A-B, into the lowest and highest key meant. */
HSLAB_NODISCARD enum hslab_status hslab_parse_events(const char *text, struct hslab_event_key *low,
                                                     struct hslab_event_key *high,
                                                     struct hslab_error *err);
