#include "spectra/bandpower/leak.h"

struct leak {
    const struct hslab_bands *bins;
    double mean_weight, mean_square_weight; /* of the mask, over the whole sky */

    /* By bin: the mean's share of TT, and the rest of it. */
    double *shift, *rest;
    double *pseudo_rest; /* the latter before it is decoupled */
    double *response; /* the pseudo-spectrum of a sky with a bandpower of 1 everywhere, roughly */
};

/* The mask's own spectrum. */
static double mask_spectrum(const struct hslab_mask *mask, size_t l)
{
    if (l > mask->lmax)
        return 0;
    const struct hslab_complex *row = mask->alm.components[0] + mask->alm.rows[l];
    return hslab_row_product(row, row, l + 1) / (double)(2 * l + 1);
}

static void measure_mask(struct leak *leak, const struct hslab_mask *mask)
{
    leak->mean_weight = sqrt(mask_spectrum(mask, 0) / (4 * M_PI));
    for (size_t l = 0; l <= mask->lmax; l++)
        leak->mean_square_weight += (double)(2 * l + 1) * mask_spectrum(mask, l) / (4 * M_PI);
}

/* Where the mean's power was not measured, the monopole gives what it is on average. */
static void estimate_mean_power(double *power, const struct hslab_mask *mask, const double *pseudo,
                                size_t lmax)
{
    const double squared_mean = pseudo[0] / mask_spectrum(mask, 0);
    for (size_t l = 0; l <= lmax; l++)
        power[l] = squared_mean * mask_spectrum(mask, l);
}

/*
 * The sampling error of a bandpower. A decoupled value can be near 0 by chance, which the
 * pseudo-spectrum cannot, so the greater of the two levels counts.
 */
static double sampling_error(const struct leak *leak, size_t bin)
{
    const size_t low = leak->bins->edges[bin];
    const size_t high = leak->bins->edges[bin + 1];
    const double sky_fraction = leak->mean_weight * leak->mean_weight / leak->mean_square_weight;
    const double modes = (double)(high * high - low * low) * sky_fraction;
    const double level = fmax(fabs(leak->rest[bin]), leak->pseudo_rest[bin] / leak->response[bin]);
    return level * sqrt(2 / modes);
}

/* Fill in the values by bin, before any is decoupled. by_l is room for one spectrum. */
static void bin_powers(struct leak *leak, const struct hslab_sky *sky, const struct hslab_set *set,
                       const double *pseudo, double *by_l)
{
    const struct hslab_bands *bins = leak->bins;
    const double *mean_power = set->mean_power;
    if (isnan(mean_power[0])) {
        estimate_mean_power(by_l, &sky->masks[set->masks[HSLAB_T]], pseudo, sky->lmax);
        mean_power = by_l;
    }
    hslab_bin_spectrum(bins, leak->shift, mean_power);
    hslab_bin_spectrum(bins, leak->rest, pseudo);
    for (size_t b = 0; b < bins->count; b++) {
        leak->rest[b] -= leak->shift[b];
        leak->pseudo_rest[b] = leak->rest[b];
    }
}

/* Replace binned values of a set's own TT with bandpowers. */
static enum hslab_status decouple_tt(struct hslab_decoupler *decoupler, size_t set, double *values,
                                     struct hslab_error *err)
{
    double *binned[HSLAB_SPECTRUM_KINDS] = {[HSLAB_TT] = values};
    return hslab_decouple(decoupler, (struct hslab_pair){.first = set, .second = set}, binned, err);
}

enum hslab_status hslab_check_leak(struct hslab_decoupler *decoupler, const struct hslab_sky *sky,
                                   const struct hslab_bands *bins, size_t s, const double *pseudo,
                                   struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_set *set = &sky->sets[s];
    if (!set->mean_power || set->masks[HSLAB_T] == HSLAB_FULL_SKY)
        return HSLAB_OK;

    struct leak leak = {.bins = bins};
    double **const by_bin[] = {&leak.shift, &leak.rest, &leak.pseudo_rest, &leak.response};
    for (size_t i = 0; i < HSLAB_LENGTH(by_bin); i++) {
        if (HSLAB_NEW(&local, *by_bin[i], bins->count, err))
            return HSLAB_FAILED;
    }
    double *by_l;
    if (HSLAB_NEW(&local, by_l, sky->lmax + 1, err))
        return HSLAB_FAILED;

    measure_mask(&leak, &sky->masks[set->masks[HSLAB_T]]);
    bin_powers(&leak, sky, set, pseudo, by_l);
    if (decouple_tt(decoupler, s, leak.shift, err) || decouple_tt(decoupler, s, leak.rest, err))
        return HSLAB_FAILED;

    const double *transfer = hslab_latest_transfer(decoupler);
    for (size_t l = bins->edges[0]; l <= sky->lmax; l++)
        by_l[l] = leak.mean_square_weight * transfer[l] / hslab_band_scale(bins, l);
    hslab_bin_spectrum(bins, leak.response, by_l);

    for (size_t b = bins->shown.begin; b < bins->shown.end; b++) {
        if (fabs(leak.shift[b]) > sampling_error(&leak, b))
            return hslab_fail(err,
                              "the mean of the masked map %s moves TT at l = %zu to %zu by more "
                              "than its sampling error; give --remove monopole where the map is "
                              "analysed, or --remove none to keep the mean",
                              set->name, bins->edges[b], bins->edges[b + 1] - 1);
    }
    return HSLAB_OK;
}
