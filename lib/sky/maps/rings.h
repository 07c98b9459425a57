/*
 * Streaming a map whose rings can each be computed alone. Each rank takes one stretch of the
 * sphere, and its threads share a few rings of that at a time.
 */
#pragma once

#include "par/world.h"
#include "sky/map.h"

struct hslab_ring_maker {
    /* Compute one component of a ring. thread is below hslab_thread_count(), and indexes buffers.
     */
    void (*make)(void *context, const struct hslab_sky_ring *ring, size_t component, size_t thread,
                 double *out);
    void *context;
    const char *activity; /* for reports of progress */
};

/* The numbers of the rings that this rank makes. */
struct hslab_range hslab_own_rings(const struct hslab_world *world, size_t nside);

/* Do the work of a map's stream(). Collective. */
HSLAB_NODISCARD enum hslab_status hslab_stream_rings(const struct hslab_world *world,
                                                     const struct hslab_map *map,
                                                     struct hslab_ring_maker maker,
                                                     struct hslab_map_sink sink,
                                                     struct hslab_error *err);
