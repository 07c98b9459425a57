#include "spectra/bandpower/estimate.h"

static bool same_beams(const struct hslab_sky *sky, const struct hslab_set *a,
                       const struct hslab_set *b, enum hslab_sky_part part)
{
    return memcmp(a->beams[part], b->beams[part], (sky->lmax + 1) * sizeof(double)) == 0;
}

static bool are_alike(const struct hslab_sky *sky, const struct hslab_set *a,
                      const struct hslab_set *b)
{
    if (a->components != b->components || a->nside != b->nside || a->pure_b != b->pure_b)
        return false;
    for (enum hslab_sky_part part = HSLAB_T; part < HSLAB_PARTS; part++) {
        if (a->masks[part] != b->masks[part] || !same_beams(sky, a, b, part))
            return false;
    }
    return true;
}

/* To keep the work linear, a set is compared only with those of its group and the one before it. */
static void find_likenesses(struct hslab_estimator *estimator)
{
    const struct hslab_sky *sky = estimator->coupler->sky;
    const struct hslab_pairs *groups = &estimator->groups;
    for (size_t place = 0; place < sky->count; place++) {
        const size_t s = groups->members[place];
        const size_t group_start = groups->group_starts[groups->group[s]];
        estimator->likeness[s] = s;
        for (size_t earlier = group_start > 0 ? group_start - 1 : 0; earlier < place; earlier++) {
            const size_t other = groups->members[earlier];
            if (are_alike(sky, &sky->sets[s], &sky->sets[other])) {
                estimator->likeness[s] = estimator->likeness[other];
                break;
            }
        }
    }
}

/* Keep in the set that stands for a group only what holds for a further member too. */
static enum hslab_status merge_member(const struct hslab_sky *sky, struct hslab_set *merged,
                                      const struct hslab_set *member, const double *lost_beam,
                                      struct hslab_error *err)
{
    if (member->components != merged->components)
        return hslab_fail(err, "%s has %zu components, but others of the group %s have %zu",
                          member->name, member->components, merged->name, merged->components);
    if (member->unit && merged->unit && strcmp(member->unit, merged->unit) != 0)
        return hslab_fail(err, "%s has the unit %s, but others of the group %s have %s",
                          member->name, member->unit, merged->name, merged->unit);
    if (!merged->unit)
        merged->unit = member->unit;
    if (member->nside != merged->nside)
        merged->nside = 0;
    merged->pure_b = merged->pure_b && member->pure_b;
    for (enum hslab_sky_part part = HSLAB_T; part < HSLAB_PARTS; part++) {
        if (member->masks[part] != merged->masks[part])
            merged->masks[part] = HSLAB_LOST_MASK;
        if (!same_beams(sky, member, merged, part))
            merged->beams[part] = lost_beam;
    }
    return HSLAB_OK;
}

