/* Places and regions as users type them, and selecting a table's rows by them. */
#pragma once

#include "base/number.h"
#include "pipe/manifest.h"
#include "table/positions.h"

/* How many comma-separated items a text has. */
size_t hslab_count_items(const char *text);

/*
 * Parse X,Y,Z for so many dimensions, and then ,R if radius is true, into numbers. option is for
 * messages. The one about a wrong count starts "has N dimensions", for the caller to say what has.
 */
HSLAB_NODISCARD enum hslab_status hslab_parse_coordinates(const char *option, const char *text,
                                                          double *numbers, size_t dimensions,
                                                          bool radius, struct hslab_error *err);

/* Likewise parse LOW:HIGH for each dimension. An end that is left out is infinite. */
HSLAB_NODISCARD enum hslab_status hslab_parse_ranges(const char *option, const char *text,
                                                     double *low, double *high, size_t dimensions,
                                                     struct hslab_error *err);

/* Parse the text of --sphere into its centre and then its radius, and count its dimensions. */
HSLAB_NODISCARD enum hslab_status hslab_parse_sphere(const char *text, double numbers[4],
                                                     size_t *dimensions, struct hslab_error *err);

/* The expression for the distance from the nearest periodic image of a centre. NULL on failure. */
HSLAB_NODISCARD const char *hslab_distance_text(struct hslab_pool *pool,
                                                const struct hslab_positions *positions,
                                                const double *centre, struct hslab_error *err);

/* Narrow a table's filter to the rows inside a region: a step of a view called sphere or box. */
HSLAB_NODISCARD enum hslab_status hslab_table_within(struct hslab_table *table,
                                                     struct hslab_step step,
                                                     struct hslab_error *err);

/* Set a table's periods from the text of --box-size: one length, or a length for each axis. */
HSLAB_NODISCARD enum hslab_status hslab_table_set_period(struct hslab_table *table,
                                                         const char *text, struct hslab_error *err);

/*
 * Apply a table's filter, and then drop the rows whose positions are not finite, counting them in
 * *dropped. position is the list for hslab_positions_find(). Collective.
 */
HSLAB_NODISCARD enum hslab_status hslab_table_keep_finite(const struct hslab_world *world,
                                                          struct hslab_table *table,
                                                          const char *position, size_t *dropped,
                                                          struct hslab_error *err);
