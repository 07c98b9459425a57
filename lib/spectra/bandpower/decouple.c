#include "spectra/bandpower/decouple.h"

#include "sky/solve.h"
#include "spectra/bandpower/coupling.h"

/* The five matrices of a pair. The two for polarisation have equal and opposite spins. */
enum system_name { TT, TP, PT, PP_EQUAL, PP_OPPOSITE, SYSTEMS };

static const struct {
    enum hslab_sky_part first, second; /* the part of each set */
    enum hslab_coupling_kind coupling;
} definitions[SYSTEMS] = {
    [TT] = {.first = HSLAB_T, .second = HSLAB_T, .coupling = HSLAB_D00},
    [TP] = {.first = HSLAB_T, .second = HSLAB_P, .coupling = HSLAB_D20},
    [PT] = {.first = HSLAB_P, .second = HSLAB_T, .coupling = HSLAB_D20},
    [PP_EQUAL] = {.first = HSLAB_P, .second = HSLAB_P, .coupling = HSLAB_D22},
    [PP_OPPOSITE] = {.first = HSLAB_P, .second = HSLAB_P, .coupling = HSLAB_D2M2},
};

/* A factorised matrix. It is kept with what it was made from, as the next pair often shares it. */
struct system {
    bool valid;
    size_t first_mask, second_mask;
    double *transfer; /* by l */
    double *factors;
    size_t *pivots;
};

struct hslab_decoupler {
    const struct hslab_sky *sky;
    const struct hslab_pixel_windows *windows; /* by set, or NULL */
    const struct hslab_bands *bins;
    struct hslab_quadrature quadrature;
    struct system systems[SYSTEMS];
    double *transfer; /* by l, for the system that is wanted now */
};

enum hslab_status hslab_decoupler_create(struct hslab_pool *pool,
                                         struct hslab_decoupler **decoupler,
                                         const struct hslab_sky *sky,
                                         const struct hslab_pixel_windows *windows,
                                         const struct hslab_bands *bins, struct hslab_error *err)
{
    struct hslab_decoupler *created;
    if (HSLAB_NEW(pool, created, 1, err) || HSLAB_NEW(pool, created->transfer, sky->lmax + 1, err))
        return HSLAB_FAILED;
    created->sky = sky;
    created->windows = windows;
    created->bins = bins;
    *decoupler = created;

    for (size_t i = 0; i < SYSTEMS; i++) {
        struct system *system = &created->systems[i];
        if (HSLAB_NEW(pool, system->transfer, sky->lmax + 1, err) ||
            HSLAB_BULK(pool, system->factors, bins->count * bins->count, err) ||
            HSLAB_NEW(pool, system->pivots, bins->count, err))
            return HSLAB_FAILED;
    }

    size_t mask_lmax = 0;
    for (size_t k = 0; k < sky->mask_count; k++)
        mask_lmax = hslab_max(mask_lmax, sky->masks[k].lmax);
    return hslab_quadrature_create(pool, &created->quadrature, bins, mask_lmax, err);
}

/* Set decoupler->transfer to the product of a pair's beams and pixel windows, for one system. */
static void find_transfer(struct hslab_decoupler *decoupler, struct hslab_pair pair,
                          enum system_name name)
{
    const struct hslab_sky *sky = decoupler->sky;
    const enum hslab_sky_part first_part = definitions[name].first;
    const enum hslab_sky_part second_part = definitions[name].second;
    const double *first_beam = sky->sets[pair.first].beams[first_part];
    const double *second_beam = sky->sets[pair.second].beams[second_part];
    for (size_t l = 0; l <= sky->lmax; l++)
        decoupler->transfer[l] = first_beam[l] * second_beam[l];
    if (!decoupler->windows)
        return;

    const double *first_window = decoupler->windows[pair.first].parts[first_part];
    const double *second_window = decoupler->windows[pair.second].parts[second_part];
    for (size_t l = 0; l <= sky->lmax; l++)
        decoupler->transfer[l] *= first_window[l] * second_window[l];
}

/*
 * A hidden bin only has to take up the power that is observed in it, at whatever scale. So its
 * transfer is scaled to a peak of 1, and a beam that vanishes there does no harm.
 */
static void rescale_hidden_bins(const struct hslab_bands *bins, double *transfer)
{
    for (size_t b = 0; b < bins->count; b++) {
        if (b >= bins->shown.begin && b < bins->shown.end)
            continue;
        double peak = 0;
        for (size_t l = bins->edges[b]; l < bins->edges[b + 1]; l++)
            peak = fmax(peak, fabs(transfer[l]));
        for (size_t l = bins->edges[b]; l < bins->edges[b + 1]; l++)
            transfer[l] = peak > 0 ? transfer[l] / peak : 1;
    }
}

