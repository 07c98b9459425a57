#include "spectra/bandpower/bandpower.h"

#include "base/number.h"
#include "format/healpix/multipoles.h"
#include "format/sky/set_table.h"
#include "format/sky/spectra_write.h"
#include "sky/solve.h"
#include "spectra/bandpower/coupling.h"

#define LOWEST_L 2

/* The matrices of one pair of sets. */
enum { TT, TP, PT, PP_SAME, PP_OPPOSITE, SYSTEMS };

static const struct {
    enum hslab_sky_part first, second;
    enum hslab_coupling_kind kind;
} system_kinds[SYSTEMS] = {{HSLAB_T, HSLAB_T, HSLAB_D00},
                           {HSLAB_T, HSLAB_P, HSLAB_D20},
                           {HSLAB_P, HSLAB_T, HSLAB_D20},
                           {HSLAB_P, HSLAB_P, HSLAB_D22},
                           {HSLAB_P, HSLAB_P, HSLAB_D2M2}};

/* A factorised matrix, and what it was made for. The next pair often needs the same one. */
struct system {
    bool made;
    size_t masks[2];
    double *transfer, *factors;
    size_t *pivots;
};

struct decoupler {
    struct hslab_pool *pool;
    struct hslab_table *table;
    struct hslab_sky sky;
    const double *(*windows)[HSLAB_PARTS]; /* by set, or NULL */
    struct hslab_quadrature quadrature;
    struct system systems[SYSTEMS];
    struct hslab_spectra_writer writer;
    double *transfer, *values;
    double *of[HSLAB_SPECTRUM_KINDS]; /* each spectrum's place in values, or NULL */
};

static enum hslab_status make_bins(struct decoupler *d, const struct hslab_bandpower_params *params,
                                   struct hslab_error *err)
{
    const size_t end = d->sky.lmax + 1;
    struct hslab_names words = {0};
    size_t *edges, count = 0;
    if (!params->width == !params->edges)
        return hslab_misuse(err, "give either --bin-width or --bins");
    if ((params->edges && hslab_names_split(d->pool, &words, params->edges, ',', err)) ||
        HSLAB_NEW(d->pool, edges, end + words.count, err))
        return HSLAB_FAILED;
    for (size_t l = LOWEST_L; params->width && l <= end; l = hslab_saturating_sum(l, params->width))
        edges[count++] = l;
    for (size_t i = 0; i < words.count; i++, count++) {
        if (!hslab_parse_count(hslab_trim((char *)words.items[i]), &edges[i]) ||
            edges[i] < (i ? edges[i - 1] + 1 : LOWEST_L))
            return hslab_misuse(err, "--bins needs rising whole numbers from %d up, not '%s'",
                                LOWEST_L, words.items[i]);
        if (edges[i] > end)
            return hslab_fail(err, "%s: ends at l = %zu, but --bins has the edge %zu",
                              d->table->name, d->sky.lmax, edges[i]);
    }
    if (count < 2)
        return hslab_fail(err, "%s: no whole bin fits its l of up to %zu", d->table->name,
                          d->sky.lmax);
    d->quadrature.bins = (struct hslab_bands){edges, count - 1, params->dl};
    return HSLAB_OK;
}

