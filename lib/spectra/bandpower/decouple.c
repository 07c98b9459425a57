#include "spectra/bandpower/decouple.h"

#include "sky/solve.h"
#include "spectra/bandpower/matrix.h"

/* A coupling matrix, with what it was made from. It is factorised, unless it is that of a leak. */
struct system {
    bool valid;
    struct hslab_mask_product masks;
    double *transfer; /* by l, or NULL until the system is first needed */
    struct hslab_factors matrix;
};

struct hslab_decoupler {
    struct hslab_pool *pool;
    struct hslab_coupler *coupler;
    const struct hslab_sky *sky;
    const struct hslab_pixel_windows *windows; /* by set, or NULL */
    const struct hslab_bands *bins;
    struct system systems[HSLAB_COUPLINGS][HSLAB_PARTS]; /* by the first set's part too */
    double *transfer;                                    /* by l, for what is wanted now */
};

/* One spectrum of one pair. */
struct subject {
    struct hslab_pair pair;
    enum hslab_spectrum kind;
};

enum hslab_status hslab_decoupler_create(struct hslab_pool *pool,
                                         struct hslab_decoupler **decoupler,
                                         struct hslab_coupler *coupler,
                                         const struct hslab_pixel_windows *windows,
                                         struct hslab_error *err)
{
    if (HSLAB_NEW(pool, *decoupler, 1, err))
        return HSLAB_FAILED;
    **decoupler = (struct hslab_decoupler){
        .pool = pool,
        .coupler = coupler,
        .sky = coupler->sky,
        .windows = windows,
        .bins = coupler->bins,
    };
    return HSLAB_NEW(pool, (*decoupler)->transfer, coupler->sky->lmax + 1, err);
}

/* The part of the first set (side 0), or of the second, that a spectrum comes from. */
static enum hslab_sky_part part_of(struct subject subject, size_t side)
{
    return hslab_part_of(hslab_spectrum_names[subject.kind][side]);
}

static struct subject partner_of(struct subject subject)
{
    return (struct subject){.pair = subject.pair, .kind = hslab_spectrum_partner(subject.kind)};
}

static struct hslab_mask_product masks_of(const struct hslab_sky *sky, struct subject subject)
{
    return hslab_mask_product(sky->sets[subject.pair.first].masks[part_of(subject, 0)],
                              sky->sets[subject.pair.second].masks[part_of(subject, 1)]);
}

/* How a true spectrum couples to the observed one of its own kind. */
static enum hslab_coupling own_coupling(const struct hslab_sky *sky, struct subject subject)
{
    const char *fields = hslab_spectrum_names[subject.kind];
    const bool first_pure = fields[0] == 'B' && sky->sets[subject.pair.first].pure_b;
    const bool second_pure = fields[1] == 'B' && sky->sets[subject.pair.second].pure_b;
    const bool has_temperature = fields[0] == 'T' || fields[1] == 'T';
    if (subject.kind == HSLAB_TT)
        return HSLAB_COUPLE_TT;
    if (first_pure && second_pure)
        return HSLAB_COUPLE_PURE_PURE;
    if (first_pure || second_pure)
        return has_temperature ? HSLAB_COUPLE_T_PURE : HSLAB_COUPLE_P_PURE;
    return has_temperature ? HSLAB_COUPLE_TP : HSLAB_COUPLE_KEPT;
}

/* Whether the partner leaks into an observed spectrum. Nothing leaks into a purified B. */
static bool takes_leak(const struct hslab_sky *sky, struct subject subject)
{
    return own_coupling(sky, subject) == HSLAB_COUPLE_KEPT;
}

static double sign_of_leak(enum hslab_spectrum kind)
{
    return kind == HSLAB_EE || kind == HSLAB_BB ? 1 : -1;
}