static const struct hslab_mask *mask_or_null(const struct hslab_sky *sky, size_t index)
{
    return index == HSLAB_FULL_SKY ? NULL : &sky->masks[index];
}

/* Make one system be that of a pair, unless it is already. It is left invalid if it is singular. */
static void update_system(struct hslab_decoupler *decoupler, struct hslab_pair pair,
                          enum system_name name)
{
    const struct hslab_sky *sky = decoupler->sky;
    struct system *system = &decoupler->systems[name];
    const size_t first_mask = sky->sets[pair.first].masks[definitions[name].first];
    const size_t second_mask = sky->sets[pair.second].masks[definitions[name].second];
    const size_t transfer_bytes = (sky->lmax + 1) * sizeof(double);
    find_transfer(decoupler, pair, name);
    rescale_hidden_bins(decoupler->bins, decoupler->transfer);

    const bool same_masks = system->first_mask == first_mask && system->second_mask == second_mask;
    const bool same_transfer = memcmp(system->transfer, decoupler->transfer, transfer_bytes) == 0;
    if (system->valid && same_masks && same_transfer)
        return;

    system->first_mask = first_mask;
    system->second_mask = second_mask;
    memcpy(system->transfer, decoupler->transfer, transfer_bytes);
    hslab_quadrature_masks(&decoupler->quadrature, mask_or_null(sky, first_mask),
                           mask_or_null(sky, second_mask));
    hslab_coupling_matrix(&decoupler->quadrature, system->factors, definitions[name].coupling,
                          system->transfer);
    system->valid = hslab_factorise(system->factors, system->pivots, decoupler->bins->count);
}

/* Decouple binned values with one system, unless they are NULL or the pair lacks those parts. */
static enum hslab_status solve(struct hslab_decoupler *decoupler, struct hslab_pair pair,
                               enum system_name name, double *values, struct hslab_error *err)
{
    const struct hslab_set *first = &decoupler->sky->sets[pair.first];
    const struct hslab_set *second = &decoupler->sky->sets[pair.second];
    const bool has_parts = hslab_has_part(first->components, definitions[name].first) &&
                           hslab_has_part(second->components, definitions[name].second);
    if (!values || !has_parts)
        return HSLAB_OK;

    update_system(decoupler, pair, name);
    const struct system *system = &decoupler->systems[name];
    if (!system->valid)
        return hslab_fail(err,
                          "the coupling of %s with %s cannot be undone: the bins are too narrow "
                          "for the masks, or a beam vanishes",
                          first->name, second->name);
    hslab_solve(system->factors, system->pivots, decoupler->bins->count, values);
    return HSLAB_OK;
}

/* Replace x with factor (x + y), and y with factor (x - y). */
static void sum_and_difference(double *x, double *y, size_t n, double factor)
{
    for (size_t b = 0; b < n; b++) {
        const double sum = x[b] + y[b];
        y[b] = factor * (x[b] - y[b]);
        x[b] = factor * sum;
    }
}

/* Decouple two spectra that masks mix. Their sum and their difference do not mix. */
static enum hslab_status solve_mixed(struct hslab_decoupler *decoupler, struct hslab_pair pair,
                                     double *x, double *y, enum system_name for_sum,
                                     enum system_name for_difference, struct hslab_error *err)
{
    if (!x || !y)
        return HSLAB_OK;
    sum_and_difference(x, y, decoupler->bins->count, 1);
    if (solve(decoupler, pair, for_sum, x, err) || solve(decoupler, pair, for_difference, y, err))
        return HSLAB_FAILED;
    sum_and_difference(x, y, decoupler->bins->count, 0.5);
    return HSLAB_OK;
}

enum hslab_status hslab_decouple(struct hslab_decoupler *decoupler, struct hslab_pair pair,
                                 double *const *binned, struct hslab_error *err)
{
    if (solve(decoupler, pair, TT, binned[HSLAB_TT], err))
        return HSLAB_FAILED;
    if (solve(decoupler, pair, TP, binned[HSLAB_TE], err) ||
        solve(decoupler, pair, TP, binned[HSLAB_TB], err))
        return HSLAB_FAILED;
    if (solve(decoupler, pair, PT, binned[HSLAB_ET], err) ||
        solve(decoupler, pair, PT, binned[HSLAB_BT], err))
        return HSLAB_FAILED;
    if (solve_mixed(decoupler, pair, binned[HSLAB_EE], binned[HSLAB_BB], PP_EQUAL, PP_OPPOSITE,
                    err))
        return HSLAB_FAILED;
    return solve_mixed(decoupler, pair, binned[HSLAB_EB], binned[HSLAB_BE], PP_OPPOSITE, PP_EQUAL,
                       err);
}
