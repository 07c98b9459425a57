#include "table/binning/bins.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "table/expr/precision.h"

#define MOST_BINS ((size_t)1 << 26)
#define LARGE_INTEGER 0x1p40    /* below this, a double tells an edge from an integer near it */
#define BEYOND_INTEGERS 0x1p90L /* far above any key, and yet easily held in 128 bits */
#define DECIMAL_DIGITS 15       /* any decimal of so many digits has a double of its own */
#define EXACT_POWERS_OF_TEN 22  /* that are doubles */

/* How far arithmetic in long double can put an edge out, in units of the last of those digits. */
#define LINEAR_ERROR 1e-3L
#define LOGARITHMIC_ERROR 2e-2L

const char *hslab_bin_suffix(size_t column)
{
    static const char *const suffixes[HSLAB_BIN_COLUMNS] = {
        [HSLAB_BIN_CENTRE] = "",
        [HSLAB_BIN_LOW] = "_low",
        [HSLAB_BIN_HIGH] = "_high",
    };
    return suffixes[column];
}

static long double power_of_ten(int exponent)
{
    if (exponent < 0 || exponent > EXACT_POWERS_OF_TEN)
        return powl(10, exponent);
    long double power = 1;
    for (int i = 0; i < exponent; i++)
        power *= 10;
    return power;
}

/* How many decimal places give a number of some size DECIMAL_DIGITS digits in all. */
static int decimals_for(long double size)
{
    return DECIMAL_DIGITS - 1 - (int)floorl(log10l(size));
}

/*
 * Round an edge to a double. If it is all but equal to a decimal with some places, then only the
 * errors of arithmetic keep it from being that decimal, so give what the decimal would be read as.
 */
static double round_edge(long double edge, int decimals, long double tolerance)
{
    const long double scale = power_of_ten(decimals);
    const long double digits = rintl(edge * scale);
    if (fabsl(edge * scale - digits) > tolerance)
        return (double)edge;
    if (digits == 0)
        return 0;
    if (decimals >= 0 && decimals <= EXACT_POWERS_OF_TEN)
        return (double)digits / (double)scale;

    char text[HSLAB_NUMBER_TEXT];
    snprintf(text, sizeof text, "%.0Lfe%d", digits, -decimals);
    return strtod(text, NULL);
}

/* The edge at some number of half bins from the lowest, for linear bins. */
static double linear_place(const struct hslab_bins *bins, size_t halves)
{
    const long double all = 2 * (long double)bins->count;
    const long double sum = bins->low * (all - halves) + bins->high * halves;
    return round_edge(sum / all, bins->decimals, LINEAR_ERROR);
}

static double edge_at(const struct hslab_bins *bins, size_t i)
{
    if (bins->edges)
        return (double)bins->edges[i];
    if (i == 0 || i == bins->count)
        return (double)(i == 0 ? bins->low : bins->high);
    if (!bins->logarithmic)
        return linear_place(bins, 2 * i);

    const long double fraction = (long double)i / (long double)bins->count;
    const long double edge = bins->low * powl(bins->high / bins->low, fraction);
    return round_edge(edge, decimals_for(edge), LOGARITHMIC_ERROR);
}

/* What a key that is read as doubles is compared with at an edge. */
static double work_out_limit(const struct hslab_bins *bins, size_t i)
{
    const double edge = edge_at(bins, i);
    return bins->short_floats ? hslab_nearest_value(&bins->key, edge) : edge;
}

static inline double limit_at(const struct hslab_bins *bins, size_t i)
{
    return bins->limits ? bins->limits[i] : work_out_limit(bins, i);
}

/* Whether the bins are linear between two integers, or all their listed edges are integers. */
static bool has_integer_ends(const struct hslab_bins *bins)
{
    for (size_t i = 0; bins->edges && i <= bins->count; i++)
        if (bins->edges[i] != floorl(bins->edges[i]) || isinf(bins->edges[i]))
            return false;
    return !bins->logarithmic && bins->low == floorl(bins->low) && bins->high == floorl(bins->high);
}

/*
 * The least integer that is not below an edge; but for the last edge, the greatest that is not
 * above it. Only bins with listed edges or integer ends can be asked for the edges between.
 */