/* Make the set that stands for the group at some places. */
static enum hslab_status merge_group(const struct hslab_estimator *estimator,
                                     struct hslab_set *merged, struct hslab_range places,
                                     const double *lost_beam, struct hslab_error *err)
{
    const struct hslab_sky *sky = estimator->coupler->sky;
    const struct hslab_set *first = &sky->sets[estimator->groups.members[places.begin]];
    if (!first->group)
        return hslab_fail(err,
                          "%s is in no group, so --average cross cannot use it; give each map a "
                          "'group' in the --list of hslab xspec",
                          first->name);
    if (places.end - places.begin < 2)
        return hslab_fail(err,
                          "the group %s has only %s, and so no cross-spectrum; give it another "
                          "split, or leave out --average",
                          first->group, first->name);

    *merged = *first;
    merged->name = first->group;
    merged->mean_power = NULL;
    for (size_t place = places.begin + 1; place < places.end; place++) {
        if (merge_member(sky, merged, &sky->sets[estimator->groups.members[place]], lost_beam, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Replace the sets of the result with one for each group. */
static enum hslab_status merge_groups(struct hslab_estimator *estimator, struct hslab_error *err)
{
    struct hslab_sky *sky = estimator->result_sky;
    if (estimator->input->pairs->choice == HSLAB_PAIRS_AUTO)
        return hslab_fail(err,
                          "%s: has no cross-spectra to average; give hslab xspec --pairs within or "
                          "--pairs all",
                          estimator->input->name);
    double *lost_beam;
    if (HSLAB_NEW(sky->pool, lost_beam, sky->lmax + 1, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l <= sky->lmax; l++)
        lost_beam[l] = NAN;

    sky->count = estimator->groups.group_count;
    sky->gang.sets.end = sky->count;
    for (size_t g = 0; g < sky->count; g++) {
        const struct hslab_range places = hslab_group_places(&estimator->groups, g);
        if (merge_group(estimator, &sky->sets[g], places, lost_beam, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}

/* Those kinds of the result's pairs that the input has, for one order of the sets or the other. */
static struct hslab_spectrum_list find_kinds(const struct hslab_estimator *estimator)
{
    const struct hslab_spectrum_list *stored = &estimator->input->kinds;
    const struct hslab_spectrum_list all = hslab_choose_spectra(
        HSLAB_SPECTRA_ALL, estimator->result_sky->sets, &estimator->result_pairs);
    struct hslab_spectrum_list kinds = {0};
    for (size_t k = 0; k < all.count; k++) {
        const enum hslab_spectrum kind = all.items[k];
        if (hslab_spectrum_listed(stored, kind) ||
            hslab_spectrum_listed(stored, hslab_spectrum_swapped(kind)))
            kinds.items[kinds.count++] = kind;
    }
    return kinds;
}

static enum hslab_status describe_result(struct hslab_pool *pool, struct hslab_estimator *estimator,
                                         struct hslab_error *err)
{
    if (hslab_sky_copy(pool, &estimator->result_sky, estimator->coupler->sky, err))
        return HSLAB_FAILED;
    struct hslab_sky *sky = estimator->result_sky;
    for (size_t k = 0; k < sky->mask_count; k++)
        sky->masks[k].nside = 0; /* nothing needs the pixels after this */
    if (estimator->average == HSLAB_AVERAGE_CROSS && merge_groups(estimator, err))
        return HSLAB_FAILED;

    if (hslab_pairs_create(pool, &estimator->result_pairs, estimator->input->pairs->choice,
                           sky->sets, sky->count, err))
        return HSLAB_FAILED;
    estimator->kinds = find_kinds(estimator);
    return HSLAB_OK;
}

enum hslab_status hslab_estimator_start(struct hslab_pool *pool, struct hslab_estimator *estimator,
                                        struct hslab_error *err)
{
    struct hslab_coupler *coupler = estimator->coupler;
    const struct hslab_sky *sky = coupler->sky;
    const enum hslab_pair_choice grouping =
        estimator->average == HSLAB_AVERAGE_CROSS ? HSLAB_PAIRS_WITHIN : HSLAB_PAIRS_AUTO;
    if (hslab_pairs_create(pool, &estimator->groups, grouping, sky->sets, sky->count, err) ||
        describe_result(pool, estimator, err))
        return HSLAB_FAILED;

    if (HSLAB_NEW(pool, estimator->likeness, sky->count, err) ||
        HSLAB_NEW(pool, estimator->spectrum, sky->lmax + 1, err) ||
        HSLAB_NEW(pool, estimator->binned, estimator->kinds.count * coupler->bins->count, err))
        return HSLAB_FAILED;
    find_likenesses(estimator);
    return hslab_decoupler_create(pool, &estimator->decoupler, coupler, estimator->windows, err);
}

bool hslab_pairs_alike(const struct hslab_estimator *estimator, struct hslab_pair a,
                       struct hslab_pair b)
{
    const size_t *likeness = estimator->likeness;
    return likeness[a.first] == likeness[b.first] && likeness[a.second] == likeness[b.second];
}

enum hslab_status hslab_estimate_create(struct hslab_pool *pool, struct hslab_estimate *estimate,
                                        const struct hslab_estimator *estimator,
                                        struct hslab_error *err)
{
    size_t largest = 0;
    for (size_t g = 0; g < estimator->groups.group_count; g++) {
        const struct hslab_range places = hslab_group_places(&estimator->groups, g);
        largest = hslab_max(largest, places.end - places.begin);
    }
    return HSLAB_NEW(pool, estimate->bundles, largest * largest, err) ||
           HSLAB_NEW(pool, estimate->seconds, largest * largest, err);
}

/* Whether no set before the one at a place in its group is like it. */
static bool is_first_of_its_like(const struct hslab_estimator *estimator, size_t place)
{
    const struct hslab_pairs *groups = &estimator->groups;
    const size_t s = groups->members[place];
    for (size_t earlier = groups->group_starts[groups->group[s]]; earlier < place; earlier++) {
        if (estimator->likeness[groups->members[earlier]] == estimator->likeness[s])
            return false;
    }
    return true;
}

/* Add the bundle of one set with those at some places that are like the first there. */
static void add_bundle(const struct hslab_estimator *estimator, struct hslab_estimate *estimate,
                       const size_t *first, struct hslab_range places)
{
    const size_t *members = estimator->groups.members;
    size_t *seconds = estimate->seconds + estimate->pair_count;
    size_t count = 0;
    for (size_t place = places.begin; place < places.end; place++) {
        const size_t s = members[place];
        if (s == *first && estimator->average == HSLAB_AVERAGE_CROSS)
            continue;
        if (estimator->likeness[s] == estimator->likeness[members[places.begin]])
            seconds[count++] = s;
    }
    if (count == 0)
        return;
    estimate->bundles[estimate->bundle_count++] = (struct hslab_pair_bundle){
        .first = {.sets = first, .count = 1},
        .second = {.sets = seconds, .count = count},
    };
    estimate->pair_count += count;
}

void hslab_estimate_choose(const struct hslab_estimator *estimator, struct hslab_estimate *estimate,
                           struct hslab_pair pair)
{
    const struct hslab_range firsts = hslab_group_places(&estimator->groups, pair.first);
    struct hslab_range seconds = hslab_group_places(&estimator->groups, pair.second);
    estimate->bundle_count = 0;
    estimate->pair_count = 0;
    for (; seconds.begin < seconds.end; seconds.begin++) {
        if (!is_first_of_its_like(estimator, seconds.begin))
            continue;
        for (size_t place = firsts.begin; place < firsts.end; place++)
            add_bundle(estimator, estimate, &estimator->groups.members[place], seconds);
    }
}

/* Add factor times one spectrum of the set a with the set b to sum, by l. */
static enum hslab_status add_spectrum(const struct hslab_spectra *input, double *sum, double factor,
                                      size_t a, size_t b, enum hslab_spectrum kind,
                                      struct hslab_error *err)
{
    const struct hslab_pair pair = {.first = hslab_min(a, b), .second = hslab_max(a, b)};
    const double *values;
    if (input->read(input, pair, a <= b ? kind : hslab_spectrum_swapped(kind), &values, err))
        return HSLAB_FAILED;
    for (size_t l = 0; l < input->length; l++)
        sum[l] += factor * values[l];
    return HSLAB_OK;
}

enum hslab_status hslab_add_spectra(const struct hslab_spectra *input, double *sum, double factor,
                                    struct hslab_alike first, struct hslab_alike second,
                                    enum hslab_spectrum kind, struct hslab_error *err)
{
    for (size_t i = 0; i < first.count; i++) {
        for (size_t j = 0; j < second.count; j++) {
            if (add_spectrum(input, sum, factor, first.sets[i], second.sets[j], kind, err))
                return HSLAB_FAILED;
        }
    }
    return HSLAB_OK;
}

void hslab_estimate_clear(const struct hslab_estimator *estimator,
                          const struct hslab_estimate *estimate, double *values)
{
    const size_t shown = hslab_shown_bins(estimator->coupler->bins);
    for (size_t k = 0; k < estimator->kinds.count; k++) {
        const bool has_kind = hslab_estimate_has(estimator, estimate, estimator->kinds.items[k]);
        for (size_t b = 0; b < shown; b++)
            values[k * shown + b] = has_kind ? 0 : NAN;
    }
}

/* Read, bin and decouple a bundle's spectra, and add factor times their shown bins to values. */
static enum hslab_status add_bandpowers(const struct hslab_estimator *estimator,
                                        const struct hslab_pair_bundle *bundle, double factor,
                                        double *values, struct hslab_error *err)
{
    const struct hslab_spectra *input = estimator->input;
    const struct hslab_bands *bins = estimator->coupler->bins;
    const struct hslab_pair pair = hslab_bundle_pair(bundle);
    double *binned[HSLAB_SPECTRUM_KINDS] = {0};
    for (size_t k = 0; k < estimator->kinds.count; k++) {
        const enum hslab_spectrum kind = estimator->kinds.items[k];
        if (!hslab_pair_has(input->sky->sets, pair, kind))
            continue;
        memset(estimator->spectrum, 0, input->length * sizeof *estimator->spectrum);
        if (hslab_add_spectra(input, estimator->spectrum, factor, bundle->first, bundle->second,
                              kind, err))
            return HSLAB_FAILED;
        binned[kind] = estimator->binned + k * bins->count;
        hslab_bin_spectrum(bins, binned[kind], estimator->spectrum);
    }
    if (hslab_decouple(estimator->decoupler, pair, binned, 1, err))
        return HSLAB_FAILED;

    const size_t shown = hslab_shown_bins(bins);
    for (size_t k = 0; k < estimator->kinds.count; k++) {
        const double *decoupled = binned[estimator->kinds.items[k]];
        for (size_t b = 0; decoupled && b < shown; b++)
            values[k * shown + b] += decoupled[bins->shown.begin + b];
    }
    return HSLAB_OK;
}

enum hslab_status hslab_estimate_bandpowers(const struct hslab_estimator *estimator,
                                            const struct hslab_estimate *estimate, double *values,
                                            struct hslab_error *err)
{
    hslab_estimate_clear(estimator, estimate, values);
    const double factor = 1 / (double)estimate->pair_count;
    for (size_t i = 0; i < estimate->bundle_count; i++) {
        if (add_bandpowers(estimator, &estimate->bundles[i], factor, values, err))
            return HSLAB_FAILED;
    }
    return HSLAB_OK;
}
