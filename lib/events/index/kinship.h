/*
 * How the sources are related. Two may hold different products of the same events, or be skims of
 * the same file. What they say alike of a subrun or of the file is then said once, and not twice.
 *
 * A user's file is known by its lowest event, which is its origin. A set lists the origins of all
 * the files that it was made from.
 */
#pragma once

#include "events/events.h"

#define HSLAB_ORIGINS_ATTRIBUTE "hslab_origins"

enum hslab_relation {
    HSLAB_UNRELATED,
    HSLAB_SAME_EVENTS, /* they have some in common, and differ in their products */
    HSLAB_SAME_ORIGINS,
    HSLAB_SOME_ORIGINS
};

struct hslab_kin {
    struct hslab_key_set origins;
    uint64_t products; /* a hash of the names of the wanted products in which it has rows */
    size_t place;      /* among the sources, in order of their lowest events */
    bool has_relatives;
    bool shares_events;
};

struct hslab_kinship {
    struct hslab_pool *pool;
    struct hslab_events *events;
    struct hslab_kin *sources;
    struct hslab_key_set origins; /* of all the sources */
    bool may_share_events;        /* their ranges of events overlap */
    struct hslab_key_set pairs;   /* the numbers of two sources that share events, as a key */
};

/* After the survey: tell every rank each source's range of events, and its origins. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_kinship_start(struct hslab_pool *pool,
                                                      struct hslab_kinship *kinship,
                                                      struct hslab_events *events,
                                                      struct hslab_error *err);

/* Record that two sources have an event. It is an error if they have the same products. */
HSLAB_NODISCARD enum hslab_status hslab_kinship_share_event(struct hslab_kinship *kinship, size_t a,
                                                            size_t b,
                                                            const struct hslab_event_key *key,
                                                            struct hslab_error *err);

/* Tell every rank what the others have recorded. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_kinship_finish(struct hslab_kinship *kinship,
                                                       struct hslab_error *err);

enum hslab_relation hslab_kinship_relation(struct hslab_kinship *kinship, size_t a, size_t b);
