/*
 * Timing a program that writes events through hslab_events(3), with generators and writers.
 *
 * The products of the input are dealt out among some sequences. Each sequence has one writer, and
 * the other ranks are dealt out among the sequences as generators. Those take turns at the events
 * of their sequence's products, which they read from the input and append one by one.
 */
#pragma once

#include "events/layouts/set_writer.h"

struct hslab_experiment {
    struct hslab_event_index *index;
    const char *sequence_counts; /* with commas between */
    enum hslab_layout layout;    /* or HSLAB_NO_LAYOUT, for the four that keep sequences together */
    size_t shards;               /* or 0, for one for each writer */
    size_t compression;
    size_t memory;
};

/* Set *text, in pool, to a table with a line for each count and layout. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_run_experiment(struct hslab_pool *pool, const char **text,
                                                       const struct hslab_world *world,
                                                       const struct hslab_experiment *experiment,
                                                       struct hslab_error *err);
