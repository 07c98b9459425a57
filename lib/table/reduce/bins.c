#include "table/reduce/bins.h"

#include <math.h>

#include "base/names.h"
#include "base/number.h"

#define MOST_BINS ((size_t)1 << 26)

const char *hslab_bin_suffix(size_t column)
{
    static const char *const suffixes[HSLAB_BIN_COLUMNS] = {
        [HSLAB_BIN_CENTRE] = "",
        [HSLAB_BIN_LOW] = "_low",
        [HSLAB_BIN_HIGH] = "_high",
    };
    return suffixes[column];
}

/* Take all but the edges from the parts of LO:HI:N[:log]. Returns whether they are valid. */
static bool parse_parts(struct hslab_bins *bins, double *low, double *high,
                        struct hslab_names parts)
{
    bins->logarithmic = parts.count == 4 && strcmp(parts.items[3], "log") == 0;
    if (parts.count != 3 && !bins->logarithmic)
        return false;
    if (!hslab_parse_real(parts.items[0], low) || !hslab_parse_real(parts.items[1], high) ||
        !hslab_parse_count(parts.items[2], &bins->count))
        return false;
    if (bins->count == 0 || bins->count > MOST_BINS)
        return false;
    return *low < *high && isfinite(*high - *low);
}

/* The outer edges are exactly those that were given. */
static void space_edges(struct hslab_bins *bins, double low, double high)
{
    const double start = bins->logarithmic ? log10(low) : low;
    const double stop = bins->logarithmic ? log10(high) : high;
    const double step = (stop - start) / (double)bins->count;
    bins->edges[0] = low;
    for (size_t i = 1; i < bins->count; i++) {
        const double edge = start + (double)i * step;
        bins->edges[i] = bins->logarithmic ? pow(10, edge) : edge;
    }
    bins->edges[bins->count] = high;
}

enum hslab_status hslab_bins_parse(struct hslab_pool *pool, struct hslab_bins *bins,
                                   const char *text, struct hslab_error *err)
{
    struct hslab_names parts = {0};
    if (hslab_names_split(pool, &parts, text, ':', err))
        return HSLAB_FAILED;
    double low;
    double high;
    if (!parse_parts(bins, &low, &high, parts))
        return hslab_misuse(err, "--bins needs LO:HI:N or LO:HI:N:log, with LO below HI, not '%s'",
                            text);
    if (bins->logarithmic && low <= 0)
        return hslab_misuse(err, "--bins %s: logarithmic bins start above 0", text);

    if (HSLAB_NEW(pool, bins->edges, bins->count + 1, err))
        return HSLAB_FAILED;
    space_edges(bins, low, high);
    for (size_t i = 0; i < bins->count; i++) {
        if (!(bins->edges[i] < bins->edges[i + 1]))
            return hslab_misuse(err, "--bins %s: the bins are too narrow for float64", text);
    }
    return HSLAB_OK;
}

/*
 * A fast approximation to log2(value) plus a constant. Read as an integer, a positive double is its
 * exponent followed by its 52-bit fraction, which is that logarithm with straight lines between the
 * powers of two. A parabola corrects most of the difference.
 */
static double rough_logarithm(double value)
{
    const int64_t fraction_mask = ((int64_t)1 << 52) - 1;
    const double curvature = 0.3466;
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const double fraction = (double)(bits & fraction_mask) * 0x1p-52;
    return (double)bits * 0x1p-52 + curvature * fraction * (1 - fraction);
}

/* Arithmetic only guesses each bin. The edges decide, so rounding cannot misplace a value. */
void hslab_bins_find(const struct hslab_bins *bins, uint32_t *out, const double *values, size_t n)
{
    const double *edges = bins->edges;
    const double low = edges[0];
    const double high = edges[bins->count];
    const int64_t last = (int64_t)bins->count - 1;
    const bool logarithmic = bins->logarithmic;
    const double start = logarithmic ? rough_logarithm(low) : low;
    const double stop = logarithmic ? rough_logarithm(high) : high;
    double scale = (double)bins->count / (stop - start);
    if (!isfinite(scale))
        scale = 0;

    for (size_t i = 0; i < n; i++) {
        const double value = values[i];
        int64_t bin = last + 1;
        if (value >= low && value <= high) {
            const double place = logarithmic ? rough_logarithm(value) : value;
            bin = (int64_t)((place - start) * scale);
            if (bin > last)
                bin = last;
            else if (bin < 0)
                bin = 0;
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
    const double low = bins->edges[bin];
    const double high = bins->edges[bin + 1];

    /* Neither form can overflow. */
    if (bins->logarithmic)
        return sqrt(low) * sqrt(high);
    return low / 2 + high / 2;
}
