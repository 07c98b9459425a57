/* Synthetic event files. */
#pragma once

#include "store/output.h"

/*
 * Write count events of run 1 and the given subrun, which also seeds the values, as a group for
 * each table: spill with a row for each event, and rec.hits with e mod 4 rows for event e.
 * Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_generate_events(struct hslab_output *out, size_t count,
                                                        size_t subrun, struct hslab_error *err);