static __int128_t whole_limit_at(const struct hslab_bins *bins, size_t i)
{
    if (bins->edges) {
        const long double edge = fminl(fmaxl(bins->edges[i], -BEYOND_INTEGERS), BEYOND_INTEGERS);
        return (__int128_t)(i == bins->count ? floorl(edge) : ceill(edge));
    }
    if (i == bins->count)
        return (__int128_t)floorl(bins->high);
    if (i == 0)
        return (__int128_t)ceill(bins->low);

    const __int128_t low = (__int128_t)bins->low;
    const __int128_t span = (__int128_t)bins->high - low;
    return low + (span * i + bins->count - 1) / bins->count;
}

/* Read one end, with the digits that a double would lose. Returns whether it is a number. */
static bool parse_end(const char *text, long double *end)
{
    double rounded;
    if (!hslab_parse_real(text, &rounded))
        return false;
    char *rest;
    *end = strtold(text, &rest);
    if (*rest != '\0' || (double)*end != rounded)
        *end = rounded;
    return true;
}

/* Take the parts of LO:HI:N[:log]. Returns whether they are valid. */
static bool parse_parts(struct hslab_bins *bins, struct hslab_names parts)
{
    bins->logarithmic = parts.count == 4 && strcmp(parts.items[3], "log") == 0;
    if (parts.count != 3 && !bins->logarithmic)
        return false;
    if (!parse_end(parts.items[0], &bins->low) || !parse_end(parts.items[1], &bins->high) ||
        !hslab_parse_count(parts.items[2], &bins->count))
        return false;
    if (bins->count == 0)
        return false;
    return bins->low < bins->high && isfinite((double)(bins->high - bins->low));
}

bool hslab_bins_lack_range(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    const bool is_count = digits > 0 && strspn(text, "0") < digits;
    return is_count && (text[digits] == '\0' || strcmp(text + digits, ":log") == 0);
}

static long double largest_end(const struct hslab_bins *bins)
{
    return fmaxl(fabsl(bins->low), fabsl(bins->high));
}

/* Whether floats with some bits after their leading one are sure to tell all the edges apart. */
static bool edges_differ_in(const struct hslab_bins *bins, int bits)
{
    if (bins->logarithmic)
        return logl(bins->high / bins->low) / bins->count >= ldexp(1, 1 - bits);
    const long double last_bit = ldexpl(1, ilogbl(largest_end(bins)) - bits);
    return (bins->high - bins->low) / bins->count >= last_bit;
}

/* Decide what the key is compared with. */
static void choose_comparison(struct hslab_bins *bins)
{
    const struct hslab_column *key = &bins->key;
    const bool wide_key = hslab_is_integer(key->type) && key->type.size == sizeof(uint64_t);
    bins->whole =
        wide_key && largest_end(bins) >= LARGE_INTEGER && largest_end(bins) <= BEYOND_INTEGERS;

    const int bits = key->meaning.logical == HSLAB_HALF ? 10 : 23;
    bins->short_floats = hslab_has_short_floats(key) && edges_differ_in(bins, bits);
}

/* Whether the nearest values that a key of short floats has to the listed edges all differ. */
static bool listed_edges_differ(const struct hslab_bins *bins)
{
    for (size_t i = 0; i < bins->count; i++) {
        const double low = hslab_nearest_value(&bins->key, (double)bins->edges[i]);
        if (low == hslab_nearest_value(&bins->key, (double)bins->edges[i + 1]))
            return false;
    }
    return true;
}

