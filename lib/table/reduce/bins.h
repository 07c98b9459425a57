/* Bins along one key. */
#pragma once

#include "base/pool.h"

/* Bin i is [edges[i], edges[i + 1]), and the last has its upper edge too, as in numpy. */
struct hslab_bins {
    size_t count;
    bool logarithmic;
    double *edges;
};

/* Parse LO:HI:N or LO:HI:N:log. */
HSLAB_NODISCARD enum hslab_status hslab_bins_parse(struct hslab_pool *pool, struct hslab_bins *bins,
                                                   const char *text, struct hslab_error *err);

/* Set out[i] to the bin of values[i], or to the number of bins if it has none. */
void hslab_bins_find(const struct hslab_bins *bins, uint32_t *out, const double *values, size_t n);

/* The arithmetic or geometric mean of a bin's edges. */
double hslab_bins_centre(const struct hslab_bins *bins, size_t bin);
