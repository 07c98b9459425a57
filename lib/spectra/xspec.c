#include "spectra/xspec.h"

#include "spectra/pairs/pairs.h"
#include "spectra/pairs/schedule.h"

struct xspec {
    struct hslab_spectra spectra;
    struct hslab_pair_job job;
};

/* Collective. */
static enum hslab_status stream_pairs(struct hslab_spectra *spectra, struct hslab_spectra_sink sink,
                                      struct hslab_error *err)
{
    const struct xspec *xspec = spectra->state;
    return hslab_all_pairs(&xspec->job, sink, err);
}

enum hslab_status hslab_xspec(struct hslab_pool *pool, struct hslab_spectra **result,
                              const struct hslab_world *world, const struct hslab_sky *sky,
                              const struct hslab_pairs *pairs, enum hslab_spectra_choice choice,
                              size_t memory, struct hslab_error *err)
{
    struct xspec *xspec;
    size_t *first_set = NULL;
    const enum hslab_status status =
        HSLAB_NEW(pool, xspec, 1, err) ||
        hslab_share_sets(pool, &first_set, sky->count, sky->gang.count, err);
    if (hslab_agree(world, status, err))
        return HSLAB_FAILED;

    const struct hslab_spectrum_list kinds = hslab_choose_spectra(choice, sky->sets, pairs);
    xspec->job = (struct hslab_pair_job){
        .gang = &sky->gang,
        .first_set = first_set,
        .sets = sky->sets,
        .pairs = pairs,
        .lmax = sky->lmax,
        .mmax = sky->mmax,
        .kinds = kinds,
        .memory = memory / 4,
        .result_memory = memory / 4,
        .in_order = true,
    };
    xspec->spectra = (struct hslab_spectra){
        .name = "the spectra",
        .sky = sky,
        .pairs = pairs,
        .kinds = kinds,
        .length = sky->lmax + 1,
        .stream = stream_pairs,
        .state = xspec,
    };
    *result = &xspec->spectra;
    return HSLAB_OK;
}
