#include "spectra/bandpower/covariance.h"

#include "spectra/bandpower/matrix.h"

/* A kind and any partner, which are decoupled together. */
#define MOST_MIXED ((size_t)2)

struct hslab_covariance {
    const struct hslab_estimator *estimator;
    struct hslab_decoupler *other_decoupler; /* for a second pair that is unlike the first */
    double *u, *v;                           /* by l, times the weight in its bin */
    double *blocks[MOST_MIXED][MOST_MIXED];  /* by kind of row and of column: bins by bins */
};

/* One field of some alike sets. */
struct field {
    struct hslab_alike of;
    char name; /* T, E or B */
};

/* The sum of the observed spectra of two such fields. */
struct input {
    struct field first, second;
};

/* The spectra of a bundle that are decoupled together. */
struct mixture {
    const struct hslab_pair_bundle *bundle;
    enum hslab_spectrum kinds[MOST_MIXED];
    size_t count;
};

/* Where the covariances of bundles are added up: in a matrix, or only its diagonal. */
struct total {
    double *values;
    bool diagonal;
};

enum hslab_status hslab_check_covariance(const struct hslab_spectra *input, bool between_pairs,
                                         struct hslab_error *err)
{
    const struct hslab_sky *sky = input->sky;
    for (size_t s = 0; s < sky->count; s++) {
        if (sky->sets[s].pure_b)
            return hslab_fail(err,
                              "%s was analysed with --pure-b, for which there are no analytic "
                              "errors; take them from the scatter of simulations",
                              sky->sets[s].name);
    }
    for (size_t k = 0; k < sky->mask_count; k++) {
        if (sky->masks[k].nside == 0)
            return hslab_fail(err,
                              "%s: errors need the pixels of its masks, which an older hslab did "
                              "not keep; run hslab xspec on the maps again",
                              input->name);
    }
    if (input->kinds.count < hslab_choose_spectra(HSLAB_SPECTRA_ALL, sky->sets, input->pairs).count)
        return hslab_fail(err, "%s: errors need all the spectra; give hslab xspec --spectra all",
                          input->name);
    if (between_pairs && input->pairs->group_count > 1)
        return hslab_fail(err,
                          "%s: --covariance needs the spectra of all pairs; give hslab xspec "
                          "--pairs all, or use --errors",
                          input->name);
    return HSLAB_OK;
}

enum hslab_status hslab_covariance_create(struct hslab_pool *pool,
                                          struct hslab_covariance **covariance,
                                          const struct hslab_estimator *estimator,
                                          struct hslab_error *err)
{
    struct hslab_covariance *created;
    if (HSLAB_NEW(pool, created, 1, err))
        return HSLAB_FAILED;
    created->estimator = estimator;
    *covariance = created;

    if (HSLAB_NEW(pool, created->u, estimator->input->length, err) ||
        HSLAB_NEW(pool, created->v, estimator->input->length, err))
        return HSLAB_FAILED;
    const size_t n = estimator->coupler->bins->count;
    for (size_t i = 0; i < MOST_MIXED * MOST_MIXED; i++) {
        if (HSLAB_BULK(pool, created->blocks[i / MOST_MIXED][i % MOST_MIXED], n * n, err))
            return HSLAB_FAILED;
    }
    return hslab_decoupler_create(pool, &created->other_decoupler, estimator->coupler,
                                  estimator->windows, err);
}

static bool has_temperature(struct input input)
{
    return input.first.name == 'T' || input.second.name == 'T';
}

static struct hslab_mask_product masks_of(const struct hslab_sky *sky, struct input input)
{
    const struct hslab_set *first = &sky->sets[input.first.of.sets[0]];
    const struct hslab_set *second = &sky->sets[input.second.of.sets[0]];
    return hslab_mask_product(first->masks[hslab_part_of(input.first.name)],
                              second->masks[hslab_part_of(input.second.name)]);
}

