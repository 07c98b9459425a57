/*
 * Opening the HDF5 objects that hold a part: a group of columns, a list of records, or one dataset.
 * The table gives the values as they are stored.
 */
#pragma once

#include "events/events.h"

struct hslab_opening {
    const struct hslab_events *events;
    const char *product;
    bool drops_added_keys; /* leave out the key columns that the flat layout added */

    /* What is found. Zero it to start. */
    struct hslab_form form;
    struct hslab_names arrays; /* the paths of a group's datasets that are not among its columns */
};

/* How to open the objects of a part whose source and extents are known. */
struct hslab_opening hslab_part_opening(const struct hslab_events *events, const char *product,
                                        const struct hslab_part *part);

/* Whether a member of a group is an index that a set would make anew, and so is not copied. */
bool hslab_is_index_name(const char *name);

/* Fill in a table, which has only its pool and name, from one object. */
HSLAB_NODISCARD enum hslab_status hslab_open_object(struct hslab_table *table,
                                                    struct hslab_opening *opening,
                                                    struct hslab_origin origin,
                                                    struct hslab_error *err);

/*
 * The same for one or more objects whose rows follow one another. If there are several, *shards has
 * a table for each.
 */
HSLAB_NODISCARD enum hslab_status hslab_open_objects(struct hslab_table *table,
                                                     struct hslab_table ***shards,
                                                     struct hslab_opening *opening,
                                                     const struct hslab_origin *origins,
                                                     size_t count, struct hslab_error *err);

/* Load all the attributes of an open object that a conversion carries along, and hslab's own. */
HSLAB_NODISCARD enum hslab_status hslab_load_event_attributes(struct hslab_pool *pool,
                                                              struct hslab_attributes *list,
                                                              const struct hslab_events *events,
                                                              hid_t object, const char *where,
                                                              struct hslab_error *err);
