#include "sky/analysis/mean.h"

/*
 * Fill in this rank's l of power. With a for the masked map and w for the mask, the map less its
 * mean has a - mean w. So the mean adds 2 mean <a, w> - mean^2 <w, w> to the spectrum.
 */
static void measure(const struct hslab_sky *sky, const struct hslab_set *set, double mean,
                    double *power)
{
    const struct hslab_world *gang = &sky->gang.world;
    const struct hslab_mask *mask = &sky->masks[set->masks[HSLAB_T]];
    for (size_t l = gang->rank; l <= hslab_min(sky->lmax, mask->lmax); l += gang->size) {
        const struct hslab_complex *a = set->alm.components[0] + set->alm.rows[l];
        const struct hslab_complex *w = mask->alm.components[0] + mask->alm.rows[l];
        const size_t n = hslab_min(l, sky->mmax) + 1;
        const double sum = 2 * hslab_row_product(a, w, n) - mean * hslab_row_product(w, w, n);
        power[l] = mean * sum / (double)(2 * l + 1);
    }
    hslab_paged_drop(&set->alm.room);
    hslab_paged_drop(&mask->alm.room);
}

/* Only the gang's first rank, which holds l = 0, can call this. */
static double mean_of(const struct hslab_sky *sky, const struct hslab_set *set)
{
    const struct hslab_coefficients *mask = &sky->masks[set->masks[HSLAB_T]].alm;
    const double weight = mask->components[0][mask->rows[0]].re;
    return weight == 0 ? 0 : set->alm.components[0][set->alm.rows[0]].re / weight;
}

enum hslab_status hslab_measure_means(struct hslab_sky *sky, struct hslab_error *err)
{
    const struct hslab_world *gang = &sky->gang.world;
    for (size_t s = sky->gang.sets.begin; s < sky->gang.sets.end; s++) {
        struct hslab_set *set = &sky->sets[s];
        if (set->form != HSLAB_MAP || set->masks[HSLAB_T] == HSLAB_FULL_SKY)
            continue;
        double *power;
        const enum hslab_status status = HSLAB_NEW(sky->pool, power, sky->lmax + 1, err);
        if (hslab_agree(gang, status, err))
            return HSLAB_FAILED;

        double mean = gang->rank == 0 ? mean_of(sky, set) : 0;
        hslab_broadcast(gang, &mean, sizeof mean);
        measure(sky, set, mean, power);

        /* Each l is 0 on all ranks but one, so adding the bits gathers the values. */
        hslab_all_reduce(gang, power, sky->lmax + 1, HSLAB_SUM);
        set->mean_power = power;
    }
    return HSLAB_OK;
}
