#include "table/reduce/bins.h"

#include <math.h>

#include "base/names.h"
#include "base/number.h"

#define MOST_BINS ((size_t)1 << 26)

enum hslab_status hslab_bins_parse(struct hslab_pool *pool, struct hslab_bins *bins,
                                   const char *text, struct hslab_error *err)
{
    struct hslab_names parts = {0};
    double low, high;
    if (hslab_names_split(pool, &parts, text, ':', err))
        return HSLAB_FAILED;
    bins->logarithmic = parts.count == 4 && !strcmp(parts.items[3], "log");
    if (parts.count != 3U + bins->logarithmic || !hslab_parse_real(parts.items[0], &low) ||
        !hslab_parse_real(parts.items[1], &high) ||
        !hslab_parse_count(parts.items[2], &bins->count) || !bins->count ||
        bins->count > MOST_BINS || !(low < high) || !isfinite(high - low))
        return hslab_misuse(err, "--bins needs LO:HI:N or LO:HI:N:log, with LO below HI, not '%s'",
                            text);
    if (bins->logarithmic && low <= 0)
        return hslab_misuse(err, "--bins %s: logarithmic bins start above 0", text);
    if (HSLAB_NEW(pool, bins->edges, bins->count + 1, err))
        return HSLAB_FAILED;
    const double start = bins->logarithmic ? log10(low) : low;
    const double step = ((bins->logarithmic ? log10(high) : high) - start) / (double)bins->count;
    bins->edges[0] = low;
    for (size_t i = 1; i <= bins->count; i++) {
        const double edge = start + (double)i * step;
        bins->edges[i] = i == bins->count ? high : bins->logarithmic ? pow(10, edge) : edge;
        if (!(bins->edges[i] > bins->edges[i - 1]))
            return hslab_misuse(err, "--bins %s: the bins are too narrow for float64", text);
    }
    return HSLAB_OK;
}

/* A positive double's bits rise almost in step with its logarithm, which is enough for a guess. */
static double rough_logarithm(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const double fraction = (double)(bits & (INT64_MAX >> 11)) * 0x1p-52;
    return (double)bits * 0x1p-52 + 0.3466 * fraction * (1 - fraction);
}

void hslab_bins_find(const struct hslab_bins *bins, uint32_t *out, const double *values, size_t n)
{
    const double *edges = bins->edges, low = edges[0], high = edges[bins->count];
    const bool logarithmic = bins->logarithmic;
    const double start = logarithmic ? rough_logarithm(low) : low;
    const double span = (logarithmic ? rough_logarithm(high) : high) - start;
    const double scale = isfinite((double)bins->count / span) ? (double)bins->count / span : 0;
    const int64_t last = (int64_t)bins->count - 1;
    for (size_t i = 0; i < n; i++) {
        const double value = values[i];
        int64_t bin = last + 1;
        if (value >= low && value <= high) {
            bin = (int64_t)(((logarithmic ? rough_logarithm(value) : value) - start) * scale);
            bin = bin > last ? last : bin < 0 ? 0 : bin;
            while (value < edges[bin])
                bin--;
            while (bin < last && value >= edges[bin + 1])
                bin++;
        }
        out[i] = (uint32_t)bin;
    }
}

double hslab_bins_centre(const struct hslab_bins *bins, size_t bin)
{
    const double low = bins->edges[bin], high = bins->edges[bin + 1];
    return bins->logarithmic ? sqrt(low) * sqrt(high) : low / 2 + high / 2;
}