/* Set out to a combination of the spectra of an input's sets, times the weight of each l. */
static enum hslab_status combine(const struct hslab_estimator *estimator, double *out,
                                 struct input input, const double *factors, struct hslab_error *err)
{
    const struct hslab_spectra *spectra = estimator->input;
    memset(out, 0, spectra->length * sizeof *out);
    for (enum hslab_spectrum kind = HSLAB_TT; kind < HSLAB_SPECTRUM_KINDS; kind++) {
        if (factors[kind] == 0)
            continue;
        if (hslab_add_spectra(spectra, out, factors[kind], input.first.of, input.second.of, kind,
                              err))
            return HSLAB_FAILED;
    }
    for (size_t l = 0; l < spectra->length; l++)
        out[l] *= estimator->coupler->band_weights[l];
    return HSLAB_OK;
}

static enum hslab_status read_input(const struct hslab_estimator *estimator, double *out,
                                    struct input input, struct hslab_error *err)
{
    double factors[HSLAB_SPECTRUM_KINDS] = {0};
    factors[hslab_spectrum_of(input.first.name, input.second.name)] = 1;
    return combine(estimator, out, input, factors, err);
}

static enum hslab_status read_starred(const struct hslab_estimator *estimator, double *out,
                                      struct input input, struct hslab_error *err)
{
    static const double factors[HSLAB_SPECTRUM_KINDS][HSLAB_SPECTRUM_KINDS] = {
        [HSLAB_EE] = {[HSLAB_BE] = 1, [HSLAB_EB] = -1},
        [HSLAB_BB] = {[HSLAB_BE] = 1, [HSLAB_EB] = -1},
        [HSLAB_EB] = {[HSLAB_EE] = 1, [HSLAB_BB] = 1},
        [HSLAB_BE] = {[HSLAB_EE] = -1, [HSLAB_BB] = -1},
    };
    const enum hslab_spectrum kind = hslab_spectrum_of(input.first.name, input.second.name);
    return combine(estimator, out, input, factors[kind], err);
}

/* Add (K22 + sign K2-2) / 2 in place of a kernel's own d. */
static enum hslab_status add_spin_two(struct hslab_quadrature *quadrature, double *block,
                                      struct hslab_binned_kernel kernel, double sign,
                                      struct hslab_error *err)
{
    kernel.wigner = HSLAB_D22;
    kernel.factor /= 2;
    if (hslab_quadrature_add(quadrature, block, &kernel, err))
        return HSLAB_FAILED;
    kernel.wigner = HSLAB_D2M2;
    kernel.factor *= sign;
    return hslab_quadrature_add(quadrature, block, &kernel, err);
}

/* Add the binned T of two inputs to a block, with u(l) v(l') in place of {u, v}. */
static enum hslab_status add_term(const struct hslab_covariance *covariance, double *block,
                                  struct input u, struct input v, struct hslab_error *err)
{
    const struct hslab_estimator *estimator = covariance->estimator;
    struct hslab_coupler *coupler = estimator->coupler;
    struct hslab_correlation *correlation;
    double means;
    if (hslab_correlate(&coupler->correlations, masks_of(coupler->sky, u),
                        masks_of(coupler->sky, v), &correlation, err) ||
        hslab_correlation_means(&coupler->correlations, correlation, &means, err))
        return HSLAB_FAILED;
    if (means == 0)
        return HSLAB_OK; /* masks that do not overlap share no modes */
    if (read_input(estimator, covariance->u, u, err) ||
        read_input(estimator, covariance->v, v, err))
        return HSLAB_FAILED;

    const struct hslab_bands *bins = coupler->bins;
    struct hslab_binned_kernel kernel = {
        .factor = 1 / means,
        .xi = correlation->xi,
        .rows = {.edges = bins->edges, .count = bins->count, .weights = covariance->u},
        .columns = {.edges = bins->edges, .count = bins->count, .weights = covariance->v},
    };
    if (has_temperature(u) || has_temperature(v)) {
        kernel.wigner = has_temperature(u) && has_temperature(v) ? HSLAB_D00 : HSLAB_D20;
        return hslab_quadrature_add(coupler->quadrature, block, &kernel, err);
    }

    if (add_spin_two(coupler->quadrature, block, kernel, 1, err))
        return HSLAB_FAILED;
    kernel.factor = -kernel.factor;
    return read_starred(estimator, covariance->u, u, err) ||
           read_starred(estimator, covariance->v, v, err) ||
           add_spin_two(coupler->quadrature, block, kernel, -1, err);
}

