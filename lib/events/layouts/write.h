/* Writing indexed events as a set in any layout. The files do not depend on the ranks. */
#pragma once

#include "events/layouts/set_writer.h"
#include "pipe/result.h"

/* Events, and the way in which they are to be stored. */
struct hslab_event_set {
    struct hslab_event_index *index;
    struct hslab_layout_params params;
};

/* Write a set as the whole of an output, without committing it. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_write_events(struct hslab_output *out,
                                                     const struct hslab_event_set *set,
                                                     struct hslab_error *err);

/* A result that is written in that way. *set must last until then. */
struct hslab_result hslab_events_result(struct hslab_event_set *set);