static enum hslab_status keep_limits(struct hslab_pool *pool, struct hslab_bins *bins,
                                     struct hslab_error *err)
{
    if (HSLAB_NEW(pool, bins->limits, bins->count + 1, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i <= bins->count; i++)
        bins->limits[i] = work_out_limit(bins, i);
    return HSLAB_OK;
}

/* Parse E0/E1/E2..., of which the first and the last may be infinite. */
static enum hslab_status parse_edges(struct hslab_pool *pool, struct hslab_bins *bins,
                                     const char *text, struct hslab_error *err)
{
    struct hslab_names parts = {0};
    if (hslab_names_split(pool, &parts, text, '/', err) ||
        HSLAB_NEW(pool, bins->edges, parts.count, err))
        return HSLAB_FAILED;
    bool rising = parts.count > 1;
    for (size_t i = 0; i < parts.count && rising; i++)
        rising = parse_end(parts.items[i], &bins->edges[i]) &&
                 (i == 0 || bins->edges[i] > bins->edges[i - 1]);
    if (!rising)
        return hslab_misuse(err, "--bins needs edges that rise, as in 0/1/2.5, not '%s'", text);

    const struct hslab_column *key = &bins->key;
    bins->count = parts.count - 1;
    bins->low = bins->edges[0];
    bins->high = bins->edges[bins->count];
    const bool wide_key = hslab_is_integer(key->type) && key->type.size == sizeof(uint64_t);
    bins->whole = wide_key && largest_end(bins) >= LARGE_INTEGER;
    bins->short_floats = hslab_has_short_floats(key) && listed_edges_differ(bins);
    return keep_limits(pool, bins, err);
}

enum hslab_status hslab_bins_parse(struct hslab_pool *pool, struct hslab_bins *bins,
                                   const char *text, const struct hslab_column *key, size_t memory,
                                   struct hslab_error *err)
{
    *bins = (struct hslab_bins){.key = *key};
    if (strchr(text, '/'))
        return parse_edges(pool, bins, text, err);
    struct hslab_names parts = {0};
    if (hslab_names_split(pool, &parts, text, ':', err))
        return HSLAB_FAILED;
    if (!parse_parts(bins, parts))
        return hslab_misuse(err,
                            "--bins needs LO:HI:N or LO:HI:N:log, with LO below HI, or edges as in "
                            "0/1/2.5, not '%s'",
                            text);
    if (bins->count > MOST_BINS)
        return hslab_misuse(err, "--bins %s: too many bins; a key can have at most %zu", text,
                            MOST_BINS);
    if (bins->logarithmic && bins->low <= 0)
        return hslab_misuse(err, "--bins %s: logarithmic bins start above 0", text);

    bins->decimals = decimals_for(largest_end(bins));
    choose_comparison(bins);
    const bool exact = bins->whole && has_integer_ends(bins);
    if (!exact && !edges_differ_in(bins, 52))
        return hslab_misuse(err, "--bins %s: the bins are too narrow for float64", text);
    if (exact || bins->count > memory / sizeof *bins->limits)
        return HSLAB_OK;
    return keep_limits(pool, bins, err);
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

/* Arithmetic only guesses each bin. The limits decide, so rounding cannot misplace a value. */
static void find_by_limits(const struct hslab_bins *bins, uint32_t *out, const double *values,
                           size_t n)
{
    const double *limits = bins->limits;
    const double low = limits[0];
    const double high = limits[bins->count];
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
            while (value < limits[bin])
                bin--;
            while (bin < last && value >= limits[bin + 1])
                bin++;
        }
        out[i] = (uint32_t)bin;
    }
}

static void find_between_edges(const struct hslab_bins *bins, uint32_t *out, const double *values,
                               size_t n)
{
    const double *limits = bins->limits;
    for (size_t i = 0; i < n; i++) {
        size_t bin = 0;
        for (size_t left = bins->count; left > 1; left -= left / 2)
            bin += values[i] >= limits[bin + left / 2] ? left / 2 : 0;
        const bool inside = values[i] >= limits[0] && values[i] <= limits[bins->count];
        out[i] = (uint32_t)(inside ? bin : bins->count);
    }
}

/* The bin of a value that is in one, where the bins are too many for their limits to be kept. */
static size_t find_among_many(const struct hslab_bins *bins, double value)
{
    const long double fraction = bins->logarithmic
                                     ? logl(value / bins->low) / logl(bins->high / bins->low)
                                     : (value - bins->low) / (bins->high - bins->low);
    const double guess = (double)(fraction * bins->count);
    size_t bin = guess > 0 ? hslab_min((size_t)guess, bins->count - 1) : 0;
    while (value < work_out_limit(bins, bin))
        bin--;
    while (bin + 1 < bins->count && value >= work_out_limit(bins, bin + 1))
        bin++;
    return bin;
}