static enum hslab_status read_transfers(struct decoupler *d,
                                        const struct hslab_bandpower_params *params,
                                        struct hslab_error *err)
{
    struct hslab_sky *sky = &d->sky;
    struct hslab_names beams = {0};
    if ((params->beams && hslab_names_split(d->pool, &beams, params->beams, ',', err)) ||
        (params->pixel_window && HSLAB_NEW(d->pool, d->windows, sky->count, err)))
        return HSLAB_FAILED;
    if (beams.count > 1 && beams.count != sky->count)
        return hslab_fail(err, "%s: has %zu sets, but --beam has %zu beams", d->table->name,
                          sky->count, beams.count);
    for (size_t s = 0; s < sky->count; s++) {
        struct hslab_set *set = &sky->sets[s];
        const char *beam = beams.count ? beams.items[s % beams.count] : NULL;
        if (beam && (hslab_output_protect_file(d->writer.out, beam, err) ||
                     hslab_read_beam(d->pool, set->beams, beam, sky->lmax, err)))
            return HSLAB_FAILED;
        if (d->windows && !set->nside)
            return hslab_fail(err, "%s: the nside of %s is not known, so it has no pixel window",
                              d->table->name, set->name);
        if (d->windows && s && set->nside == set[-1].nside)
            memcpy(d->windows[s], d->windows[s - 1], sizeof *d->windows);
        else if (d->windows &&
                 hslab_read_pixel_window(d->pool, d->windows[s], set->nside, sky->lmax, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

static enum hslab_status open_spectra(struct decoupler *d, struct hslab_file *file,
                                      struct hslab_error *err)
{
    const struct hslab_table *table = d->table;
    struct hslab_sky *sky = &d->sky;
    struct hslab_column ell;
    if (!strcmp(table->columns[2].name, "k"))
        return hslab_fail(err, "%s: holds P(k), but bandpowers are of the sky", table->name);
    if (hslab_set_table_read(sky, file, err) || hslab_table_find(table, "ell", &ell, err))
        return HSLAB_FAILED;
    sky->lmax = sky->sets->lmax;
    sky->mmax = sky->sets->mmax;
    if (ell.type.kind == HSLAB_FLOAT)
        return hslab_fail(err, "%s: holds bandpowers already", table->name);
    if (table->filter)
        return hslab_fail(err, "%s: decoupling needs every pair and multipole; select afterwards",
                          table->name);
    if (table->rows != sky->count * (sky->count + 1) / 2 * (sky->lmax + 1))
        return hslab_fail(err, "%s: its spectra do not fit its sets", table->name);
    if (sky->mmax < sky->lmax)
        return hslab_fail(err, "%s: its mmax is %zu, but decoupling needs every m up to lmax, %zu",
                          table->name, sky->mmax, sky->lmax);
    for (enum hslab_spectrum s = HSLAB_TT; s < HSLAB_SPECTRUM_KINDS; s++)
        if (HSLAB_INDEX_OF(hslab_spectrum_names[s], table->columns, table->column_count) <
            table->column_count)
            d->writer.spectra.items[d->writer.spectra.count++] = s;
    return HSLAB_OK;
}

static enum hslab_status allocate(struct decoupler *d, struct hslab_error *err)
{
    const size_t bins = d->quadrature.bins.count;
    size_t mask_lmax = 0;
    for (size_t k = 0; k < d->sky.mask_count; k++) {
        struct hslab_mask *mask = &d->sky.masks[k];
        mask_lmax = hslab_max(mask_lmax, mask->lmax);
        if (hslab_load_rows(d->pool, &mask->alm, mask->stored, mask->lmax, mask->lmax, err))
            return HSLAB_FAILED;
    }
    for (struct system *s = d->systems; s < d->systems + SYSTEMS; s++)
        if (HSLAB_NEW(d->pool, s->transfer, d->sky.lmax + 1, err) ||
            HSLAB_BULK(d->pool, s->factors, bins * bins, err) ||
            HSLAB_NEW(d->pool, s->pivots, bins, err))
            return HSLAB_FAILED;
    if (HSLAB_NEW(d->pool, d->transfer, d->sky.lmax + 1, err) ||
        HSLAB_NEW(d->pool, d->values, HSLAB_SPECTRUM_KINDS * bins, err))
        return HSLAB_FAILED;
    for (size_t i = 0; i < d->writer.spectra.count; i++)
        d->of[d->writer.spectra.items[i]] = d->values + i * bins;
    d->writer.length = bins;
    d->writer.edges = d->quadrature.bins.edges;
    return hslab_quadrature_create(d->pool, &d->quadrature, mask_lmax, err);
}

static const struct hslab_mask *mask_of(const struct decoupler *d, size_t number)
{
    return number == HSLAB_FULL_SKY ? NULL : &d->sky.masks[number];
}

/* Decouple binned values, unless they are absent, with one of a pair's matrices. */
static enum hslab_status solve(struct decoupler *d, struct hslab_pair pair, size_t which,
                               double *values, struct hslab_error *err)
{
    const enum hslab_sky_part a = system_kinds[which].first, b = system_kinds[which].second;
    const struct hslab_set *first = &d->sky.sets[pair.first], *second = &d->sky.sets[pair.second];
    const size_t masks[] = {first->masks[a], second->masks[b]}, bins = d->quadrature.bins.count,
                 bytes = (d->sky.lmax + 1) * sizeof(double);
    struct system *s = &d->systems[which];
    if (!values || !hslab_has_part(first->components, a) || !hslab_has_part(second->components, b))
        return HSLAB_OK;
    for (size_t l = 0; l <= d->sky.lmax; l++)
        d->transfer[l] =
            first->beams[a][l] * second->beams[b][l] *
            (d->windows ? d->windows[pair.first][a][l] * d->windows[pair.second][b][l] : 1);
    if (!s->made || memcmp(s->masks, masks, sizeof masks) != 0 ||
        memcmp(s->transfer, d->transfer, bytes) != 0) {
        memcpy(s->masks, masks, sizeof masks);
        memcpy(s->transfer, d->transfer, bytes);
        hslab_quadrature_masks(&d->quadrature, mask_of(d, masks[0]), mask_of(d, masks[1]));
        hslab_coupling_matrix(&d->quadrature, s->factors, system_kinds[which].kind, s->transfer);
        s->made = hslab_factorise(s->factors, s->pivots, bins);
    }
    if (!s->made)
        return hslab_fail(err,
                          "the coupling of %s with %s cannot be undone: the bins are too narrow "
                          "for the masks, or a beam vanishes",
                          first->name, second->name);
    hslab_solve(s->factors, s->pivots, bins, values);
    return HSLAB_OK;
}

static void sum_and_difference(double *x, double *y, size_t n, double factor)
{
    for (size_t b = 0; b < n; b++) {
        const double sum = x[b] + y[b];
        y[b] = factor * (x[b] - y[b]);
        x[b] = factor * sum;
    }
}

/* Masks mix EE with BB and EB with BE, but not their sums with their differences. */
static enum hslab_status solve_mixed(struct decoupler *d, struct hslab_pair pair, double *x,
                                     double *y, size_t for_sum, size_t for_difference,
                                     struct hslab_error *err)
{
    if (!x || !y)
        return HSLAB_OK;
    sum_and_difference(x, y, d->quadrature.bins.count, 1);
    if (solve(d, pair, for_sum, x, err) || solve(d, pair, for_difference, y, err))
        return HSLAB_FAILED;
    sum_and_difference(x, y, d->quadrature.bins.count, 0.5);
    return HSLAB_OK;
}

static enum hslab_status decouple(struct decoupler *d, struct hslab_pair pair,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const size_t length = d->sky.lmax + 1;
    struct hslab_rows rows = {.pool = &local};
    struct hslab_column column;
    double *const *of = d->of;
    for (size_t s = 0; s < HSLAB_SPECTRUM_KINDS; s++) {
        if (of[s] &&
            (hslab_table_find(d->table, hslab_spectrum_names[s], &column, err) ||
             hslab_table_read(d->table, &column, hslab_pair_number(pair, d->sky.count) * length,
                              length, &rows, err)))
            return HSLAB_FAILED;
        if (of[s])
            hslab_bin_spectrum(&d->quadrature.bins, of[s], rows.values);
    }
    return solve(d, pair, TT, of[HSLAB_TT], err) || solve(d, pair, TP, of[HSLAB_TE], err) ||
           solve(d, pair, TP, of[HSLAB_TB], err) || solve(d, pair, PT, of[HSLAB_ET], err) ||
           solve(d, pair, PT, of[HSLAB_BT], err) ||
           solve_mixed(d, pair, of[HSLAB_EE], of[HSLAB_BB], PP_SAME, PP_OPPOSITE, err) ||
           solve_mixed(d, pair, of[HSLAB_EB], of[HSLAB_BE], PP_OPPOSITE, PP_SAME, err) ||
           hslab_spectra_write(&d->writer, &(struct hslab_spectra_batch){&pair, 1, d->values}, err);
}

static enum hslab_status decouple_share(struct decoupler *d, const struct hslab_world *world,
                                        struct hslab_error *err)
{
    const size_t sets = d->sky.count;
    const struct hslab_range mine = hslab_my_share(world, sets * (sets + 1) / 2);
    for (size_t i = 0, number = 0; i < sets; i++)
        for (size_t j = i; j < sets; j++, number++) {
            if (number < mine.begin || number >= mine.end)
                continue;
            hslab_report_progress(world, "decoupling", number - mine.begin, mine.end - mine.begin);
            if (decouple(d, (struct hslab_pair){i, j}, err))
                return HSLAB_FAILED;
        }
    return HSLAB_OK;
}

enum hslab_status hslab_bandpower(struct hslab_output *out, struct hslab_file *file,
                                  struct hslab_table *table,
                                  const struct hslab_bandpower_params *params,
                                  struct hslab_error *err)
{
    HSLAB_SCOPED struct hslab_pool local = {0};
    const struct hslab_world *world = out->world;
    struct decoupler d = {
        .pool = &local, .table = table, .sky.pool = &local, .writer = {out, &d.sky}};
    if (hslab_agree(world,
                    open_spectra(&d, file, err) || make_bins(&d, params, err) ||
                        read_transfers(&d, params, err) || allocate(&d, err),
                    err))
        return HSLAB_FAILED;
    const struct hslab_gang everyone = {
        .all = world, .world = *world, .count = 1, .sets = {0, d.sky.count}};
    return hslab_spectra_begin(&d.writer, &everyone, err) ||
           hslab_agree(world, decouple_share(&d, world, err), err) ||
           hslab_spectra_end(&d.writer, err);
}
