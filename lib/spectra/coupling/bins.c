#include "spectra/coupling/bins.h"

#include "base/names.h"
#include "base/number.h"

#define LOWEST_L 2 /* polarisation has no monopole or dipole */

/* Set *count edges from a comma-separated list. */
static enum hslab_status parse_edges(struct hslab_pool *pool, size_t **edges, size_t *count,
                                     const char *list, const struct hslab_spectra *spectra,
                                     struct hslab_error *err)
{
    struct hslab_names words = {0};
    if (hslab_names_split(pool, &words, list, ',', err) ||
        HSLAB_NEW(pool, *edges, words.count, err))
        return HSLAB_FAILED;

    const size_t lmax = spectra->sky->lmax;
    size_t lowest_allowed = LOWEST_L;
    for (size_t i = 0; i < words.count; i++) {
        size_t edge;
        const bool is_number = hslab_parse_count(hslab_trim((char *)words.items[i]), &edge);
        if (!is_number || edge < lowest_allowed)
            return hslab_misuse(err, "--bins needs rising whole numbers from %d up, not '%s'",
                                LOWEST_L, words.items[i]);
        if (edge > lmax + 1)
            return hslab_fail(err, "%s: ends at l = %zu, but --bins has the edge %zu",
                              spectra->name, lmax, edge);
        (*edges)[i] = edge;
        lowest_allowed = edge + 1;
    }
    *count = words.count;
    return HSLAB_OK;
}

/* Set *count edges, for as many whole bins of one width as fit up to lmax. */
static enum hslab_status space_edges(struct hslab_pool *pool, size_t **edges, size_t *count,
                                     size_t width, size_t lmax, struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *edges, lmax + 1, err))
        return HSLAB_FAILED;
    *count = 0;
    for (size_t l = LOWEST_L; l <= lmax + 1; l = hslab_saturating_sum(l, width))
        (*edges)[(*count)++] = l;
    return HSLAB_OK;
}

/* Make bins of some edges, with hidden ones below and above. */
static enum hslab_status add_hidden_bins(struct hslab_pool *pool, struct hslab_bands *bins,
                                         const size_t *given, size_t given_count, size_t lmax,
                                         struct hslab_error *err)
{
    const size_t first = given[0];
    const size_t last = given[given_count - 1];
    const size_t low_width = given[1] - first;
    const size_t high_width = last - given[given_count - 2];
    const size_t below = hslab_ceil_div(first - LOWEST_L, low_width);
    const size_t above = (lmax + 1 - last) / high_width;
    size_t *edges;
    if (HSLAB_NEW(pool, edges, below + given_count + above, err))
        return HSLAB_FAILED;

    edges[0] = LOWEST_L; /* so the lowest bin may be narrower */
    for (size_t b = 1; b < below; b++)
        edges[b] = first - (below - b) * low_width;
    memcpy(edges + below, given, given_count * sizeof *edges);
    for (size_t b = 0; b < above; b++)
        edges[below + given_count + b] = last + (b + 1) * high_width;

    bins->edges = edges;
    bins->shown = (struct hslab_range){.begin = below, .end = below + given_count - 1};
    bins->count = bins->shown.end + above;
    return HSLAB_OK;
}

enum hslab_status hslab_bands_choose(struct hslab_pool *pool, struct hslab_bands *bins,
                                     const struct hslab_spectra *spectra, size_t width,
                                     const char *edge_list, struct hslab_error *err)
{
    const size_t lmax = spectra->sky->lmax;
    size_t *edges = NULL;
    size_t edge_count = 0;
    enum hslab_status status;
    if (width > 0 && !edge_list)
        status = space_edges(pool, &edges, &edge_count, width, lmax, err);
    else if (width == 0 && edge_list)
        status = parse_edges(pool, &edges, &edge_count, edge_list, spectra, err);
    else
        status = hslab_misuse(err, "give either --bin-width or --bins");
    if (status)
        return HSLAB_FAILED;

    if (edge_count < 2)
        return hslab_fail(err, "%s: no whole bin fits its l of up to %zu", spectra->name, lmax);
    return add_hidden_bins(pool, bins, edges, edge_count, lmax, err);
}

void hslab_bin_spectrum(const struct hslab_bands *bins, double *binned, const double *spectrum)
{
    for (size_t b = 0; b < bins->count; b++) {
        double sum = 0;
        for (size_t l = bins->edges[b]; l < bins->edges[b + 1]; l++)
            sum += hslab_band_weight(bins, b, l) * spectrum[l];
        binned[b] = sum;
    }
}
