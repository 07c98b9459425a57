/* Bins along one key, of equal width on a linear or a logarithmic scale. */
#pragma once

#include "base/pool.h"

/* Bin i is [edges[i], edges[i + 1]), and the last includes its upper edge too, as in numpy. */
struct hslab_bins {
    size_t count;
    bool logarithmic;
    double *edges; /* count + 1 of them, strictly ascending */
};

/* The columns that stand for a binned key in a table: KEY, KEY_low and KEY_high, in this order. */
enum { HSLAB_BIN_CENTRE, HSLAB_BIN_LOW, HSLAB_BIN_HIGH, HSLAB_BIN_COLUMNS };

/* What one of those columns has after the name of the key. */
const char *hslab_bin_suffix(size_t column);

/* Parse LO:HI:N or LO:HI:N:log. */
HSLAB_NODISCARD enum hslab_status hslab_bins_parse(struct hslab_pool *pool, struct hslab_bins *bins,
                                                   const char *text, struct hslab_error *err);

/* Set out[i] to the bin of values[i], or to the number of bins if it is in none. */
void hslab_bins_find(const struct hslab_bins *bins, uint32_t *out, const double *values, size_t n);

/* The arithmetic mean of a bin's edges, or the geometric mean if the bins are logarithmic. */
double hslab_bins_centre(const struct hslab_bins *bins, size_t bin);
