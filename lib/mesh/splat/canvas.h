/*
 * The pixels of an image that this rank paints. The image is cut into strips of whole rows, which
 * the ranks hold in turn, so that a crowded part of it is shared among them. A thread paints a
 * strip at a time, and takes its spots in their order. So the bits do not depend on the strips.
 */
#pragma once

#include "mesh/splat/subject.h"

struct hslab_splat_canvas {
    const struct hslab_world *world;
    const struct hslab_subject *subject;
    size_t threads;
    size_t strip_shift; /* a strip has 2 to this power rows, or fewer at the end */
    size_t all_strips;  /* on all ranks. Strip s belongs to rank s % world->size. */

    struct hslab_strip *strips; /* this rank's */
    size_t strip_count;

    /* Private. */
    struct hslab_pool *pool;
    struct hslab_buffer marks; /* for each strip, a bit for each spot that reaches it */
};

/* Make a canvas for a subject whose camera has its pixels. Its sums are undefined. */
HSLAB_NODISCARD enum hslab_status hslab_splat_canvas_start(struct hslab_pool *pool,
                                                           struct hslab_splat_canvas *canvas,
                                                           const struct hslab_world *world,
                                                           const struct hslab_subject *subject,
                                                           struct hslab_error *err);

/* The rows of any rank's strip. */
struct hslab_range hslab_splat_strip_rows(const struct hslab_splat_canvas *canvas, size_t strip);

/* Call visit() for each strip of any rank that a spot reaches, perhaps more than once. */
void hslab_splat_visit_strips(const struct hslab_splat_canvas *canvas,
                              const struct hslab_spot *spot,
                              void (*visit)(void *context, size_t strip), void *context);

void hslab_splat_clear(const struct hslab_splat_canvas *canvas);

/* Add some spots, and their periodic images, to this rank's strips. */
HSLAB_NODISCARD enum hslab_status hslab_splat_paint(struct hslab_splat_canvas *canvas,
                                                    const struct hslab_spot *spots, size_t count,
                                                    struct hslab_error *err);
