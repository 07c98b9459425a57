/*
 * Adding products of values and weights to a tally. A product is added exactly as two terms: its
 * rounded value, and the error of that rounding. Neither may overflow or underflow, so a batch that
 * has extreme numbers is multiplied without its exponents, which go to the sums separately. The
 * sums are the same either way.
 */
#include <math.h>

#include "kernel/kernel.h"
#include "table/reduce/tally_work.h"

/* Products of three numbers from 1 / MODERATE to MODERATE, and their errors, are normal doubles. */
#define MODERATE 0x1p250

/* A batch as it is multiplied. */
struct factors {
    struct hslab_tally *tally;
    struct hslab_products *products;
    const struct hslab_stretches *stretches;
    size_t n;

    const double *parts[2]; /* each value is the sum of these */
    size_t part_count;
    const double *weights; /* or NULL */
    bool scaled;           /* whether the exponents in products apply */
};

enum hslab_status hslab_add_terms(struct hslab_sums *sums, const struct hslab_stretches *stretches,
                                  const double *terms, struct hslab_error *err)
{
    for (size_t s = 0; s < stretches->count; s++) {
        const struct hslab_group_stretch stretch = stretches->items[s];
        const uint32_t *groups = stretches->groups + stretch.begin;
        enum hslab_status status;
        if (stretch.mixed)
            status = hslab_sums_scatter(sums, groups, terms + stretch.begin, stretch.n, err);
        else
            status = hslab_sums_add(sums, groups[0], terms + stretch.begin, stretch.n, err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add products to one of the tally's sums. */
static enum hslab_status add_products(const struct factors *factors, size_t part,
                                      const double *terms, struct hslab_error *err)
{
    struct hslab_sums *sums = &factors->tally->sums[part];
    if (!factors->scaled)
        return hslab_add_terms(sums, factors->stretches, terms, err);

    const struct hslab_products *products = factors->products;
    const int *exponents =
        part == HSLAB_TALLY_SECOND ? products->second_exponents : products->first_exponents;
    return hslab_sums_scatter_scaled(sums, factors->stretches->groups, terms, exponents, factors->n,
                                     err);
}

/* Apply an operation to each of n pairs. */
static void operate(enum hslab_operator operation, double *out, const double *a, const double *b,
                    size_t n)
{
    const double *operands[] = {a, b, NULL};
    hslab_kernels->operate(operation, out, operands, n);
}

/* Add the exact products of some terms of w x with x to the second moment. */
static enum hslab_status add_to_second(const struct factors *factors, const double *terms,
                                       struct hslab_error *err)
{
    double *out = factors->products->second_terms;
    for (size_t p = 0; p < factors->part_count; p++) {
        operate(HSLAB_MULTIPLY, out, terms, factors->parts[p], factors->n);
        if (add_products(factors, HSLAB_TALLY_SECOND, out, err))
            return HSLAB_FAILED;
        operate(HSLAB_PRODUCT_ERROR, out, terms, factors->parts[p], factors->n);
        if (add_products(factors, HSLAB_TALLY_SECOND, out, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add one part of the values, with its weights. */
static enum hslab_status add_weighted(const struct factors *factors, const double *values,
                                      struct hslab_error *err)
{
    const bool *has_sums = factors->tally->has_sums;
    double *terms = factors->products->first_terms;
    operate(HSLAB_MULTIPLY, terms, factors->weights, values, factors->n);
    if (has_sums[HSLAB_TALLY_WEIGHTED] && add_products(factors, HSLAB_TALLY_WEIGHTED, terms, err))
        return HSLAB_FAILED;
    if (!has_sums[HSLAB_TALLY_SECOND])
        return HSLAB_OK;

    if (add_products(factors, HSLAB_TALLY_FIRST, terms, err) || add_to_second(factors, terms, err))
        return HSLAB_FAILED;
    operate(HSLAB_PRODUCT_ERROR, terms, factors->weights, values, factors->n);
    return add_products(factors, HSLAB_TALLY_FIRST, terms, err) ||
           add_to_second(factors, terms, err);
}

/* As frexp(), but with a definite exponent for every number. */
static double fraction_of(double number, int *exponent)
{
    *exponent = 0;
    return isfinite(number) ? frexp(number, exponent) : number;
}

/* Replace the factors by their fractions, and keep the exponents that their products lack. */
static void split_off_exponents(struct factors *factors)
{
    struct hslab_products *products = factors->products;
    for (size_t i = 0; i < factors->n; i++) {
        int of_value;
        int of_weight = 0;
        products->value_fractions[i] = fraction_of(factors->parts[0][i], &of_value);
        if (factors->part_count > 1)
            products->remainder_fractions[i] = ldexp(factors->parts[1][i], -of_value);
        if (factors->weights)
            products->weight_fractions[i] = fraction_of(factors->weights[i], &of_weight);
        products->first_exponents[i] = of_weight + of_value;
        products->second_exponents[i] = of_weight + 2 * of_value;
    }

    factors->parts[0] = products->value_fractions;
    factors->parts[1] = products->remainder_fractions;
    if (factors->weights)
        factors->weights = products->weight_fractions;
    factors->scaled = true;
}

static bool is_moderate(const double *numbers, size_t n)
{
    return !numbers || hslab_kernels->moderate(numbers, n, MODERATE);
}

enum hslab_status hslab_tally_add_moments(struct hslab_tally *tally,
                                          struct hslab_products *products,
                                          const struct hslab_reals *reals, struct hslab_error *err)
{
    struct factors factors = {
        .tally = tally,
        .products = products,
        .stretches = reals->stretches,
        .n = reals->n,
        .parts = {reals->values, reals->remainders},
        .part_count = reals->remainders ? 2 : 1,
        .weights = reals->weights,
    };
    if (!is_moderate(reals->values, reals->n) || !is_moderate(reals->weights, reals->n))
        split_off_exponents(&factors);

    struct hslab_sums *weights = &tally->sums[HSLAB_TALLY_WEIGHT];
    if (reals->weights && hslab_add_terms(weights, reals->stretches, reals->weights, err))
        return HSLAB_FAILED;
    for (size_t p = 0; p < factors.part_count; p++) {
        const enum hslab_status status = factors.weights
                                             ? add_weighted(&factors, factors.parts[p], err)
                                             : add_to_second(&factors, factors.parts[p], err);
        if (status)
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
