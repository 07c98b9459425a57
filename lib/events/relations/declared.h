/*
 * Pointers that the user declares, each as TABLE:COLUMNS=TARGET. COLUMNS is one of
 *
 *     ROW    START,STOP    START,    ,STOP    START+COUNT    +COUNT
 *
 * A single column stays the start or end of a range if its name and values make it one. The target
 * "none" says that the columns are no pointer.
 */
#pragma once

#include "events/relations/pointers.h"

/* Put events->declared_pointers in the place of those that the same columns' names suggested. */
HSLAB_NODISCARD enum hslab_status hslab_declare_pointers(struct hslab_events *events,
                                                         struct hslab_error *err);
