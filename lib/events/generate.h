/* Synthetic event files, laid out as NOvA's are. */
#pragma once

#include "pipe/output.h"

struct hslab_event_recipe {
    size_t events, subrun;
    size_t sequences, tables; /* further products: so many modules, with so many each */
};

/* Write one subrun of run 1. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_generate_events(struct hslab_output *out,
                                                        const struct hslab_event_recipe *recipe,
                                                        struct hslab_error *err);
