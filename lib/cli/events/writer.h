/*
 * What is behind hslab_events(3). definition.c checks a user's definition and copies it into this
 * structure, and writer.c has the public calls. The rows go through format/spool.
 */
#pragma once

#include "events/layouts/set_writer.h"
#include "format/spool/spool.h"

struct hslab_event_writer {
    const char *path; /* NULL for a set that is only written to be timed, and is then deleted */
    struct hslab_layout_params params;
    const char *key_list;
    struct hslab_names key_names;
    size_t memory;

    /* Its last product is not the user's. It has a row for each event that came with no rows. */
    struct hslab_spool spool;

    bool has_ended;
    bool has_failed;
    struct hslab_error failure; /* the first */
};

/* As hslab_events_create(), but the definition's path may be NULL. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_event_writer_start(
    struct hslab_pool *pool, struct hslab_event_writer **writer, const struct hslab_world *world,
    const struct hslab_events_definition *definition, struct hslab_error *err);
