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

/* What a file calls a component. With no name it is a Stokes parameter. The unit may be NULL. */
struct hslab_map_label {
    const char *name, *unit;
};

struct hslab_map;

/* Puts every pixel of a map into the sink once, on some rank. Bad pixels are NaN. Collective. */
typedef enum hslab_status hslab_map_streamer(struct hslab_map *map, struct hslab_map_sink sink,
                                             struct hslab_error *err);

struct hslab_map {
    const char *name; /* for messages */
    size_t nside;
    size_t components; /* as above, except in a map that is only being copied or resized */
    char coordinates;  /* G, C or E, or 0 if not known */
    const struct hslab_map_label *labels; /* by component, or NULL for Stokes parameters */
    bool says_polarised;                  /* it has Q and U, whatever their names */

    /*
     * Copy one component on one side of a pair of rings into out. Bad pixels are NaN, and the sign
     * of U follows HEALPix's convention. Several threads may call this at once.
     */
    void (*read_ring)(const struct hslab_map *map, size_t component, size_t pair, size_t side,
                      double *out);

    /* A map that ranks compute together has this in place of read_ring(). Call it only once. */
    hslab_map_streamer *stream;

    void *state; /* for those two functions */
};

/* A streamed map with the shape and the labels of another. */
static inline struct hslab_map hslab_streamed_like(const struct hslab_map *model,
                                                   hslab_map_streamer *stream, void *state)
{
    struct hslab_map map = *model;
    map.read_ring = NULL;
    map.stream = stream;
    map.state = state;
    return map;
}
