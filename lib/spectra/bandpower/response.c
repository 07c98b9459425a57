#include "spectra/bandpower/response.h"

struct hslab_response {
    const struct hslab_estimator *estimator;
    struct hslab_band_windows windows;

    /* The true spectra of each kind: one that is the theory, or one for each l. */
    size_t *edges;
    size_t columns;
    const double *spectra[HSLAB_SPECTRUM_KINDS]; /* by l, or NULL for a kind that is 0 */

    /* The responses of the latest pair, which alike pairs share: by kind of true spectrum. */
    bool has_latest;
    struct hslab_pair latest;
    double *own[HSLAB_SPECTRUM_KINDS], *partner[HSLAB_SPECTRUM_KINDS]; /* by bin, then column */

    double *sums; /* for an estimate: by window, shown bin, and column */
};

static enum hslab_status choose_theory(struct hslab_pool *pool, struct hslab_response *response,
                                       const struct hslab_theory *theory, size_t lmax,
                                       struct hslab_error *err)
{
    response->columns = 1;
    if (HSLAB_NEW(pool, response->edges, 2, err))
        return HSLAB_FAILED;
    response->edges[1] = lmax + 1;
    response->spectra[HSLAB_TT] = theory->spectra[HSLAB_THEORY_TT];
    response->spectra[HSLAB_EE] = theory->spectra[HSLAB_THEORY_EE];
    response->spectra[HSLAB_BB] = theory->spectra[HSLAB_THEORY_BB];
    response->spectra[HSLAB_TE] = theory->spectra[HSLAB_THEORY_TE];
    response->spectra[HSLAB_ET] = theory->spectra[HSLAB_THEORY_TE];
    return HSLAB_OK;
}

static enum hslab_status choose_every_l(struct hslab_pool *pool, struct hslab_response *response,
                                        size_t lmax, struct hslab_error *err)
{
    response->columns = lmax + 1;
    double *ones;
    if (HSLAB_NEW(pool, response->edges, lmax + 2, err) || HSLAB_NEW(pool, ones, lmax + 1, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l <= lmax; l++) {
        response->edges[l + 1] = l + 1;
        ones[l] = 1;
    }
    for (size_t kind = 0; kind < HSLAB_SPECTRUM_KINDS; kind++)
        response->spectra[kind] = ones;
    return HSLAB_OK;
}

enum hslab_status hslab_response_create(struct hslab_pool *pool, struct hslab_response **response,
                                        const struct hslab_estimator *estimator,
                                        const struct hslab_theory *theory, struct hslab_error *err)
{
    struct hslab_response *created;
    if (HSLAB_NEW(pool, created, 1, err))
        return HSLAB_FAILED;
    created->estimator = estimator;
    created->windows = hslab_list_windows(&estimator->kinds);
    *response = created;

    const size_t lmax = estimator->coupler->sky->lmax;
    const enum hslab_status status = theory ? choose_theory(pool, created, theory, lmax, err)
                                            : choose_every_l(pool, created, lmax, err);
    if (status)
        return HSLAB_FAILED;

    const struct hslab_bands *bins = estimator->coupler->bins;
    for (size_t w = 0; w < created->windows.count; w++) {
        const struct hslab_band_window window = created->windows.items[w];
        double **by_kind = window.to == window.from ? created->own : created->partner;
        if (HSLAB_NEW(pool, by_kind[window.from], bins->count * created->columns, err))
            return HSLAB_FAILED;
    }
    const size_t count = created->windows.count * hslab_shown_bins(bins) * created->columns;
    return HSLAB_BULK(pool, created->sums, count, err);
}

/* Make the latest responses be those of a pair. */
static enum hslab_status update_latest(struct hslab_response *response, struct hslab_pair pair,
                                       struct hslab_error *err)
{
    const struct hslab_estimator *estimator = response->estimator;
    if (response->has_latest && hslab_pairs_alike(estimator, pair, response->latest))
        return HSLAB_OK;
    response->has_latest = true;
    response->latest = pair;

    for (size_t k = 0; k < estimator->kinds.count; k++) {
        const enum hslab_spectrum kind = estimator->kinds.items[k];
        const struct hslab_weighted_bins spectra = {
            .edges = response->edges,
            .count = response->columns,
            .weights = response->spectra[kind],
        };
        if (!spectra.weights || !hslab_pair_has(estimator->input->sky->sets, pair, kind))
            continue;
        if (hslab_respond(estimator->decoupler, pair, kind, &spectra, response->own[kind],
                          response->partner[kind], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set response->sums to the mean of the responses of an estimate's pairs. */
static enum hslab_status average_responses(struct hslab_response *response,
                                           const struct hslab_estimate *estimate,
                                           struct hslab_error *err)
{
    const struct hslab_bands *bins = response->estimator->coupler->bins;
    const size_t each = hslab_shown_bins(bins) * response->columns;
    for (size_t w = 0; w < response->windows.count; w++) {
        const bool has_kind =
            hslab_estimate_has(response->estimator, estimate, response->windows.items[w].to);
        for (size_t i = 0; i < each; i++)
            response->sums[w * each + i] = has_kind ? 0 : NAN;
    }

    for (size_t b = 0; b < estimate->bundle_count; b++) {
        const struct hslab_pair_bundle *bundle = &estimate->bundles[b];
        if (update_latest(response, hslab_bundle_pair(bundle), err))
            return HSLAB_FAILED;
        const double share = (double)bundle->second.count / (double)estimate->pair_count;
        for (size_t w = 0; w < response->windows.count; w++) {
            const struct hslab_band_window window = response->windows.items[w];
            double *const *by_kind = window.to == window.from ? response->own : response->partner;
            const double *shown = by_kind[window.from] + bins->shown.begin * response->columns;
            for (size_t i = 0; i < each; i++)
                response->sums[w * each + i] += share * shown[i];
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_estimate_windows(struct hslab_response *response,
                                         const struct hslab_estimate *estimate,
                                         const double **windows, struct hslab_error *err)
{
    *windows = response->sums;
    return average_responses(response, estimate, err);
}

enum hslab_status hslab_estimate_theory(struct hslab_response *response,
                                        const struct hslab_estimate *estimate, double *values,
                                        struct hslab_error *err)
{
    const struct hslab_estimator *estimator = response->estimator;
    if (average_responses(response, estimate, err))
        return HSLAB_FAILED;
    hslab_estimate_clear(estimator, estimate, values);
    const size_t shown = hslab_shown_bins(estimator->coupler->bins);
    for (size_t w = 0; w < response->windows.count; w++) {
        const size_t k = hslab_spectrum_place(&estimator->kinds, response->windows.items[w].to);
        for (size_t b = 0; b < shown; b++)
            values[k * shown + b] += response->sums[w * shown + b];
    }
    return HSLAB_OK;
}
