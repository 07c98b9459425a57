/* A HEALPix map, which is read or computed a ring at a time and is never whole in memory. */
#pragma once

#include "base/pool.h"
#include "sky/healpix.h"

/* A map has 1, 2 or 3 components: I; Q and U; or all three. Their coefficients are T, E and B. */
#define HSLAB_SKY_COMPONENTS 3

/* Receives the pixels of a streamed map. */
struct hslab_map_sink {
    /*
     * Take n pixels, from RING index first on. values is by pixel, then component, and the sink may
     * overwrite it. Calls come from any thread, but one at a time. Not collective.
     */
    enum hslab_status (*put)(void *context, size_t first, size_t n, double *values,
                             struct hslab_error *err);

    /*
     * The sink may hold pixels back until this is called: whenever the ranks together have put a
     * stretch of the map, and so also at the end. status is that of putting it. Collective.
     */
    enum hslab_status (*flush)(void *context, enum hslab_status status, struct hslab_error *err);
    void *context;
};

struct hslab_map {
    const char *name; /* for messages */
    size_t nside;
    size_t components;
    char coordinates; /* G, C or E, or 0 if not known */

    /*
     * Copy one component on one side of a pair of rings into out. Bad pixels are NaN, and the sign
     * of U follows HEALPix's convention. Several threads may call this at once.
     */
    void (*read_ring)(const struct hslab_map *map, size_t component, size_t pair, size_t side,
                      double *out);

    /*
     * A map that ranks compute together has this in place of read_ring(). It puts every pixel into
     * the sink once, on some rank. It can be called only once, and is collective.
     */
    enum hslab_status (*stream)(struct hslab_map *map, struct hslab_map_sink sink,
                                struct hslab_error *err);

    void *state; /* for those two functions */
};