/* Set decoupler->transfer to the product of the beams and pixel windows in a spectrum. */
static void find_transfer(struct hslab_decoupler *decoupler, struct subject subject)
{
    const struct hslab_sky *sky = decoupler->sky;
    const struct hslab_pair pair = subject.pair;
    const double *first_beam = sky->sets[pair.first].beams[part_of(subject, 0)];
    const double *second_beam = sky->sets[pair.second].beams[part_of(subject, 1)];
    for (size_t l = 0; l <= sky->lmax; l++)
        decoupler->transfer[l] = first_beam[l] * second_beam[l];
    if (!decoupler->windows)
        return;

    const double *first_window = decoupler->windows[pair.first].parts[part_of(subject, 0)];
    const double *second_window = decoupler->windows[pair.second].parts[part_of(subject, 1)];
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

static enum hslab_status allocate_system(const struct hslab_decoupler *decoupler,
                                         struct system *system, struct hslab_error *err)
{
    const size_t n = decoupler->bins->count;
    system->matrix.n = n;
    return HSLAB_BULK(decoupler->pool, system->matrix.values, n * n, err) ||
           HSLAB_NEW(decoupler->pool, system->matrix.pivots, n, err) ||
           HSLAB_NEW(decoupler->pool, system->transfer, decoupler->sky->lmax + 1, err);
}

/* Compute the matrix of a system that has its masks and transfer. */
static enum hslab_status compute_matrix(struct hslab_decoupler *decoupler, struct system *system,
                                        enum hslab_coupling coupling, struct hslab_error *err)
{
    /* Each column is for a true bandpower of 1. */
    const struct hslab_bands *bins = decoupler->bins;
    double *spectrum = decoupler->transfer;
    for (size_t l = bins->edges[0]; l < bins->edges[bins->count]; l++)
        spectrum[l] = system->transfer[l] / hslab_band_scale(bins, l);
    const struct hslab_weighted_bins columns = {
        .edges = bins->edges,
        .count = bins->count,
        .weights = spectrum,
    };
    return hslab_coupling_matrix(decoupler->coupler, system->matrix.values, coupling, system->masks,
                                 &columns, err);
}

/* Point *matrix at one coupling of a spectrum. It is computed unless it is the one that is kept. */
static enum hslab_status find_matrix(struct hslab_decoupler *decoupler, struct subject subject,
                                     enum hslab_coupling coupling,
                                     const struct hslab_factors **matrix, struct hslab_error *err)
{
    const struct hslab_sky *sky = decoupler->sky;
    struct system *system = &decoupler->systems[coupling][part_of(subject, 0)];
    if (!system->transfer && allocate_system(decoupler, system, err))
        return HSLAB_FAILED;
    *matrix = &system->matrix;

    const struct hslab_mask_product masks = masks_of(sky, subject);
    const size_t transfer_bytes = (sky->lmax + 1) * sizeof(double);
    find_transfer(decoupler, subject);
    rescale_hidden_bins(decoupler->bins, decoupler->transfer);
    const bool same_transfer = memcmp(system->transfer, decoupler->transfer, transfer_bytes) == 0;
    if (system->valid && hslab_same_product(system->masks, masks) && same_transfer)
        return HSLAB_OK;

    system->masks = masks;
    memcpy(system->transfer, decoupler->transfer, transfer_bytes);
    if (compute_matrix(decoupler, system, coupling, err))
        return HSLAB_FAILED;
    system->valid = coupling == HSLAB_COUPLE_LEAKED ||
                    hslab_factorise(system->matrix.values, system->matrix.pivots, system->matrix.n);
    if (system->valid)
        return HSLAB_OK;
    return hslab_fail(err,
                      "the coupling of %s with %s cannot be undone: the bins are too narrow for "
                      "the masks, or a beam vanishes",
                      sky->sets[subject.pair.first].name, sky->sets[subject.pair.second].name);
}

/* Undo one coupling of binned values. */
static enum hslab_status solve(struct hslab_decoupler *decoupler, struct subject subject,
                               enum hslab_coupling coupling, double *values, size_t columns,
                               struct hslab_error *err)
{
    const struct hslab_factors *matrix;
    return find_matrix(decoupler, subject, coupling, &matrix, err) ||
           hslab_solve_columns(matrix, values, columns, decoupler->coupler->threads, err);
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

/* Decouple EE and BB, or EB and BE, which leak into each other. Their sum and difference do not. */
static enum hslab_status solve_mixed(struct hslab_decoupler *decoupler, struct subject subject,
                                     double *const *binned, size_t columns, struct hslab_error *err)
{
    double *x = binned[subject.kind];
    double *y = binned[partner_of(subject).kind];
    const size_t count = decoupler->bins->count * columns;
    const bool sum_is_equal = sign_of_leak(subject.kind) > 0;
    sum_and_difference(x, y, count, 1);
    if (solve(decoupler, subject, HSLAB_COUPLE_EQUAL, sum_is_equal ? x : y, columns, err) ||
        solve(decoupler, subject, HSLAB_COUPLE_OPPOSITE, sum_is_equal ? y : x, columns, err))
        return HSLAB_FAILED;
    sum_and_difference(x, y, count, 0.5);
    return HSLAB_OK;
}

/* Decouple a spectrum into which its partner leaks, once the partner has been decoupled. */
static enum hslab_status solve_after_partner(struct hslab_decoupler *decoupler,
                                             struct subject subject, double *const *binned,
                                             size_t columns, struct hslab_error *err)
{
    const struct hslab_factors *leak;
    if (find_matrix(decoupler, subject, HSLAB_COUPLE_LEAKED, &leak, err))
        return HSLAB_FAILED;
    hslab_add_product(binned[subject.kind], -sign_of_leak(subject.kind), leak->values,
                      binned[partner_of(subject).kind], leak->n, columns);
    return solve(decoupler, subject, HSLAB_COUPLE_KEPT, binned[subject.kind], columns, err);
}

/* Decouple a spectrum, and any partner that depends on it. */
static enum hslab_status decouple_kind(struct hslab_decoupler *decoupler, struct subject subject,
                                       double *const *binned, size_t columns,
                                       struct hslab_error *err)
{
    const struct hslab_sky *sky = decoupler->sky;
    const struct subject partner = partner_of(subject);
    if (takes_leak(sky, subject)) {
        if (takes_leak(sky, partner) && subject.kind < partner.kind)
            return solve_mixed(decoupler, subject, binned, columns, err);
        return HSLAB_OK; /* it is decoupled with its partner */
    }

    if (solve(decoupler, subject, own_coupling(sky, subject), binned[subject.kind], columns, err))
        return HSLAB_FAILED;
    if (!takes_leak(sky, partner))
        return HSLAB_OK;
    return solve_after_partner(decoupler, partner, binned, columns, err);
}

enum hslab_status hslab_decouple(struct hslab_decoupler *decoupler, struct hslab_pair pair,
                                 double *const *binned, size_t columns, struct hslab_error *err)
{
    for (enum hslab_spectrum kind = HSLAB_TT; kind < HSLAB_SPECTRUM_KINDS; kind++) {
        if (!binned[kind] || !hslab_pair_has(decoupler->sky->sets, pair, kind))
            continue;
        const struct subject subject = {.pair = pair, .kind = kind};
        if (decouple_kind(decoupler, subject, binned, columns, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set the binned spectra that are observed for true spectra, times a factor, by one coupling. */
static enum hslab_status observe(struct hslab_decoupler *decoupler, struct subject subject,
                                 enum hslab_coupling coupling,
                                 const struct hslab_weighted_bins *spectra, double factor,
                                 double *binned, struct hslab_error *err)
{
    find_transfer(decoupler, subject);
    for (size_t l = 0; l <= decoupler->sky->lmax; l++)
        decoupler->transfer[l] *= factor * spectra->weights[l];
    struct hslab_weighted_bins columns = *spectra;
    columns.weights = decoupler->transfer;
    return hslab_coupling_matrix(decoupler->coupler, binned, coupling,
                                 masks_of(decoupler->sky, subject), &columns, err);
}

enum hslab_status hslab_respond(struct hslab_decoupler *decoupler, struct hslab_pair pair,
                                enum hslab_spectrum kind, const struct hslab_weighted_bins *spectra,
                                double *own, double *partner, struct hslab_error *err)
{
    const struct hslab_sky *sky = decoupler->sky;
    const struct subject subject = {.pair = pair, .kind = kind};
    const struct subject other = partner_of(subject);
    if (observe(decoupler, subject, own_coupling(sky, subject), spectra, 1, own, err))
        return HSLAB_FAILED;
    if (takes_leak(sky, other)) {
        if (observe(decoupler, other, HSLAB_COUPLE_LEAKED, spectra, sign_of_leak(kind), partner,
                    err))
            return HSLAB_FAILED;
    } else if (other.kind != kind) {
        memset(partner, 0, decoupler->bins->count * spectra->count * sizeof *partner);
    }

    double *binned[HSLAB_SPECTRUM_KINDS] = {0};
    binned[other.kind] = partner;
    binned[kind] = own;
    return hslab_decouple(decoupler, pair, binned, spectra->count, err);
}
