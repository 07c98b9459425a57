/*
 * For any likely cosmology, D_l is nearly flat up to l = 30, rises some sixfold to a peak near
 * l = 220, and then falls to less than half of that. The limits here leave wide margins.
 */
#include "spectra/tt_shape.h"

#include "base/error.h"

#define PLATEAU_L 10 /* D_l is lowest near here */
#define PEAK_SEARCH_END 400

/* The least and the most that the CMB's D_l can be, in units of its value on the plateau. */
static const struct {
    size_t l;
    double least, most;
} start_of_cmb[] = {
    {2, 0.95, 3}, {5, 0.95, 1.7}, {20, 0.98, 1.35}, {30, 1.05, 1.7}, {50, 1.25, 2.6}, {100, 2, 5.5},
};

static bool starts_like_cmb(const double *tt, size_t first_l, size_t length)
{
    if (first_l > PLATEAU_L || length <= 30 || tt[PLATEAU_L] <= 0)
        return false;
    for (size_t i = 0; i < HSLAB_LENGTH(start_of_cmb); i++) {
        const size_t l = start_of_cmb[i].l;
        if (l < first_l || l >= length)
            continue;
        const double ratio = tt[l] / tt[PLATEAU_L];
        if (ratio < start_of_cmb[i].least || ratio > start_of_cmb[i].most)
            return false;
    }
    return true;
}

/* The l of the highest value from the plateau up to end. */
static size_t highest_l(const double *tt, size_t end)
{
    size_t highest = PLATEAU_L;
    for (size_t l = PLATEAU_L; l < end; l++) {
        if (tt[l] > tt[highest])
            highest = l;
    }
    return highest;
}

/* Whether a spectrum falls at least threefold while l rises fourfold, from l = 2 or its start. */
static bool falls_steeply(const double *tt, size_t first_l, size_t length)
{
    const size_t low = hslab_max(first_l, 2);
    return 4 * low < length && tt[4 * low] < tt[low] / 3;
}

enum hslab_tt_shape hslab_tt_shape(const double *tt, size_t first_l, size_t length)
{
    if (falls_steeply(tt, first_l, length))
        return HSLAB_TT_FALLING;
    if (!starts_like_cmb(tt, first_l, length))
        return HSLAB_TT_OTHER;

    /* Noise that is divided by a beam can start in the same way, but it goes on rising. */
    const size_t end = hslab_min(length, PEAK_SEARCH_END);
    const size_t peak = highest_l(tt, end);
    if (peak == end - 1)
        return end == length ? HSLAB_TT_PLATEAU : HSLAB_TT_OTHER;
    return peak >= 150 ? HSLAB_TT_PEAKED : HSLAB_TT_PLATEAU;
}
