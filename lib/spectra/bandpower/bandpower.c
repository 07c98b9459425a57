#include "spectra/bandpower/bandpower.h"

#include <math.h>

#include "base/names.h"
#include "sky/reader.h"
#include "sky/units.h"
#include "spectra/bandpower/covariance.h"
#include "spectra/bandpower/leak.h"
#include "spectra/bandpower/response.h"

struct bandpowers {
    struct hslab_spectra spectra; /* the result */
    const struct hslab_world *world;
    const struct hslab_spectra *input;
    struct hslab_sky *sky;               /* the input's, with the beams that the user gave */
    struct hslab_pixel_windows *windows; /* by set, or NULL if they are left in */
    struct hslab_bands bins;
    struct hslab_estimator estimator;

    /* Each is NULL unless the result needs it. */
    struct hslab_covariance *covariance;
    struct hslab_response *theory, *band_windows;
    double *theory_factors; /* by set of the result: a pair's theory is multiplied by both of its */

    /* The current pair of the result, and the one that its covariance is taken with. */
    struct hslab_estimate estimate, other;
    double *values; /* by kind as listed, then shown bin */
    double *block;  /* room for the covariance of the two */

    /* The pairs that are put into the sink together. */
    size_t batch_size;
    struct hslab_pair *batch_pairs;
    double *batch_series[HSLAB_SERIES];
};

static enum hslab_status read_pixel_window(struct bandpowers *state, size_t s,
                                           struct hslab_error *err)
{
    const struct hslab_sky *sky = state->sky;
    const struct hslab_set *set = &sky->sets[s];
    if (set->nside == 0)
        return hslab_fail(err, "%s: the nside of %s is not known, so it has no pixel window",
                          state->input->name, set->name);
    if (s > 0 && set->nside == sky->sets[s - 1].nside) {
        state->windows[s] = state->windows[s - 1];
        return HSLAB_OK;
    }
    return sky->reader->read_pixel_window(sky->pool, state->windows[s].parts, set->nside, sky->lmax,
                                          err);
}

