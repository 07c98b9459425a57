/* Skimming by a table: keeping only the events whose keys are in its rows. */
#pragma once

#include "events/events.h"

/*
 * Narrow loaded events to those that the rows of a table name, if they pass its filter. A table
 * with only the leading key columns names whole subruns or runs. Every rank keeps all the distinct
 * keys. Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_skim_events(struct hslab_events *events,
                                                    struct hslab_table *table,
                                                    struct hslab_error *err);
