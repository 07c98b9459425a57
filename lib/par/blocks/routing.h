/*
 * A routing sends each row of an array to a block, and can bring an answer back for each row. Most
 * of its functions are public: see hslab.h and hslab_routing(3). These are the private ones.
 */
#pragma once

#include "hslab.h"

/* The largest number of rows that come to any one local block. */
size_t hslab_routing_most_arrivals(const struct hslab_routing *routing);

/* Fail unless an array has a value of width bytes for each row that comes to a local block. */
HSLAB_NODISCARD enum hslab_status hslab_routing_check_answers(const struct hslab_routing *routing,
                                                              size_t block,
                                                              const struct hslab_array *answers,
                                                              size_t width,
                                                              struct hslab_error *err);

/* The next three do the work of hslab_routing_send() for rows that are made a batch at a time. */

/* Get ready to send width bytes for each row. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_routing_start(struct hslab_routing *routing, size_t width,
                                                      struct hslab_error *err);

/* Add n rows, which the plan numbers from first. Every row must be added, in order. */
void hslab_routing_add(struct hslab_routing *routing, const void *rows, size_t first, size_t n);

/* Send the rows that were added. Collective. */
void hslab_routing_finish(struct hslab_routing *routing);