/* The two fields of one spectrum of a mixture. */
static struct input fields_of(const struct mixture *mixture, size_t i)
{
    const char *names = hslab_spectrum_names[mixture->kinds[i]];
    return (struct input){
        .first = {.of = mixture->bundle->first, .name = names[0]},
        .second = {.of = mixture->bundle->second, .name = names[1]},
    };
}

/* Set a block to the covariance of two observed spectra, binned. */
static enum hslab_status observed_block(const struct hslab_covariance *covariance, double *block,
                                        struct input row, struct input column,
                                        struct hslab_error *err)
{
    const size_t n = covariance->estimator->coupler->bins->count;
    const struct input ac = {.first = row.first, .second = column.first};
    const struct input bd = {.first = row.second, .second = column.second};
    const struct input ad = {.first = row.first, .second = column.second};
    const struct input bc = {.first = row.second, .second = column.first};
    memset(block, 0, n * n * sizeof *block);
    if (add_term(covariance, block, ac, bd, err) || add_term(covariance, block, ad, bc, err))
        return HSLAB_FAILED;
    hslab_symmetrise(block, n);
    return HSLAB_OK;
}

/* Set the blocks to the transposed covariances of the bandpowers of two mixtures. */
static enum hslab_status decoupled_blocks(const struct hslab_covariance *covariance,
                                          const struct mixture *rows, const struct mixture *columns,
                                          struct hslab_error *err)
{
    const struct hslab_estimator *estimator = covariance->estimator;
    const size_t n = estimator->coupler->bins->count;
    const struct hslab_pair row_pair = hslab_bundle_pair(rows->bundle);
    const struct hslab_pair column_pair = hslab_bundle_pair(columns->bundle);
    for (size_t j = 0; j < columns->count; j++) {
        double *binned[HSLAB_SPECTRUM_KINDS] = {0};
        for (size_t i = 0; i < rows->count; i++) {
            binned[rows->kinds[i]] = covariance->blocks[i][j];
            if (observed_block(covariance, covariance->blocks[i][j], fields_of(rows, i),
                               fields_of(columns, j), err))
                return HSLAB_FAILED;
        }
        if (hslab_decouple(estimator->decoupler, row_pair, binned, n, err))
            return HSLAB_FAILED;
    }

