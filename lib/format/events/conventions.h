/*
 * Attributes such as _FillValue and scale_factor say what a column's stored values mean; see
 * format/cf.h. A product that is read as a table has them applied, as any HDF5 table has. A
 * conversion copies the stored values, and so has to keep those attributes.
 */
#pragma once

#include "events/events.h"

/* Before the parts are joined: make those of the wanted products give the values that are meant. */
HSLAB_NODISCARD enum hslab_status hslab_events_apply_conventions(struct hslab_events *events,
                                                                 struct hslab_error *err);

/* After they are joined: fail unless all the parts of each wanted product agree on those. */
HSLAB_NODISCARD enum hslab_status hslab_events_compare_conventions(struct hslab_events *events,
                                                                   struct hslab_error *err);
