#include "spectra/bandpower/bandpower.h"

#include "base/names.h"
#include "sky/reader.h"
#include "spectra/bandpower/leak.h"

struct bandpowers {
    struct hslab_spectra spectra; /* the result */
    const struct hslab_world *world;
    const struct hslab_spectra *input;
    struct hslab_sky *sky;               /* the input's, with the beams that the user gave */
    struct hslab_pixel_windows *windows; /* by set, or NULL if they are left in */
    struct hslab_bands bins;
    struct hslab_decoupler *decoupler;
    double *values; /* of the current pair: by kind as listed, then bin */

    /* The pairs that are put into the sink together, and their shown bins. */
    size_t batch_size;
    struct hslab_pair *batch_pairs;
    double *batch_values;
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

/* Read, bin and decouple the spectra of one pair, into state->values. */
static enum hslab_status compute_pair(struct bandpowers *state, struct hslab_pair pair,
                                      struct hslab_error *err)
{
    const struct hslab_spectra *input = state->input;
    double *binned[HSLAB_SPECTRUM_KINDS] = {0};
    for (size_t k = 0; k < input->kinds.count; k++) {
        const enum hslab_spectrum kind = input->kinds.items[k];
        const double *spectrum;
        if (input->read(input, pair, kind, &spectrum, err))
            return HSLAB_FAILED;
        binned[kind] = state->values + k * state->bins.count;
        hslab_bin_spectrum(&state->bins, binned[kind], spectrum);

        if (kind != HSLAB_TT || pair.first != pair.second)
            continue;
        if (hslab_check_leak(state->decoupler, state->sky, &state->bins, pair.first, spectrum, err))
            return HSLAB_FAILED;
    }
    return hslab_decouple(state->decoupler, pair, binned, err);
}

/* Make the shown bins of the current pair be pair p of a batch of count. */
static void add_to_batch(struct bandpowers *state, size_t p, size_t count)
{
    const size_t length = state->spectra.length;
    for (size_t k = 0; k < state->spectra.kinds.count; k++) {
        const double *shown = state->values + k * state->bins.count + state->bins.shown.begin;
        memcpy(state->batch_values + (k * count + p) * length, shown, length * sizeof *shown);
    }
}

static enum hslab_status compute_own_pairs(struct bandpowers *state, struct hslab_spectra_sink sink,
                                           struct hslab_error *err)
{
    const size_t sets = state->sky->count;
    const struct hslab_range mine = hslab_my_share(state->world, hslab_pair_count(sets));
    const size_t total = mine.end - mine.begin;
    struct hslab_pair pair = hslab_pair_at(mine.begin, sets);
    for (size_t done = 0; done < total; done += state->batch_size) {
        const struct hslab_spectra_batch batch = {
            .pairs = state->batch_pairs,
            .count = hslab_min(state->batch_size, total - done),
            .values = state->batch_values,
        };
        for (size_t p = 0; p < batch.count; p++) {
            hslab_report_progress(state->world, "decoupling", done + p, total);
            if (compute_pair(state, pair, err))
                return HSLAB_FAILED;
            add_to_batch(state, p, batch.count);
            state->batch_pairs[p] = pair;
            pair = hslab_next_pair(pair, sets);
        }
        if (sink.put(sink.context, &batch, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Collective. */
static enum hslab_status stream_bandpowers(struct hslab_spectra *spectra,
                                           struct hslab_spectra_sink sink, struct hslab_error *err)
{
    struct bandpowers *state = spectra->state;
    const enum hslab_status status = compute_own_pairs(state, sink, err);
    return hslab_agree(state->world, status, err);
}

/* Fill in the rest of a state that has its world and input. */
static enum hslab_status set_up(struct hslab_pool *pool, struct bandpowers *state,
                                const struct hslab_bandpower_params *params,
                                struct hslab_error *err)
{
    const struct hslab_spectra *input = state->input;
    if (input->sky->mmax < input->sky->lmax)
        return hslab_fail(err, "%s: its mmax is %zu, but decoupling needs every m up to lmax, %zu",
                          input->name, input->sky->mmax, input->sky->lmax);

    struct hslab_bands *bins = &state->bins;
    bins->dl = params->dl;
    if (hslab_bands_choose(pool, bins, input, params->width, params->edges, err))
        return HSLAB_FAILED;

    if (hslab_sky_copy(pool, &state->sky, input->sky, err) ||
        read_beams_and_windows(state, params, err))
        return HSLAB_FAILED;
    if (check_sets(state->sky, err) || load_masks(state->sky, state->world, err))
        return HSLAB_FAILED;
    if (hslab_decoupler_create(pool, &state->decoupler, state->sky, state->windows, bins, err))
        return HSLAB_FAILED;

    const size_t shown = bins->shown.end - bins->shown.begin;
    state->batch_size =
        hslab_min(hslab_pairs_per_batch(shown), hslab_pair_count(state->sky->count));
    return HSLAB_NEW(pool, state->values, HSLAB_SPECTRUM_KINDS * bins->count, err) ||
           HSLAB_NEW(pool, state->batch_pairs, state->batch_size, err) ||
           HSLAB_BULK(pool, state->batch_values, state->batch_size * input->kinds.count * shown,
                      err);
}

enum hslab_status hslab_bandpower(struct hslab_pool *pool, struct hslab_spectra **result,
                                  const struct hslab_world *world,
                                  const struct hslab_spectra *input,
                                  const struct hslab_bandpower_params *params,
                                  struct hslab_error *err)
{
    struct bandpowers *state;
    enum hslab_status status = HSLAB_NEW(pool, state, 1, err);
    if (status == HSLAB_OK) {
        *state = (struct bandpowers){.world = world, .input = input};
        status = set_up(pool, state, params, err);
    }
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    state->spectra = (struct hslab_spectra){
        .name = input->name,
        .sky = state->sky,
        .kinds = input->kinds,
        .length = state->bins.shown.end - state->bins.shown.begin,
        .edges = state->bins.edges + state->bins.shown.begin,
        .stream = stream_bandpowers,
        .state = state,
    };
    *result = &state->spectra;
    return HSLAB_OK;
}
