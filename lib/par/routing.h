/*
 * Routing takes each of a rank's rows to a block, and can bring an answer back. It is planned once,
 * and then moves any number of arrays. At a block, rows are in order of rank, then of row.
 */
#pragma once

#include "par/blocks.h"

/* The destination of a row that stays behind is the number of blocks. */
struct hslab_routing;

/* Make an empty routing, which reuses its memory from plan to plan. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_routing_create(struct hslab_pool *pool,
                                                       struct hslab_routing **routing,
                                                       const struct hslab_blocks *blocks,
                                                       struct hslab_error *err);

/* Plan for n rows. destinations must last until the next plan. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_routing_plan(struct hslab_routing *routing,
                                                     const uint32_t *destinations, size_t n,
                                                     struct hslab_error *err);

/* How many rows come to a block of this rank, and the most that come to any of them. */
size_t hslab_routing_arrivals(const struct hslab_routing *routing, size_t block);
size_t hslab_routing_most_arrivals(const struct hslab_routing *routing);

/* Send width bytes for each row, replacing what was sent before. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_routing_send(struct hslab_routing *routing,
                                                     const void *rows, size_t width,
                                                     struct hslab_error *err);

/* Copy out what has come to a block of this rank. */
void hslab_routing_take(const struct hslab_routing *routing, size_t block, void *rows);

/* Get ready for answers of width bytes. What was sent can still be taken. Collective. */
HSLAB_NODISCARD enum hslab_status hslab_routing_expect(struct hslab_routing *routing, size_t width,
                                                       struct hslab_error *err);

/* Give the answers to all the rows that came to a block of this rank. */
void hslab_routing_answer(struct hslab_routing *routing, size_t block, const void *answers);

/* Bring back an answer for each row; one that stayed behind gets a copy of missing. Collective. */
void hslab_routing_reply(struct hslab_routing *routing, void *answers, const void *missing);
