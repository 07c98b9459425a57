/* What the names in event files suggest, where nothing else tells. */
#pragma once

#include <stdbool.h>

/* Whether a name is that of a count or an exposure, to which each file makes its own addition. */
bool hslab_names_a_total(const char *name);

/* Whether a product is one that by custom has exactly one row for each event, as spill has. */
bool hslab_names_an_event_list(const char *product);
