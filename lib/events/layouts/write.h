/* Writing events in each layout, and what its readers share with that. See hslab-layouts(7). */
#pragma once

#include "events/index/index.h"
#include "events/layouts/bundle.h"
#include "pipe/output.h"

#define HSLAB_ENTRIES "/" HSLAB_INDEX "/products"
#define HSLAB_MAX_SHARDS 100000

struct hslab_layout_params {
    enum hslab_layout layout;
    size_t level;   /* of compression, or 0 */
    size_t writers; /* shards */
    enum { HSLAB_REFERENCES, HSLAB_ATTRIBUTES } extents;
    const char *process;
    struct hslab_names sequences; /* each NAME=PRODUCT,... */
};

/* Write an index's events as a set, whose files do not depend on the ranks. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_events(struct hslab_output *out,
                                                     struct hslab_event_index *index,
                                                     const struct hslab_layout_params *params,
                                                     struct hslab_error *err);

/* For the layouts: a set in the making. */
struct hslab_set_writer {
    struct hslab_pool *pool;
    struct hslab_output *out;
    struct hslab_event_index *index;
    const struct hslab_layout_params *params;
    struct hslab_bundle main;
    struct hslab_names sequences;
    size_t *sequence_of;  /* by product */
    const char **entries; /* the same: its group in the catalogue */
};

/* Each declares the rest of the main file, and writes any others. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_companions(struct hslab_set_writer *w,
                                                         struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_write_flat(struct hslab_set_writer *w,
                                                   struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_write_tree(struct hslab_set_writer *w,
                                                   struct hslab_error *err);

/* The length of a product's module: its name up to the first dot or slash. */
static inline int hslab_module_length(const char *name)
{
    return (int)hslab_max(strcspn(name, "./"), 1);
}

/* Declare a whole product as a group, with its own index in it: extents, and region references. */
HSLAB_NODISCARD enum hslab_status hslab_bundle_indexed(struct hslab_bundle *bundle,
                                                       const char *group,
                                                       struct hslab_indexed *product,
                                                       bool attributes, struct hslab_error *err);

/*
 * Visit the extents that are a part's attributes. If check is true, their references have to agree.
 */
HSLAB_NODISCARD enum hslab_status hslab_visit_attributes(const struct hslab_events *events,
                                                         const struct hslab_part *part, bool check,
                                                         struct hslab_visitor visitor,
                                                         struct hslab_error *err);

/* Check that the references beside a part's dataset of extents lead to the same rows. */
HSLAB_NODISCARD enum hslab_status hslab_check_references(const struct hslab_part *part,
                                                         struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_open_extents(struct hslab_pool *pool,
                                                     struct hslab_dataset **extents,
                                                     struct hslab_origin origin,
                                                     struct hslab_error *err);

/* Make a part's table, which has its columns and no rows, read the datasets of a tree. */
HSLAB_NODISCARD enum hslab_status hslab_tree_open(struct hslab_part *part, const char *name,
                                                  struct hslab_error *err);

HSLAB_NODISCARD enum hslab_status hslab_database_write(const char *path,
                                                       struct hslab_event_index *index, bool sync,
                                                       struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_database_open(struct hslab_pool *pool,
                                                      struct sqlite3 **database, const char *path,
                                                      struct hslab_error *err);
HSLAB_NODISCARD enum hslab_status hslab_database_visit(const struct hslab_events *events,
                                                       struct sqlite3 *database,
                                                       const char *product,
                                                       struct hslab_visitor visitor,
                                                       struct hslab_error *err);