    struct hslab_decoupler *decoupler = hslab_pairs_alike(estimator, row_pair, column_pair)
                                            ? estimator->decoupler
                                            : covariance->other_decoupler;
    for (size_t i = 0; i < rows->count; i++) {
        double *binned[HSLAB_SPECTRUM_KINDS] = {0};
        for (size_t j = 0; j < columns->count; j++) {
            binned[columns->kinds[j]] = covariance->blocks[i][j];
            hslab_transpose_square(covariance->blocks[i][j], n);
        }
        if (hslab_decouple(decoupler, column_pair, binned, n, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Add factor times the shown bins of the transposed block of two kinds to a total. */
static void add_block(const struct hslab_estimator *estimator, struct total total,
                      const double *block, enum hslab_spectrum row_kind,
                      enum hslab_spectrum column_kind, double factor)
{
    const struct hslab_bands *bins = estimator->coupler->bins;
    const size_t shown = hslab_shown_bins(bins);
    const size_t row = hslab_spectrum_place(&estimator->kinds, row_kind) * shown;
    const size_t column = hslab_spectrum_place(&estimator->kinds, column_kind) * shown;
    const double *corner = block + bins->shown.begin * (bins->count + 1);
    if (total.diagonal) {
        for (size_t i = 0; row == column && i < shown; i++)
            total.values[row + i] += factor * corner[i * bins->count + i];
        return;
    }
    for (size_t i = 0; i < shown; i++) {
        double *out = total.values + (row + i) * estimator->kinds.count * shown + column;
        for (size_t j = 0; j < shown; j++)
            out[j] += factor * corner[j * bins->count + i];
    }
}

/* List the mixtures that a bundle has, and return their number. */
static size_t list_mixtures(const struct hslab_estimator *estimator,
                            const struct hslab_pair_bundle *bundle, struct mixture *mixtures)
{
    size_t count = 0;
    for (size_t k = 0; k < estimator->kinds.count; k++) {
        const enum hslab_spectrum kind = estimator->kinds.items[k];
        const enum hslab_spectrum partner = hslab_spectrum_partner(kind);
        const struct hslab_set *sets = estimator->input->sky->sets;
        if (partner < kind || !hslab_pair_has(sets, hslab_bundle_pair(bundle), kind))
            continue;
        mixtures[count++] = (struct mixture){
            .bundle = bundle,
            .kinds = {kind, partner},
            .count = partner == kind ? 1 : 2,
        };
    }
    return count;
}

/* Add factor times the covariance of the bandpowers of two mixtures to a total. */
static enum hslab_status add_mixtures(const struct hslab_covariance *covariance, struct total total,
                                      const struct mixture *row, const struct mixture *column,
                                      double factor, struct hslab_error *err)
{
    if (total.diagonal && row->kinds[0] != column->kinds[0])
        return HSLAB_OK;
    if (decoupled_blocks(covariance, row, column, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < row->count; i++) {
        for (size_t j = 0; j < column->count; j++)
            add_block(covariance->estimator, total, covariance->blocks[i][j], row->kinds[i],
                      column->kinds[j], factor);
    }
    return HSLAB_OK;
}

/* Add factor times the covariance of the sums of two bundles' bandpowers to a total. */
static enum hslab_status add_bundles(const struct hslab_covariance *covariance, struct total total,
                                     const struct hslab_pair_bundle *first,
                                     const struct hslab_pair_bundle *second, double factor,
                                     struct hslab_error *err)
{
    const struct hslab_estimator *estimator = covariance->estimator;
    struct mixture rows[HSLAB_SPECTRUM_KINDS];
    struct mixture columns[HSLAB_SPECTRUM_KINDS];
    const size_t row_count = list_mixtures(estimator, first, rows);
    const size_t column_count = list_mixtures(estimator, second, columns);

    for (size_t r = 0; r < row_count; r++) {
        for (size_t c = 0; c < column_count; c++) {
            if (add_mixtures(covariance, total, &rows[r], &columns[c], factor, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

/*
 * Add the covariance of two estimates to a total. For an estimate with itself, each two bundles are
 * taken in one order only, and count twice. The mean of the total and its transpose is then right.
 */
static enum hslab_status add_estimates(const struct hslab_covariance *covariance,
                                       struct total total, const struct hslab_estimate *first,
                                       const struct hslab_estimate *second, struct hslab_error *err)
{
    const double factor = 1 / (double)(first->pair_count * second->pair_count);
    for (size_t i = 0; i < first->bundle_count; i++) {
        for (size_t j = first == second ? i : 0; j < second->bundle_count; j++) {
            const double copies = first == second && j > i ? 2 : 1;
            if (add_bundles(covariance, total, &first->bundles[i], &second->bundles[j],
                            copies * factor, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

enum hslab_status hslab_estimate_errors(struct hslab_covariance *covariance,
                                        const struct hslab_estimate *estimate, double *errors,
                                        struct hslab_error *err)
{
    const struct hslab_estimator *estimator = covariance->estimator;
    const struct total variances = {.values = errors, .diagonal = true};
    hslab_estimate_clear(estimator, estimate, errors);
    if (add_estimates(covariance, variances, estimate, estimate, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < estimator->kinds.count * hslab_shown_bins(estimator->coupler->bins); i++)
        errors[i] = errors[i] >= 0 ? sqrt(errors[i]) : NAN;
    return HSLAB_OK;
}

enum hslab_status hslab_estimate_covariance(struct hslab_covariance *covariance,
                                            const struct hslab_estimate *first,
                                            const struct hslab_estimate *second, double *matrix,
                                            struct hslab_error *err)
{
    const struct hslab_estimator *estimator = covariance->estimator;
    const size_t shown = hslab_shown_bins(estimator->coupler->bins);
    const size_t size = estimator->kinds.count * shown;
    for (size_t i = 0; i < size; i++) {
        double *row = matrix + i * size;
        hslab_estimate_clear(estimator, second, row);
        if (hslab_estimate_has(estimator, first, estimator->kinds.items[i / shown]))
            continue;
        for (size_t j = 0; j < size; j++)
            row[j] = NAN;
    }

    if (add_estimates(covariance, (struct total){.values = matrix}, first, second, err))
        return HSLAB_FAILED;
    if (first == second)
        hslab_symmetrise(matrix, size);
    return HSLAB_OK;
}
