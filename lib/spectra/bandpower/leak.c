#include "spectra/bandpower/leak.h"

struct leak {
    struct hslab_decoupler *decoupler;
    const struct hslab_bands *bins;
    size_t set;
    double sky_fraction;
    double *mean_power, *other_power; /* by l: the mean's share of the set's TT, and the rest */

    /* By bin. */
    double *shift, *level; /* the bandpowers of those two */
    double *variance;      /* of level, from sampling */
    double *column;        /* room for the work on that */
};

/* The mask's own spectrum. */
static double mask_spectrum(const struct hslab_mask *mask, size_t l)
{
    if (l > mask->lmax)
        return 0;
    const struct hslab_complex *row = mask->alm.components[0] + mask->alm.rows[l];
    return hslab_row_product(row, row, l + 1) / (double)(2 * l + 1);
}

/* The square of the mask's mean, over the mean of its square. */
static double sky_fraction(const struct hslab_mask *mask)
{
    double total = 0;
    for (size_t l = 0; l <= mask->lmax; l++)
        total += (double)(2 * l + 1) * mask_spectrum(mask, l);
    return mask_spectrum(mask, 0) / total;
}

static void split_power(struct leak *leak, const struct hslab_sky *sky, const double *pseudo)
{
    const struct hslab_set *set = &sky->sets[leak->set];
    const struct hslab_mask *mask = &sky->masks[set->masks[HSLAB_T]];
    leak->sky_fraction = sky_fraction(mask);
    for (size_t l = 0; l <= sky->lmax; l++) {
        leak->mean_power[l] = set->mean_power[l];

        /* If it was not measured, the monopole gives what it is on average. */
        if (isnan(set->mean_power[l]))
            leak->mean_power[l] = pseudo[0] * mask_spectrum(mask, l) / mask_spectrum(mask, 0);
        leak->other_power[l] = pseudo[l] - leak->mean_power[l];
    }
}

/* Replace binned values of the set's own TT with bandpowers. */
static enum hslab_status decouple(const struct leak *leak, double *values, struct hslab_error *err)
{
    double *binned[HSLAB_SPECTRUM_KINDS] = {[HSLAB_TT] = values};
    const struct hslab_pair pair = {.first = leak->set, .second = leak->set};
    return hslab_decouple(leak->decoupler, pair, binned, 1, err);
}

/* The least error that a bandpower has: that of a flat spectrum, with no other bin leaking in. */
static double least_error(const struct leak *leak, size_t bin)
{
    const size_t low = leak->bins->edges[bin];
    const size_t high = leak->bins->edges[bin + 1];
    const double modes = (double)(high * high - low * low) * leak->sky_fraction;
    return fabs(leak->level[bin]) * sqrt(2 / modes);
}

/* The first shown bin whose shift is beyond its error as known so far, or the end of those bins. */
static size_t first_moved(const struct leak *leak)
{
    size_t b = leak->bins->shown.begin;
    for (; b < leak->bins->shown.end; b++) {
        if (fabs(leak->shift[b]) > fmax(least_error(leak, b), sqrt(leak->variance[b])))
            break;
    }
    return b;
}

/* Set the variances, by decoupling the error of each bin of the pseudo-spectrum in turn. */
static enum hslab_status propagate_errors(struct leak *leak, struct hslab_error *err)
{
    const struct hslab_bands *bins = leak->bins;
    for (size_t source = 0; source < bins->count; source++) {
        double variance = 0;
        for (size_t l = bins->edges[source]; l < bins->edges[source + 1]; l++) {
            const double term = hslab_band_weight(bins, source, l) * leak->other_power[l];
            variance += 2 * term * term / ((double)(2 * l + 1) * leak->sky_fraction);
        }

        memset(leak->column, 0, bins->count * sizeof *leak->column);
        leak->column[source] = sqrt(variance);
        if (decouple(leak, leak->column, err))
            return HSLAB_FAILED;
        for (size_t b = 0; b < bins->count; b++)
            leak->variance[b] += leak->column[b] * leak->column[b];
    }
    return HSLAB_OK;
}

static enum hslab_status allocate(struct hslab_pool *pool, struct leak *leak, size_t lmax,
                                  struct hslab_error *err)
{
    double **const by_bin[] = {&leak->shift, &leak->level, &leak->variance, &leak->column};
    for (size_t i = 0; i < HSLAB_LENGTH(by_bin); i++) {
        if (HSLAB_NEW(pool, *by_bin[i], leak->bins->count, err))
            return HSLAB_FAILED;
    }
    return HSLAB_NEW(pool, leak->mean_power, lmax + 1, err) ||
           HSLAB_NEW(pool, leak->other_power, lmax + 1, err);
}

enum hslab_status hslab_check_leak(struct hslab_decoupler *decoupler, const struct hslab_sky *sky,
                                   const struct hslab_bands *bins, size_t s, const double *pseudo,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_set *set = &sky->sets[s];
    if (!set->mean_power || set->masks[HSLAB_T] == HSLAB_FULL_SKY)
        return HSLAB_OK;

    struct leak leak = {.decoupler = decoupler, .bins = bins, .set = s};
    if (allocate(&local, &leak, sky->lmax, err))
        return HSLAB_FAILED;
    split_power(&leak, sky, pseudo);
    hslab_bin_spectrum(bins, leak.shift, leak.mean_power);
    hslab_bin_spectrum(bins, leak.level, leak.other_power);
    if (decouple(&leak, leak.shift, err) || decouple(&leak, leak.level, err))
        return HSLAB_FAILED;

    /* The full errors are costly, and most sets pass without them. */
    if (first_moved(&leak) == bins->shown.end)
        return HSLAB_OK;
    if (propagate_errors(&leak, err))
        return HSLAB_FAILED;
    const size_t moved = first_moved(&leak);
    if (moved == bins->shown.end)
        return HSLAB_OK;
    return hslab_fail(err,
                      "the mean of the masked map %s moves TT at l = %zu to %zu by more than its "
                      "sampling error; give --remove monopole where the map is analysed, or "
                      "--remove none to keep the mean",
                      set->name, bins->edges[moved], bins->edges[moved + 1] - 1);
}