static enum hslab_status read_beams_and_windows(struct bandpowers *state,
                                                const struct hslab_bandpower_params *params,
                                                struct hslab_error *err)
{
    struct hslab_sky *sky = state->sky;
    struct hslab_names beams = {0};
    if (params->beams && hslab_names_split(sky->pool, &beams, params->beams, ',', err))
        return HSLAB_FAILED;
    if (beams.count > 1 && beams.count != sky->count)
        return hslab_fail(err, "%s: has %zu sets, but --beam has %zu beams", state->input->name,
                          sky->count, beams.count);
    if (params->pixel_window && HSLAB_NEW(sky->pool, state->windows, sky->count, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < sky->count; s++) {
        struct hslab_set *set = &sky->sets[s];
        if (s < beams.count) {
            if (sky->reader->read_beam(sky->pool, set->beams, beams.items[s], sky->lmax, err))
                return HSLAB_FAILED;
        } else if (beams.count == 1) {
            memcpy(set->beams, sky->sets[0].beams, sizeof set->beams);
        }
        if (params->pixel_window && read_pixel_window(state, s, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Refuse a set that came through a FITS file of coefficients, and lost what is needed there. */
static enum hslab_status check_sets(const struct hslab_sky *sky, struct hslab_error *err)
{
    for (size_t s = 0; s < sky->count; s++) {
        const struct hslab_set *set = &sky->sets[s];
        if (set->masks[HSLAB_T] == HSLAB_LOST_MASK || set->masks[HSLAB_P] == HSLAB_LOST_MASK)
            return hslab_fail(err,
                              "%s is masked, but coefficients in FITS do not keep their mask; "
                              "write them with hslab alm -o FILE.h5",
                              set->name);
        if (isnan(set->beams[HSLAB_T][0]))
            return hslab_fail(err,
                              "%s has a beam, but coefficients in FITS do not keep it; give --beam",
                              set->name);
    }
    return HSLAB_OK;
}

/* Any rank may be given any pair, so all ranks form one gang, and each loads every mask. */
static enum hslab_status load_masks(struct hslab_sky *sky, const struct hslab_world *world,
                                    struct hslab_error *err)
{
    sky->gang = (struct hslab_gang){
        .all = world,
        .world = *world,
        .count = 1,
        .sets = {.begin = 0, .end = sky->count},
    };
    for (size_t k = 0; k < sky->mask_count; k++) {
        if (sky->reader->load_mask(sky->pool, &sky->masks[k], err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Refuse the sets of a result's pair with itself, if their means have leaked into their TT. */
static enum hslab_status check_leaks(const struct bandpowers *state, struct hslab_pair pair,
                                     struct hslab_error *err)
{
    const struct hslab_spectra *input = state->input;
    const struct hslab_pairs *groups = &state->estimator.groups;
    if (pair.first != pair.second)
        return HSLAB_OK;

    const struct hslab_range places = hslab_group_places(groups, pair.first);
    for (size_t place = places.begin; place < places.end; place++) {
        const size_t s = groups->members[place];
        const struct hslab_pair own = {.first = s, .second = s};
        if (!hslab_pair_has(state->sky->sets, own, HSLAB_TT))
            continue;
        const double *spectrum;
        if (input->read(input, own, HSLAB_TT, &spectrum, err) ||
            hslab_check_leak(state->estimator.decoupler, state->sky, &state->bins, s, spectrum,
                             err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Set state->values to the theory of the current pair, in the pair's unit. */
static enum hslab_status compute_theory(struct bandpowers *state, struct hslab_pair pair,
                                        struct hslab_error *err)
{
    if (hslab_estimate_theory(state->theory, &state->estimate, state->values, err))
        return HSLAB_FAILED;
    const double factor = state->theory_factors[pair.first] * state->theory_factors[pair.second];
    for (size_t i = 0; i < state->spectra.kinds.count * state->spectra.length; i++)
        state->values[i] *= factor;
    return HSLAB_OK;
}

/* Set state->values to one series of the current pair. */
static enum hslab_status compute_series(struct bandpowers *state, struct hslab_pair pair,
                                        enum hslab_series series, struct hslab_error *err)
{
    if (series == HSLAB_SERIES_SIGMA)
        return hslab_estimate_errors(state->covariance, &state->estimate, state->values, err);
    if (series == HSLAB_SERIES_THEORY)
        return compute_theory(state, pair, err);
    return hslab_estimate_bandpowers(&state->estimator, &state->estimate, state->values, err);
}

/* Compute the current pair as pair p of a batch of count. */
static enum hslab_status add_to_batch(struct bandpowers *state, size_t p, size_t count,
                                      struct hslab_error *err)
{
    const size_t length = state->spectra.length;
    for (enum hslab_series series = HSLAB_SERIES_VALUE; series < HSLAB_SERIES; series++) {
        if (!state->batch_series[series])
            continue;
        if (compute_series(state, state->batch_pairs[p], series, err))
            return HSLAB_FAILED;
        for (size_t k = 0; k < state->spectra.kinds.count; k++)
            memcpy(state->batch_series[series] + (k * count + p) * length,
                   state->values + k * length, length * sizeof *state->values);
    }
    return HSLAB_OK;
}

/* Compute a batch of the result's pairs, and put it and its windows into the sink. */
static enum hslab_status compute_batch(struct bandpowers *state, struct hslab_range numbers,
                                       struct hslab_spectra_sink sink, struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(state->world, state->spectra.pairs->count);
    struct hslab_spectra_batch batch = {
        .pairs = state->batch_pairs,
        .count = numbers.end - numbers.begin,
    };
    memcpy(batch.series, state->batch_series, sizeof batch.series);

    for (size_t number = numbers.begin; number < numbers.end; number++) {
        hslab_report_progress(state->world, "decoupling", number - mine.begin,
                              mine.end - mine.begin);
        const struct hslab_pair pair = hslab_pair_at(state->spectra.pairs, number);
        state->batch_pairs[number - numbers.begin] = pair;
        hslab_estimate_choose(&state->estimator, &state->estimate, pair);
        if (check_leaks(state, pair, err) ||
            add_to_batch(state, number - numbers.begin, batch.count, err))
            return HSLAB_FAILED;
        if (!state->band_windows)
            continue;
        const double *windows;
        if (hslab_estimate_windows(state->band_windows, &state->estimate, &windows, err) ||
            sink.put_windows(sink.context, number, windows, err))
            return HSLAB_FAILED;
    }
    return sink.put(sink.context, &batch, err);
}

static enum hslab_status compute_own_pairs(struct bandpowers *state, struct hslab_spectra_sink sink,
                                           struct hslab_error *err)
{
    const struct hslab_range mine = hslab_my_share(state->world, state->spectra.pairs->count);
    for (size_t first = mine.begin; first < mine.end; first += state->batch_size) {
        const struct hslab_range numbers = {
            .begin = first,
            .end = hslab_min(first + state->batch_size, mine.end),
        };
        if (compute_batch(state, numbers, sink, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* The ranks share the blocks of the covariance that are on and above its diagonal. */
static enum hslab_status compute_own_blocks(struct bandpowers *state,
                                            struct hslab_spectra_sink sink, struct hslab_error *err)
{
    const struct hslab_pairs *pairs = state->spectra.pairs;
    const struct hslab_range mine =
        hslab_my_share(state->world, pairs->count * (pairs->count + 1) / 2);
    size_t row = 0;
    size_t row_start = 0; /* the number of the row's block on the diagonal */
    for (size_t number = mine.begin; number < mine.end; number++) {
        hslab_report_progress(state->world, "covariance", number - mine.begin,
                              mine.end - mine.begin);
        while (number - row_start >= pairs->count - row) {
            row_start += pairs->count - row;
            row++;
        }
        const size_t column = row + number - row_start;
        hslab_estimate_choose(&state->estimator, &state->estimate, hslab_pair_at(pairs, row));
        hslab_estimate_choose(&state->estimator, &state->other, hslab_pair_at(pairs, column));
        const struct hslab_estimate *other = column == row ? &state->estimate : &state->other;
        if (hslab_estimate_covariance(state->covariance, &state->estimate, other, state->block,
                                      err) ||
            sink.put_covariance(sink.context, row, column, state->block, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status stream_bandpowers(struct hslab_spectra *spectra,
                                           struct hslab_spectra_sink sink, struct hslab_error *err)
{
    struct bandpowers *state = spectra->state;
    enum hslab_status status = compute_own_pairs(state, sink, err);
    if (hslab_agree(state->world, status, err))
        return HSLAB_FAILED;
    if (!spectra->has_covariance)
        return HSLAB_OK;
    status = compute_own_blocks(state, sink, err);
    return hslab_agree(state->world, status, err);
}

/* Fail if the input lacks what an option needs, and set *errors to whether there will be any. */
static enum hslab_status check_request(const struct hslab_spectra *input,
                                       const struct hslab_bandpower_params *params, bool *errors,
                                       struct hslab_error *err)
{
    const struct hslab_sky *sky = input->sky;
    if (sky->mmax < sky->lmax)
        return hslab_fail(err, "%s: its mmax is %zu, but decoupling needs every m up to lmax, %zu",
                          input->name, sky->mmax, sky->lmax);
    if (params->theory && params->theory->length <= sky->lmax)
        return hslab_fail(err,
                          "%s: ends at l = %zu, but the windows reach l = %zu; extend the theory, "
                          "or lower --lmax in hslab xspec",
                          params->theory->name, params->theory->length - 1, sky->lmax);

    if (params->errors || params->covariance) {
        *errors = true;
        return hslab_check_covariance(input, params->covariance, err);
    }
    struct hslab_error obstacle;
    *errors = params->average == HSLAB_AVERAGE_CROSS &&
              hslab_check_covariance(input, false, &obstacle) == HSLAB_OK;
    return HSLAB_OK;
}

/* Refuse sets in two units of temperature: a theory of unknown unit cannot suit both. */
static enum hslab_status check_one_unit(const struct hslab_sky *sky,
                                        const struct hslab_theory *theory, struct hslab_error *err)
{
    const char *first = NULL;
    for (size_t s = 0; s < sky->count; s++) {
        const char *unit = sky->sets[s].unit;
        if (!unit || hslab_kelvins_in(unit) == 0)
            continue;
        if (!first)
            first = unit;
        if (hslab_kelvins_in(unit) != hslab_kelvins_in(first))
            return hslab_fail(err,
                              "%s: its unit is not known, and the maps are in both %s and %s; "
                              "add a comment such as '# uK^2' above its numbers",
                              theory->name, first, unit);
    }
    return HSLAB_OK;
}

/* Find what turns the theory into each set's unit. Where either is not known, they are the same. */
static enum hslab_status find_theory_factors(struct hslab_pool *pool, struct bandpowers *state,
                                             const struct hslab_bandpower_params *params,
                                             struct hslab_error *err)
{
    const struct hslab_sky *sky = state->spectra.sky;
    const struct hslab_theory *theory = params->theory;
    const bool is_scaled = params->theory_scale > 0;
    if (!is_scaled && theory->kelvins == 0 && check_one_unit(sky, theory, err))
        return HSLAB_FAILED;
    if (HSLAB_NEW(pool, state->theory_factors, sky->count, err))
        return HSLAB_FAILED;

    for (size_t s = 0; s < sky->count; s++) {
        const struct hslab_set *set = &sky->sets[s];
        state->theory_factors[s] = is_scaled ? sqrt(params->theory_scale) : 1;
        if (is_scaled || theory->kelvins == 0 || !set->unit)
            continue;
        const double kelvins = hslab_kelvins_in(set->unit);
        if (kelvins == 0)
            return hslab_fail(err,
                              "%s: is in units of (%g K)^2, which cannot be converted for %s, in "
                              "%s; give the factor with --theory-scale",
                              theory->name, theory->kelvins, set->name, set->unit);
        state->theory_factors[s] = theory->kelvins / kelvins;
    }
    return HSLAB_OK;
}

/* Make room for a pair and a batch, and for whatever the result has beside its bandpowers. */
static enum hslab_status allocate(struct hslab_pool *pool, struct bandpowers *state,
                                  const struct hslab_theory *theory, struct hslab_error *err)
{
    const struct hslab_spectra *spectra = &state->spectra;
    struct hslab_estimator *estimator = &state->estimator;
    const size_t per_pair = spectra->kinds.count * spectra->length;
    state->batch_size = hslab_min(hslab_pairs_per_batch(spectra->length), spectra->pairs->count);
    if (hslab_estimate_create(pool, &state->estimate, estimator, err) ||
        HSLAB_NEW(pool, state->values, per_pair, err) ||
        HSLAB_NEW(pool, state->batch_pairs, state->batch_size, err))
        return HSLAB_FAILED;
    for (enum hslab_series series = HSLAB_SERIES_VALUE; series < HSLAB_SERIES; series++) {
        if (hslab_has_series(spectra, series) &&
            HSLAB_BULK(pool, state->batch_series[series], state->batch_size * per_pair, err))
            return HSLAB_FAILED;
    }

    if (spectra->has_sigma && hslab_covariance_create(pool, &state->covariance, estimator, err))
        return HSLAB_FAILED;
    if (theory && hslab_response_create(pool, &state->theory, estimator, theory, err))
        return HSLAB_FAILED;
    if (spectra->has_windows &&
        hslab_response_create(pool, &state->band_windows, estimator, NULL, err))
        return HSLAB_FAILED;
    if (!spectra->has_covariance)
        return HSLAB_OK;
    return hslab_estimate_create(pool, &state->other, estimator, err) ||
           HSLAB_BULK(pool, state->block, per_pair * per_pair, err);
}

/* Fill in the rest of a state that has its world and input. */
static enum hslab_status set_up(struct hslab_pool *pool, struct bandpowers *state,
                                const struct hslab_bandpower_params *params, size_t memory,
                                struct hslab_error *err)
{
    const struct hslab_spectra *input = state->input;
    struct hslab_bands *bins = &state->bins;
    bins->dl = params->dl;
    bool errors = false;
    if (check_request(input, params, &errors, err) ||
        hslab_bands_choose(pool, bins, input, params->width, params->edges, err))
        return HSLAB_FAILED;

    if (hslab_sky_copy(pool, &state->sky, input->sky, err) ||
        read_beams_and_windows(state, params, err))
        return HSLAB_FAILED;
    if (check_sets(state->sky, err) || load_masks(state->sky, state->world, err))
        return HSLAB_FAILED;

    struct hslab_estimator *estimator = &state->estimator;
    *estimator = (struct hslab_estimator){
        .input = input,
        .windows = state->windows,
        .average = params->average,
    };
    if (hslab_coupler_create(pool, &estimator->coupler, state->sky, bins, state->world, memory / 2,
                             err) ||
        hslab_estimator_start(pool, estimator, err))
        return HSLAB_FAILED;

    state->spectra = (struct hslab_spectra){
        .name = input->name,
        .sky = estimator->result_sky,
        .pairs = &estimator->result_pairs,
        .kinds = estimator->kinds,
        .length = hslab_shown_bins(bins),
        .edges = bins->edges + bins->shown.begin,
        .dl = params->dl,
        .has_sigma = errors,
        .has_theory = params->theory != NULL,
        .has_windows = params->windows,
        .has_covariance = params->covariance,
        .stream = stream_bandpowers,
        .state = state,
    };
    if (params->theory && find_theory_factors(pool, state, params, err))
        return HSLAB_FAILED;
    return allocate(pool, state, params->theory, err);
}

enum hslab_status hslab_bandpower(struct hslab_pool *pool, struct hslab_spectra **result,
                                  const struct hslab_world *world,
                                  const struct hslab_spectra *input,
                                  const struct hslab_bandpower_params *params, size_t memory,
                                  struct hslab_error *err)
{
    struct bandpowers *state;
    enum hslab_status status = HSLAB_NEW(pool, state, 1, err);
    if (status == HSLAB_OK) {
        *state = (struct bandpowers){.world = world, .input = input};
        status = set_up(pool, state, params, memory, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;
    *result = &state->spectra;
    return HSLAB_OK;
}
