/* Signs that an input is broken, or that a merge has parted tables which belong together. */
#pragma once

#include "events/index/index.h"

/* Fail if a table that follows another's rows no longer has as many. Not collective. */
HSLAB_NODISCARD enum hslab_status hslab_check_followers(const struct hslab_event_index *index,
                                                        struct hslab_error *err);

/*
 * Point *text, in pool, at a sentence about the first event that a list such as spill has twice, or
 * at NULL. Not collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_event_listed_twice(
    struct hslab_pool *pool, const char **text, const struct hslab_event_index *index,
    struct hslab_error *err);

/* The same for the first attribute that referred to a region, and is now only text. */
HSLAB_NODISCARD enum hslab_status hslab_find_region_attribute(struct hslab_pool *pool,
                                                              const char **text,
                                                              const struct hslab_event_index *index,
                                                              struct hslab_error *err);

/*
 * The same for the first source that has events, and lacks a table of events that another has, as
 * when a job was killed. An empty table counts as there. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_find_missing_table(struct hslab_pool *pool,
                                                           const char **text,
                                                           const struct hslab_event_index *index,
                                                           struct hslab_error *err);