static void find_without_limits(const struct hslab_bins *bins, uint32_t *out, const double *values,
                                size_t n)
{
    const double low = work_out_limit(bins, 0);
    const double high = work_out_limit(bins, bins->count);
    for (size_t i = 0; i < n; i++) {
        const bool inside = values[i] >= low && values[i] <= high;
        out[i] = (uint32_t)(inside ? find_among_many(bins, values[i]) : bins->count);
    }
}

/* The bin of an integer that is in one, where the edges are listed or are doubles. */
static size_t search_limits(const struct hslab_bins *bins, __int128_t value)
{
    size_t low = 0;
    size_t high = bins->count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        const __int128_t limit =
            bins->edges ? whole_limit_at(bins, middle) : (__int128_t)ceil(limit_at(bins, middle));
        if (value >= limit)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void find_integers(const struct hslab_bins *bins, uint32_t *out, const uint64_t *values,
                          size_t n)
{
    const struct hslab_meaning *meaning = &bins->key.meaning;
    const bool is_signed = bins->key.type.kind == HSLAB_INT;
    const bool exact = !bins->edges && has_integer_ends(bins);
    const size_t count = bins->count;
    const __int128_t low = whole_limit_at(bins, 0);
    const __int128_t high = whole_limit_at(bins, count);

    for (size_t i = 0; i < n; i++) {
        const __int128_t value = is_signed ? (__int128_t)(int64_t)values[i] : values[i];
        const bool missing = meaning->has_missing && values[i] == meaning->missing_integer;
        size_t bin;
        if (missing || value < low || value > high)
            bin = count;
        else if (exact)
            bin = hslab_min((size_t)((value - low) * count / (high - low)), count - 1);
        else
            bin = search_limits(bins, value);
        out[i] = (uint32_t)bin;
    }
}

void hslab_bins_find(const struct hslab_bins *bins, uint32_t *out, const void *values, size_t n)
{
    if (bins->whole)
        find_integers(bins, out, values, n);
    else if (bins->edges)
        find_between_edges(bins, out, values, n);
    else if (bins->limits)
        find_by_limits(bins, out, values, n);
    else
        find_without_limits(bins, out, values, n);
}

struct hslab_type hslab_bins_type(const struct hslab_bins *bins)
{
    if (!bins->whole || !has_integer_ends(bins) || largest_end(bins) <= 0x1p53)
        return HSLAB_F64;
    if (bins->low >= -0x1p63 && bins->high < 0x1p63)
        return HSLAB_I64;
    return bins->low >= 0 && bins->high < 0x1p64 ? HSLAB_U64 : HSLAB_F64;
}

static double real_value(const struct hslab_bins *bins, size_t bin, size_t column)
{
    if (column != HSLAB_BIN_CENTRE)
        return edge_at(bins, column == HSLAB_BIN_LOW ? bin : bin + 1);
    if (bins->edges) {
        const long double middle = (bins->edges[bin] + bins->edges[bin + 1]) / 2;
        const long double size = fmaxl(fabsl(bins->edges[bin]), fabsl(bins->edges[bin + 1]));
        return isinf(size) ? (double)middle : round_edge(middle, decimals_for(size), LINEAR_ERROR);
    }
    if (!bins->logarithmic)
        return linear_place(bins, 2 * bin + 1);
    return sqrt(edge_at(bins, bin)) * sqrt(edge_at(bins, bin + 1)); /* which cannot overflow */
}

static __int128_t whole_value(const struct hslab_bins *bins, size_t bin, size_t column)
{
    const __int128_t low = whole_limit_at(bins, bin);
    const __int128_t high = whole_limit_at(bins, bin + 1);
    if (column == HSLAB_BIN_CENTRE)
        return low + (high - low) / 2;
    return column == HSLAB_BIN_LOW ? low : high;
}

void hslab_bins_value(const struct hslab_bins *bins, size_t bin, size_t column, void *out)
{
    if (hslab_bins_type(bins).kind == HSLAB_FLOAT) {
        const double real = real_value(bins, bin, column);
        memcpy(out, &real, sizeof real);
    } else {
        const uint64_t bits = (uint64_t)whole_value(bins, bin, column);
        memcpy(out, &bits, sizeof bits);
    }
}
