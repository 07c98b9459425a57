/*
 * Sending a gang's coefficients to the gang that they visit, a window of l at a time. Gangs can
 * differ in size, so each row goes to whichever rank of the host holds its l.
 */
#pragma once

#include "spectra/pairs/job.h"
#include "spectra/pairs/schedule.h"

struct hslab_visits {
    /* By l: the visitor's rows, one component after another, for this rank's l in the window. */
    struct hslab_complex **rows;

    /* Private. */
    struct hslab_pool *pool;
    const struct hslab_pair_job *job;
    size_t own_components;
    struct hslab_span *out, *in; /* by rank among all gangs */
    struct hslab_buffer sent, received;
};

/* own_components counts the components of all this gang's sets. */
HSLAB_NODISCARD enum hslab_status hslab_visits_create(struct hslab_pool *pool,
                                                      struct hslab_visits *visits,
                                                      const struct hslab_pair_job *job,
                                                      size_t own_components,
                                                      struct hslab_error *err);

/* Send and receive one window of l, at a step after the first. Collective over all gangs. */
HSLAB_NODISCARD enum hslab_status hslab_visits_exchange(struct hslab_visits *visits,
                                                        const struct hslab_gang_step *step,
                                                        size_t visitor_components,
                                                        struct hslab_range window,
                                                        struct hslab_error *err);
