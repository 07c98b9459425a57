/* Places and regions as users type them, and selecting a table's rows by them. */
#pragma once

#include "base/number.h"
#include "pipe/manifest.h"
#include "table/table.h"

/* Parse X,Y,Z for so many dimensions, and then ,R if radius is true. */
HSLAB_NODISCARD enum hslab_status hslab_parse_coordinates(const char *option, const char *text,
                                                          double *numbers, size_t dimensions,
                                                          bool radius, struct hslab_error *err);

/* Parse LOW:HIGH for each dimension. An end that is left out is infinite. */
HSLAB_NODISCARD enum hslab_status hslab_parse_ranges(const char *option, const char *text,
                                                     double *low, double *high, size_t dimensions,
                                                     struct hslab_error *err);

/* How many comma-separated items there are. */
size_t hslab_count_items(const char *text);

/* Narrow the filter to the positions in a step called sphere or box. */
HSLAB_NODISCARD enum hslab_status hslab_table_within(struct hslab_table *table,
                                                     struct hslab_step step,
                                                     struct hslab_error *err);

/* Apply --box-size: L, or a length for each axis. */
HSLAB_NODISCARD enum hslab_status hslab_table_set_period(struct hslab_table *table,
                                                         const char *text, struct hslab_error *err);

/* Settle a table, without the rows whose positions are not finite. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_table_keep_finite(const struct hslab_world *world,
                                                          struct hslab_table *table,
                                                          const char *position, size_t *dropped,
                                                          struct hslab_error *err);
