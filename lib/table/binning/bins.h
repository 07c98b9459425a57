/*
 * Bins along one key: of equal width on a linear or a logarithmic scale, or between edges that are
 * listed. A bin holds its low edge, and the last holds its high one too, as in numpy.
 *
 * An edge is the number that a person would work out from those typed: the fourth edge of 0:1:10 is
 * the same double as a 0.3 in a file, and not 3 times 0.1.
 */
#pragma once

#include "table/table.h"

struct hslab_bins {
    size_t count;
    bool logarithmic;
    struct hslab_column key; /* only its type and meaning are used */

    /* Private. A long double holds every integer of 64 bits. */
    long double low, high;
    long double *edges; /* if they were listed, and otherwise NULL */
    int decimals;       /* how many decimal places a linear edge is tried with */
    bool whole;         /* the key is compared as integers, since doubles would round it */
    bool short_floats;  /* the key is compared with the nearest values of its own type */
    double *limits;     /* what the key is compared with at each edge, or NULL if they are many */
};

/* The columns that stand for a binned key in a table: KEY, KEY_low and KEY_high, in this order. */
enum { HSLAB_BIN_CENTRE, HSLAB_BIN_LOW, HSLAB_BIN_HIGH, HSLAB_BIN_COLUMNS };

/* What one of those columns has after the name of the key. */
const char *hslab_bin_suffix(size_t column);

/* Whether a text is N or N:log, which leaves the range to be taken from the data. */
bool hslab_bins_lack_range(const char *text);

/*
 * Parse LO:HI:N, LO:HI:N:log or E0/E1/E2..., for a key that is a column of numbers. The limits of
 * even bins are kept if they fit in memory bytes, and are otherwise worked out each time.
 */
HSLAB_NODISCARD enum hslab_status hslab_bins_parse(struct hslab_pool *pool, struct hslab_bins *bins,
                                                   const char *text, const struct hslab_column *key,
                                                   size_t memory, struct hslab_error *err);

/*
 * Set out[i] to the bin of each of n values, or to the number of bins if it is in none. The values
 * are of the key's own type if bins->whole is set, and are otherwise doubles.
 */
void hslab_bins_find(const struct hslab_bins *bins, uint32_t *out, const void *values, size_t n);

/* The type of the key's columns in a table: float64, unless that would round integer edges. */
struct hslab_type hslab_bins_type(const struct hslab_bins *bins);

/*
 * Write what a bin has in one of those columns. The centre is the arithmetic mean of the edges, or
 * the geometric mean if the bins are logarithmic.
 */
void hslab_bins_value(const struct hslab_bins *bins, size_t bin, size_t column, void *out);
